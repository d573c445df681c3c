"""Publications."""

from datetime import datetime, timedelta
from typing import Annotated, NamedTuple

from fastapi import APIRouter, Request
from starlette.responses import Response

from gmail_ingest.base import clock
from gmail_ingest.base.users import Role
from gmail_ingest.contacts.publications import recent_gaps
from gmail_ingest.store.messages import rereading
from gmail_ingest.store.overview import publication_list
from gmail_ingest.store.overview.publication_list import PublicationSort
from gmail_ingest.web.access import CurrentUser, needs
from gmail_ingest.web.api import publications
from gmail_ingest.web.api.parameters import Blank, Cursor, Id, Search
from gmail_ingest.web.backend import Daemon
from gmail_ingest.web.pages.rendering import render

router = APIRouter(prefix="/publications", include_in_schema=False)

_ISSUES_SHOWN = 15


class Wait(NamedTuple):
    until: datetime
    days: float


@router.get("")
@needs(Role.VIEWER)
async def listing(
    request: Request,
    daemon: Daemon,
    q: Search = "",
    silent: Annotated[bool | None, Blank] = None,
    sort: PublicationSort = "-lastIssueAt",
    cursor: Cursor = "",
) -> Response:
    page = await publications.list_publications(daemon, q, silent, sort, cursor)
    total, total_silent = await daemon.read(publication_list.totals)
    return render(
        request,
        "publications.html",
        page=page,
        total=total,
        total_silent=total_silent,
        now=clock.now(),
        rereading=await daemon.read(rereading.remaining),
    )


@router.get("/{publication_id}")
@needs(Role.VIEWER)
async def show(
    request: Request, daemon: Daemon, user: CurrentUser, publication_id: Id, cursor: Cursor = ""
) -> Response:
    publication = await publications.get_publication(daemon, publication_id)
    may_read = user.has_role(Role.EDITOR)
    return render(
        request,
        "publication.html",
        publication=publication,
        issues=await publications.list_issues(daemon, publication_id, cursor, _ISSUES_SHOWN) if may_read else None,
        waits=[Wait(until, gap / timedelta(days=1)) for until, gap in recent_gaps(publication.issue_dates)],
        now=clock.now(),
        weighed=publications.ISSUES_WEIGHED,
        most_named=publications.MOST_NAMED,
        rereading=await daemon.read(rereading.remaining),
    )
