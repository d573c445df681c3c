"""One monitor on one feed, or on the mailbox: when it fires, and when that is worth telling. No I/O."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Literal

from gmail_ingest.base.sources import Source
from gmail_ingest.health.catalog import STALL
from gmail_ingest.health.monitors import Monitor, Severity
from gmail_ingest.health.readings import UNKNOWN, Reading

Level = Literal["warning", "critical", "no_data"]
State = Literal["ok", "pending", "firing", "resting", "covered", "no_data"]
AlertChange = Literal["firing", "reminder", "recovered"]

_NO_DATA_AFTER = timedelta(minutes=5)
# A monitor that fires this often is flapping, and its recovery is told only once it has lasted.
_FLAPS, _FLAPS_WITHIN, _CALM = 3, timedelta(hours=6), timedelta(hours=1)


@dataclass
class Incident:
    """What a check must remember across a restart."""

    level: Level | None = None  # None unless it is firing
    detail: str = ""
    since: datetime | None = None  # of firing or, once that is over, of recovery
    told: Severity | None = None  # the gravest that was notified, until the recovery is
    told_at: datetime | None = None
    starts: list[datetime] = field(default_factory=list)


@dataclass
class Alert:
    name: str
    severity: Severity
    source_id: Source | None  # None for the whole mailbox
    message: str
    since: datetime
    description: str
    page: str  # of the console, where it is mended


@dataclass
class MonitorState:
    name: str
    source_id: Source | None
    severity: Severity
    signal: str
    state: State
    level: Level | None
    value: float | None
    warning: float | None
    critical: float | None
    window_seconds: float
    since: datetime | None
    message: str
    tags: list[str]
    description: str
    page: str


class Check:
    def __init__(self, monitor: Monitor, source: Source | None) -> None:
        self.monitor = monitor
        self.source = source
        self.key = f"{source or 'mailbox'}/{monitor.name}"
        self.incident = Incident()
        self.held: Literal["resting", "covered"] | None = None
        self._reading = UNKNOWN
        self._breached: dict[Level, datetime] = {}

    @property
    def firing(self) -> bool:
        return self.incident.level is not None and not self.held

    @property
    def severity(self) -> Severity:
        return Severity.WARNING if self.incident.level == "warning" else self.monitor.severity

    def covers(self, other: "Check", *, mailbox_in_trouble: bool) -> bool:
        """Whether this alert already speaks for the other's fault, and at least as loudly."""
        depth, other_depth = self.monitor.kind.depth, other.monitor.kind.depth
        if not self.firing or depth is None or other_depth is None or self.severity.rank > other.monitor.severity.rank:
            return False
        if self.source in (None, other.source):
            return depth < other_depth
        return mailbox_in_trouble and STALL <= depth <= other_depth

    def hold(self, reason: Literal["resting", "covered"]) -> None:
        self.held, self._reading = reason, UNKNOWN
        self._breached.clear()

    def judge(self, reading: Reading, now: datetime) -> AlertChange | None:
        """Returns what is to be told, and takes it as told."""
        self.held, self._reading = None, reading
        incident = self.incident
        self._breached = {level: self._breached.get(level, now) for level in self._breaches(reading)}
        if level := next((level for level, since in self._breached.items() if self._lasted(level, now - since)), None):
            if not incident.level:
                incident.since = now
                incident.starts = [start for start in (*incident.starts[-_FLAPS:], now) if now - start < _FLAPS_WITHIN]
            incident.level = level
            incident.detail = f"{self.monitor.signal} has no data." if level == "no_data" else reading.detail
        elif incident.level and reading.conclusive and "no_data" not in self._breached:
            incident.level, incident.since = None, now
        return self._news(now)

    def _breaches(self, reading: Reading) -> list[Level]:
        """The gravest first."""
        monitor, value = self.monitor, reading.value
        if value is None:
            return ["no_data"] if monitor.notify_no_data else []
        levels: dict[Level, float | None] = {
            "critical": monitor.thresholds.critical,
            "warning": monitor.thresholds.warning,
        }
        return [
            level
            for level, threshold in levels.items()
            if threshold is not None and (value < threshold if monitor.kind.low_is_bad else value > threshold)
        ]

    def _lasted(self, level: Level, duration: timedelta) -> bool:
        if level == "no_data":
            return level == self.incident.level or duration >= _NO_DATA_AFTER
        carries_on = self.incident.level in (level, "critical")
        return carries_on or self.monitor.kind.looks_back or duration >= self.monitor.window

    def _news(self, now: datetime) -> AlertChange | None:
        incident, interval = self.incident, self.monitor.renotify_interval
        if incident.level:
            if not incident.told or self.severity.rank < incident.told.rank:
                incident.told, incident.told_at = self.severity, now
                return "firing"
            if interval and self._breached and now - (incident.told_at or now) >= interval:
                incident.told_at = now
                return "reminder"
        elif incident.told and (len(incident.starts) < _FLAPS or now - (incident.since or now) >= _CALM):
            incident.told = incident.told_at = None
            return "recovered"
        return None

    def alert(self) -> Alert:
        assert self.incident.since
        message = f"{self.monitor.message} {self.incident.detail}".strip()
        monitor = self.monitor
        description = monitor.description or monitor.name
        return Alert(
            monitor.name, self.severity, self.source, message, self.incident.since, description, monitor.kind.page
        )

    def state(self) -> MonitorState:
        monitor, value = self.monitor, self._reading.value
        unfired: State = "no_data" if value is None else "pending" if self._breached else "ok"
        return MonitorState(
            name=monitor.name,
            source_id=self.source,
            severity=monitor.severity,
            signal=monitor.signal,
            state=self.held or ("firing" if self.firing else unfired),
            level=self.incident.level if self.firing else None,
            value=None if value is None else round(value, 3),
            warning=monitor.thresholds.warning,
            critical=monitor.thresholds.critical,
            window_seconds=monitor.window.total_seconds(),
            since=self.incident.since if self.firing else None,
            message=monitor.message,
            tags=list(monitor.tags),
            description=monitor.description or monitor.name,
            page=monitor.kind.page,
        )
