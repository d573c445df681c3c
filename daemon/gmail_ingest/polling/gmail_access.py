"""Settings to a Gmail client, and short retries of its calls."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

from gmail_ingest.settings.model import Settings
from gmail_labels.client import Gmail
from gmail_labels.credentials import SignIn
from gmail_labels.errors import Throttled, Transient

Result = TypeVar("Result")

_PAUSE_SECONDS = (0.2, 0.8, 3)


def sign_in(settings: Settings) -> SignIn:
    return SignIn(
        token_file=settings.token_path,
        service_account_file=settings.gmail_service_account_file,
        user=settings.gmail_user,
        token_url=settings.gmail_token_url,
    )


def gmail_client(settings: Settings, gate: Callable[[], None] = lambda: None) -> Gmail:
    return Gmail(
        sign_in(settings),
        api_url=settings.gmail_api_url,
        units_per_minute=settings.gmail_quota_units_per_minute,
        fetch_units=settings.gmail_fetch_units,
        concurrency=settings.gmail_concurrency,
        gate=gate,
    )


async def with_retries(call: Callable[[], Awaitable[Result]], *, tries: int = 3) -> Result:
    """Gmail fails a sound call or two in a hundred. Throttling is the caller's to wait out."""
    for pause in _PAUSE_SECONDS[: tries - 1]:
        try:
            return await call()
        except Throttled:
            raise
        except Transient:
            await asyncio.sleep(pause)
    return await call()
