"""Threads for Google's blocking client. The standard executor would hold up exit for a hung call."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future
from contextlib import asynccontextmanager
from queue import SimpleQueue
from typing import Any, TypeVar

from gmail_labels.errors import Transient
from gmail_labels.transport import Http

T = TypeVar("T")
_Job = tuple[Callable[[Http], Any], Future[Any]]


class Worker:
    """A daemon thread with a connection of its own."""

    def __init__(self, timeout: float) -> None:
        self.retired = False
        self._http = Http(timeout)
        self._jobs: SimpleQueue[_Job | None] = SimpleQueue()
        threading.Thread(target=self._serve, name="gmail", daemon=True).start()

    async def run(self, job: Callable[[Http], T]) -> T:
        if self.retired:
            raise _closed()
        outcome: Future[T] = Future()
        self._jobs.put((job, outcome))
        try:
            return await asyncio.wrap_future(outcome)
        except asyncio.CancelledError:
            self.retire()  # It may be busy for a long while yet, on a reply that nobody wants.
            raise

    def retire(self) -> None:
        self.retired = True
        self._jobs.put(None)
        self._http.interrupt()

    def _serve(self) -> None:
        while self._do(self._jobs.get()):
            pass
        self._http.close()

    def _do(self, entry: _Job | None) -> bool:
        # A method of its own, so that an idle thread does not hold on to its last message.
        if entry is None:
            return False
        job, outcome = entry
        if outcome.set_running_or_notify_cancel():
            try:
                outcome.set_result(job(self._http))
            except Exception as error:
                outcome.set_exception(error)
        return True


class Workers:
    """Up to `size` workers, started as they are needed."""

    def __init__(self, size: int, timeout: float) -> None:
        self._timeout = timeout
        self._free = asyncio.Semaphore(size)
        self._idle: list[Worker] = []
        self._busy: set[Worker] = set()
        self._closed = False

    @asynccontextmanager
    async def lease(self) -> AsyncIterator[Worker]:
        async with self._free:
            if self._closed:
                raise _closed()
            # The one used last is the likeliest to have its connection still open.
            worker = self._idle.pop() if self._idle else Worker(self._timeout)
            self._busy.add(worker)
            try:
                yield worker
            finally:
                self._busy.remove(worker)
                if not worker.retired:
                    self._idle.append(worker)

    def close(self) -> None:
        self._closed = True
        for worker in (*self._idle, *self._busy):
            worker.retire()


def _closed() -> Transient:
    return Transient("The connection to Gmail is closed for shutdown; the work resumes at the next start.")
