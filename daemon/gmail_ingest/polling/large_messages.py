"""One large message at a time, from download to commit: each takes about five times its size in memory."""

import asyncio


class LargeMessageTurn:
    """One fetch's claim on the lock that all share. A message's size shows only once its download has begun."""

    def __init__(self, lock: asyncio.Lock) -> None:
        self._lock = lock
        self._loop = asyncio.get_running_loop()
        self._held = self._over = False

    def wait_in_thread(self) -> None:
        asyncio.run_coroutine_threadsafe(self._take(), self._loop).result()

    def end(self) -> None:
        self._over = True
        if self._held:
            self._held = False
            self._lock.release()

    async def _take(self) -> None:
        if not self._held:
            self._held = await self._lock.acquire()
        if self._over:  # The fetch was cancelled meanwhile.
            self.end()
