"""Why a contact is as it is: each value with its message, date and line."""

from dataclasses import dataclass
from datetime import datetime

from gmail_ingest.contacts.card import spelling
from gmail_ingest.contacts.claims import Authority, Claim, Field
from gmail_ingest.contacts.evidence import condense, standing
from gmail_ingest.store.contacts import profiles
from gmail_ingest.store.postgres.connection import Connection


@dataclass(frozen=True)
class ValueEvidence:
    value: str  # empty where the operator cleared the field
    label: str
    authority: str  # operator, authenticated, unauthenticated or third_party
    place: str
    line: str
    date: datetime | None
    message_id: int | None

    @classmethod
    def of(cls, claim: Claim) -> "ValueEvidence":
        authority = Authority(claim.authority).name.lower()
        return cls(claim.value, claim.label, authority, claim.place, claim.line, claim.date, claim.message_id or None)


@dataclass(frozen=True)
class FieldEvidence:
    current: list[ValueEvidence]
    history: list[ValueEvidence]  # values that were superseded or outranked, the newest first
    edited: bool


@dataclass(frozen=True)
class Address:
    email: str
    merged: bool  # A merge brought it in, and can be undone.
    evidence: ValueEvidence | None


async def of_contact(connection: Connection, contact_id: int) -> tuple[list[Address], dict[str, FieldEvidence]]:
    """Reads the condensed evidence alone, so the number of messages does not matter."""
    addresses = []
    claims: list[Claim] = []
    for member in (await profiles.members(connection, [contact_id]))[contact_id]:
        claims += (evidence := profiles.evidence_of(member))
        mailed = condense(claim for claim in evidence if claim.field == Field.EMAIL and claim.message_id)
        witness = ValueEvidence.of(mailed[0]) if mailed else None
        addresses.append(Address(spelling(evidence) or member["key"], member["merged_into"] is not None, witness))
    condensed = condense(claims)
    current = standing(condensed)
    fields = {}
    for field in Field:
        if field != Field.EMAIL:
            said = [claim for claim in condensed if claim.field == field]
            standing_now = current.get(field, [])
            best = {claim.value: claim for claim in reversed(said)}
            superseded = best.keys() - {"", *(claim.value for claim in standing_now)}
            earlier = sorted((best[value] for value in superseded), key=lambda claim: (-claim.moment, claim.value))
            edited = any(claim.authority == Authority.OPERATOR for claim in said)
            fields[str(field)] = FieldEvidence(
                [*map(ValueEvidence.of, standing_now)], [*map(ValueEvidence.of, earlier)], edited
            )
    return addresses, fields
