"""A retry of dead letters that goes on while the console shows how far it is."""

import asyncio
from collections.abc import Callable, Coroutine
from datetime import datetime, timedelta
from typing import Any

import structlog

from gmail_ingest.base import clock
from gmail_ingest.base.errors import Failure
from gmail_ingest.ingest.retry import Retried

log = structlog.get_logger()

_RECENT = timedelta(minutes=15)


class BackgroundRetry:
    def __init__(self, total: int, author: str, work: Callable[[Retried], Coroutine[Any, Any, Retried]]) -> None:
        self.total = total
        self.author = author
        self.retried = Retried()
        self.error: str | None = None
        self.ended_at: datetime | None = None
        self._task = asyncio.create_task(self._run(work(self.retried)))

    @property
    def done(self) -> int:
        return self.retried.processed + self.retried.queued + self.retried.failed

    @property
    def is_running(self) -> bool:
        return self.ended_at is None

    @property
    def is_recent(self) -> bool:
        return self.ended_at is None or clock.now() - self.ended_at < _RECENT

    async def ends_within(self, seconds: float) -> bool:
        await asyncio.wait([self._task], timeout=seconds)
        return not self.is_running

    async def _run(self, work: Coroutine[Any, Any, Retried]) -> None:
        try:
            await work
        except Failure as error:
            self.error = str(error)
        except Exception as error:
            log.error("unexpected_error", exc_info=error)
            self.error = f"An unexpected {type(error).__name__} is in the log as unexpected_error; report it."
        finally:
            self.ended_at = clock.now()
