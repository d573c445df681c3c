"""What a contact is found and sorted by."""

import re
from collections.abc import Iterable
from enum import IntEnum

from gmail_ingest.base.folding import fold, folded_words
from gmail_ingest.contacts.card import Card
from gmail_ingest.contacts.claims import PERSON

_APOSTROPHES = re.compile("['`´‘’ʼʻ]")
_UNSPACED = "[\u1100-\u11ff\u3005\u3040-\u30ff\u3400-\u9fff\U00020000-\U0002ffff]"  # Han, kana and folded Hangul
_HAN = re.compile("[\u3400-\u9fff]+")
_GAP = re.compile(f"(?<={_UNSPACED})[ ・](?={_UNSPACED})")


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
    details = card["details"]
    employers = {*organization_names, *(at["organization"] for at in details)} - {card["organization"], None}
    name = searchable(card["name"] or "")
    other_order = "".join(reversed(name.split())) if _GAP.search(name) else None
    lines = (
        [name or card["email"]],
        [card["organization"]],
        [card["title"], *(at["title"] for at in details)],
        card["tags"],
        [*card["emails"], *(at["email"] for at in details)],
        [*card["phones"], *card["faxes"], *sorted(filter(None, employers)), other_order],
    )
    return "\n".join(["\t".join(dict.fromkeys(map(stored_form, filter(None, line)))) for line in lines])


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
