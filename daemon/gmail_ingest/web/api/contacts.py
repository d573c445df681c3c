"""Finding and following contacts."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Literal

from fastapi import Query

from gmail_ingest.base.errors import Invalid
from gmail_ingest.base.users import Role
from gmail_ingest.contacts.card import Contact
from gmail_ingest.store.contacts import contacts, duplicates, listing, provenance
from gmail_ingest.store.contacts.contact_filter import ContactFilter
from gmail_ingest.store.contacts.listing import ListedContact, ListPosition, MatchCount
from gmail_ingest.store.contacts.provenance import Address, FieldEvidence
from gmail_ingest.store.messages import message_search
from gmail_ingest.store.messages.message_search import Message
from gmail_ingest.store.postgres.connection import Connection
from gmail_ingest.web.access import CurrentUser, needs
from gmail_ingest.web.api.contact_filters import Filters
from gmail_ingest.web.api.parameters import (
    PAGE_SIZE,
    Cursor,
    Id,
    Limit,
    Moment,
    Page,
    cursor_for,
    id_in,
    page_of,
    position_in,
    text_position_in,
)
from gmail_ingest.web.api.routing import api_router
from gmail_ingest.web.backend import Backend, Daemon
from gmail_ingest.web.redaction import as_seen_by

router = api_router("/api/contacts", "contacts")


class ActiveContact(Contact):
    status: Literal["active"]


@dataclass(frozen=True)
class Tombstone:
    id: int
    status: Literal["merged", "removed", "erased"]
    merged_into: int | None
    updated_at: datetime


@dataclass(frozen=True)
class Changes:
    items: list[ActiveContact | Tombstone]
    next_cursor: str | None
    checkpoint: str  # the cursor with which to ask next, now or at any later time


@dataclass(frozen=True)
class OpenedContact:
    contact: Contact
    addresses: list[Address]
    fields: dict[str, FieldEvidence]
    likely_duplicates: list[Contact]


@router.get("")
@needs(Role.VIEWER)
async def list_contacts(
    daemon: Daemon,
    wanted: Filters,
    updated_since: Annotated[Moment, Query(alias="updatedSince")] = None,
    cursor: Cursor = "",
    limit: Limit = PAGE_SIZE,
) -> Page[Contact] | Changes:
    """Newest first, unless sorted. With `updatedSince` it is the change feed: oldest first, with those gone."""
    if updated_since is None:
        return await search(daemon, wanted, cursor, limit)
    if wanted != ContactFilter():
        raise Invalid("A filter would hide the contacts that cease to match it; use updatedSince alone.")
    after = position_in(cursor) or (updated_since, 0)
    found = await daemon.read(lambda db: contacts.changes(db, after, limit + 1))
    page = page_of(found, limit, lambda change: (change.updated_at, change.id))
    checkpoint = (page.items[-1].updated_at, page.items[-1].id) if found else after
    return Changes(list(map(_entry, page.items)), page.next_cursor, cursor_for(*checkpoint))


async def search(daemon: Backend, wanted: ContactFilter, cursor: str, limit: int) -> Page[Contact]:
    after = _position(wanted, cursor)
    return _as_page(await daemon.read(lambda db: listing.page(db, wanted, after, limit + 1)), limit)


async def counted_search(
    daemon: Backend, wanted: ContactFilter, cursor: str, limit: int, *, exact: bool
) -> tuple[Page[Contact], MatchCount]:
    after = _position(wanted, cursor)
    found, counted = await daemon.read(lambda db: listing.counted_page(db, wanted, after, limit + 1, exact=exact))
    return _as_page(found, limit), counted


def _position(wanted: ContactFilter, cursor: str) -> ListPosition | None:
    order = (wanted.order or listing.NEWEST_FIRST).removeprefix("-")
    if order == "createdAt":
        return None if (number := id_in(cursor)) is None else ListPosition(number, number)
    after = text_position_in(cursor) if order in ("name", "organization") else position_in(cursor)
    return ListPosition(*after) if after else None


def _as_page(found: list[ListedContact], limit: int) -> Page[Contact]:
    page = page_of(found, limit, lambda listed: tuple(dict.fromkeys(listed.position)))  # An id stands once.
    return Page([listed.contact for listed in page.items], page.next_cursor)


@router.get("/count")
@needs(Role.VIEWER)
async def count_contacts(daemon: Daemon, wanted: Filters, exact: bool = False) -> MatchCount:
    """How many match, and how many of those an export leaves out. It stops after 10,000 unless it must be `exact`."""
    return await daemon.read(lambda db: listing.count(db, wanted, exact=exact))


@router.get("/{contact_id}", operation_id="getContact")
@needs(Role.VIEWER)
async def show_contact(daemon: Daemon, user: CurrentUser, contact_id: Id) -> OpenedContact:
    """With the evidence for each field, and its history. For a viewer each `line` is empty."""
    return as_seen_by(user, await get_contact(daemon, contact_id))


async def get_contact(daemon: Backend, contact_id: int) -> OpenedContact:
    async def read(db: Connection) -> OpenedContact:
        contact = await contacts.get(db, contact_id)
        addresses, fields = await provenance.of_contact(db, contact_id)
        return OpenedContact(contact, addresses, fields, await duplicates.of_contact(db, contact_id))

    return await daemon.read(read)


@router.get("/{contact_id}/messages")
@needs(Role.EDITOR)
async def list_messages_of_contact(
    daemon: Daemon, contact_id: Id, cursor: Cursor = "", limit: Limit = PAGE_SIZE
) -> Page[Message]:
    """Those that it sent or that name it, newest first."""
    before = position_in(cursor)

    async def read(db: Connection) -> list[Message]:
        await contacts.get(db, contact_id)
        return await message_search.of_contact(db, contact_id, before, limit + 1)

    return page_of(await daemon.read(read), limit, lambda message: message.position)


def _entry(change: contacts.ContactChange) -> Any:
    if change.status == "active":
        return {"status": change.status, **(change.contact or {})}
    return Tombstone(change.id, change.status, change.merged_into, change.updated_at)
