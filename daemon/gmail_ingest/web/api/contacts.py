"""Finding, following and exporting contacts."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Literal

import structlog
from fastapi import Depends, Query
from starlette.responses import Response

from gmail_ingest.base import clock
from gmail_ingest.base.errors import Conflict, Invalid
from gmail_ingest.base.sources import Source
from gmail_ingest.base.users import Role
from gmail_ingest.contacts.card import Contact
from gmail_ingest.outlets.export import FORMATS
from gmail_ingest.store.contacts import contacts, provenance
from gmail_ingest.store.contacts.contact_filter import ContactFilter
from gmail_ingest.store.contacts.provenance import Address, FieldEvidence
from gmail_ingest.store.messages import message_search
from gmail_ingest.store.messages.message_search import Message
from gmail_ingest.store.postgres.connection import Connection
from gmail_ingest.web.access import CurrentUser, needs
from gmail_ingest.web.api.downloads import A_FILE, Download
from gmail_ingest.web.api.parameters import (
    PAGE_SIZE,
    Blank,
    Cursor,
    Id,
    Limit,
    Moment,
    Page,
    Search,
    cursor_for,
    id_in,
    page_of,
    position_in,
    text_in,
)
from gmail_ingest.web.api.routing import api_router
from gmail_ingest.web.backend import Backend, Daemon
from gmail_ingest.web.redaction import as_seen_by

log = structlog.get_logger()
router = api_router("/api/contacts", "contacts")

_MOST_EXPORTS = 2  # Each holds one of the connections that ingestion needs too.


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


@dataclass(frozen=True)
class Duplicates:
    total: int
    contacts: list[Contact]


async def _wanted(
    q: Search = "",
    feed: Annotated[Source | None, Blank] = None,
    kind: Annotated[Literal["person", "organization"] | None, Blank] = None,
    bounced: Annotated[
        Literal["include", "exclude", "only"] | None,
        Blank,
        Query(description="Unless this says otherwise, lists include bounced addresses and exports do not."),
    ] = None,
    changed_since: Annotated[Moment, Query(alias="changedSince")] = None,
) -> "Wanted":
    return Wanted(q, feed, kind, bounced, changed_since)


@dataclass(frozen=True)
class Wanted:
    search: str = ""
    feed: Source | None = None
    kind: str | None = None
    bounced: str | None = None
    changed_since: datetime | None = None

    def filter(self, bounced: str) -> ContactFilter:
        bounced = self.bounced or bounced
        return ContactFilter(
            self.feed, self.kind, self.changed_since, bounced == "include", bounced == "only", self.search
        )


Filters = Annotated[Wanted, Depends(_wanted)]


@router.get("")
@needs(Role.VIEWER)
async def list_contacts(
    daemon: Daemon,
    wanted: Filters,
    updated_since: Annotated[Moment, Query(alias="updatedSince")] = None,
    cursor: Cursor = "",
    limit: Limit = PAGE_SIZE,
) -> Page[Contact] | Changes:
    """Newest first. With `updatedSince` it is the change feed: oldest change first, with those that are gone."""
    if updated_since is None:
        return await search(daemon, wanted, cursor, limit)
    if wanted != Wanted():
        raise Invalid("A filter would hide the contacts that cease to match it; use updatedSince alone.")
    after = position_in(cursor) or (updated_since, 0)
    found = await daemon.read(lambda db: contacts.changes(db, after, limit + 1))
    page = page_of(found, limit, lambda change: (change.updated_at, change.id))
    checkpoint = (page.items[-1].updated_at, page.items[-1].id) if found else after
    return Changes(list(map(_entry, page.items)), page.next_cursor, cursor_for(*checkpoint))


async def search(daemon: Backend, wanted: Wanted, cursor: str, limit: int) -> Page[Contact]:
    before = id_in(cursor)
    found = await daemon.read(lambda db: contacts.newest(db, wanted.filter("include"), before, limit + 1))
    return page_of(found, limit, lambda contact: (contact["id"],))


@router.get("/export", response_class=Response, responses=A_FILE)
@needs(Role.VIEWER, basic=True)
async def export_contacts(
    daemon: Daemon,
    wanted: Filters,
    format_name: Annotated[str, Query(alias="format", json_schema_extra={"enum": [*FORMATS]})] = "csv",
) -> Response:
    """All that match, as a file."""
    if not (layout := FORMATS.get(format_name.lower())):
        raise Invalid(f"There is no such format; choose one of {', '.join(FORMATS)}.")

    async def chunks() -> AsyncGenerator[bytes, None]:
        if daemon.exports_running >= _MOST_EXPORTS:
            raise Conflict(f"{_MOST_EXPORTS} exports are running already; try again when one has ended.")
        daemon.exports_running += 1
        opening, exported = layout.opening, 0
        try:
            batches = contacts.batches(daemon.database, wanted.filter("exclude"))
            async with aclosing(batches):
                async for batch in batches:
                    yield (opening + layout.render(batch)).encode()
                    opening, exported = "", exported + len(batch)
            yield opening.encode()
        finally:
            daemon.exports_running -= 1
            log.info("contacts_exported", format=format_name.lower(), contacts=exported)

    return Download(daemon, chunks(), layout.media_type, f"contacts-{clock.now():%Y-%m-%d}.{layout.extension}")


@router.get("/duplicates")
@needs(Role.VIEWER)
async def list_duplicates(daemon: Daemon, cursor: Cursor = "", limit: Limit = 20) -> Page[Duplicates]:
    """Groups of contacts that share a name. Nothing merges by itself."""
    after = text_in(cursor)
    groups = await daemon.read(lambda db: contacts.namesake_groups(db, after, limit + 1))
    page = page_of(groups, limit, lambda group: (group.key,))
    return Page([Duplicates(group.total, group.contacts) for group in page.items], page.next_cursor)


@router.get("/{contact_id}", operation_id="getContact")
@needs(Role.VIEWER)
async def show_contact(daemon: Daemon, user: CurrentUser, contact_id: Id) -> OpenedContact:
    """With the evidence for each field, and its history. For a viewer each `line` is empty."""
    return as_seen_by(user, await get_contact(daemon, contact_id))


async def get_contact(daemon: Backend, contact_id: int) -> OpenedContact:
    async def read(db: Connection) -> OpenedContact:
        contact = await contacts.get(db, contact_id)
        addresses, fields = await provenance.of_contact(db, contact_id)
        return OpenedContact(contact, addresses, fields, await contacts.namesakes_of(db, contact_id))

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
