"""Calls an address that the operator configured: a webhook or a heartbeat.

The address is a secret, so no error quotes it. Redirects are not followed, and proxy variables are not used.
"""

import asyncio
import base64
import os
import re
import socket
import ssl
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from contextlib import suppress
from functools import cache
from typing import NamedTuple, TypeVar
from urllib.parse import unquote

import certifi
import urllib3
from urllib3.connection import HTTPConnection, HTTPSConnection

from gmail_ingest.base.wording import printable

Result = TypeVar("Result")

_BODY_BYTES = 4096
_LONGEST_REASON = 200
_WORTH_REPEATING = (408, 409, 423, 425, 429)


class CallFailed(Exception):
    """Anything but a 2xx. Its text is short and safe to log, such as "HTTP 404: no_service"."""

    def __init__(self, reason: str, status: int | None = None, retry_after: float = 0) -> None:
        super().__init__(reason)
        self.status = status  # None if there was no answer
        self.retry_after = retry_after  # in seconds

    @property
    def permanent(self) -> bool:
        """Whether the same call would be refused again, until a person mends something."""
        return self.status is not None and self.status < 500 and self.status not in _WORTH_REPEATING


class _Reply(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: bytes


class Endpoint:
    """For one call at a time. `user:password@` in the address is sent as basic authentication."""

    def __init__(self, url: str, timeout_seconds: float = 10) -> None:
        self._url = url
        self._timeout_seconds = timeout_seconds
        self._line: _Line | None = None

    async def call(self, body: bytes | None = None, headers: Mapping[str, str] | None = None) -> None:
        """Posts JSON or, without a body, gets. Raises CallFailed. The connection stays open until `close`."""
        answer = await self._on_line(lambda line: line.exchange(body, headers or {}))
        if not 200 <= answer.status < 300:
            reason = ": ".join(filter(None, (f"HTTP {answer.status}", self._reason(answer))))
            raise CallFailed(reason, answer.status, _retry_after(answer))

    async def connect(self) -> None:
        """Makes sure that the next call leaves at once. Raises CallFailed."""
        if not (self._line and self._line.is_open):
            await self._on_line(_Line.open)

    async def _on_line(self, work: "Callable[[_Line], Result]") -> Result:
        try:
            async with asyncio.timeout(self._timeout_seconds):  # A socket's timeout bounds only each read.
                self._line = self._line or _Line(self._url, self._timeout_seconds)
                return await asyncio.wrap_future(self._line.start(work))
        except BaseException as error:
            self.close()
            if isinstance(error, Exception):
                raise CallFailed(_cause(error)) from None
            raise

    def close(self) -> None:
        if self._line:
            self._line.hang_up()
        self._line = None

    def _reason(self, answer: _Reply) -> str:
        """Slack explains itself in the body. Other servers repeat the address there."""
        if "html" in answer.headers.get("Content-Type", ""):
            return ""
        text = " ".join(unquote(answer.body.decode(errors="replace")).split())
        for part in sorted(re.findall(r"[\w-]{4,}", unquote(self._url)), key=len, reverse=True):
            text = re.sub(rf"\b{part}\b", "…", text)
        return printable(text[:_LONGEST_REASON])


class _Line:
    """One connection, used from daemon threads: the standard executor would hold up exit for a call that hangs."""

    def __init__(self, url: str, timeout: float) -> None:
        address = urllib3.util.parse_url(url)
        host = (address.host or "").strip("[]")
        self._connection = (
            HTTPSConnection(host, address.port or 443, timeout=timeout, ssl_context=_tls())
            if address.scheme == "https"
            else HTTPConnection(host, address.port or 80, timeout=timeout)
        )
        self._target = address.request_uri
        self._headers = urllib3.make_headers(user_agent="gmail-ingest") | {"Content-Type": "application/json"}
        if address.auth:
            self._headers["Authorization"] = f"Basic {base64.b64encode(unquote(address.auth).encode()).decode()}"
        self._socket: socket.socket | None = None
        self._hung_up = False
        self._busy = threading.Lock()

    @property
    def is_open(self) -> bool:
        return self._connection.is_connected

    def start(self, step: "Callable[[_Line], Result]") -> Future[Result]:
        outcome: Future[Result] = Future()
        outcome.set_running_or_notify_cancel()

        def work() -> None:
            try:
                with self._busy:
                    answer = step(self)
                outcome.set_result(answer)
            except Exception as error:
                self._connection.close()
                outcome.set_exception(error)

        threading.Thread(target=work, name="http", daemon=True).start()
        return outcome

    def hang_up(self) -> None:
        self._hung_up = True
        if not self._busy.locked():
            self._connection.close()
        elif self._socket:
            with suppress(OSError):
                socket.socket.shutdown(self._socket, socket.SHUT_RDWR)  # Leaves the TLS state to its own thread.

    def open(self) -> None:
        connection = self._connection
        if not connection.is_connected:
            connection.close()
            connection.connect()
        self._socket = connection.sock
        if self._hung_up:
            raise ConnectionAbortedError

    def exchange(self, body: bytes | None, headers: Mapping[str, str]) -> _Reply:
        self.open()
        connection = self._connection
        method = "GET" if body is None else "POST"
        connection.request(method, self._target, body, {**self._headers, **headers}, preload_content=False)
        response = connection.getresponse()
        start = response.read(_BODY_BYTES)
        if not response.closed or headers.get("Connection") == "close":
            response.close()
            connection.close()
        return _Reply(response.status, response.headers, start)


@cache
def _tls() -> ssl.SSLContext:
    """Trusts the machine's authorities, and the public ones even where it has none installed."""
    context = ssl.create_default_context()
    context.load_verify_locations(certifi.where())
    return context


def _retry_after(answer: _Reply) -> float:
    with suppress(urllib3.exceptions.InvalidHeader, ValueError, OverflowError):
        return urllib3.Retry().parse_retry_after(answer.headers.get("Retry-After", "0"))
    return 0


def _cause(error: BaseException) -> str:
    """An exception's own text might quote the address."""
    if isinstance(error, TimeoutError | urllib3.exceptions.ReadTimeoutError):
        return "no answer in time"
    if isinstance(error, ssl.SSLError):
        return f"TLS failed: {error.reason}"
    if isinstance(error, OSError) and error.errno:
        return os.strerror(error.errno) if error.errno > 0 else "unknown host"
    return _cause(error.__cause__) if error.__cause__ else type(error).__name__
