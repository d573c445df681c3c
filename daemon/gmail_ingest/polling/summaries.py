"""Ends a poll cycle: each feed's summary, for the log and for `ingestion_runs`."""

import time
from collections import deque
from collections.abc import Collection
from datetime import datetime, timedelta

from gmail_ingest.base import clock
from gmail_ingest.base.sources import Source
from gmail_ingest.polling.feed import Feed, WholeRun
from gmail_ingest.polling.state import PollingState
from gmail_ingest.store.ledger import ledger, mailboxes
from gmail_ingest.store.postgres.database import Database
from gmail_ingest.store.runs import runs
from gmail_ingest.store.runs.runs import Run, Tally

_UNSAVED_RUNS_KEPT = 2000
_MS = timedelta(milliseconds=1)


class Summaries:
    def __init__(self, database: Database, state: PollingState) -> None:
        self._database = database
        self._state = state
        self._unsaved: deque[Run] = deque(maxlen=_UNSAVED_RUNS_KEPT)
        self._long_runs: dict[Source, Run] = {}  # the first poll of each run that a tick or Run Now began

    async def count_backlog(self) -> None:
        """Reckons it first, in case the database is away."""
        for feed in self._state.enabled_feeds:
            feed.backlog = feed.waiting
        if mailbox := self._state.mailbox:
            async with self._database.reading() as connection:
                counts = await ledger.counts(connection, mailbox.id)
            for feed in self._state.enabled_feeds:
                feed.backlog = counts[feed.source]["waiting"]

    def sum_up(self, started_at: datetime, began: float, requested: Collection[Source]) -> list[Run]:
        made = [self._sum_up(feed, started_at, began, feed.source in requested) for feed in self._state.enabled_feeds]
        self._unsaved.extend(made)
        return made

    async def save(self) -> None:
        """Also closes the feeds whose run is over."""
        async with self._database.reading() as connection:
            await runs.record(connection, self._unsaved)
            self._unsaved.clear()
            for feed in filter(self._has_run_its_course, self._state.enabled_feeds):
                assert self._state.mailbox and feed.whole_run
                feed.opened, feed.closed_at = False, clock.now()
                self._long_runs.pop(feed.source, None)
                await mailboxes.set_closed(
                    connection, self._state.mailbox.id, feed.source, feed.closed_at, *feed.whole_run[:2]
                )

    def _sum_up(self, feed: Feed, started_at: datetime, began: float, requested: bool) -> Run:
        state = self._state
        problem = state.problem_of(feed)
        at_work = feed.listing_runs or (feed.backlog and not feed.between_runs)
        ended = time.monotonic() if at_work else max(feed.worked_until, began)
        first = None if requested else self._long_runs.get(feed.source)
        run = feed.last_run = Run(
            mailbox=state.mailbox.address if state.mailbox else None,
            source=feed.source,
            trigger=first.trigger if first else "manual" if requested else "poll",
            status=state.condition_of(feed),
            started_at=started_at,
            duration_ms=round((ended - began) * 1000),
            tally=feed.tally,
            backlog=feed.backlog,
            error=problem.text if problem and not state.control.paused else None,
            continues=first.started_at if first else None,
        )
        feed.tally = Tally()
        if run.tally.handled:
            feed.last_handled = run.tally
        if requested or (feed.opened and not feed.run_requested and not first and run.tally.handled):
            self._long_runs[feed.source] = run
        if not feed.between_runs:
            start = (first or run).started_at
            earlier = (feed.whole_run.messages or 0) if first and feed.whole_run else 0
            duration_ms = max(started_at - start, timedelta()) // _MS + run.duration_ms
            feed.whole_run = WholeRun(start, duration_ms, earlier + run.tally.processed + run.tally.quarantined)
        return run

    def _has_run_its_course(self, feed: Feed) -> bool:
        unfinished = feed.backlog or feed.run_requested or feed.listing_due or feed.listing_runs
        return feed.opened and not unfinished and self._state.condition_of(feed) == "success"
