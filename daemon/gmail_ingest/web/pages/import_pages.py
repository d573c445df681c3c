"""Uploading a list of contacts: choose, preview, import, undo."""

from typing import Annotated

from fastapi import APIRouter, Form, Request
from starlette.datastructures import FormData, QueryParams
from starlette.responses import Response

from gmail_ingest.base.errors import Invalid, Unknown
from gmail_ingest.base.users import Role
from gmail_ingest.contact_import.report import ColumnUse, ImportOptions, ImportReport, UnclearColumns
from gmail_ingest.web.access import CurrentUser, needs, upload
from gmail_ingest.web.api import contact_import, history
from gmail_ingest.web.api.parameters import BodyId, Cursor
from gmail_ingest.web.backend import Backend, Daemon
from gmail_ingest.web.pages.notices import Undo
from gmail_ingest.web.pages.rendering import act, go_to, render
from gmail_ingest.web.uploads import MOST_UPLOAD_BYTES, Upload, files_among

router = APIRouter(prefix="/contacts/import", include_in_schema=False)


@router.get("")
@needs(Role.EDITOR)
async def choose(request: Request, daemon: Daemon, cursor: Cursor = "") -> Response:
    past = await contact_import.list_imports(daemon, cursor, 20)
    return render(request, "import.html", past=past, most_bytes=MOST_UPLOAD_BYTES)


@router.post("")
@needs(Role.EDITOR)
@upload(MOST_UPLOAD_BYTES)
async def receive(request: Request, user: CurrentUser) -> Response:
    async with request.form() as form:
        token = request.app.state.uploads.keep(user.name, files_among(form.getlist("files")))
    return go_to(request, f"{router.prefix}/{token}")


@router.post("/undo")
@needs(Role.EDITOR)
async def undo(request: Request, daemon: Daemon, user: CurrentUser, change: Annotated[BodyId, Form()]) -> Response:
    """Leads to the past imports, since the page of its results would no longer be true."""
    undoing = history.undo_change(daemon, user, change)
    return await act(request, undoing, router.prefix, lambda _: "The import is undone.")


@router.get("/{token}")
@needs(Role.EDITOR)
async def preview(request: Request, daemon: Daemon, user: CurrentUser, token: str) -> Response:
    """Afterwards, the same address shows what was done."""
    try:
        kept: Upload = request.app.state.uploads.get(user.name, token)
        if not (report := kept.report):
            options = await _options(daemon, request.query_params, dry_run=True)
            with kept.opened() as files:
                report = await contact_import.run_import(request, daemon, user, files, options)
    except UnclearColumns as error:
        report = ImportReport(dry_run=True, files=error.files)
    except (Invalid, Unknown) as error:
        return go_to(request, router.prefix, str(error), tone="bad")
    return render(request, "import_preview.html", report=report, uses=list(ColumnUse))


@router.post("/{token}")
@needs(Role.EDITOR)
async def confirm(request: Request, daemon: Daemon, user: CurrentUser, token: str) -> Response:
    kept: Upload = request.app.state.uploads.get(user.name, token)
    if not (report := kept.report):
        options = await _options(daemon, await request.form(), dry_run=False)
        with kept.opened() as files:
            report = await contact_import.run_import(request, daemon, user, files, options)
        kept.report = report = kept.report or report  # Another tab may have been quicker.
        kept.drop_files()
    way_back = Undo(f"{router.prefix}/undo", {"change": report.change_id}) if report.change_id else None
    return go_to(request, f"{router.prefix}/{token}", f"Imported: {report.totals}.", undo=way_back)


async def _options(daemon: Backend, values: FormData | QueryParams, *, dry_run: bool) -> ImportOptions:
    tags, choices = ([str(value) for value in values.getlist(name)] for name in ("tag", "map"))
    return await contact_import.options_of(daemon, tags, choices, str(values.get("encoding", "")), dry_run)
