"""A change of an alert, as a log event and as the JSON for a webhook."""

import html
import re
import secrets
from datetime import datetime
from typing import Any

import structlog

from gmail_ingest.base.wording import printable
from gmail_ingest.health.checks import AlertChange, Check
from gmail_ingest.health.monitors import Severity

log = structlog.get_logger()

Notice = dict[str, Any]

_LONGEST_DETAIL = 1000
# Chat programs make mentions and links of @name, #channel, scheme://, and anything.like.a.domain.
_LIVE = re.compile(r"([@#](?=\w)|:(?=\S)|\.(?=[^\W\d]))")


def inert(text: str) -> str:
    """Text that is not the operator's own can neither mention nor link."""
    line = printable(text[:_LONGEST_DETAIL])
    return html.escape(_LIVE.sub("\\1\N{ZERO WIDTH SPACE}", line), quote=False)


def announce(check: Check, change: AlertChange, severity: Severity, mailbox: str | None, now: datetime) -> Notice:
    """Logs it, and returns what to post."""
    monitor = check.monitor
    facts = {"monitor": monitor.name, "severity": str(severity), "source_id": check.source, "tags": list(monitor.tags)}
    place = ", ".join(filter(None, (mailbox, check.source and f"{check.source} feed")))
    subject = html.escape(f"{monitor.name} ({place})" if place else monitor.name, quote=False)
    if change == "recovered":
        log.info("alert_recovered", **facts)
        text = f"[{severity}] Recovered: {subject}"
    else:
        write = log.warning if severity == Severity.WARNING else log.error
        write("alert_firing", **facts, reminder=change == "reminder", message=check.alert().message)
        heading = "Still firing" if change == "reminder" else "Firing"
        text = f"[{severity}] {heading}: {subject}\n{monitor.message}\n{inert(check.incident.detail)}".strip()
    return {
        "text": text,
        "unfurl_links": False,
        "unfurl_media": False,
        "alert": {"id": secrets.token_hex(8), "status": change, "at": now.isoformat(timespec="seconds"), **facts},
    }
