"""Whether ingestion is healthy, in one line. It says "ok" only of what the latest poll has shown."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from gmail_ingest.base.wording import counted, spoken
from gmail_ingest.health.checks import Alert
from gmail_ingest.health.monitors import Severity
from gmail_ingest.health.signals import age
from gmail_ingest.polling.state import PollingState
from gmail_ingest.polling.status import poll_overdue
from gmail_ingest.settings.model import Settings

_STANDING_BY = "This daemon is standing by; only the one that holds the lock knows of the mail."


@dataclass(frozen=True)
class HealthSummary:
    level: Literal["ok", "unknown", "warning", "critical"]  # unknown while paused, standing by or just started
    sentence: str
    page: str = "/ingestion"  # of the console, where there is more


def summarize(
    settings: Settings, polling: PollingState, alerts: Sequence[Alert], database_error: str | None, now: datetime
) -> HealthSummary:
    """`alerts` has the gravest first. They wait to be sure, but the line tells of the first failure."""
    feeds = polling.enabled_feeds
    checked = max((feed.last_good_poll for feed in feeds if feed.last_good_poll), default=None)
    seconds = age(checked, now) or 0
    lately = f"Gmail was last checked {spoken(seconds)} ago" if checked else "Gmail has not been checked yet"
    problem = next(filter(None, map(polling.problem_of, feeds)), None)
    failing = problem and f"Mail is not coming in as it should. {problem.text}"
    if alerts:
        level: Literal["warning", "critical"] = "warning" if alerts[0].severity == Severity.WARNING else "critical"
        others = f", and {counted(len(alerts) - 1, 'other alert')}" if len(alerts) > 1 else ""
        # An alert about the disk or a backup says nothing of the mail.
        is_untold = problem and not any(problem.text in alert.message for alert in alerts)
        mail = failing if is_untold else _STANDING_BY if polling.standing_by else f"{lately}."
        return HealthSummary(level, f"{alerts[0].description.rstrip('.')}{others}. {mail}", alerts[0].page)
    if database_error:
        return HealthSummary("warning", database_error, "/ingestion/health")
    if failing:
        return HealthSummary("warning", failing, "/ingestion/feeds")
    if polling.standing_by:
        return HealthSummary("unknown", _STANDING_BY)
    if polling.control.paused:
        return HealthSummary("unknown", f"Ingestion is paused. {lately}.")
    if poll_overdue(settings, polling, now):
        return HealthSummary("warning", f"A poll is overdue. {lately}.", "/ingestion/feeds")
    if not checked:
        return HealthSummary("unknown", f"The daemon has just started. {lately}.")
    if polling.outage.streak or any(feed.waiting and feed.failing for feed in feeds):
        return HealthSummary("warning", f"The latest fetches failed, and will be tried again. {lately}.")
    if waiting := sum(feed.waiting for feed in feeds):
        why = " for the daily download allowance" if polling.backlog_deferred else ""
        return HealthSummary("ok", f"{lately}, with {counted(waiting, 'message')} waiting{why}.")
    if any(feed.listing_runs for feed in feeds):
        return HealthSummary("ok", f"{lately}, and its labels are being listed.")
    return HealthSummary("ok", f"{lately}, and no mail was left waiting.")
