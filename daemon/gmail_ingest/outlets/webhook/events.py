"""What a receiver must be told of a contact, given what it was told last. No I/O."""

from collections.abc import Set
from datetime import datetime
from hashlib import sha256
from typing import NamedTuple
from uuid import UUID

from gmail_ingest.store.contacts.contacts import ContactChange
from gmail_ingest.store.webhook.sent_events import EventType, SentEvent

_TYPES: dict[str, EventType] = {
    "active": "contact.updated",
    "merged": "contact.merged",
    "removed": "contact.removed",
    "erased": "contact.erased",
}


class ContactEvent(NamedTuple):
    record: SentEvent
    data: dict[str, object]  # the change feed's item
    read_at: datetime | None  # the contact's `updated_at`, which must still stand when this is sent


def event_for(
    change: ContactChange | None, last: SentEvent | None, members: Set[int] | None, round_id: UUID, now: datetime
) -> ContactEvent | None:
    """There is no `change` for a contact that a restore took away, and there are no `members` without a list."""
    if not (known := change or last) or not (event_type := _type(change, last, members)):
        return None
    contact_id = known.id if isinstance(known, ContactChange) else known.contact_id
    read_at = change.updated_at if change else None
    is_in_feed = change is not None and _TYPES[change.status] == event_type
    # That a contact is off the list is told once, however often it changes afterwards.
    is_told_once = not change or (members is not None and event_type in ("contact.removed", "contact.merged"))
    if last and last.round == round_id and is_told_once and last.type != "contact.updated" and last.state != "due":
        return None
    if last and (last.round, last.type) == (round_id, event_type) and (is_told_once or last.version == read_at):
        if last.state != "due":
            return None
        record = last
    else:
        # Chained to the last, so that a state which returns is not dropped as a repeat.
        digest = sha256(f"{round_id} {contact_id} {event_type} {read_at} {last and last.event_id}".encode())
        at = read_at if read_at and (not last or read_at > last.at) else now
        record = SentEvent(contact_id, round_id, f"msg_{digest.hexdigest()[:32]}", event_type, read_at, at)
    return ContactEvent(record, _item(change if is_in_feed else None, record), read_at)


def _type(change: ContactChange | None, last: SentEvent | None, members: Set[int] | None) -> EventType | None:
    if change and (members is None or change.id in members):
        return _TYPES[change.status]
    if not last:
        return None
    if change.status == "erased" if change else last.type == "contact.erased":
        return "contact.erased"
    return "contact.merged" if change and members and change.merged_into in members else "contact.removed"


def _item(change: ContactChange | None, record: SentEvent) -> dict[str, object]:
    if change and change.contact:
        return {**change.contact, "status": change.status}
    return {
        "id": record.contact_id,
        "status": record.type.removeprefix("contact."),
        "mergedInto": change.merged_into if change else None,
        "updatedAt": change.updated_at if change else record.at,
    }
