"""Finds the label that an operator means."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from urllib.parse import unquote_plus

from gmail_labels.errors import NeedsOperator

_MOST_LISTED = 50


@dataclass(frozen=True)
class Label:
    id: str
    name: str
    is_system: bool


def resolve_label(wanted: str, labels: Iterable[Label]) -> Label:
    """The label with this id or name. The closest spelling wins. Raises NeedsOperator."""
    labels = list(labels)
    wanted = wanted.strip()
    # Gmail's address bar ends in `#label/Press%2FIn+person`, and its search box shows `label:press-in-person`.
    in_address = unquote_plus(wanted.rpartition("#label/")[2])
    in_search = re.sub(r"(?i)^label:", "", wanted).strip('"')
    spellings: list[Callable[[Label], bool]] = [
        lambda label: label.id == wanted,
        lambda label: label.name == wanted,
        lambda label: label_key(label.name) == label_key(wanted),
        lambda label: label_key(label.id) == label_key(wanted),
        lambda label: label_key(label.name) == label_key(in_address),
        lambda label: _hyphenate(label.name) == _hyphenate(in_search),
    ]
    for matches in spellings:
        found = [label for label in labels if matches(label)]
        if len(found) == 1:
            return found[0]
        if found:
            raise NeedsOperator(
                f'"{wanted}" fits more than one Gmail label; give the id of one of {_list(found)}.', "label_missing"
            )
    own = [label for label in labels if not label.is_system]
    choice = f"or give the name or id of one of {_list(own)}" if own else "as the mailbox has none of its own yet"
    raise NeedsOperator(f'Gmail has no label "{wanted}"; create it, {choice}.', "label_missing")


def label_key(name: str) -> str:
    """The same for every spelling that Gmail takes for one name."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def _hyphenate(name: str) -> str:
    return re.sub(r"[ /&()-]+", "-", label_key(name)).strip("-")


def _list(labels: list[Label]) -> str:
    names = [f'"{label.name}" ({label.id})' for label in sorted(labels, key=lambda label: label_key(label.name))]
    more = len(names) - _MOST_LISTED
    rest = f" and {more} more that `gmail-ingest label-utils` lists" if more > 0 else ""
    return ", ".join(names[:_MOST_LISTED]) + rest
