"""Saved lists."""

from typing import Annotated

import structlog
from fastapi import Query

from gmail_ingest.base.users import Role
from gmail_ingest.store.contacts import saved_lists
from gmail_ingest.store.contacts.saved_lists import SavedList
from gmail_ingest.web.access import CurrentUser, acting, needs
from gmail_ingest.web.api.contact_filters import Filters
from gmail_ingest.web.api.parameters import Page
from gmail_ingest.web.api.routing import api_router
from gmail_ingest.web.backend import Daemon

log = structlog.get_logger()
router = api_router("/api/lists", "lists")


@router.get("")
@needs(Role.VIEWER)
async def list_saved_lists(daemon: Daemon) -> Page[SavedList]:
    """By name, all on one page. `GET /api/contacts?list=NAME` gives a list's contacts."""
    return Page(await daemon.read(saved_lists.every), None)


@router.put("/{name:path}")
@needs(Role.EDITOR)
async def save_list(
    daemon: Daemon,
    user: CurrentUser,
    name: str,
    wanted: Filters,
    replace: Annotated[bool, Query(description="Without it, another list of that name is a conflict.")] = False,
) -> SavedList:
    """Saves the filters of this request's query, which are those of `GET /api/contacts`."""
    saved = await daemon.write(lambda db: saved_lists.save(db, name, wanted, acting(user), overwrite=replace))
    log.info("list_saved", id=saved.id)
    return saved


@router.delete("/{name:path}")
@needs(Role.EDITOR)
async def delete_list(daemon: Daemon, user: CurrentUser, name: str) -> SavedList:
    """Its contacts stay."""
    deleted = await daemon.write(
        lambda db: saved_lists.delete(db, name, daemon.settings.contact_webhook_list, acting(user))
    )
    log.info("list_deleted", id=deleted.id)
    return deleted
