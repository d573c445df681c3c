"""The poll cycle: discover, let the work go on until the next poll is due, and sum up each feed."""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager, suppress
from datetime import datetime, timedelta

from gmail_ingest.base import clock
from gmail_ingest.base.errors import DatabaseAway, Failure
from gmail_ingest.base.sources import Source
from gmail_ingest.ingest.summary import log_summary
from gmail_ingest.polling.discovery import Discovery, UnknownLabel
from gmail_ingest.polling.dispatcher import Dispatcher
from gmail_ingest.polling.gmail_access import with_retries
from gmail_ingest.polling.listing import Listings
from gmail_ingest.polling.own_mailbox import WrongMailbox
from gmail_ingest.polling.problems import Held, Problem, backoff_seconds
from gmail_ingest.polling.resources import Resources
from gmail_ingest.polling.state import PollingState
from gmail_ingest.polling.summaries import Summaries
from gmail_ingest.store.runs import runs
from gmail_ingest.store.runs.runs import Tally
from gmail_labels.errors import Throttled

# Gmail allows 2,500 MB a day, and base64 adds a third. This leaves a fifth of that for new mail.
BACKLOG_BYTES_PER_DAY = 1_500_000_000

_FINISH_SECONDS = 5
_SUMMARY_SECONDS = 10
_ONCE_TRIES = 4
_ONCE_LONGEST_WAIT_SECONDS = 90


