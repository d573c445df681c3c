"""Tells systemd that the daemon is ready, alive or stopping. Outside systemd it does nothing."""

import asyncio
import os
import socket
from contextlib import suppress


def notify(message: str) -> None:
    if address := os.environ.get("NOTIFY_SOCKET"):
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
            channel.setblocking(False)
            channel.sendto(message.encode(), "\0" + address[1:] if address.startswith("@") else address)


async def feed_watchdog() -> None:
    """Apart from the work, so that a pause, a long delay or an outage is never taken for a hang."""
    if microseconds := int(os.environ.get("WATCHDOG_USEC") or 0):
        while True:
            notify("WATCHDOG=1")
            await asyncio.sleep(microseconds / 3_000_000)
