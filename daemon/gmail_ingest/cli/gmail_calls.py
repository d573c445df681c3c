"""Calls to Gmail for the commands that ask a question and exit."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import closing
from typing import TypeVar

from gmail_ingest.polling.gmail_access import gmail_client, with_retries
from gmail_ingest.settings.model import Settings
from gmail_labels.client import Gmail

Result = TypeVar("Result")


def with_gmail(settings: Settings, work: Callable[[Gmail], Awaitable[Result]]) -> Result:
    async def run() -> Result:
        with closing(gmail_client(settings)) as gmail:
            return await work(gmail)

    return asyncio.run(run())


def mailbox_address(settings: Settings) -> str:
    return with_gmail(settings, lambda gmail: with_retries(gmail.profile)).address
