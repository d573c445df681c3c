"""Importing contacts from files."""

import tempfile
from collections.abc import Sequence
from typing import Annotated

from fastapi import Depends, Query, Request

from gmail_ingest.base.errors import Invalid
from gmail_ingest.base.users import Role, User
from gmail_ingest.base.wording import printable
from gmail_ingest.contact_import.report import ContactFile, ImportOptions, ImportReport, UnclearColumns, column_choice
from gmail_ingest.store.contacts import imports
from gmail_ingest.store.contacts.changes import TeamChange
from gmail_ingest.web.access import CurrentUser, needs, upload
from gmail_ingest.web.api.parameters import PAGE_SIZE, Cursor, Limit, Page, id_in, page_of
from gmail_ingest.web.api.routing import api_router
from gmail_ingest.web.backend import Backend, Daemon
from gmail_ingest.web.uploads import MOST_UPLOAD_BYTES, files_among

router = api_router("/api/contacts", "contacts")

_A_FILE_BODY = {
    "requestBody": {"required": True, "content": {"application/octet-stream": {}, "multipart/form-data": {}}}
}


async def options_of(
    daemon: Daemon,
    tags: Annotated[Sequence[str], Query(alias="tag", description="For everybody in the file.")] = (),
    choices: Annotated[Sequence[str], Query(alias="map", description="COLUMN=FIELD, as in Outlet=organization.")] = (),
    encoding: Annotated[str, Query(max_length=40)] = "",
    dry_run: Annotated[bool, Query(alias="dryRun")] = False,
) -> ImportOptions:
    columns = dict(map(column_choice, filter(None, choices)))
    return ImportOptions(daemon.settings.phone_region, tuple(tags), columns, encoding, dry_run)


@router.post("/import", openapi_extra=_A_FILE_BODY)
@needs(Role.EDITOR)
@upload(MOST_UPLOAD_BYTES)
async def import_contacts(
    request: Request,
    daemon: Daemon,
    user: CurrentUser,
    options: Annotated[ImportOptions, Depends(options_of)],
    name: Annotated[str, Query(max_length=100, description="What the report calls a file sent as it is.")] = "upload",
) -> ImportReport:
    """The body is a CSV, .xlsx or vCard file, or a multipart form with several."""
    try:
        if request.headers.get("content-type", "").startswith("multipart/form-data"):
            async with request.form() as form:
                if fields := [key for key, value in form.multi_items() if isinstance(value, str)]:
                    raise Invalid(f"The form's field {fields[0][:80]!r} is not a file; give options in the query.")
                files = files_among([value for _, value in form.multi_items()])
                return await run_import(request, daemon, user, files, options)
        with tempfile.TemporaryFile() as file:
            async for chunk in request.stream():
                file.write(chunk)
            file.flush()
            return await run_import(request, daemon, user, [ContactFile(printable(name), file.fileno())], options)
    except UnclearColumns as error:
        raise Invalid(error.with_remedy("map={}")) from None


async def run_import(
    request: Request, daemon: Backend, user: User, files: Sequence[ContactFile], options: ImportOptions
) -> ImportReport:
    from gmail_ingest.contact_import import importing  # A daemon that imports nothing is spared it.

    async with request.app.state.uploads.turn:
        work = importing.import_contacts(daemon.database, files, options, user.name, daemon.settings.own_addresses)
        return await daemon.unless_away(work)


@router.get("/imports")
@needs(Role.EDITOR)
async def list_imports(daemon: Daemon, cursor: Cursor = "", limit: Limit = PAGE_SIZE) -> Page[TeamChange]:
    """Newest first. `POST /api/changes/{id}/undo` takes one back."""
    before = id_in(cursor)
    return page_of(await daemon.read(lambda db: imports.past(db, before, limit + 1)), limit, lambda c: (c.id,))
