"""The golden signals. The API, the metrics, `status` and the console all show these."""

import shutil
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from gmail_ingest.base.sources import Source
from gmail_ingest.health.catalog import TARGETS
from gmail_ingest.polling.feed import Feed
from gmail_ingest.polling.state import PollingState
from gmail_ingest.settings.model import Settings, Tier
from gmail_ingest.store.runs.signals import FeedFigures

Rest = Literal["disabled", "paused", "standing_by", "between_runs"]

_HOUR, _DAY = timedelta(hours=1), timedelta(days=1)
_TIER_RECORD = timedelta(days=30)
_HISTORY_LASTS = timedelta(days=7)  # so mail that it names cannot have waited in Gmail for longer


@dataclass
class FeedSignals:
    """None is unknown: the database is away, or there has been no such mail."""

    source_id: Source
    resting: Rest | None
    paused: bool
    quota_units_used: int  # by the whole mailbox, in the last minute
    tier: Tier
    tier_target_seconds: float
    last_good_poll: datetime | None
    seconds_since_good_poll: float | None
    messages_last_run: int | None
    tier_met_ratio: float | None = None
    tier_messages: int | None = None  # that the ratio rests on: the latest new mail of 30 days
    # Of new mail, in the last 24 hours.
    discovery_latency_p50_seconds: float | None = None
    discovery_latency_p95_seconds: float | None = None
    receipt_latency_p50_seconds: float | None = None
    receipt_latency_p95_seconds: float | None = None
    watermark: datetime | None = None
    watermark_age_seconds: float | None = None
    oldest_waiting_seconds: float | None = None
    # Backlog included.
    messages_last_hour: int | None = None
    messages_last_day: int | None = None
    parsed_ratio: float | None = None
    backlog: int | None = None
    retry_queue: int | None = None
    dlq_size: int | None = None


def rest_of(polling: PollingState, feed: Feed, now: datetime) -> Rest | None:
    if not feed.settings.enabled:
        return "disabled"
    if polling.control.paused:
        return "paused"
    if polling.standing_by:
        return "standing_by"
    # Only a good poll opens a feed. One whose tick has passed is overdue, not resting.
    return "between_runs" if feed.between_runs and feed.next_tick and now < feed.next_tick else None


def age(moment: datetime | None, now: datetime) -> float | None:
    return round(max((now - moment).total_seconds(), 0), 3) if moment else None


def free_disk_bytes(settings: Settings) -> int | None:
    try:
        return shutil.disk_usage(settings.state_path).free
    except OSError:
        return None


async def feed_signals(
    polling: PollingState, feed: Feed, figures: FeedFigures | None, quota_used: int, now: datetime
) -> FeedSignals:
    target = TARGETS[feed.settings.tier]
    signals = FeedSignals(
        source_id=feed.source,
        resting=rest_of(polling, feed, now),
        paused=polling.control.paused,
        quota_units_used=quota_used,
        tier=feed.settings.tier,
        tier_target_seconds=target.total_seconds(),
        last_good_poll=feed.last_good_poll,
        seconds_since_good_poll=age(feed.last_good_poll, now),
        messages_last_run=feed.whole_run.messages if feed.whole_run else None,
    )
    if not figures:
        return signals
    standing = await figures.standing()
    signals.watermark, signals.watermark_age_seconds = standing.watermark, age(standing.watermark, now)
    signals.oldest_waiting_seconds = age(standing.oldest_waiting, now) or 0
    signals.backlog, signals.retry_queue = standing.backlog, standing.retrying
    signals.dlq_size = await figures.dead_letters()

    timing = await figures.timing(now - _TIER_RECORD, target, longest_unseen=_HISTORY_LASTS, latency_since=now - _DAY)
    overdue = await figures.waiting_since_before(now - target) if standing.oldest_waiting else 0
    signals.tier_messages = timing.messages + overdue
    signals.tier_met_ratio = _ratio(timing.on_time, signals.tier_messages)
    if timing.from_discovery:
        signals.discovery_latency_p50_seconds, signals.discovery_latency_p95_seconds = timing.from_discovery
    if timing.from_receipt:
        signals.receipt_latency_p50_seconds, signals.receipt_latency_p95_seconds = timing.from_receipt

    day = await figures.volume(now - _DAY)
    signals.messages_last_hour = (await figures.volume(now - _HOUR)).messages
    signals.messages_last_day, signals.parsed_ratio = day.messages, _ratio(day.processed, day.messages)
    return signals


def _ratio(part: int, whole: int) -> float | None:
    return part / whole if whole else None
