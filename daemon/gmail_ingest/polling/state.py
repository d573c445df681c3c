"""What polling knows at this moment. Polling writes it; health and the console read it. No I/O."""

from collections import deque
from datetime import datetime
from typing import NamedTuple

from gmail_ingest.base import clock
from gmail_ingest.polling.control import Control
from gmail_ingest.polling.feed import Feed
from gmail_ingest.polling.problems import Outage, Problem
from gmail_ingest.polling.wakeup import Wakeup
from gmail_ingest.settings.model import Settings
from gmail_ingest.store.runs.runs import RunStatus

_BOTH_LABELS_REMEMBERED = 5000


class Mailbox(NamedTuple):
    id: int
    address: str


class PollingState:
    def __init__(self, settings: Settings) -> None:
        self.wakeup = Wakeup()
        self.control = Control(settings.newsletter_rate_limit_ms, self.wakeup)
        self.feeds = {feed.source: Feed(feed) for feed in settings.feeds}
        self.started_at = clock.now()
        self.mailbox: Mailbox | None = None  # None until Gmail has said whose it is
        self.standing_by = False  # Another daemon holds the lock.
        self.next_poll_at: datetime | None = None
        self.poll_problem: Problem | None = None
        self.outage = Outage()
        self.backlog_deferred = False  # It has had its share of today's download allowance.
        self.fetched_with_both_labels: deque[str] = deque(maxlen=_BOTH_LABELS_REMEMBERED)

    @property
    def enabled_feeds(self) -> list[Feed]:
        return [feed for feed in self.feeds.values() if feed.settings.enabled]

    @property
    def fetching_feeds(self) -> list[Feed]:
        return [feed for feed in self.enabled_feeds if feed.label and not feed.between_runs]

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