class Cycles:
    def __init__(self, resources: Resources, state: PollingState, dispatcher: Dispatcher) -> None:
        self._settings = resources.settings
        self._database = resources.database
        self._state = state
        self._control = state.control
        self._listings = Listings(resources, state, dispatcher.look_at_queue)
        self._discovery = Discovery(resources, state, self._listings, dispatcher.look_at_queue)
        self._dispatcher = dispatcher
        self._summaries = Summaries(resources.database, state)

    async def run_forever(self, after_each: Callable[[], None]) -> None:
        async with self._working():
            while not self._control.stopping:
                deadline = await self._cycle()
                if not self._control.stopping:
                    after_each()
                await self._rest(deadline)

    async def run_once(self) -> bool:
        """Until nothing is due. Returns False if a feed is left in error."""
        fruitless = 0
        async with self._working():
            while not self._control.stopping:
                await self._cycle()
                problems = [problem for feed in self._state.enabled_feeds if (problem := self._state.problem_of(feed))]
                may_pass = self._state.outage.streak or not all(problem.needs_operator for problem in problems)
                if self._state.standing_by or (self._drained() and not may_pass):
                    break
                if self._state.problem and self._state.problem.needs_operator:
                    break
                progress = any(feed.last_run and feed.last_run.tally.processed for feed in self._state.enabled_feeds)
                fruitless = fruitless + 1 if may_pass and not progress else 0
                wait = max(backoff_seconds(fruitless) if fruitless else 0, self._state.outage.until - time.monotonic())
                if fruitless == _ONCE_TRIES or wait > _ONCE_LONGEST_WAIT_SECONDS:
                    break
                await self._state.wakeup.until(lambda: self._control.stopping, time.monotonic() + wait)
        return fruitless < _ONCE_TRIES and not any(self._state.problem_of(feed) for feed in self._state.enabled_feeds)

    @asynccontextmanager
    async def _working(self) -> AsyncIterator[None]:
        dispatching = asyncio.create_task(self._dispatcher.run())
        try:
            yield
        finally:
            started_at, began = clock.now(), time.monotonic()
            self._control.stop()
            dispatching.cancel()
            for feed in self._state.enabled_feeds:
                await self._listings.abandon(feed)
            await self._dispatcher.finish(_FINISH_SECONDS)
            if any(feed.tally != Tally() for feed in self._state.enabled_feeds):
                await self._sum_up(started_at, began, set())

    async def _cycle(self) -> float:
        """Returns the moment when the next is due."""
        started_at, began = clock.now(), time.monotonic()
        deadline = began + self._settings.poll_interval_seconds
        self._state.next_poll_at = started_at + timedelta(seconds=self._settings.poll_interval_seconds)
        self._control.poll_requested = False
        requested = {feed.source for feed in self._state.enabled_feeds if feed.run_requested}
        if not self._control.paused:
            await self._within(math.inf, self._poll(), after_stop=0)
            for feed in self._state.enabled_feeds:
                feed.note_work()
        for source in requested:
            self._state.feeds[source].run_requested = False
        self._dispatcher.look_at_queue()
        await self._state.wakeup.until(
            lambda: (
                self._drained()
                or self._control.halted
                or self._state.standing_by
                or self._state.problem
                or self._control.poll_requested
            ),
            deadline,
        )
        if not self._control.stopping:
            await self._sum_up(started_at, began, requested)
        return deadline

    async def _rest(self, deadline: float) -> None:
        was_paused = self._control.paused
        for feed in self._state.enabled_feeds:
            if feed.between_runs and feed.next_tick and (seconds := (feed.next_tick - clock.now()).total_seconds()) > 0:
                deadline = min(deadline, time.monotonic() + seconds + 0.01)
        await self._state.wakeup.until(
            lambda: self._control.stopping or self._control.poll_requested or (was_paused and not self._control.paused),
            deadline,
        )

    def _drained(self) -> bool:
        listing = any(feed.listing_runs for feed in self._state.enabled_feeds)
        return self._dispatcher.idle and not listing

    async def _poll(self) -> None:
        was_blocked = self._state.poll_problem is not None
        try:
            await with_retries(self._discovery.poll, tries=2)
            await self._ration_backlog()
        except Held:
            return
        except Throttled as error:
            self._state.poll_problem = self._state.outage.record(error)
            return
        except Exception as error:
            starting = not any(feed.last_run for feed in self._state.enabled_feeds)
            if starting and isinstance(error, UnknownLabel | WrongMailbox):
                raise
            self._state.poll_problem = Problem.of(error)
            return
        self._state.poll_problem = None
        if was_blocked:
            self._state.outage.end()
        for feed in self._state.enabled_feeds:
            if feed.label and not self._state.standing_by:
                feed.last_good_poll = clock.now()
                feed.opened = feed.opened or (feed.next_tick is not None and feed.next_tick <= clock.now())

    async def _ration_backlog(self) -> None:
        if self._state.mailbox and any(feed.backlog or not feed.last_run for feed in self._state.enabled_feeds):
            async with self._database.reading() as connection:
                used = await runs.fetched_bytes(
                    connection, self._state.mailbox.address, clock.now() - timedelta(days=1)
                )
            self._state.backlog_deferred = used >= BACKLOG_BYTES_PER_DAY

    async def _sum_up(self, started_at: datetime, began: float, requested: set[Source]) -> None:
        # The summary is logged whatever becomes of the database.
        with suppress(Failure):
            if not await self._within(_SUMMARY_SECONDS, self._summaries.count_backlog()) and not self._control.stopping:
                self._state.poll_problem = Problem.of(DatabaseAway("The database does not answer; check its server."))
        made = self._summaries.sum_up(started_at, began, requested)
        with suppress(Failure):
            await self._within(_SUMMARY_SECONDS, self._summaries.save())
        for run in made:
            log_summary(run)

    async def _within(self, seconds: float, work: Coroutine[None, None, None], after_stop: float = 0.5) -> bool:
        """False if the work was given up, because its time ran out or the daemon is stopping."""
        task = asyncio.create_task(work)
        task.add_done_callback(lambda _: self._state.wakeup.notify())
        try:
            await self._state.wakeup.until(lambda: task.done() or self._control.stopping, time.monotonic() + seconds)
            await self._state.wakeup.until(task.done, time.monotonic() + after_stop)
        finally:
            given_up = task.cancel()
        if not given_up:
            task.result()
        return not given_up
