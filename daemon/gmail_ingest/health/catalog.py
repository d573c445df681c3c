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
    per_feed: bool = True
    looks_back: bool = False  # over the window; otherwise the window is how long a breach must last
    rests: bool = False  # while its feed is paused, standing by or between scheduled runs
    low_is_bad: bool = False
    most: float = math.inf
    depth: int | None = None
    counts_messages: bool = False  # so that min_messages applies


SIGNALS = {
    "sign_in_refused": Signal(per_feed=False, most=1, depth=CAUSE),
    "database_away": Signal(per_feed=False, most=1, depth=CAUSE),
    "label_missing": Signal(most=1, depth=CAUSE),
    "seconds_without_good_poll": Signal(per_feed=False, rests=True, depth=POLLING),
    "watermark_stalled_seconds": Signal(rests=True, depth=STALL),
    "feed_in_error": Signal(rests=True, most=1, depth=ERROR),
    "tier_missed_percent": Signal(looks_back=True, rests=True, most=100, depth=LATENESS, counts_messages=True),
    "silence_ratio": Signal(looks_back=True, rests=True, depth=SYMPTOM, counts_messages=True),
    "retry_queue_growth": Signal(looks_back=True, rests=True, depth=SYMPTOM),
    "new_messages": Signal(looks_back=True, rests=True, low_is_bad=True, depth=SYMPTOM),
    "discovery_latency_seconds": Signal(looks_back=True, rests=True, depth=SYMPTOM, counts_messages=True),
    "receipt_latency_seconds": Signal(looks_back=True, rests=True, depth=SYMPTOM, counts_messages=True),
    "watermark_age_seconds": Signal(rests=True, depth=SYMPTOM),
    "oldest_waiting_seconds": Signal(rests=True, depth=SYMPTOM),
    "quarantined_percent": Signal(looks_back=True, most=100, counts_messages=True),
    "listings_with_missed_mail": Signal(looks_back=True),
    "backlog": Signal(),
    "retry_queue": Signal(),
    "dlq_size": Signal(),
    "quota_used_percent": Signal(per_feed=False, most=100),
    "paused_seconds": Signal(per_feed=False),
    "free_disk_gb": Signal(per_feed=False, low_is_bad=True),
}
