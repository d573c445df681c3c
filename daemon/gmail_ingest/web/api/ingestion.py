"""Pause, the delay, the feeds and their runs."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Literal, Self

from fastapi import Query
from pydantic import Field, model_validator

from gmail_ingest.base import clock
from gmail_ingest.base.errors import Failure, Unknown
from gmail_ingest.base.sources import Source
from gmail_ingest.base.users import Role
from gmail_ingest.polling.status import (
    FeedStatus,
    last_checked,
    messages_per_minute,
    seconds_to_work_off,
    statuses_without_database,
)
from gmail_ingest.settings.model import MAX_DELAY_MS, MIN_DELAY_MS
from gmail_ingest.store.runs import run_history
from gmail_ingest.store.runs.run_history import PastRun, Volume
from gmail_ingest.web.access import needs
from gmail_ingest.web.api.parameters import PAGE_SIZE, Cursor, Id, Limit, Page, RequestBody, page_of, position_in
from gmail_ingest.web.api.routing import api_router
from gmail_ingest.web.backend import Daemon

router = api_router("/api/ingestion", "ingestion")

Period = Literal["24h", "7d", "30d", "90d"]
STEPS: dict[Period, tuple[int, int]] = {"24h": (1, 24), "7d": (4, 42), "30d": (24, 30), "90d": (48, 45)}  # hours, steps


class ControlChange(RequestBody):
    action: Literal["pause", "resume"] | None = None
    delay_ms: Annotated[int, Field(ge=MIN_DELAY_MS, le=MAX_DELAY_MS)] | None = None

    @model_validator(mode="after")
    def _one_change(self) -> Self:
        if len(self.model_fields_set) != 1 or not (self.action or self.delay_ms):
            raise ValueError('send one of {"action": "pause"}, {"action": "resume"} and {"delayMs": 1000}')
        return self


@dataclass(frozen=True)
class ControlState:
    paused: bool
    delay_ms: int


@dataclass(frozen=True)
class Feeds:
    mailbox: str | None
    paused_since: datetime | None
    standing_by: bool
    checked_at: datetime | None  # when every feed had last been polled
    messages_per_minute: float
    backlog: int | None
    backlog_seconds: int | None  # at that rate, after any wait for a tick
    feeds: list[FeedStatus]


@dataclass(frozen=True)
class Requested:
    source_id: Source


@dataclass(frozen=True)
class Volumes:
    step_hours: int
    items: list[Volume]


@router.get("/control")
@needs(Role.ADMIN)
async def get_control(daemon: Daemon) -> ControlState:
    return ControlState(daemon.polling.control.paused, daemon.polling.control.delay_ms)


@router.post("/control")
@needs(Role.ADMIN)
async def change_control(daemon: Daemon, change: ControlChange) -> ControlState:
    """Pause, resume or set the delay. Both values reset on restart, and neither needs the database."""
    control = daemon.polling.control
    if change.delay_ms:
        control.set_delay(change.delay_ms)
    elif change.action == "pause":
        control.pause()
    else:
        control.resume()
    return await get_control(daemon)


@router.get("/feeds")
@needs(Role.ADMIN)
async def list_feeds(daemon: Daemon) -> Feeds:
    """The counts are null while the database is away."""
    try:
        statuses = await daemon.unless_away(daemon.poller.feed_statuses(), 5)
    except Failure:
        statuses = statuses_without_database(daemon.settings, daemon.polling)
    rate = messages_per_minute(daemon.settings, daemon.polling)
    waiting = [feed.waiting for feed in statuses if feed.status != "disabled" and feed.waiting is not None]
    backlog = sum(waiting) if waiting else None
    seconds = None if backlog is None else seconds_to_work_off(statuses, rate)
    polling = daemon.polling
    paused_since, checked_at = polling.control.paused_since, last_checked(polling)
    return Feeds(daemon.mailbox, paused_since, polling.standing_by, checked_at, rate, backlog, seconds, statuses)


@router.post("/feeds/{source_id}/run", status_code=202)
@needs(Role.ADMIN)
async def run_now(daemon: Daemon, source_id: str) -> Requested:
    """Runs the feed at once, whatever its schedule. 409 when it is paused, locked or disabled."""
    if source_id not in list(Source):
        raise Unknown(f"There is no such feed; the feeds are {' and '.join(Source)}.")
    daemon.poller.run_now(Source(source_id))
    return Requested(Source(source_id))


@router.get("/runs")
@needs(Role.ADMIN)
async def list_runs(
    daemon: Daemon,
    source_id: Annotated[Source | None, Query(alias="sourceId")] = None,
    idle: Annotated[bool, Query(description="False leaves out polls that found nothing and did not fail.")] = True,
    cursor: Cursor = "",
    limit: Limit = PAGE_SIZE,
) -> Page[PastRun]:
    """Newest first."""
    before = position_in(cursor)
    runs = await daemon.read(
        lambda db: run_history.newest(db, daemon.mailbox, before, limit + 1, source=source_id, idle=idle)
    )
    return page_of(runs, limit, lambda run: run.position)


@router.get("/runs/{run_id}")
@needs(Role.ADMIN)
async def get_run(daemon: Daemon, run_id: Id) -> PastRun:
    return await daemon.read(lambda db: run_history.get(db, run_id))


@router.get("/volume")
@needs(Role.ADMIN)
async def get_volume(daemon: Daemon, period: Period = "7d") -> Volumes:
    """Messages processed, failed attempts and failed polls over time, oldest first."""
    hours, steps = STEPS[period]
    return Volumes(
        hours, await daemon.read(lambda db: run_history.volume(db, daemon.mailbox, clock.now(), hours, steps))
    )
