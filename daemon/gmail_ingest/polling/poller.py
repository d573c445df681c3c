"""Polling as the rest of the daemon sees it: start it, ask how it stands, and tell it to hurry."""

import asyncio
from collections.abc import Callable

import structlog

from gmail_ingest.base.errors import Conflict
from gmail_ingest.base.sources import Source
from gmail_ingest.ingest.workers.pool import Parsers
from gmail_ingest.polling.cycle import Cycles
from gmail_ingest.polling.dispatcher import Dispatcher
from gmail_ingest.polling.gmail_access import gmail_client
from gmail_ingest.polling.problems import Held
from gmail_ingest.polling.resources import Resources
from gmail_ingest.polling.state import PollingState
from gmail_ingest.polling.status import FeedStatus, feed_statuses
from gmail_ingest.settings.model import Settings
from gmail_ingest.store.ledger.mailbox_lock import MailboxLock
from gmail_ingest.store.postgres.database import Database

log = structlog.get_logger()


class Poller:
    def __init__(self, settings: Settings, database: Database, parsers: Parsers) -> None:
        self.settings = settings
        self.database = database
        self.parsers = parsers
        self.state = PollingState(settings)
        self.control = self.state.control
        gmail = gmail_client(settings, self._gate)
        self._resources = Resources(settings, database, gmail, parsers, MailboxLock(database), asyncio.Lock())
        self._dispatcher = Dispatcher(self._resources, self.state)
        self._cycles = Cycles(self._resources, self.state, self._dispatcher)

    async def run_forever(self, after_each_cycle: Callable[[], None] = lambda: None) -> None:
        await self._cycles.run_forever(after_each_cycle)

    async def run_once(self) -> bool:
        """Until nothing is due. Returns False if a feed is left in error."""
        return await self._cycles.run_once()

    def run_now(self, source: Source) -> None:
        """Checks the label, lists it in full and works its queue off, whatever the schedule."""
        feed = self.state.feeds[source]
        if not feed.settings.enabled:
            remedy = (
                f"set {source.upper()}_ENABLED=true" if feed.settings.label else f"set {feed.settings.label_setting}"
            )
            raise Conflict(f"The {source} feed is disabled; {remedy} and restart.")
        if self.control.paused:
            raise Conflict("Ingestion is paused; resume it first.")
        if self.state.standing_by:
            raise Conflict("Another daemon holds this mailbox's lock; use Run Now there, or stop it.")
        feed.opened = feed.run_requested = True
        log.info("run_requested", source_id=str(source))
        self.control.request_poll()

    def look_at_queue(self) -> None:
        """After messages were queued from outside."""
        self._dispatcher.look_at_queue()

    def quota_units_used(self) -> int:
        """In the last minute."""
        return self._resources.gmail.units_used()

    async def feed_statuses(self) -> list[FeedStatus]:
        return await feed_statuses(self._resources, self.state)

    def close(self) -> None:
        self._resources.gmail.close()
        self._resources.lock.release()

    def _gate(self) -> None:
        if self.control.halted or self.state.outage.throttled:
            raise Held
