"""The signals that a monitor can watch, and how each is judged. readings.py measures them."""

import math
from datetime import timedelta
from typing import NamedTuple

from gmail_ingest.settings.model import Tier

TARGETS = {
    Tier.REAL_TIME: timedelta(seconds=30),
    Tier.NEAR_LINE: timedelta(minutes=15),
    Tier.BATCH: timedelta(days=1),
}

# One fault shows in many signals. The nearer a signal is to the cause, the lower its depth, and while it
# fires it speaks for the deeper ones.
CAUSE, POLLING, STALL, ERROR, LATENESS, SYMPTOM = range(6)


class Signal(NamedTuple):
    page: str  # of the console, where its cause shows and is mended
    per_feed: bool = True
    looks_back: bool = False  # over the window; otherwise the window is how long a breach must last
    rests: bool = False  # while its feed is paused, standing by or between scheduled runs
    low_is_bad: bool = False
    most: float = math.inf
    depth: int | None = None
    counts_messages: bool = False  # so that min_messages applies


_INGESTION, _FEEDS, _HEALTH, _DEAD_LETTERS = "/ingestion", "/ingestion/feeds", "/ingestion/health", "/admin/dlq"
WEBHOOK_PAGE = "/admin/webhook"

SIGNALS = {
    "sign_in_refused": Signal(_FEEDS, per_feed=False, most=1, depth=CAUSE),
    "database_away": Signal(_HEALTH, per_feed=False, most=1, depth=CAUSE),
    "label_missing": Signal(_FEEDS, most=1, depth=CAUSE),
    "seconds_without_good_poll": Signal(_FEEDS, per_feed=False, rests=True, depth=POLLING),
    "watermark_stalled_seconds": Signal(_INGESTION, rests=True, depth=STALL),
    "feed_in_error": Signal(_FEEDS, rests=True, most=1, depth=ERROR),
    "tier_missed_percent": Signal(
        _INGESTION, looks_back=True, rests=True, most=100, depth=LATENESS, counts_messages=True
    ),
    "silence_ratio": Signal(_FEEDS, looks_back=True, rests=True, depth=SYMPTOM, counts_messages=True),
    "retry_queue_growth": Signal(_INGESTION, looks_back=True, rests=True, depth=SYMPTOM),
    "new_messages": Signal(_FEEDS, looks_back=True, rests=True, low_is_bad=True, depth=SYMPTOM),
    "discovery_latency_seconds": Signal(_INGESTION, looks_back=True, rests=True, depth=SYMPTOM, counts_messages=True),
    "receipt_latency_seconds": Signal(_INGESTION, looks_back=True, rests=True, depth=SYMPTOM, counts_messages=True),
    "watermark_age_seconds": Signal(_FEEDS, rests=True, depth=SYMPTOM),
    "oldest_waiting_seconds": Signal(_INGESTION, rests=True, depth=SYMPTOM),
    "quarantined_percent": Signal(_DEAD_LETTERS, looks_back=True, most=100, counts_messages=True),
    "listings_with_missed_mail": Signal(_FEEDS, looks_back=True),
    "backlog": Signal(_INGESTION),
    "retry_queue": Signal(_INGESTION),
    "dlq_size": Signal(_DEAD_LETTERS),
    "quota_used_percent": Signal(_INGESTION, per_feed=False, most=100),
    "paused_seconds": Signal(_INGESTION, per_feed=False),
    "free_disk_gb": Signal(_HEALTH, per_feed=False, low_is_bad=True),
    "backup_failed": Signal(_HEALTH, per_feed=False, most=1),
    "webhook_lag_seconds": Signal(WEBHOOK_PAGE, per_feed=False),
    "webhook_refused": Signal(WEBHOOK_PAGE, per_feed=False),
    "webhook_list_missing": Signal(WEBHOOK_PAGE, per_feed=False, most=1),
}
