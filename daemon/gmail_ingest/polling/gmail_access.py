"""Settings to a Gmail client."""

from collections.abc import Callable

from gmail_ingest.settings.model import Settings
from gmail_labels.client import Gmail
from gmail_labels.credentials import SignIn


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
