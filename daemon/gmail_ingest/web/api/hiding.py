"""Hiding addresses and domains."""

from dataclasses import dataclass
from typing import Annotated

import structlog
from fastapi import Path

from gmail_ingest.base.users import Role
from gmail_ingest.store.contacts import hiding
from gmail_ingest.store.contacts.hiding import HiddenPattern
from gmail_ingest.web.access import CurrentUser, acting, needs
from gmail_ingest.web.api.parameters import PAGE_SIZE, Cursor, Limit, Page, RequestBody, Search, page_of, texts_in
from gmail_ingest.web.api.routing import api_router
from gmail_ingest.web.backend import Daemon

log = structlog.get_logger()
router = api_router("/api/hidden", "contacts")


class PatternToHide(RequestBody):
    """An address, or @domain with its subdomains."""

    pattern: str


@dataclass(frozen=True)
class NowHidden:
    change_id: int | None  # None if it was hidden already
    addresses: int


@dataclass(frozen=True)
class Unhidden:
    addresses: int  # that are listed again


@router.get("")
@needs(Role.VIEWER)
async def list_hidden(
    daemon: Daemon, q: Search = "", cursor: Cursor = "", limit: Limit = PAGE_SIZE
) -> Page[HiddenPattern]:
    """In the order of the alphabet, each with its reason."""
    after = texts_in(cursor)
    found = await daemon.read(lambda db: hiding.patterns(db, after, limit + 1, search=q))
    return page_of(found, limit, lambda hidden: (hidden.pattern, hidden.reason))


@router.post("")
@needs(Role.EDITOR)
async def hide(daemon: Daemon, user: CurrentUser, wanted: PatternToHide) -> NowHidden:
    """Nothing is deleted, and its later mail is still read."""
    hidden = await daemon.write(lambda db: hiding.hide(db, [wanted.pattern], acting(user)))
    log.info("addresses_hidden", change_id=hidden.change_id, addresses=hidden.addresses)
    return NowHidden(*hidden)


@router.delete("/{pattern:path}")
@needs(Role.EDITOR)
async def unhide(daemon: Daemon, user: CurrentUser, pattern: Annotated[str, Path(max_length=500)]) -> Unhidden:
    addresses = await daemon.write(lambda db: hiding.unhide(db, pattern, acting(user)))
    log.info("addresses_unhidden", addresses=addresses)
    return Unhidden(addresses)
