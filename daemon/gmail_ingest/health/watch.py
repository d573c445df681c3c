"""Evaluates the monitors beside the poll cycles, tells what changed, and reports on health."""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from datetime import datetime
from typing import TypeVar

import structlog

from gmail_ingest.base import clock
from gmail_ingest.base.errors import DatabaseAway
from gmail_ingest.base.sources import Source
from gmail_ingest.health.alert_state import AlertStateFile
from gmail_ingest.health.catalog import CAUSE, WEBHOOK_PAGE
from gmail_ingest.health.checks import Alert, Check, Incident
from gmail_ingest.health.monitors import load_monitors
from gmail_ingest.health.notices import announce
from gmail_ingest.health.notifications import Heartbeat, Webhook
from gmail_ingest.health.readings import UNKNOWN, FeedGauge, MailboxGauge, Reading, WebhookGauge
from gmail_ingest.health.report import HealthReport
from gmail_ingest.health.signals import FeedSignals, Rest, feed_signals, free_disk_bytes, rest_of
from gmail_ingest.health.summary import HealthSummary, summarize
from gmail_ingest.outlets.webhook.receiver import receiver_of
from gmail_ingest.outlets.webhook.status import WebhookStatus, status_of
from gmail_ingest.polling.problems import Problem
from gmail_ingest.polling.state import PollingState
from gmail_ingest.settings.model import Settings
from gmail_ingest.settings.state_folder import StateFolder
from gmail_ingest.store.postgres.database import Database
from gmail_ingest.store.runs import signals
from gmail_ingest.store.runs.signals import FeedFigures

log = structlog.get_logger()

Result = TypeVar("Result")
Figures = Mapping[Source, FeedFigures]

_LONGEST_BETWEEN_EVALUATIONS_SECONDS = 15  # A cycle may hang, or be hours from the next.
_EVALUATION_PATIENCE_SECONDS = 10
_REPORT_PATIENCE_SECONDS = 2
_FAREWELL_SECONDS = 0.4


