"""What every route works on, and how it waits for the database."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import dataclass, field
from typing import Annotated, Any, TypeVar

from fastapi import Depends, Request

from gmail_ingest.base.errors import DatabaseAway
from gmail_ingest.health.watch import Watch
from gmail_ingest.ingest.workers.pool import Parsers
from gmail_ingest.polling.poller import Poller
from gmail_ingest.polling.state import PollingState
from gmail_ingest.settings.model import Settings
from gmail_ingest.store.postgres.connection import Connection
from gmail_ingest.store.postgres.database import Database
from gmail_ingest.web.erasures import ErasureJobs
from gmail_ingest.web.retries import BackgroundRetry
from gmail_ingest.web.sign_ins import SignIns

Result = TypeVar("Result")

_SECONDS_BETWEEN_PROBES = 0.75
_READING_SECONDS = 15


@dataclass
class Backend:
    settings: Settings
    database: Database
    parsers: Parsers
    poller: Poller
    watch: Watch
    sign_ins: SignIns
    exports_running: int = 0
    retry: BackgroundRetry | None = None  # the console's last long one
    erasures: ErasureJobs = field(default_factory=ErasureJobs)

    @property
    def polling(self) -> PollingState:
        return self.poller.state

    @property
    def mailbox(self) -> str | None:
        return self.polling.mailbox.address if self.polling.mailbox else None

    async def read(self, work: Callable[[Connection], Awaitable[Result]]) -> Result:
        async def reading() -> Result:
            async with self.database.reading() as connection:
                return await work(connection)

        return await self.unless_away(reading(), _READING_SECONDS)

    async def write(self, work: Callable[[Connection], Awaitable[Result]]) -> Result:
        async def writing() -> Result:
            async with self.database.writing() as connection:
                return await work(connection)

        return await self.unless_away(writing())

    async def unless_away(self, work: Coroutine[Any, Any, Result], seconds: float = float("inf")) -> Result:
        """Slow work may go on while the database answers a probe. One that hangs is reported within seconds."""
        deadline = time.monotonic() + seconds
        task = _start(work)
        try:
            while not await _ends_within(task, _SECONDS_BETWEEN_PROBES):
                probe = _start(self.database.hangs())
                await asyncio.wait([task, probe], return_when=asyncio.FIRST_COMPLETED)
                if task.done():
                    break
                if probe.result():
                    raise DatabaseAway("The database is away (no answer in time); check that server and its disk.")
                if time.monotonic() > deadline:
                    raise DatabaseAway(f"The database is too busy to answer in {seconds:g} s; try again shortly.")
            return task.result()
        finally:
            task.cancel()  # Not awaited: a hanging connection is as slow to let go as it is to answer.


def _start(work: Coroutine[Any, Any, Result]) -> "asyncio.Task[Result]":
    task = asyncio.create_task(work)
    task.add_done_callback(lambda done: done.cancelled() or done.exception())  # Nobody may be left to ask.
    return task


async def _ends_within(task: "asyncio.Task[Any]", seconds: float) -> bool:
    await asyncio.wait([task], timeout=seconds)
    return task.done()


async def _backend(request: Request) -> Backend:
    backend: Backend = request.app.state.backend
    return backend


Daemon = Annotated[Backend, Depends(_backend)]
