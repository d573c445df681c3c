"""What `GET /api/health` answers."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from gmail_ingest.health.checks import Alert, MonitorState
from gmail_ingest.health.signals import FeedSignals
from gmail_ingest.health.summary import HealthSummary
from gmail_ingest.outlets.webhook.status import WebhookStatus


@dataclass
class HealthReport:
    status: Literal["ok", "warning", "critical"]
    summary: HealthSummary
    mailbox: str | None
    measured_at: datetime
    evaluated_at: datetime | None  # when the monitors last were
    database_reachable: bool
    paused: bool
    quota_units_used: int  # in the last minute
    quota_units_per_minute: int
    free_disk_bytes: int | None
    undelivered_notifications: int
    delivery_error: str | None
    contact_webhook: WebhookStatus | None  # None if it is off, or the database is away
    alerts: list[Alert]
    feeds: list[FeedSignals]
    monitors: list[MonitorState]  # the firing ones first
