"""What the daemon knows of one feed."""

import time
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

import tzlocal
from cronsim import CronSim

from gmail_ingest.base import clock
from gmail_ingest.base.sources import Source
from gmail_ingest.polling.problems import Problem
from gmail_ingest.settings.model import FeedSettings, Settings
from gmail_ingest.store.runs.runs import Run, Tally
from gmail_labels.labels import Label


class FullListing(NamedTuple):
    """Every id in it is in the ledger."""

    at: datetime  # its start
    messages: int
    too_old: int  # left out by BACKFILL_SINCE
    in_ledger: int  # at its end, with mail that has lost the label


class WholeRun(NamedTuple):
    started_at: datetime
    duration_ms: int
    messages: int | None = None  # processed or quarantined; not kept across a restart


@dataclass
class Feed:
    settings: FeedSettings
    label: Label | None = None  # None until Gmail has confirmed it
    gmail_count: int | None = None
    counted_at: datetime | None = None
    label_problem: Problem | None = None
    listing_problem: Problem | None = None
    listing_due: bool = True
    listing_runs: bool = False
    last_listing: FullListing | None = None
    closed_at: datetime | None = None  # Its schedule counts from here.
    opened: bool = False  # by a tick or by Run Now, until its queue is empty
    run_requested: bool = False
    backlog: int = 0
    tally: Tally = field(default_factory=Tally)
    worked_until: float = 0  # on the monotonic clock
    last_run: Run | None = None  # the summary of the latest poll cycle
    last_handled: Tally | None = None  # of the latest cycle that had messages to deal with
    whole_run: WholeRun | None = None  # the latest; of many polls if a tick or Run Now began it
    last_good_poll: datetime | None = None

    @property
    def source(self) -> Source:
        return self.settings.source

    @property
    def between_runs(self) -> bool:
        return self.settings.schedule is not None and not self.opened

    @property
    def next_tick(self) -> datetime | None:
        """Schedules follow the machine's time zone, as cron's do."""
        if not (self.settings.schedule and self.closed_at):
            return None
        self.closed_at = min(self.closed_at, clock.now())  # The clock may have been put back.
        return next(CronSim(self.settings.schedule, self.closed_at.astimezone(tzlocal.get_localzone())))

    @property
    def waiting(self) -> int:
        """The backlog at the last summary, reckoned forward."""
        return max(
            self.backlog + self.tally.found - self.tally.processed - self.tally.quarantined - self.tally.skipped, 0
        )

    @property
    def failing(self) -> bool:
        """Its latest messages all failed."""
        return bool(self.last_handled and self.last_handled.failed and not self.last_handled.processed)

    def note_work(self) -> None:
        self.worked_until = time.monotonic()


def why_nothing_to_poll(settings: Settings) -> str | None:
    if not any(feed.label for feed in settings.feeds):
        return (
            "No label is set; put a label's name in REP_LABEL_ID, NEWSLETTER_LABEL_ID or both "
            "(`gmail-ingest label-utils` lists them)."
        )
    if not any(feed.enabled for feed in settings.feeds):
        return "Every feed with a label is switched off; set REP_ENABLED or NEWSLETTER_ENABLED to true."
    return None
