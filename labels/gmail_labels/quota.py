"""Keeps calls within Gmail's quota of units per minute."""

import asyncio
import time
from collections import deque

from aiolimiter import AsyncLimiter

WINDOW_SECONDS = 60.0
# Requests take unequal times to reach Gmail, so those sent over a longer span can arrive within one window.
_TRAVEL_SECONDS = 1.0


class Governor:
    """A leaky bucket whose burst plus one window of refill equals the quota."""

    def __init__(self, units_per_minute: int, fetch_units: int) -> None:
        self._burst = max(fetch_units, units_per_minute / 100)
        self._rate = (units_per_minute - self._burst) / (WINDOW_SECONDS + _TRAVEL_SECONDS)
        self._limiter = AsyncLimiter(self._burst, self._burst / self._rate)
        self._created_at: float | None = time.monotonic()
        self._queue = asyncio.Lock()
        self._fetch_units = fetch_units
        self._may_overtake = 0
        self._sent: deque[tuple[float, int]] = deque()

    async def acquire(self, units: int) -> None:
        """Waits until a request of this price, at most that of a fetch, may be sent."""
        if self._created_at is not None:
            # A process that has just ended may have spent the burst, so this one earns its own first.
            unearned = self._burst - (time.monotonic() - self._created_at) * self._rate
            self._created_at = None
            await self._limiter.acquire(max(unearned, 0))
        # The limiter serves cheap calls first. That keeps polls prompt but, unrationed, would starve fetches.
        if units < self._may_overtake:
            self._may_overtake -= units
            await self._limiter.acquire(units)
            return
        async with self._queue:
            self._may_overtake = self._fetch_units
            await self._limiter.acquire(units)

    def record(self, units: int) -> None:
        """Notes a request that is being sent."""
        self._forget_old()
        self._sent.append((time.monotonic(), units))

    def units_used(self) -> int:
        self._forget_old()
        return sum(units for _, units in self._sent)

    def _forget_old(self) -> None:
        horizon = time.monotonic() - WINDOW_SECONDS
        while self._sent and self._sent[0][0] <= horizon:
            self._sent.popleft()
