"""The operator's two controls. Both live in memory and reset on restart, by design."""

import math
import time
from datetime import datetime

import structlog

from gmail_ingest import clock
from gmail_ingest.feeds.bell import Bell

log = structlog.get_logger()


class Control:
    def __init__(self, delay_ms: int, bell: Bell) -> None:
        self.delay_ms = delay_ms
        self.paused_since: datetime | None = None
        self._bell = bell
        self._last_fetch = -math.inf

    @property
    def paused(self) -> bool:
        return self.paused_since is not None

    @property
    def next_fetch(self) -> float:
        """The earliest start of the next fetch, on the monotonic clock."""
        return self._last_fetch + self.delay_ms / 1000

    def pause(self) -> None:
        if not self.paused:
            self.paused_since = clock.now()
            log.info("ingestion_paused")
            self._bell.ring()

    def resume(self) -> None:
        if self.paused:
            self.paused_since = None
            log.info("ingestion_resumed")
            self._bell.ring()

    def set_delay(self, delay_ms: int) -> None:
        log.info("delay_changed", from_ms=self.delay_ms, to_ms=delay_ms)
        self.delay_ms = delay_ms
        self._bell.ring()

    def fetch_started(self) -> None:
        self._last_fetch = time.monotonic()
        self._bell.ring()
