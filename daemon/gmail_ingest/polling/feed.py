"""What the daemon knows of one feed."""

from dataclasses import dataclass, field
from datetime import datetime

import tzlocal
from cronsim import CronSim

from gmail_ingest.base.sources import Source
from gmail_ingest.polling.problems import Problem
from gmail_ingest.settings.model import FeedSettings, Settings
from gmail_ingest.store.runs.runs import Run, Tally
from gmail_labels.labels import Label


@dataclass
class Feed:
    settings: FeedSettings
    label: Label | None = None  # None until Gmail has confirmed it
    gmail_count: int | None = None
    counted_at: datetime | None = None
    label_problem: Problem | None = None
    listing_problem: Problem | None = None
    listing_due: bool = True
    next_tick: datetime | None = None  # of its schedule
    opened: bool = False  # by a tick or by Run Now, until its queue is empty
    run_requested: bool = False
    backlog: int = 0
    tally: Tally = field(default_factory=Tally)
    last_run: Run | None = None
    last_good_poll: datetime | None = None

    @property
    def source(self) -> Source:
        return self.settings.source

    @property
    def between_runs(self) -> bool:
        return self.settings.schedule is not None and not self.opened

    def schedule_after(self, closed_at: datetime) -> None:
        """Schedules follow the machine's time zone, as cron's do."""
        if self.settings.schedule:
            self.next_tick = next(CronSim(self.settings.schedule, closed_at.astimezone(tzlocal.get_localzone())))


def why_nothing_to_poll(settings: Settings) -> str | None:
    if not any(feed.label for feed in settings.feeds):
        return (
            "No label is set; put a label's name in REP_LABEL_ID, NEWSLETTER_LABEL_ID or both "
            "(`gmail-ingest label-utils` lists them)."
        )
    if not any(feed.enabled for feed in settings.feeds):
        return "Every feed with a label is switched off; set REP_ENABLED or NEWSLETTER_ENABLED to true."
    return None
