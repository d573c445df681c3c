"""The addresses that must not be mailed."""

from contextlib import aclosing
from typing import Annotated

import structlog
from fastapi import Depends, Query
from starlette.responses import Response

from gmail_ingest.base import clock
from gmail_ingest.base.errors import Invalid
from gmail_ingest.base.users import Role
from gmail_ingest.outlets.do_not_mail_files import SUPPRESSION_FORMATS
from gmail_ingest.store.overview import do_not_mail
from gmail_ingest.store.overview.do_not_mail import BarredAddress, BarringFilter, BarringReason
from gmail_ingest.store.postgres.connection import Connection
from gmail_ingest.web.access import CurrentUser, needs
from gmail_ingest.web.api.downloads import A_FILE
from gmail_ingest.web.api.parameters import PAGE_SIZE, Blank, Cursor, Limit, Page, Search, page_of, position_in
from gmail_ingest.web.api.routing import api_router
from gmail_ingest.web.backend import Daemon
from gmail_ingest.web.redaction import as_seen_by

log = structlog.get_logger()
router = api_router("/api/do-not-mail", "do not mail")


async def _filter(q: Search = "", reason: Annotated[BarringReason | None, Blank] = None) -> BarringFilter:
    return BarringFilter(q, reason)


Wanted = Annotated[BarringFilter, Depends(_filter)]


@router.get("")
@needs(Role.VIEWER)
async def list_do_not_mail(
    daemon: Daemon, user: CurrentUser, wanted: Wanted, cursor: Cursor = "", limit: Limit = PAGE_SIZE
) -> Page[BarredAddress]:
    """Each address once, newest first, with those that are hidden or no contact. For a viewer `line` is empty."""
    before = position_in(cursor)
    found = await daemon.read(lambda db: do_not_mail.page(db, wanted, before, limit + 1))
    return as_seen_by(user, page_of(found, limit, lambda barred: barred.position))


@router.get("/export", response_class=Response, responses=A_FILE)
@needs(Role.VIEWER, basic=True)
async def export_do_not_mail(
    daemon: Daemon,
    user: CurrentUser,
    wanted: Wanted,
    format_name: Annotated[str, Query(alias="format", json_schema_extra={"enum": [*SUPPRESSION_FORMATS]})] = "csv",
) -> Response:
    """All that match, as a file. It is read before it is sent, so a failure never leaves a shorter list."""
    if not (layout := SUPPRESSION_FORMATS.get(format_name.lower())):
        raise Invalid(f"There is no such format; choose one of {', '.join(SUPPRESSION_FORMATS)}.")

    async def read(db: Connection) -> list[bytes]:
        async with aclosing(do_not_mail.batches(db, wanted)) as batches:
            return [layout.render(as_seen_by(user, batch)).encode() async for batch in batches]

    content = b"".join([layout.opening.encode(), *await daemon.read(read)])
    log.info("do_not_mail_exported", format=format_name.lower())
    name = f"do-not-mail-{clock.now():%Y-%m-%d}.{layout.extension}"
    return Response(content, 200, {"content-disposition": f'attachment; filename="{name}"'}, layout.media_type)
