"""The health report in Prometheus's text format."""

from collections.abc import Iterable, Iterator, Mapping

from prometheus_client import generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from gmail_ingest.health.report import HealthReport

_STATES = {None: 0, "warning": 1, "critical": 2, "no_data": 3}
# Each metric's name, its field of FeedSignals and its help.
_OF_FEEDS = (
    ("discovery_latency_p50_seconds", "", "Median time from discovery to stored, of new mail in 24 hours."),
    ("discovery_latency_p95_seconds", "", "95th percentile of the time from discovery to stored."),
    ("receipt_latency_p50_seconds", "", "Median time from Gmail's receipt to stored, of new mail in 24 hours."),
    ("receipt_latency_p95_seconds", "", "95th percentile of the time from Gmail's receipt to stored."),
    ("watermark_age_seconds", "", "Now minus the receipt of the newest stored message."),
    ("oldest_waiting_seconds", "", "How long the oldest waiting new message has waited."),
    ("good_poll_age_seconds", "seconds_since_good_poll", "Time since the last good poll."),
    ("last_run_messages", "messages_last_run", "Messages processed or quarantined in the last run."),
    ("last_hour_messages", "messages_last_hour", "Messages processed or quarantined in the last hour."),
    ("last_day_messages", "messages_last_day", "Messages processed or quarantined in the last 24 hours."),
    ("parsed_ratio", "", "The share of the last 24 hours' messages that could be read."),
    ("backlog_messages", "backlog", "Messages that are waiting."),
    ("retry_queue_messages", "retry_queue", "Waiting messages that have failed before."),
    ("dlq_messages", "dlq_size", "Messages in the dead letter queue."),
    ("tier_target_seconds", "", "The freshness target of the feed's tier."),
    ("tier_met_ratio", "", "The share of the latest new messages that met the tier's target."),
    ("paused", "", "1 while ingestion is paused."),
)

_Samples = Iterable[tuple[Mapping[str, str], float | None]]


def render(report: HealthReport) -> bytes:
    return generate_latest(_ReportCollector(report))


class _ReportCollector(Collector):
    def __init__(self, report: HealthReport) -> None:
        self._report = report

    def collect(self) -> Iterator[GaugeMetricFamily]:
        report = self._report
        for name, field, explanation in _OF_FEEDS:
            samples = (({"source_id": feed.source_id}, getattr(feed, field or name)) for feed in report.feeds)
            yield _gauge(name, explanation, samples)
        yield _gauge(
            "resting",
            "1 while the feed is disabled, paused, standing by or between scheduled runs.",
            (({"source_id": feed.source_id}, feed.resting is not None) for feed in report.feeds),
        )
        yield _gauge(
            "monitor_state",
            "0 not firing, 1 past the warning threshold, 2 past the critical one, 3 firing for lack of data.",
            (
                ({"monitor": m.name, "severity": m.severity, "source_id": m.source_id or "all"}, _STATES[m.level])
                for m in report.monitors
            ),
        )
        evaluated = report.evaluated_at.timestamp() if report.evaluated_at else None
        for name, explanation, value in (
            ("evaluated_timestamp_seconds", "When the monitors were last evaluated.", evaluated),
            ("database_reachable", "1 if the database answers.", report.database_reachable),
            ("quota_used_units", "Gmail quota units spent in the last minute.", report.quota_units_used),
            ("quota_limit_units", "Gmail quota units allowed in a minute.", report.quota_units_per_minute),
            ("free_disk_bytes", "Free space for the state folder.", report.free_disk_bytes),
            ("undelivered_notifications", "Alerts that the webhook has yet to take.", report.undelivered_notifications),
        ):
            yield _gauge(name, explanation, [({}, value)])
        if webhook := report.contact_webhook:
            for name, explanation, value in (
                (
                    "lag_seconds",
                    "How long the contact webhook's oldest waiting change has waited.",
                    webhook.lag_seconds,
                ),
                ("waiting_changes", "Changes that its receiver has yet to take, up to 10,000.", webhook.waiting),
                ("refused_changes", "Changes that its receiver refused, and that are set aside.", webhook.refused),
            ):
                yield _gauge(f"webhook_{name}", explanation, [({}, value)])


def _gauge(name: str, explanation: str, samples: _Samples) -> GaugeMetricFamily:
    """An unknown value is left out, never shown as 0."""
    family = GaugeMetricFamily(f"gmail_ingest_{name}", explanation)
    for labels, value in samples:
        if value is not None:
            family.add_sample(family.name, dict(labels), value)
    return family
