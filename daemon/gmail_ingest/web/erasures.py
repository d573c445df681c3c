"""Erasures and their previews, which go on while the console shows how far they are."""

import asyncio
from collections.abc import Coroutine, Sequence
from typing import Any

import structlog

from gmail_ingest.ingest.erasing.erasure import Erasure, ErasurePreview
from gmail_ingest.ingest.workers.pool import Parsers
from gmail_ingest.settings.model import Settings
from gmail_ingest.store.postgres.database import Database

log = structlog.get_logger()

_KEPT_SECONDS = 1800  # A preview spares its erasure a second scan, but holds the person's details.


class ErasureJob:
    """One step at a time: a look, or the erasure."""

    def __init__(self, erasure: Erasure) -> None:
        self.messages_done = 0
        self.is_erasing = False
        self.is_unseen = False  # Its last step was asked for by a page, which has yet to show the result.
        self._erasure = erasure
        self._step: asyncio.Task[ErasurePreview] | None = None

    @property
    def is_running(self) -> bool:
        return self._step is not None and not self._step.done()

    def look(self) -> None:
        """Joins the step that is running, if one is."""
        if not self.is_running:
            self._start(self._erasure.preview(self._advance), is_erasing=False)

    def erase(self, author: str, shown: str | None, contact_id: int | None = None) -> None:
        async def erase(look: "asyncio.Task[ErasurePreview] | None") -> ErasurePreview:
            if look:
                await asyncio.wait([look])
            done = await self._erasure.carry_out(author, shown, self._advance)
            log.info("contact_erased", id=contact_id, messages=done.own_messages, blanked=done.other_messages)
            return done

        if not (self.is_running and self.is_erasing):
            self._start(erase(self._step), is_erasing=True)

    async def ends_within(self, seconds: float) -> bool:
        await asyncio.wait([self._step] if self._step else [], timeout=seconds)
        return not self.is_running

    async def result(self) -> ErasurePreview:
        assert self._step
        return await asyncio.shield(self._step)

    def _start(self, step: Coroutine[Any, Any, ErasurePreview], *, is_erasing: bool) -> None:
        self.messages_done, self.is_erasing = 0, is_erasing
        self._step = asyncio.create_task(step)
        self._step.add_done_callback(lambda done: done.cancelled() or done.exception())  # Nobody may be left to ask.

    def _advance(self, messages: int) -> None:
        self.messages_done += messages


class ErasureJobs:
    def __init__(self) -> None:
        self._jobs: dict[object, ErasureJob] = {}

    def find(self, key: object) -> ErasureJob | None:
        return self._jobs.get(key)

    def add(
        self, key: object, settings: Settings, database: Database, parsers: Parsers, emails: Sequence[str]
    ) -> ErasureJob:
        self._jobs[key] = job = ErasureJob(Erasure(settings, database, parsers, emails))
        asyncio.get_running_loop().call_later(_KEPT_SECONDS, self._expire, key)
        return job

    def _expire(self, key: object) -> None:
        if self._jobs[key].is_running:
            asyncio.get_running_loop().call_later(_KEPT_SECONDS, self._expire, key)
        else:
            del self._jobs[key]
