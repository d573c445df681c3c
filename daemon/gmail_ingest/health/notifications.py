"""Calls the webhook and the heartbeat, from threads of their own. Their addresses are secrets, and never logged."""

import asyncio
import base64
import json
import os
import ssl
import time
from collections.abc import Callable
from urllib.parse import unquote, urlsplit

import structlog

from gmail_ingest.health.notices import Notice
from gmail_ingest.polling.problems import backoff_seconds
from gmail_ingest.polling.wakeup import Wakeup
from gmail_labels.transport import Http
from gmail_labels.workers import Workers

log = structlog.get_logger()

_TIMEOUT_SECONDS = 10
_LONGEST_BACKOFF_SECONDS = 300
_MOST_UNDELIVERED = 50


class Endpoint:
    def __init__(self, url: str) -> None:
        parts = urlsplit(url)
        login, _, host = parts.netloc.rpartition("@")
        self._url = parts._replace(netloc=host).geturl()
        self._headers = {"User-Agent": "gmail-ingest", "Content-Type": "application/json", "Connection": "close"}
        if login:
            self._headers["Authorization"] = f"Basic {base64.b64encode(unquote(login).encode()).decode()}"
        self._workers = Workers(1, _TIMEOUT_SECONDS)

    async def call(self, body: Notice | None = None) -> str | None:
        """Returns what went wrong, if anything did. An exception's own text might quote the address."""

        def request(http: Http) -> int:
            method, content = ("POST", json.dumps(body).encode()) if body else ("GET", None)
            response, _ = http.request(self._url, method, body=content, headers=self._headers)
            http.close()
            return int(response.status)

        try:
            async with self._workers.lease() as worker:
                status = await worker.run(request)
        except ssl.SSLError as error:
            return f"TLS failed: {error.reason}"
        except Exception as error:
            number = getattr(error, "errno", None)
            return os.strerror(number) if number and number > 0 else type(error).__name__
        return None if 200 <= status < 300 else f"HTTP {status}"

    def close(self) -> None:
        self._workers.close()


class Webhook:
    """Delivers in order, and tries again until it has."""

    def __init__(self, url: str, undelivered: list[Notice], on_delivery: Callable[[], None]) -> None:
        self.endpoint = Endpoint(url)
        self.undelivered = undelivered
        self.error: str | None = None
        self._on_delivery = on_delivery
        self._wakeup = Wakeup()

    def post(self, notice: Notice) -> None:
        if notice["alert"]["status"] == "reminder" and _subject(notice) in map(_subject, self.undelivered):
            return
        self.undelivered.append(notice)
        if len(self.undelivered) > _MOST_UNDELIVERED:
            log.error("alert_dropped", monitor=self.undelivered.pop(1)["alert"]["monitor"])  # The first is in flight.
        self._wakeup.notify()

    async def run(self) -> None:
        failures = 0
        while True:
            await self._wakeup.until(lambda: self.undelivered)
            notice = self.undelivered[0]
            self.error = await self.endpoint.call(notice)
            if self.error:
                failures += 1
                log.warning("alert_delivery_failed", error=self.error, remedy="check ALERT_WEBHOOK_URL; it is retried")
                self._wakeup.notify()
                await asyncio.sleep(backoff_seconds(failures, _LONGEST_BACKOFF_SECONDS))
            else:
                failures = 0
                self.undelivered.remove(notice)
                self._on_delivery()
                self._wakeup.notify()

    async def finish(self, seconds: float) -> None:
        await self._wakeup.until(lambda: self.error or not self.undelivered, time.monotonic() + seconds)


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
            if (error := await self.endpoint.call()) and error != last_error:
                log.warning("heartbeat_failed", error=error, remedy="check HEARTBEAT_URL")
            last_error, self._due = error, False
            self._wakeup.notify()

    async def finish(self, seconds: float) -> None:
        await self._wakeup.until(lambda: not self._due, time.monotonic() + seconds)


def _subject(notice: Notice) -> tuple[str, str | None]:
    return notice["alert"]["monitor"], notice["alert"]["source_id"]