class Watch:
    def __init__(
        self, settings: Settings, database: Database, polling: PollingState, quota_used: Callable[[], int]
    ) -> None:
        now = clock.now()
        self.alerts: list[Alert] = []  # those now firing, the gravest first
        self._settings = settings
        self._database = database
        self._polling = polling
        self._quota_used = quota_used
        self._gauges: dict[Check, MailboxGauge | FeedGauge | WebhookGauge] = {}
        monitors = load_monitors(settings.monitors_file)
        # Causes are judged before their symptoms.
        for monitor in sorted(monitors, key=lambda m: math.inf if m.kind.depth is None else m.kind.depth):
            if monitor.kind.page == WEBHOOK_PAGE:
                self._gauges[Check(monitor, None)] = WebhookGauge(settings, polling, monitor, now)
                continue
            if not monitor.kind.per_feed:
                self._gauges[Check(monitor, None)] = MailboxGauge(settings, polling, monitor, quota_used, now)
                continue
            for feed in polling.enabled_feeds:
                if monitor.source_id in (None, feed.source):
                    self._gauges[Check(monitor, feed.source)] = FeedGauge(settings, polling, monitor, feed, now)

        self._state = StateFolder(settings)
        self._state_file = AlertStateFile(self._state)
        incidents, undelivered = self._state_file.load()
        for check in self._gauges:
            check.incident = incidents.get(check.key, check.incident)
        self._list_alerts()
        url = settings.alert_webhook_url
        self._webhook = Webhook(url, undelivered, on_delivery=self._remember) if url else None
        self._heartbeat = Heartbeat(settings.heartbeat_url) if settings.heartbeat_url else None
        self._database_error: str | None = None
        self._evaluated_at: datetime | None = None
        self._cycle_ended = False

    def after_cycle(self) -> None:
        polling = self._polling
        # A pause is no failure. A daemon that stands by must not vouch for the one that holds the lock.
        good = all(polling.condition_of(feed) in ("success", "paused") for feed in polling.enabled_feeds)
        if self._heartbeat and good and not polling.standing_by:
            self._heartbeat.beat()
        self._cycle_ended = True
        polling.wakeup.notify()

    @asynccontextmanager
    async def delivering(self, farewell_seconds: float = _FAREWELL_SECONDS) -> AsyncIterator[None]:
        senders = [sender for sender in (self._webhook, self._heartbeat) if sender]
        tasks = [asyncio.create_task(sender.run()) for sender in senders]
        try:
            yield
            await asyncio.gather(*(sender.finish(farewell_seconds) for sender in senders))
        finally:
            for task, sender in zip(tasks, senders, strict=True):
                task.cancel()
                sender.endpoint.close()

    async def run(self) -> None:
        while not self._polling.control.stopping:
            rests, self._cycle_ended = self._rests(), False
            deadline = time.monotonic() + _LONGEST_BETWEEN_EVALUATIONS_SECONDS
            try:
                await self.evaluate()
            except Exception as error:
                log.error("monitors_not_evaluated", exc_info=error)
            await self._until_next(rests, deadline)

    async def _until_next(self, rests: list[Rest | None], deadline: float) -> None:
        await self._polling.wakeup.until(lambda: self._cycle_ended or self._rests() != rests, deadline)

    def _rests(self) -> list[Rest | None]:
        now = clock.now()
        return [rest_of(self._polling, feed, now) for feed in self._polling.enabled_feeds]

    async def evaluate(self) -> None:
        now = clock.now()
        awake = {check: gauge for check, gauge in self._gauges.items() if not gauge.resting(now)}
        for check, gauge in awake.items():
            gauge.follow_clock(now)
            if check.held:
                gauge.start_over(now)

        async def read(figures: Figures) -> dict[Check, Reading]:
            return {
                check: await gauge.read(now, figures.get(check.source))
                for check, gauge in awake.items()
                if check.source and isinstance(gauge, FeedGauge)
            }

        readings, self._database_error = await self._ask_database(read, _EVALUATION_PATIENCE_SECONDS)
        webhook = None if self._database_error else await self._contact_webhook(_EVALUATION_PATIENCE_SECONDS)
        for check, gauge in self._gauges.items():
            if check not in awake:
                check.hold("resting")
            elif isinstance(gauge, WebhookGauge):
                self._judge(check, gauge.read(webhook), now)
            elif isinstance(gauge, MailboxGauge):
                self._judge(check, gauge.read(now, self._database_error), now)
            else:
                self._judge(check, readings[check], now)
        self._evaluated_at = now
        self._list_alerts()
        self._remember()

    def _judge(self, check: Check, reading: Reading, now: datetime) -> None:
        if not check.incident.level and self._is_covered(check, reading):
            check.hold("covered")
            return
        told = check.incident.told
        if change := check.judge(reading, now):
            severity = told if told and change == "recovered" else check.severity
            notice = announce(check, change, severity, self._mailbox(), now)
            if self._webhook:
                self._webhook.post(notice)

    def _is_covered(self, check: Check, reading: Reading) -> bool:
        firing = [other for other in self._gauges if other.firing]
        if reading == UNKNOWN and any(other.monitor.kind.depth == CAUSE and not other.source for other in firing):
            return True
        return any(other.covers(check, mailbox_in_trouble=self._polling.problem is not None) for other in firing)

    def _mailbox(self) -> str | None:
        if self._polling.mailbox:
            return self._polling.mailbox.address
        try:
            return self._state.recall("mailbox")
        except OSError:
            return None

    def _list_alerts(self) -> None:
        alerts = (check.alert() for check in self._gauges if check.firing)
        self.alerts = sorted(alerts, key=lambda alert: alert.severity.rank)

    def _remember(self) -> None:
        incidents = {check.key: check.incident for check in self._gauges if check.incident != Incident()}
        self._state_file.save(incidents, self._webhook.undelivered if self._webhook else [])

    async def _ask_database(
        self, work: Callable[[Figures], Awaitable[Result]], seconds: float
    ) -> tuple[Result, str | None]:
        """If the database does not answer, does the work without its figures, and says why."""
        polling = self._polling

        async def attempt() -> Result:
            async with self._database.reading() as connection:
                await signals.ping(connection)  # The work may have nothing to ask.
                mailbox = polling.mailbox
                return await work({s: FeedFigures(connection, mailbox.id, s) for s in Source} if mailbox else {})

        # A task of its own, because even cancelling a query waits for a server that has frozen.
        task = asyncio.create_task(attempt())
        task.add_done_callback(lambda done: done.cancelled() or done.exception())
        try:
            await asyncio.wait([task], timeout=seconds)
            if not task.done():
                raise DatabaseAway(f"The database gave no answer in {seconds:g} s.")
            return task.result(), None
        except Exception as error:  # Whatever the cause, silence would be worse.
            return await work({}), Problem.of(error).text
        finally:
            task.cancel()

    async def _contact_webhook(self, seconds: float) -> WebhookStatus | None:
        """None if it is off, or the database does not answer."""
        if receiver := receiver_of(self._settings):
            with suppress(Exception):  # It then has no data, and the other monitors go on.
                async with asyncio.timeout(seconds), self._database.reading() as connection:
                    return await status_of(connection, receiver, clock.now())
        return None

    def summary(self) -> HealthSummary:
        """From memory, so any page can afford it."""
        return summarize(self._settings, self._polling, self.alerts, self._database_error, clock.now())

    async def report(self) -> HealthReport:
        polling, now = self._polling, clock.now()

        async def measure(figures: Figures) -> list[FeedSignals]:
            return [
                await feed_signals(polling, feed, figures.get(feed.source), self._quota_used(), now)
                for feed in polling.feeds.values()
            ]

        if error := self._database_error:
            feeds = await measure({})  # No page waits for a database that is known to be away.
        else:
            feeds, error = await self._ask_database(measure, _REPORT_PATIENCE_SECONDS)
        summary = summarize(self._settings, polling, self.alerts, error, now)
        firing_first = sorted(self._gauges, key=lambda check: check.severity.rank if check.firing else math.inf)
        return HealthReport(
            status="ok" if summary.level == "unknown" else summary.level,
            summary=summary,
            mailbox=self._mailbox(),
            measured_at=now,
            evaluated_at=self._evaluated_at,
            database_reachable=error is None,
            paused=polling.control.paused,
            quota_units_used=self._quota_used(),
            quota_units_per_minute=self._settings.gmail_quota_units_per_minute,
            free_disk_bytes=free_disk_bytes(self._settings),
            undelivered_notifications=len(self._webhook.undelivered) if self._webhook else 0,
            delivery_error=self._webhook.error if self._webhook else None,
            contact_webhook=None if error else await self._contact_webhook(_REPORT_PATIENCE_SECONDS),
            alerts=self.alerts,
            feeds=feeds,
            monitors=[check.state() for check in firing_first],
        )

    async def metrics(self) -> bytes:
        from gmail_ingest.health.metrics import render  # Most daemons are never scraped.

        return render(await self.report())
