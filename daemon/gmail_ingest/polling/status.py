"""Each feed's state, as the API, the console and `status` show it."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from gmail_ingest.base.sources import Source
from gmail_ingest.polling.feed import Feed
from gmail_ingest.polling.resources import Resources
from gmail_ingest.polling.state import PollingState
from gmail_ingest.settings.model import Settings
from gmail_ingest.store.ledger import ledger
from gmail_ingest.store.ledger.mailbox_lock import Holder
from gmail_ingest.store.runs.runs import RunStatus


@dataclass
class FeedStatus:
    source_id: Source
    status: RunStatus | Literal["running", "disabled"]
    label: str | None
    label_id: str | None
    schedule: str | None
    poll_interval_seconds: int
    last_run_at: datetime | None
    last_duration_ms: int | None
    next_run_at: datetime | None
    error: str | None
    error_code: str | None
    lock_holder: str | None
    lock_expires_at: datetime | None
    backlog_deferred: bool
    gmail_count: int | None
    counted_at: datetime | None
    # From the ledger; None while the database is away or the mailbox is not yet known.
    processed: int | None = None
    skipped: int | None = None
    quarantined: int | None = None
    waiting: int | None = None
    retrying: int | None = None


async def feed_statuses(resources: Resources, state: PollingState) -> list[FeedStatus]:
    if not state.mailbox:
        return statuses_without_database(resources.settings, state)
    async with resources.database.reading() as connection:
        counts = await ledger.counts(connection, state.mailbox.id)
    holder = await resources.lock.holder(state.mailbox.id)
    return [_status(resources.settings, state, feed, counts[feed.source], holder) for feed in state.feeds.values()]


def statuses_without_database(settings: Settings, state: PollingState) -> list[FeedStatus]:
    return [_status(settings, state, feed, {}, None) for feed in state.feeds.values()]


def messages_per_minute(settings: Settings, state: PollingState) -> float:
    """The most that the delay and the quota allow together."""
    return min(60_000 / state.control.delay_ms, settings.gmail_quota_units_per_minute / settings.gmail_fetch_units)


def _status(
    settings: Settings, state: PollingState, feed: Feed, counts: dict[str, int], holder: Holder | None
) -> FeedStatus:
    enabled = feed.settings.enabled
    condition = state.condition_of(feed)
    working = feed.run_requested or not feed.last_run or (counts.get("waiting") and not feed.between_runs)
    problem = state.problem_of(feed) if enabled else None
    next_run = feed.next_tick if feed.between_runs else state.next_poll_at
    return FeedStatus(
        source_id=feed.source,
        status="disabled" if not enabled else "running" if working and condition == "success" else condition,
        label=feed.label.name if feed.label else feed.settings.label,
        label_id=feed.label.id if feed.label else None,
        schedule=feed.settings.schedule,
        poll_interval_seconds=settings.poll_interval_seconds,
        last_run_at=feed.last_run.started_at if feed.last_run else None,
        last_duration_ms=feed.last_run.duration_ms if feed.last_run else None,
        next_run_at=next_run if enabled and not state.control.paused else None,
        error=problem.text if problem else None,
        error_code=problem.code if problem else None,
        lock_holder=holder.name if holder else None,
        lock_expires_at=holder.expires_at if holder else None,
        backlog_deferred=state.backlog_deferred,
        gmail_count=feed.gmail_count,
        counted_at=feed.counted_at,
        **counts,
    )
