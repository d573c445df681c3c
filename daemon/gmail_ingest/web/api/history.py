"""Who changed what, and taking it back."""

import structlog

from gmail_ingest.base.users import Role
from gmail_ingest.store.contacts import changes, contacts, curation
from gmail_ingest.store.contacts.changes import HistoryItem, TeamChange
from gmail_ingest.store.postgres.connection import Connection
from gmail_ingest.web.access import CurrentUser, acting, needs
from gmail_ingest.web.api.parameters import PAGE_SIZE, Cursor, Id, Limit, Page, id_in, page_of
from gmail_ingest.web.api.routing import api_router
from gmail_ingest.web.backend import Daemon

log = structlog.get_logger()
router = api_router("/api", "contacts")


@router.get("/contacts/{contact_id}/history")
@needs(Role.VIEWER)
async def list_history(
    daemon: Daemon, contact_id: Id, cursor: Cursor = "", limit: Limit = PAGE_SIZE
) -> Page[HistoryItem]:
    """What the team has done to it, newest first."""
    before = id_in(cursor)

    async def read(db: Connection) -> list[HistoryItem]:
        await contacts.get(db, contact_id)
        return await changes.history(db, contact_id, limit + 1, before)

    return page_of(await daemon.read(read), limit, lambda item: (item.id,))


@router.post("/changes/{change_id}/undo")
@needs(Role.EDITOR)
async def undo_change(daemon: Daemon, user: CurrentUser, change_id: Id) -> TeamChange:
    """For every contact that it touched. Later changes stand, and undoing twice is the same as once."""

    async def undo(db: Connection) -> TeamChange:
        await curation.undo(db, change_id, acting(user))
        return await changes.get(db, change_id)

    change = await daemon.write(undo)
    log.info("change_undone", change_id=change_id)
    return change
