"""What a contact is found and sorted by."""

import re
from collections.abc import Iterable, Sequence
from enum import IntEnum
from string import ascii_lowercase

from gmail_ingest.base.folding import fold, folded_words
from gmail_ingest.contacts.card import Card
from gmail_ingest.contacts.claims import PERSON

_APOSTROPHES = re.compile("['`´‘’ʼʻ]")
_UNSPACED = "[\u1100-\u11ff\u3005\u3040-\u30ff\u3400-\u9fff\U00020000-\U0002ffff]"  # Han, kana and folded Hangul
_HAN = re.compile("[\u3400-\u9fff]+")
_GAP = re.compile(f"(?<={_UNSPACED})[ ・](?={_UNSPACED})")
_LETTER_BITS = [(letter, 1 << place) for place, letter in enumerate(ascii_lowercase)]


class SearchLine(IntEnum):
    """The lines of the search text, numbered as SQL counts them. Indexes are built on some."""

    NAME = 1  # or the address, where it has none
    ORGANIZATION = 2
    TITLES = 3
    TAGS = 4
    EMAILS = 5
    OTHER = 6


def searchable(text: str) -> str:
    """As both the stored text and what people type are compared: O'Brien is obrien."""
    return " ".join(fold(_APOSTROPHES.sub("", text)).split())


def search_text(card: Card, organization_names: Iterable[str] = ()) -> str:
    """`organization_names` are those of its domains, which find it however it words its own employer."""
    titles, emails, employers = [card["title"]], [*card["emails"]], set(organization_names)
    for at in card["details"]:
        titles.append(at["title"])
        emails.append(at["email"])
        employers.add(at["organization"] or "")
    employers.discard(card["organization"] or "")
    name = card["name"] or ""
    spaced = "" if name.isascii() else searchable(name)
    other_order = "".join(reversed(spaced.split())) if _GAP.search(spaced) else None
    return "\n".join(
        [
            stored_form(name) or stored_form(card["email"]),
            stored_form(card["organization"] or ""),
            *(_line(titles), _line(card["tags"]), _line(emails)),
            _line([*card["phones"], *card["faxes"], *sorted(filter(None, employers)), other_order]),
        ]
    )


def _line(texts: Sequence[str | None]) -> str:
    if len(texts) == 1:
        return stored_form(texts[0] or "")
    return "\t".join(dict.fromkeys(map(stored_form, filter(None, texts))))


def letters_in(text: str) -> int:
    """A bit for each of a to z. One letter has no trigram, and this is checked in half the time of the text."""
    return sum([bit for letter, bit in _LETTER_BITS if letter in text])


def stored_form(text: str) -> str:
    """Scripts that need no spaces lose them, since people type 山田花子 for 山田 花子."""
    if text.isascii() and "'" not in text and "`" not in text:  # nearly all, in a third of the time
        return " ".join(text.lower().split())
    text = searchable(text)
    return text if text.isascii() else _GAP.sub("", text)


def name_key(card: Card) -> str | None:
    """Contacts with equal keys are suggested as duplicates. Middle names are ignored, and one word is too little."""
    is_person = card["kind"] == PERSON
    name = card["name"] or ("" if is_person else card["organization"] or "")
    words = folded_words(stored_form(name))
    if len(words) == 1 and not words[0].isascii():  # Some scripts write a whole name without a space.
        return "".join(sorted(words[0])) if _HAN.fullmatch(words[0]) else words[0]  # Either part may come first.
    # A publisher's addresses are not all taken for the same kind, so a short name's key does not depend on it.
    if len(words) == 1 and name != card["organization"] and card["domain"] and "newsletter" in card["feeds"]:
        return f"{words[0]} at {card['domain']}"
    if not is_person and len(words) != 2:
        return " ".join(words) or None
    return " ".join(sorted((words[0], words[-1]))) if len(words) > 1 else None
