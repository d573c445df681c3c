"""What has happened to an address, dated by the mail that tells of it."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from gmail_ingest.base.clock import UNDATED
from gmail_ingest.contacts.address import AddressDetails
from gmail_ingest.contacts.claims import Claim, Field, date_of
from gmail_ingest.contacts.entries import Action
from gmail_ingest.contacts.standing import IMPORTED


class Event(NamedTuple):
    type: str  # moved, left, bounced or opted_out
    at: datetime  # `UNDATED` for mail without a date
    email: str
    detail: str  # "Acme → Globex", or a bounce's status
    line: str
    message_id: int | None
    author: str | None  # set where the team said so


def events_of(details: AddressDetails) -> Iterator[Event]:
    """A bounce, a departure or an opt-out is an event for as long as it is in force."""

    def event(kind: str, claim: Claim, moment: int, detail: str = "") -> Event:
        email, at = details.email or details.record.key, date_of(moment) or UNDATED
        return Event(kind, at, email, detail, claim.line, claim.message_id or None, claim.author or None)

    if details.record.hidden:
        return
    if (move := details.move) and move.new.place != IMPORTED:
        wordings = (claim for claim in details.said[Field.ORGANIZATION] if claim.value == move.new.value)
        since = min(claim.first_moment for claim in wordings)
        moment = since if since > move.old.moment else move.new.moment
        yield event("moved", move.new, moment, f"{move.old.value} → {move.new.value}")
    if details.bounce:
        yield event("bounced", details.bounce, details.bounce.moment, details.bounce.value)
    if details.departure:
        yield event("left", details.departure, details.departure.first_moment or details.departure.moment)
    if details.opt_out:
        yield event("opted_out", details.opt_out, details.opt_out.moment)


def new_since(addresses: list[AddressDetails]) -> datetime | None:
    """When the contact was new to the team. One that was on a list of theirs never was."""
    dates = [details.record.first_seen for details in addresses]
    for details in addresses:
        if entry := details.record.brought_by_team:
            if entry.action == Action.IMPORT:
                return None
            dates.append(date_of(entry.moment))
    return min(filter(None, dates), default=None)
