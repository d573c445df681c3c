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
from gmail_ingest.contacts.card import Contact
from gmail_ingest.outlets.export import FORMATS, ExportDownload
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
    """All that match, as a file. Past Google's 3,000 contacts a file, `google` is a ZIP of several."""
    if not (layout := FORMATS.get(format_name.lower())):
        raise Invalid(f"There is no such format; choose one of {', '.join(FORMATS)}.")

    file, exported = ExportDownload(layout, f"contacts-{clock.now():%Y-%m-%d}"), 0

    async def counted_batches() -> AsyncGenerator[list[Contact], None]:
        nonlocal exported
        async with aclosing(contacts.batches(daemon.database, wanted.for_export())) as batches:
            async for batch in batches:
                exported += len(batch)
                yield batch

    async def chunks() -> AsyncGenerator[bytes, None]:
        if daemon.exports_running >= _MOST_EXPORTS:
            raise Conflict(f"{_MOST_EXPORTS} exports are running already; try again when one has ended.")
        daemon.exports_running += 1
        try:
            async with aclosing(counted_batches()) as batches, aclosing(file.chunks(batches)) as parts:
                async for part in parts:
                    download.name_as(file.media_type, file.name)
                    yield part
        finally:
            daemon.exports_running -= 1
            log.info("contacts_exported", format=format_name.lower(), contacts=exported)

    download = Download(daemon, chunks(), file.media_type, file.name)
    return download
