"""What polling has been told: pause, the delay, poll now, stop. All of it resets on restart, by design."""

import math
import time
from datetime import datetime

import structlog

from gmail_ingest.base import clock
from gmail_ingest.polling.wakeup import Wakeup

log = structlog.get_logger()

_LAST_STRETCH_SECONDS = 0.003
_JITTER_SECONDS = 0.0005  # so that requests do not arrive closer together than they left


class Control:
    def __init__(self, delay_ms: int, wakeup: Wakeup) -> None:
        self.delay_ms = delay_ms
        self.paused_since: datetime | None = None
        self.resumed_at: datetime | None = None
        self.poll_requested = False
        self.stopping = False
        self._wakeup = wakeup
        self._last_fetch = -math.inf

    @property
    def paused(self) -> bool:
        return self.paused_since is not None

    @property
    def halted(self) -> bool:
        return self.paused or self.stopping

    @property
    def next_fetch(self) -> float:
        """The earliest start of the next fetch, on the monotonic clock."""
        return self._last_fetch + self.delay_ms / 1000

    def pause(self) -> None:
        if not self.paused:
            self.paused_since = clock.now()
            log.info("ingestion_paused")
            self._wakeup.notify()

    def resume(self) -> None:
        if self.paused:
            self.paused_since, self.resumed_at = None, clock.now()
            log.info("ingestion_resumed")
            self._wakeup.notify()

    def set_delay(self, delay_ms: int) -> None:
        log.info("delay_changed", from_ms=self.delay_ms, to_ms=delay_ms)
        self.delay_ms = delay_ms
        self._wakeup.notify()

    def request_poll(self) -> None:
        self.poll_requested = True
        self._wakeup.notify()

    def stop(self) -> None:
        self.stopping = True
        self._wakeup.notify()

    async def nearly_next_fetch(self) -> None:
        await self._wakeup.until_time(lambda: -math.inf if self.halted else self.next_fetch - _LAST_STRETCH_SECONDS)

    def fetch_starts(self) -> None:
        """Waits out the last stretch exactly. The event loop wakes up to 2 ms late, which is 2% of the least delay."""
        time.sleep(min(max(self.next_fetch + _JITTER_SECONDS - time.monotonic(), 0), 2 * _LAST_STRETCH_SECONDS))
        self._last_fetch = time.monotonic()
        self._wakeup.notify()
