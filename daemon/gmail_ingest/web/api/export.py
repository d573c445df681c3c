"""Exporting contacts."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Annotated

import structlog
from fastapi import Query
from starlette.responses import Response

from gmail_ingest.base import clock
from gmail_ingest.base.errors import Conflict, Invalid
from gmail_ingest.base.users import Role
from gmail_ingest.outlets.export import FORMATS
from gmail_ingest.store.contacts import contacts
from gmail_ingest.web.access import needs
from gmail_ingest.web.api.contact_filters import Filters
from gmail_ingest.web.api.downloads import A_FILE, Download
from gmail_ingest.web.api.routing import api_router
from gmail_ingest.web.backend import Daemon

log = structlog.get_logger()
router = api_router("/api/contacts", "contacts")

_MOST_EXPORTS = 2  # Each holds one of the connections that ingestion needs too.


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
            batches = contacts.batches(daemon.database, wanted.for_export())
            async with aclosing(batches):
                async for batch in batches:
                    yield (opening + layout.render(batch)).encode()
                    opening, exported = "", exported + len(batch)
            yield opening.encode()
        finally:
            daemon.exports_running -= 1
            log.info("contacts_exported", format=format_name.lower(), contacts=exported)

    return Download(daemon, chunks(), layout.media_type, f"contacts-{clock.now():%Y-%m-%d}.{layout.extension}")
