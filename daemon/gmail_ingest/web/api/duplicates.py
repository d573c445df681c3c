"""Suggested duplicates, what a merge would give, and who is not the same person."""

from dataclasses import dataclass

import structlog

from gmail_ingest.base.users import Role
from gmail_ingest.contacts.card import Card, Contact
from gmail_ingest.store.contacts import duplicates, merging
from gmail_ingest.store.contacts.duplicates import DistinctContacts
from gmail_ingest.web.access import CurrentUser, acting, needs
from gmail_ingest.web.api.parameters import BodyId, Cursor, Id, Limit, Page, RequestBody, id_in, page_of, text_in
from gmail_ingest.web.api.routing import api_router
from gmail_ingest.web.backend import Daemon

log = structlog.get_logger()
router = api_router("/api/contacts", "contacts")


@dataclass(frozen=True)
class Duplicates:
    total: int
    contacts: list[Contact]


class DistinctIds(RequestBody):
    ids: list[BodyId]


@dataclass(frozen=True)
class MarkedDistinct:
    change_id: int | None  # None if that was known


@router.get("/duplicates")
@needs(Role.VIEWER)
async def list_duplicates(daemon: Daemon, cursor: Cursor = "", limit: Limit = 20) -> Page[Duplicates]:
    """Groups of contacts that share a name. Nothing merges by itself."""
    after = text_in(cursor)
    page = page_of(await daemon.read(lambda db: duplicates.groups(db, after, limit + 1)), limit, lambda g: (g.key,))
    return Page([Duplicates(group.total, group.contacts) for group in page.items], page.next_cursor)


@router.get("/distinct")
@needs(Role.VIEWER)
async def list_distinct(daemon: Daemon, cursor: Cursor = "", limit: Limit = 20) -> Page[DistinctContacts]:
    """Who has been marked as not the same person, and by whom, newest first."""
    before = id_in(cursor)
    found = await daemon.read(lambda db: duplicates.decisions(db, before, limit + 1))
    return page_of(found, limit, lambda decision: (decision.change_id,))


@router.post("/distinct")
@needs(Role.EDITOR)
async def mark_distinct(daemon: Daemon, user: CurrentUser, wanted: DistinctIds) -> MarkedDistinct:
    """No two of these are the same person, so they are no longer suggested. Undoing the change reverses that."""
    change_id = await daemon.write(lambda db: duplicates.mark_distinct(db, wanted.ids, acting(user)))
    log.info("contacts_marked_distinct", ids=wanted.ids)
    return MarkedDistinct(change_id)


@router.get("/{contact_id}/merge/{other_id}")
@needs(Role.VIEWER)
async def preview_merge(daemon: Daemon, contact_id: Id, other_id: Id) -> Card:
    """This contact as it would be with the other merged into it. Nothing changes."""
    return await daemon.read(lambda db: merging.preview(db, contact_id, other_id))
