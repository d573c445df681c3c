"""How the daemon's tasks wait for one another."""

import asyncio
import math
import time
from collections.abc import Callable
from contextlib import suppress


class Bell:
    """Whoever changes shared state rings; every waiter then looks at its own condition again."""

    def __init__(self) -> None:
        self._rung = asyncio.Event()

    def ring(self) -> None:
        self._rung.set()
        self._rung = asyncio.Event()

    async def until_time(self, moment: Callable[[], float]) -> None:
        """Waits for a moment on the monotonic clock, which may move meanwhile. Infinity means "not yet known"."""
        while (seconds := moment() - time.monotonic()) > 0:
            with suppress(TimeoutError):
                async with asyncio.timeout(None if seconds == math.inf else seconds):
                    await self._rung.wait()

    async def until(self, condition: Callable[[], object], deadline: float = math.inf) -> None:
        await self.until_time(lambda: -math.inf if condition() else deadline)
