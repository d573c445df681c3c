"""What a contact is found by."""

from collections.abc import Iterable

from gmail_ingest.base.folding import fold, folded_words
from gmail_ingest.contacts.card import Card
from gmail_ingest.contacts.claims import PERSON


def search_text(card: Card, organization_names: Iterable[str] = ()) -> str:
    """`organization_names` are those of its domains, which find it however it words its own employer."""
    parts = [card["name"], card["organization"], card["title"], *card["emails"], *card["phones"], *card["faxes"]]
    for details in card["details"]:
        parts += (details["email"], details["organization"], details["title"])
    return fold(" ".join(dict.fromkeys(filter(None, (*parts, *organization_names)))))


def name_key(card: Card) -> str | None:
    """Contacts with equal keys are suggested as duplicates. Middle names are ignored, and one word is too little."""
    if card["kind"] != PERSON:
        return " ".join(folded_words(card["name"] or card["organization"] or "")) or None
    words = folded_words(card["name"] or "")
    if len(words) == 1 and not words[0].isascii():  # Some scripts write a whole name without a space.
        return words[0]
    return " ".join(sorted((words[0], words[-1]))) if len(words) > 1 else None
