"""Each feed's state, as the API, the console and `status` show it."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from gmail_ingest.base import clock
from gmail_ingest.base.sources import Source
from gmail_ingest.polling.feed import Feed
from gmail_ingest.polling.resources import Resources
from gmail_ingest.polling.state import PollingState
from gmail_ingest.settings.model import Settings
from gmail_ingest.store.ledger import ledger
from gmail_ingest.store.ledger.mailbox_lock import Holder
from gmail_ingest.store.runs.runs import RunStatus

_FIRST_POLL_GRACE = timedelta(seconds=5)
_POLL_GRACE = timedelta(seconds=20)


@dataclass
class Completeness:
    """Rests on the ids of the last full listing, since in a count deleted mail would cancel out missing mail."""

    # Unknown without a listing, or while polls are not succeeding. Complete speaks for the time of the listing.
    state: Literal["complete", "waiting", "unknown"]
    listed_at: datetime | None = None
    listed: int | None = None  # Each of them has a state in the ledger.
    too_old: int | None = None  # left out by BACKFILL_SINCE
    found_since: int | None = None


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
    checked_at: datetime | None  # its last good poll
    current: bool  # False while polls fail, are paused or are overdue: Gmail may then hold more than the counts say.
    between_runs: bool  # Its mail waits for the next tick.
    failing: bool  # Its latest messages all failed, and some still wait or are quarantined.
    completeness: Completeness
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


def seconds_to_work_off(statuses: list[FeedStatus], per_minute: float) -> int:
    now, end = clock.now(), 0.0
    for start, waiting in sorted(
        ((feed.next_run_at - now).total_seconds() if feed.between_runs and feed.next_run_at else 0, feed.waiting)
        for feed in statuses
        if feed.waiting and feed.status != "disabled"
    ):
        end = max(end, start) + waiting / per_minute * 60
    return round(end)


def last_checked(state: PollingState) -> datetime | None:
    """When every feed had last been polled."""
    polls = [feed.last_good_poll for feed in state.enabled_feeds]
    return min(filter(None, polls)) if polls and all(polls) else None


def poll_overdue(settings: Settings, state: PollingState, now: datetime) -> bool:
    """A call that hangs is not a failure until it times out."""
    polls = [feed.last_good_poll for feed in state.enabled_feeds if feed.last_good_poll]
    interval = timedelta(seconds=settings.poll_interval_seconds)
    due = max(polls) + interval + _POLL_GRACE if polls else state.started_at + _FIRST_POLL_GRACE
    resumed = state.control.resumed_at
    return now > (max(due, resumed + _FIRST_POLL_GRACE) if resumed else due)


def _is_current(settings: Settings, state: PollingState, feed: Feed) -> bool:
    """Whether what the ledger says of this feed still holds in Gmail, as far as a poll can tell."""
    resumed, checked = state.control.resumed_at, feed.last_good_poll
    if not checked or (resumed and checked < resumed <= clock.now()):
        return False
    return state.condition_of(feed) == "success" and not poll_overdue(settings, state, clock.now())


def _completeness(feed: Feed, counts: dict[str, int], current: bool) -> Completeness:
    if not (counts and (listing := feed.last_listing)):
        return Completeness("unknown")
    since = max(sum(counts.values()) - counts["retrying"] - listing.in_ledger, 0)
    state: Literal["complete", "waiting"] = "waiting" if counts["waiting"] else "complete"
    return Completeness(state if current else "unknown", listing.at, listing.messages, listing.too_old, since)


def _status(
    settings: Settings, state: PollingState, feed: Feed, counts: dict[str, int], holder: Holder | None
) -> FeedStatus:
    enabled = feed.settings.enabled
    condition = state.condition_of(feed)
    working = feed.run_requested or not feed.last_run or (counts.get("waiting") and not feed.between_runs)
    problem = state.problem_of(feed) if enabled else None
    current = _is_current(settings, state, feed)
    next_run = feed.next_tick if feed.between_runs else state.next_poll_at
    return FeedStatus(
        source_id=feed.source,
        status="disabled" if not enabled else "running" if working and condition == "success" else condition,
        label=feed.label.name if feed.label else feed.settings.label,
        label_id=feed.label.id if feed.label else None,
        schedule=feed.settings.schedule,
        poll_interval_seconds=settings.poll_interval_seconds,
        last_run_at=feed.whole_run.started_at if feed.whole_run else None,
        last_duration_ms=feed.whole_run.duration_ms if feed.whole_run else None,
        next_run_at=next_run if enabled and not state.control.paused else None,
        error=problem.text if problem else None,
        error_code=problem.code if problem else None,
        lock_holder=holder.name if holder else None,
        lock_expires_at=holder.expires_at if holder else None,
        backlog_deferred=state.backlog_deferred,
        gmail_count=feed.gmail_count,
        counted_at=feed.counted_at,
        checked_at=feed.last_good_poll,
        current=current,
        between_runs=feed.between_runs,
        failing=feed.failing and bool(counts.get("retrying") or counts.get("quarantined")),
        completeness=_completeness(feed, counts, current),
        **counts,
    )
