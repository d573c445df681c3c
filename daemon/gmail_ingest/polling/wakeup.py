"""How the daemon's tasks wait for one another."""

import asyncio
import math
import time
from collections.abc import Callable
from contextlib import suppress


class Wakeup:
    """Whoever changes shared state notifies; every waiter then looks at its own condition again."""

    def __init__(self) -> None:
        self._event = asyncio.Event()

    def notify(self) -> None:
        self._event.set()
        self._event = asyncio.Event()

    async def until_time(self, moment: Callable[[], float]) -> None:
        """Waits for a moment on the monotonic clock, which may move meanwhile. Infinity means "not yet known"."""
        while (seconds := moment() - time.monotonic()) > 0:
            with suppress(TimeoutError):
                async with asyncio.timeout(None if seconds == math.inf else seconds):
                    await self._event.wait()

    async def until(self, condition: Callable[[], object], deadline: float = math.inf) -> None:
        await self.until_time(lambda: -math.inf if condition() else deadline)
