"""Tells systemd that the daemon is ready, alive or stopping. Outside systemd it does nothing."""

import asyncio
import os
import socket
from collections.abc import Awaitable
from contextlib import suppress

_EXTENSION_SECONDS = 90
_SECONDS_BETWEEN_EXTENSIONS = 5


def notify(message: str) -> None:
    if address := os.environ.get("NOTIFY_SOCKET"):
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
            channel.setblocking(False)
            channel.sendto(message.encode(), "\0" + address[1:] if address.startswith("@") else address)


async def while_starting(work: Awaitable[None]) -> None:
    """Has systemd wait for a step that is slow by nature: an upgrade, or PostgreSQL's recovery after a crash."""

    async def extend() -> None:
        while True:
            await asyncio.sleep(_SECONDS_BETWEEN_EXTENSIONS)
            notify(f"EXTEND_TIMEOUT_USEC={_EXTENSION_SECONDS * 1_000_000}")

    extending = asyncio.create_task(extend())
    try:
        await work
    finally:
        extending.cancel()


async def feed_watchdog() -> None:
    """Apart from the work, so that a pause, a long delay or an outage is never taken for a hang."""
    if microseconds := int(os.environ.get("WATCHDOG_USEC") or 0):
        while True:
            notify("WATCHDOG=1")
            await asyncio.sleep(microseconds / 3_000_000)
