"""Why a contact is as it is: each value with its message, date and line, or with who typed it."""

from dataclasses import dataclass
from datetime import datetime

from gmail_ingest.base.errors import Unknown
from gmail_ingest.contacts.address import AddressDetails
from gmail_ingest.contacts.card import JOB_FIELDS, Combined
from gmail_ingest.contacts.claims import Authority, Claim, Field
from gmail_ingest.contacts.evidence import VALUES_PER_FIELD
from gmail_ingest.contacts.standing import IMPORTED
from gmail_ingest.store.contacts import profiles
from gmail_ingest.store.postgres.connection import Connection

_EXPLAINED = (
    Field.KIND,
    Field.NAME,
    *JOB_FIELDS,
    Field.PHONE,
    Field.FAX,
    Field.SOCIAL,
    Field.BOUNCED,
    Field.DO_NOT_MAIL,
    Field.TAG,
    Field.NOTE,
)
_ALSO_SAID_AS = {Field.NAME: (Field.DISPLAY_NAME,), Field.DO_NOT_MAIL: (Field.OPTED_OUT, Field.LEFT)}


@dataclass(frozen=True)
class ValueEvidence:
    value: str
    label: str
    authority: str  # operator, authenticated, unauthenticated or third_party
    place: str
    line: str
    date: datetime | None
    message_id: int | None
    extension: str
    rule: str
    messages: int  # that gave it
    author: str | None  # who typed or imported it

    @classmethod
    def of(cls, claim: Claim) -> "ValueEvidence":
        authority = Authority.OPERATOR if claim.place == IMPORTED else Authority(claim.authority)
        return cls(
            *(claim.value, claim.label, authority.name.lower(), claim.place, claim.line, claim.date),
            *(claim.message_id or None, claim.extension, claim.rule),
            *(claim.messages if claim.message_id else 0, claim.author or None),
        )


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
    main: bool
    bounced: ValueEvidence | None
    left: ValueEvidence | None
    opted_out: ValueEvidence | None


async def of_contact(connection: Connection, contact_id: int) -> tuple[list[Address], dict[str, FieldEvidence]]:
    """Reads the condensed evidence alone, so the number of messages does not matter."""
    if not (contact := (await profiles.derive(connection, [contact_id])).get(contact_id)):
        raise Unknown(f"There is no contact {contact_id}; it may have been merged, hidden or erased.")
    addresses = [
        Address(
            details.email or "",
            details.record.own_contact_id != contact_id,
            _shown(next(iter(details.said.get(Field.EMAIL, ())), None)),
            details is contact.main,
            *map(_shown, (details.bounce, details.departure, details.opt_out)),
        )
        for details in contact.addresses
    ]
    return addresses, {str(field): _explain(contact, field) for field in _EXPLAINED}


def _shown(claim: Claim | None) -> ValueEvidence | None:
    return ValueEvidence.of(claim) if claim else None


def _marks(details: AddressDetails, field: Field) -> list[Claim]:
    return list(filter(None, [details.bounce] if field == Field.BOUNCED else [details.opt_out, details.departure]))


def _explain(contact: Combined, field: Field) -> FieldEvidence:
    current = contact.fields.get(field, [])
    if field in (Field.BOUNCED, Field.DO_NOT_MAIL):
        current = [claim for details in contact.with_hidden for claim in _marks(details, field)]
    names = (field, *_ALSO_SAID_AS.get(field, ()))
    said = [claim for details in contact.addresses for name in names for claim in details.said.get(name, ())]
    best = {claim.value: claim for claim in sorted(said, key=lambda claim: claim.rank)}
    earlier = [claim for value, claim in best.items() if all(value != standing.value for standing in current)]
    earlier.sort(key=lambda claim: (-claim.moment, claim.value))
    return FieldEvidence(
        [*map(ValueEvidence.of, current)],
        [*map(ValueEvidence.of, earlier[:VALUES_PER_FIELD])],
        any(field in details.edits for details in contact.addresses),
    )
