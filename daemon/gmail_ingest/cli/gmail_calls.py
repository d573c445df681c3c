"""Calls to Gmail for the commands that ask a question and exit."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import closing
from typing import TypeVar

from gmail_ingest.polling.gmail_access import gmail_client
from gmail_ingest.settings.model import Settings
from gmail_labels.client import Gmail
from gmail_labels.errors import Throttled, Transient

Result = TypeVar("Result")

_PAUSES = (0.2, 0.8)


def with_gmail(settings: Settings, work: Callable[[Gmail], Awaitable[Result]]) -> Result:
    async def run() -> Result:
        with closing(gmail_client(settings)) as gmail:
            return await work(gmail)

    return asyncio.run(run())


async def with_retries(call: Callable[[], Awaitable[Result]]) -> Result:
    """Gmail fails about one sound call in a hundred, which should not fail a command."""
    for pause in _PAUSES:
        try:
            return await call()
        except Transient as error:
            if isinstance(error, Throttled) and error.retry_after:
                raise
        await asyncio.sleep(pause)
    return await call()


def mailbox_address(settings: Settings) -> str:
    return with_gmail(settings, lambda gmail: with_retries(gmail.profile)).address
