"""The state that discovery, fetching, the cycle and the console share."""

from datetime import datetime
from typing import NamedTuple

import structlog

from gmail_ingest.base import clock
from gmail_ingest.base.errors import Conflict
from gmail_ingest.base.sources import Source
from gmail_ingest.ingest.workers.pool import Parsers
from gmail_ingest.polling.control import Control
from gmail_ingest.polling.feed import Feed
from gmail_ingest.polling.gmail_access import gmail_client
from gmail_ingest.polling.problems import Held, Outage, Problem
from gmail_ingest.polling.wakeup import Wakeup
from gmail_ingest.settings.model import Settings
from gmail_ingest.store.ledger.mailbox_lock import MailboxLock
from gmail_ingest.store.postgres.database import Database
from gmail_ingest.store.runs.runs import RunStatus

log = structlog.get_logger()


class Mailbox(NamedTuple):
    id: int
    address: str


class Session:
    def __init__(self, settings: Settings, database: Database) -> None:
        self.settings = settings
        self.database = database
        self.wakeup = Wakeup()
        self.control = Control(settings.newsletter_rate_limit_ms, self.wakeup)
        self.gmail = gmail_client(settings, self._gate)
        self.parsers = Parsers(settings.phone_region, processes=1)
        self.lock = MailboxLock(database)
        self.feeds = {feed.source: Feed(feed) for feed in settings.feeds}
        self.started_at = clock.now()
        self.mailbox: Mailbox | None = None  # None until Gmail has said whose it is
        self.standing_by = False  # Another daemon holds the lock.
        self.next_poll_at: datetime | None = None
        self.poll_problem: Problem | None = None
        self.outage = Outage()
        self.backlog_deferred = False  # It has had its share of today's download allowance.
        self.busy = False  # Messages are due or in flight.
        self.queue_changed = False
        self.poll_requested = False
        self.stopping = False

    @property
    def enabled_feeds(self) -> list[Feed]:
        return [feed for feed in self.feeds.values() if feed.settings.enabled]

    @property
    def halted(self) -> bool:
        return self.control.paused or self.stopping

    @property
    def problem(self) -> Problem | None:
        """What ails the whole mailbox."""
        return self.poll_problem or self.outage.problem

    def problem_of(self, feed: Feed) -> Problem | None:
        return self.problem or feed.label_problem or feed.listing_problem

    def condition_of(self, feed: Feed) -> RunStatus:
        if self.control.paused:
            return "paused"
        if self.problem_of(feed):
            return "error"
        return "locked" if self.standing_by else "success"

    def look_at_queue(self) -> None:
        self.queue_changed = True
        self.wakeup.notify()

    def run_now(self, source: Source) -> None:
        """Checks the label, lists it in full and works its queue off, whatever the schedule."""
        feed = self.feeds[source]
        if not feed.settings.enabled:
            remedy = (
                f"set {source.upper()}_ENABLED=true" if feed.settings.label else f"set {feed.settings.label_setting}"
            )
            raise Conflict(f"The {source} feed is disabled; {remedy} and restart.")
        if self.control.paused:
            raise Conflict("Ingestion is paused; resume it first.")
        if self.standing_by:
            raise Conflict("Another daemon holds this mailbox's lock; use Run Now there, or stop it.")
        feed.opened = feed.run_requested = self.poll_requested = True
        log.info("run_requested", source_id=str(source))
        self.wakeup.notify()

    def stop(self) -> None:
        self.stopping = True
        self.wakeup.notify()

    def close(self) -> None:
        self.gmail.close()
        self.parsers.close()
        self.lock.release()

    def _gate(self) -> None:
        if self.halted or self.outage.throttled:
            raise Held
