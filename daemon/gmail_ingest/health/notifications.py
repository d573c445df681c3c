"""Sends alerts to the webhook, and the heartbeat."""

import asyncio
import json
import math
import time
from collections.abc import Callable

import structlog

from gmail_ingest.base.http_client import CallFailed, Endpoint
from gmail_ingest.health.notices import Notice
from gmail_ingest.polling.problems import backoff_seconds
from gmail_ingest.polling.wakeup import Wakeup

log = structlog.get_logger()

_LONGEST_BACKOFF_SECONDS = 300
_SET_ASIDE_SECONDS = 900
_MOST_UNDELIVERED = 50
_CLOSE = {"Connection": "close"}  # Calls may be hours apart, and a firewall forgets an idle connection silently.


class Webhook:
    """Delivers in order, and tries again until it has.

    A notice that is refused for good is set aside, so that it holds up no other. It is kept, since the address may be
    what is wrong, and dropped only if it is refused again after the receiver has taken another.
    """

    def __init__(self, url: str, undelivered: list[Notice], on_delivery: Callable[[], None]) -> None:
        self.endpoint = Endpoint(url)
        self.undelivered = undelivered
        self.error: str | None = None
        self._on_delivery = on_delivery
        self._wakeup = Wakeup()
        self._failures = 0
        self._set_aside: dict[str, float] = {}  # by id, until then on the monotonic clock
        self._on_last_try: set[str] = set()

    def post(self, notice: Notice) -> None:
        if notice["alert"]["status"] == "reminder" and _subject(notice) in map(_subject, self.undelivered):
            return
        self.undelivered.append(notice)
        if len(self.undelivered) > _MOST_UNDELIVERED:
            self._drop(self.undelivered[0], "too many are waiting")
        self._wakeup.notify()

    async def run(self) -> None:
        while True:
            await self._wakeup.until_time(lambda: min(map(self._due_at, self.undelivered), default=math.inf))
            wait = await self._send(self._due()[0])
            self._wakeup.notify()
            await asyncio.sleep(wait)

    async def finish(self, seconds: float) -> None:
        await self._wakeup.until(lambda: self._failures or not self._due(), time.monotonic() + seconds)

    async def _send(self, notice: Notice) -> float:
        """Returns the seconds to wait before the next call."""
        try:
            await self.endpoint.call(json.dumps(notice).encode(), _CLOSE)
        except CallFailed as failure:
            self.error = str(failure)
            self._failures = 0 if failure.permanent else self._failures + 1
            if failure.permanent and _id(notice) in self._on_last_try:
                self._drop(notice, self.error)
                self.error = None
                self._on_delivery()
                return 0
            log.warning("alert_delivery_failed", error=self.error, remedy="check ALERT_WEBHOOK_URL; it is retried")
            if not failure.permanent:
                return max(failure.retry_after, backoff_seconds(self._failures, _LONGEST_BACKOFF_SECONDS))
            self._set_aside[_id(notice)] = time.monotonic() + _SET_ASIDE_SECONDS
            return failure.retry_after
        # An earlier notice on the same subject is out of date now.
        for earlier in self.undelivered[: self.undelivered.index(notice) + 1] if notice in self.undelivered else []:
            if _subject(earlier) == _subject(notice):
                self._remove(earlier)
        self._on_last_try.update(self._set_aside)
        self._set_aside.clear()
        self._failures, self.error = 0, None
        self._on_delivery()
        return 0

    def _due_at(self, notice: Notice) -> float:
        return self._set_aside.get(_id(notice), -math.inf)

    def _due(self) -> list[Notice]:
        return [notice for notice in self.undelivered if self._due_at(notice) <= time.monotonic()]

    def _drop(self, notice: Notice, reason: str) -> None:
        log.error("alert_dropped", monitor=notice["alert"]["monitor"], reason=reason)
        self._remove(notice)

    def _remove(self, notice: Notice) -> None:
        self.undelivered[:] = [other for other in self.undelivered if other is not notice]
        self._set_aside.pop(_id(notice), None)
        self._on_last_try.discard(_id(notice))


class Heartbeat:
    def __init__(self, url: str) -> None:
        self.endpoint = Endpoint(url)
        self._due = False
        self._wakeup = Wakeup()

    def beat(self) -> None:
        self._due = True
        self._wakeup.notify()

    async def run(self) -> None:
        last_error = None
        while True:
            await self._wakeup.until(lambda: self._due)
            error, wait = None, 0.0
            try:
                await self.endpoint.call(headers=_CLOSE)
            except CallFailed as failure:
                error, wait = str(failure), failure.retry_after
                if error != last_error:
                    log.warning("heartbeat_failed", error=error, remedy="check HEARTBEAT_URL")
            last_error, self._due = error, False
            self._wakeup.notify()
            await asyncio.sleep(wait)

    async def finish(self, seconds: float) -> None:
        await self._wakeup.until(lambda: not self._due, time.monotonic() + seconds)


def _id(notice: Notice) -> str:
    return str(notice["alert"]["id"])


def _subject(notice: Notice) -> tuple[str, str | None]:
    return notice["alert"]["monitor"], notice["alert"]["source_id"]
