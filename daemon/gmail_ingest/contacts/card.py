"""A contact as users see it: a pure function of the evidence for its addresses."""

from collections.abc import Iterable, Sequence

from typing_extensions import TypedDict  # Before Python 3.12, pydantic can describe no other.

from gmail_ingest.base.folding import fold, folded_words
from gmail_ingest.contacts.claims import Authority, Claim, Field
from gmail_ingest.contacts.evidence import condense, standing


class Card(TypedDict):
    email: str
    kind: str
    name: str | None
    organization: str | None
    title: str | None
    phones: list[str]
    phoneTypes: dict[str, str]
    faxes: list[str]
    address: str | None
    website: str | None
    socials: list[str]
    emails: list[str]  # of a merged contact; those that bounced are left out while another works
    feeds: list[str]
    bounced: bool


class Contact(Card):
    id: int
    firstSeen: str | None
    lastSeen: str | None
    createdAt: str
    updatedAt: str


def derive_card(addresses: Sequence[list[Claim]], feeds: Iterable[str]) -> Card | None:
    """`addresses` holds the evidence for each address, the main one first. A bounce alone makes no contact."""
    emails = {email: _has_bounced(evidence) for evidence in addresses if (email := spelling(evidence))}
    if not emails:
        return None
    working = [email for email, bounced in emails.items() if not bounced]
    current = standing(condense(claim for evidence in addresses for claim in evidence))

    def values(field: Field) -> list[str]:
        return sorted(claim.value for claim in current.get(field, ()))

    def value(field: Field) -> str | None:
        return next(iter(values(field)), None)

    return Card(
        email=next(iter(working or emails)),
        kind=value(Field.KIND) or "person",
        name=value(Field.NAME),
        organization=value(Field.ORGANIZATION),
        title=value(Field.TITLE),
        phones=values(Field.PHONE),
        phoneTypes={claim.value: claim.label for claim in current.get(Field.PHONE, ()) if claim.label},
        faxes=values(Field.FAX),
        address=value(Field.ADDRESS),
        website=value(Field.WEBSITE),
        socials=values(Field.SOCIAL),
        emails=working or list(emails),
        feeds=sorted(set(feeds)),
        bounced=not working,
    )


def spelling(evidence: list[Claim]) -> str | None:
    """How the best evidence spells the address, or None if nothing makes it a contact."""
    return next((claim.value for claim in condense(c for c in evidence if c.field == Field.EMAIL)), None)


def search_text(card: Card) -> str:
    parts = (card["name"], card["organization"], card["title"], *card["emails"], *card["phones"], *card["faxes"])
    return fold(" ".join(filter(None, parts)))


def name_key(card: Card) -> str | None:
    """Contacts with equal keys are suggested as duplicates. Middle names are ignored, and one word is too little."""
    if card["kind"] != "person":
        return " ".join(folded_words(card["organization"] or "")) or None
    words = folded_words(card["name"] or "")
    if len(words) == 1 and not words[0].isascii():  # Some scripts write a whole name without a space.
        return words[0]
    return " ".join(sorted((words[0], words[-1]))) if len(words) > 1 else None


def _has_bounced(evidence: list[Claim]) -> bool:
    """Until its owner writes again, or the operator says that it works."""
    bounces = [claim for claim in evidence if claim.field == Field.BOUNCED]
    if not bounces:
        return False
    latest = max(bounces, key=lambda claim: (claim.moment, claim.value))
    return bool(latest.value) and not any(
        claim.field == Field.EMAIL
        and claim.authority in (Authority.UNAUTHENTICATED, Authority.AUTHENTICATED)
        and claim.moment > latest.moment
        for claim in evidence
    )
