"""Every setting, with its default. `.env.example` documents them, and a test keeps the two in step."""

import os
from enum import StrEnum
from pathlib import Path
from typing import Annotated, NamedTuple

import platformdirs
from pydantic import BaseModel, Field

from gmail_ingest.base.sources import Source
from gmail_ingest.settings import values
from gmail_ingest.settings.values import Listen, UserPath, one_of, whole_number

MIN_DELAY_MS = 100
MAX_DELAY_MS = 300_000
DEFAULT_LISTEN = Listen("127.0.0.1", 8425)


class Tier(StrEnum):
    REAL_TIME = "real-time"
    NEAR_LINE = "near-line"
    BATCH = "batch"


class LogLevel(StrEnum):
    DEBUG = "debug"
    INFO = "info"
    WARNING = "warning"
    ERROR = "error"


class LogFormat(StrEnum):
    JSON = "json"
    CONSOLE = "console"
    TEXT = "text"  # the same as console


class FeedSettings(NamedTuple):
    source: Source
    label: str | None
    enabled: bool
    schedule: str | None
    tier: Tier

    @property
    def label_setting(self) -> str:
        return f"{self.source.upper()}_LABEL_ID"


Positive = Annotated[int, whole_number(1)]
_SECRET = Field(repr=False)  # No message shows the value either.


class Settings(BaseModel, frozen=True, extra="forbid"):
    rep_label_id: str | None = None
    newsletter_label_id: str | None = None
    rep_enabled: bool = True
    newsletter_enabled: bool = True
    rep_schedule: values.Cron | None = None
    newsletter_schedule: values.Cron | None = None
    newsletter_rate_limit_ms: Annotated[int, whole_number(MIN_DELAY_MS, MAX_DELAY_MS)] = 1000
    poll_interval_seconds: Positive = 15
    reconcile_interval_seconds: Positive = 3600
    backfill_since: values.Day | None = None
    retry_max_attempts: Positive = 5
    retry_max_delay_seconds: Positive = 3600

    gmail_client_secret_file: UserPath | None = None
    gmail_token_file: UserPath | None = None
    gmail_service_account_file: UserPath | None = None
    gmail_user: str | None = None
    gmail_quota_units_per_minute: Annotated[int, whole_number(1, 10**12)] = 6000
    gmail_fetch_units: Positive = 60
    gmail_concurrency: Annotated[int, whole_number(1, 64)] = 4
    gmail_api_url: values.GoogleUrl | None = None
    gmail_token_url: values.GoogleUrl | None = None

    database_url: Annotated[values.DatabaseUrl | None, _SECRET] = None
    state_directory: UserPath | None = None
    raw_retention_days: Annotated[int, whole_number(0, 36500)] | None = None
    admin_listen: values.ListenAddress = DEFAULT_LISTEN
    admin_token: Annotated[values.HeaderText | None, _SECRET] = None
    own_addresses: values.AddressesAndDomains = frozenset()
    phone_region: values.PhoneRegion = "US"

    contact_webhook_url: Annotated[values.EncryptedUrl | None, _SECRET] = None
    contact_webhook_secret: Annotated[values.WebhookSecret | None, _SECRET] = None
    contact_webhook_list: str | None = None

    rep_tier: Annotated[Tier, one_of(Tier)] = Tier.NEAR_LINE
    newsletter_tier: Annotated[Tier, one_of(Tier)] = Tier.NEAR_LINE
    monitors_file: UserPath | None = None
    alert_webhook_url: Annotated[values.WebUrl | None, _SECRET] = None
    heartbeat_url: Annotated[values.WebUrl | None, _SECRET] = None
    log_level: Annotated[LogLevel, one_of(LogLevel)] = LogLevel.INFO
    log_format: Annotated[LogFormat, one_of(LogFormat)] | None = None

    @property
    def feeds(self) -> tuple[FeedSettings, ...]:
        """Both feeds. One without a label is disabled."""
        return tuple(
            FeedSettings(source, label, enabled and label is not None, schedule, tier)
            for source, label, enabled, schedule, tier in (
                (Source.REP, self.rep_label_id, self.rep_enabled, self.rep_schedule, self.rep_tier),
                (
                    Source.NEWSLETTER,
                    self.newsletter_label_id,
                    self.newsletter_enabled,
                    self.newsletter_schedule,
                    self.newsletter_tier,
                ),
            )
        )

    @property
    def state_path(self) -> Path:
        if self.state_directory:
            return self.state_directory.absolute()
        return Path("/var/lib/gmail-ingest") if os.geteuid() == 0 else platformdirs.user_data_path("gmail-ingest")

    @property
    def token_path(self) -> Path:
        return self.gmail_token_file or self.state_path / "token.json"
