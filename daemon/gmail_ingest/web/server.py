"""Serves the application on the daemon's event loop."""

import asyncio
import os
import socket
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

import h11
import uvicorn
from fastapi import FastAPI
from uvicorn.protocols.http.h11_impl import H11Protocol

from gmail_ingest.base.errors import Misconfigured
from gmail_ingest.settings.values import Listen

MOST_CONNECTIONS = 256  # well within the usual limit of 1,024 open files
SILENT_SECONDS = 15.0
_ACCEPTED_AT_ONCE = 32


class _LimitedConnection(H11Protocol):
    """uvicorn waits for a request for ever, and past its own limit it turns away newcomers, such as a health check.
    Here a client has a while to send its request, and at the limit the one that has kept us waiting longest goes."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._heard_at = time.monotonic()
        self._timer = self.loop.call_later(SILENT_SECONDS, self._close_if_silent)
        live = [
            one for one in self.connections if isinstance(one, _LimitedConnection) and not one.transport.is_closing()
        ]
        if len(live) > MOST_CONNECTIONS:
            waiting = (one for one in live if one._awaits_request or one.flow.write_paused)
            min(waiting, key=lambda one: one._heard_at).transport.abort()

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        if self.conn.their_state is not h11.IDLE:  # Headers that drip earn no more time. An upload does.
            self._heard_at = time.monotonic()

    def on_response_complete(self) -> None:
        self._heard_at = time.monotonic()
        super().on_response_complete()

    @property
    def _awaits_request(self) -> bool:
        return self.conn.their_state in (h11.IDLE, h11.SEND_BODY) and not self.flow.read_paused

    def _close_if_silent(self) -> None:
        if not self._awaits_request or self.transport.get_write_buffer_size():
            self._heard_at = time.monotonic()
        if (left := self._heard_at + SILENT_SECONDS - time.monotonic()) > 0:
            self._timer = self.loop.call_later(left, self._close_if_silent)
        else:
            self.transport.abort()


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # They are the daemon's.

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        # asyncio has one number for the system's queue and for how many it accepts before any can be closed.
        for listener in sockets or []:
            listener.listen(socket.SOMAXCONN)


def bind(listen: Listen) -> socket.socket:
    try:
        listener = socket.create_server(listen, family=socket.AF_INET6 if ":" in listen.host else socket.AF_INET)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "unknown host"
        raise Misconfigured(
            f"Cannot listen on {listen} ({cause}); stop what holds that port, or set ADMIN_LISTEN to another address."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Connections inherit it.
    return listener


def local_url(listener: socket.socket) -> str:
    return Listen(*listener.getsockname()[:2]).local_url


@asynccontextmanager
async def serving(app: FastAPI, listener: socket.socket) -> AsyncIterator[None]:
    options = uvicorn.Config(
        app,
        http=_LimitedConnection,
        backlog=_ACCEPTED_AT_ONCE,
        log_config=None,
        access_log=False,
        lifespan="off",
        ws="none",
        server_header=False,
        timeout_graceful_shutdown=1,
    )
    server = _Server(options)
    task = asyncio.create_task(server.serve([listener]))
    try:
        yield
    finally:
        server.should_exit = True
        await task
