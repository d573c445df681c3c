"""What has happened to an address, dated by the mail that tells of it."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from gmail_ingest.base.clock import UNDATED
from gmail_ingest.contacts.address import AddressDetails
from gmail_ingest.contacts.claims import SAME_MAILBOX, Claim, Field, date_of
from gmail_ingest.contacts.employers import same_name
from gmail_ingest.contacts.entries import Action
from gmail_ingest.contacts.search_keys import stored_form
from gmail_ingest.contacts.standing import IMPORTED


class FirstTold(NamedTuple):
    """The first message from then on that gave one of these values."""

    since: datetime
    field: str
    values: list[str]


class Event(NamedTuple):
    address_id: int
    type: str  # moved, left, bounced or opted_out
    at: datetime  # `UNDATED` for mail without a date
    email: str
    detail: str  # "Acme → Globex", a bounce's status, or the other address with which its owner opted out
    line: str
    message_id: int | None
    author: str | None  # set where the team said so
    name: str | None
    search: str
    is_news: bool  # Otherwise it only keeps the address from being mailed.
    first_told: FirstTold | None = None  # where the date, line and message are still those of a later one


def events_of(addresses: Sequence[AddressDetails]) -> Iterator[Event]:
    """Of one contact's addresses, hidden ones included, since hiding must not lift an opt-out.

    A bounce, a departure or an opt-out is an event for as long as it is in force.
    """
    opted_out = next((details for details in addresses if details.opt_out), None)
    for details in addresses:
        if (move := details.move) and move.new.place != IMPORTED and not details.record.hidden:
            wordings = [claim for claim in details.said[Field.ORGANIZATION] if same_name(claim.value, move.new.value)]
            event = _event("moved", details, addresses, move.new, f"{move.old.value} → {move.new.value}")
            yield _as_first_told(event, wordings, after=move.old.moment)
        if bounce := details.bounce:
            yield _event("bounced", details, addresses, bounce, "" if bounce.place == IMPORTED else bounce.value)
        if left := details.departure:
            yield _as_first_told(_event("left", details, addresses, left), [left])
        if (claim := details.opt_out) and claim.place == SAME_MAILBOX:
            yield _event("opted_out", details, addresses, claim, claim.label)._replace(is_news=False)
        elif claim:
            yield _event("opted_out", details, addresses, claim)
        elif opted_out and opted_out.opt_out:  # It is the person who wants no mail, at any address.
            yield _event("opted_out", details, addresses, opted_out.opt_out, _email(opted_out))._replace(is_news=False)


def _event(
    kind: str, details: AddressDetails, addresses: Sequence[AddressDetails], claim: Claim, detail: str = ""
) -> Event:
    names = [name for each in (details, *addresses) if (name := each.value(Field.NAME))]
    words = dict.fromkeys((_email(details), *names, details.value(Field.ORGANIZATION) or ""))
    return Event(
        *(details.record.id, kind, claim.date or UNDATED, _email(details), detail, claim.line),
        message_id=claim.message_id or None,
        author=claim.author or None,
        name=names[0] if names else None,
        search="\n".join(map(stored_form, words)),
        is_news=bool(claim.date) and not (claim.author or details.record.hidden),
    )


def _as_first_told(event: Event, claims: list[Claim], after: int = 0) -> Event:
    since = date_of(max(after + 1, min(claim.first_moment for claim in claims))) or UNDATED
    if since >= event.at:
        return event
    return event._replace(first_told=FirstTold(since, claims[0].field, [claim.value for claim in claims]))


def _email(details: AddressDetails) -> str:
    return details.email or details.record.key


def new_since(addresses: list[AddressDetails]) -> datetime | None:
    """When the contact was new to the team. One that was on a list of theirs never was."""
    dates = [details.record.first_seen for details in addresses]
    for details in addresses:
        if entry := details.record.brought_by_team:
            if entry.action == Action.IMPORT:
                return None
            dates.append(date_of(entry.moment))
    return min(filter(None, dates), default=None)
