"""Every setting, with its default. `.env.example` documents them, and a test keeps the two in step."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

import platformdirs

from gmail_ingest.base.sources import Source
from gmail_ingest.settings import values
from gmail_ingest.settings.values import Listen, one_of, whole_number

MIN_DELAY_MS = 100
MAX_DELAY_MS = 300_000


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


def _setting(parse: Callable[[str], object], default: object = None, *, secret: bool = False) -> Any:
    return field(default=default, repr=not secret, metadata={"parse": parse})


@dataclass(frozen=True, kw_only=True)
class Settings:
    rep_label_id: str | None = _setting(str)
    newsletter_label_id: str | None = _setting(str)
    rep_enabled: bool = _setting(values.switch, True)
    newsletter_enabled: bool = _setting(values.switch, True)
    rep_schedule: str | None = _setting(values.cron)
    newsletter_schedule: str | None = _setting(values.cron)
    newsletter_rate_limit_ms: int = _setting(whole_number(MIN_DELAY_MS, MAX_DELAY_MS), 1000)
    poll_interval_seconds: int = _setting(whole_number(1), 15)
    reconcile_interval_seconds: int = _setting(whole_number(1), 3600)
    backfill_since: date | None = _setting(values.day)
    retry_max_attempts: int = _setting(whole_number(1), 5)
    retry_max_delay_seconds: int = _setting(whole_number(1), 3600)

    gmail_client_secret_file: Path | None = _setting(values.path)
    gmail_token_file: Path | None = _setting(values.path)
    gmail_service_account_file: Path | None = _setting(values.path)
    gmail_user: str | None = _setting(str)
    gmail_quota_units_per_minute: int = _setting(whole_number(1, 10**12), 6000)
    gmail_fetch_units: int = _setting(whole_number(1), 60)
    gmail_concurrency: int = _setting(whole_number(1, 64), 4)
    gmail_api_url: str | None = _setting(values.google_url)
    gmail_token_url: str | None = _setting(values.google_url)

    database_url: str | None = _setting(values.database_url, secret=True)
    state_directory: Path | None = _setting(values.path)
    raw_retention_days: int | None = _setting(whole_number(0, 36500))
    admin_listen: Listen = _setting(values.listen, Listen("127.0.0.1", 8425))
    admin_token: str | None = _setting(values.token, secret=True)
    own_addresses: frozenset[str] = _setting(values.own_addresses, frozenset())
    phone_region: str = _setting(values.phone_region, "US")

    rep_tier: Tier = _setting(one_of(Tier), Tier.NEAR_LINE)
    newsletter_tier: Tier = _setting(one_of(Tier), Tier.NEAR_LINE)
    monitors_file: Path | None = _setting(values.path)
    alert_webhook_url: str | None = _setting(values.web_url, secret=True)
    heartbeat_url: str | None = _setting(values.web_url, secret=True)
    log_level: LogLevel = _setting(one_of(LogLevel), LogLevel.INFO)
    log_format: LogFormat | None = _setting(one_of(LogFormat))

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
