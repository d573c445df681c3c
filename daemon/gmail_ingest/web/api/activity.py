"""What changed."""

from typing import Annotated

from fastapi import Query

from gmail_ingest.base.users import Role
from gmail_ingest.store.overview import activity
from gmail_ingest.store.overview.activity import Activity, ActivityPosition, ActivityType
from gmail_ingest.web.access import CurrentUser, needs
from gmail_ingest.web.api.parameters import PAGE_SIZE, Cursor, Limit, Moment, Page, page_of, position_and_text_in
from gmail_ingest.web.api.routing import api_router
from gmail_ingest.web.backend import Daemon
from gmail_ingest.web.redaction import as_seen_by

router = api_router("/api/activity", "activity")


@router.get("")
@needs(Role.VIEWER)
async def list_activity(
    daemon: Daemon,
    user: CurrentUser,
    types: Annotated[list[ActivityType] | None, Query(alias="type")] = None,
    since: Moment = None,
    before: Moment = None,
    cursor: Cursor = "",
    limit: Limit = PAGE_SIZE,
) -> Page[Activity]:
    """Newest first, dated by the mail. For a viewer each `line` and `subject` is empty."""
    after = ActivityPosition(*position_and_text_in(cursor)) if cursor else None
    found = await daemon.read(lambda db: activity.page(db, types or (), limit + 1, since, before, after))
    return as_seen_by(user, page_of(found, limit, lambda item: item.position))
