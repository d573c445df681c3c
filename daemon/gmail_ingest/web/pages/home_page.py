"""The home page: what changed."""

from datetime import timedelta
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request
from starlette.responses import Response

from gmail_ingest.base import clock
from gmail_ingest.base.users import Role
from gmail_ingest.store.contacts import listing
from gmail_ingest.store.contacts.contact_filter import ContactFilter
from gmail_ingest.store.messages import rereading
from gmail_ingest.store.overview import activity
from gmail_ingest.store.overview.activity import ActivityType
from gmail_ingest.store.postgres.connection import Connection
from gmail_ingest.web.access import CurrentUser, needs
from gmail_ingest.web.api.activity import list_activity
from gmail_ingest.web.api.parameters import Blank, Cursor
from gmail_ingest.web.backend import Daemon
from gmail_ingest.web.pages.rendering import render
from gmail_ingest.web.redaction import as_seen_by

router = APIRouter(include_in_schema=False)

_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365, "all": None}
# How many of each the overview shows, so that many bounces hide no opt-out.
_SHOWN: dict[ActivityType, int] = {
    "added": 5, "moved": 3, "left": 3, "opted_out": 3, "bounced": 3, "silent": 3, "edited": 5
}  # fmt: skip


@router.get("/")
@needs(Role.VIEWER)
async def home(
    request: Request,
    daemon: Daemon,
    user: CurrentUser,
    period: Literal["day", "week", "month", "year", "all"] = "week",
    only: Annotated[ActivityType | None, Blank, Query(alias="type")] = None,
    cursor: Cursor = "",
) -> Response:
    since = clock.now() - timedelta(days) if (days := _DAYS[period]) else None

    async def read(db: Connection) -> dict[str, Any]:
        counts = await activity.counts(db, since)
        shown = {} if only else {name: most for name, most in _SHOWN.items() if counts[name]}
        is_quiet = not counts.total()
        return {
            "counts": counts,
            "rereading": await rereading.remaining(db),
            "newest": [item for name, most in shown.items() for item in await activity.page(db, [name], most, since)],
            "earlier": await activity.page(db, (), 1) if is_quiet else [],
            "has_contacts": not is_quiet or bool(await listing.page(db, ContactFilter(), None, 1)),
        }

    found = await daemon.read(read)
    found["newest"] = as_seen_by(user, sorted(found["newest"], key=lambda item: item.position, reverse=True))
    page = await list_activity(daemon, user, [only], since, cursor=cursor) if only else None
    return render(request, "home.html", period=period, only=only, page=page, health=daemon.watch.summary(), **found)
