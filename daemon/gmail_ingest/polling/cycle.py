"""The poll cycle: discover, let the work go on until the next poll is due, and sum up each feed."""

import asyncio
import math
import time
from collections import deque
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager, suppress
from datetime import datetime, timedelta

from gmail_ingest.base import clock
from gmail_ingest.base.errors import DatabaseAway, Failure
from gmail_ingest.base.sources import Source
from gmail_ingest.ingest.summary import log_summary
from gmail_ingest.polling.discovery import Discovery, UnknownLabel
from gmail_ingest.polling.dispatcher import Dispatcher
from gmail_ingest.polling.feed import Feed
from gmail_ingest.polling.listing import Listings
from gmail_ingest.polling.problems import Held, Problem, backoff_seconds
from gmail_ingest.polling.session import Session
from gmail_ingest.store.ledger import ledger, mailboxes
from gmail_ingest.store.runs import runs
from gmail_ingest.store.runs.runs import Run, Tally
from gmail_labels.errors import Throttled, Transient

# Gmail allows 2,500 MB a day, and base64 adds a third. This leaves a fifth of that for new mail.
BACKLOG_BYTES_PER_DAY = 1_500_000_000

_FINISH_SECONDS = 5
_SUMMARY_SECONDS = 10
_UNSAVED_RUNS_KEPT = 2000
_ONCE_TRIES = 4
_ONCE_LONGEST_WAIT_SECONDS = 90


class Cycles:
    def __init__(self, session: Session, after_each: Callable[[], None] = lambda: None) -> None:
        self._session = session
        self._after_each = after_each
        self._listings = Listings(session)
        self._discovery = Discovery(session, self._listings)
        self._dispatcher = Dispatcher(session)
        self._unsaved: deque[Run] = deque(maxlen=_UNSAVED_RUNS_KEPT)

    async def run_forever(self) -> None:
        session = self._session
        async with self._working():
            while not session.stopping:
                await self._rest(await self._cycle())

    async def run_once(self) -> bool:
        """Until nothing is due. Returns False if a feed is left in error."""
        session = self._session
        fruitless = 0
        async with self._working():
            while not session.stopping:
                await self._cycle()
                problems = [problem for feed in session.enabled_feeds if (problem := session.problem_of(feed))]
                may_pass = session.outage.streak or not all(problem.needs_operator for problem in problems)
                if session.standing_by or (self._drained() and not may_pass):
                    break
                if session.problem and session.problem.needs_operator:
                    break
                progress = any(feed.last_run and feed.last_run.tally.processed for feed in session.enabled_feeds)
                fruitless = fruitless + 1 if may_pass and not progress else 0
                wait = max(backoff_seconds(fruitless) if fruitless else 0, session.outage.until - time.monotonic())
                if fruitless == _ONCE_TRIES or wait > _ONCE_LONGEST_WAIT_SECONDS:
                    break
                await session.wakeup.until(lambda: session.stopping, time.monotonic() + wait)
        return fruitless < _ONCE_TRIES and not any(session.problem_of(feed) for feed in session.enabled_feeds)

    @asynccontextmanager
    async def _working(self) -> AsyncIterator[None]:
        session = self._session
        dispatching = asyncio.create_task(self._dispatcher.run())
        try:
            yield
        finally:
            started_at, began = clock.now(), time.monotonic()
            session.stop()
            dispatching.cancel()
            for feed in session.enabled_feeds:
                await self._listings.abandon(feed)
            await self._dispatcher.finish(_FINISH_SECONDS)
            if any(feed.tally != Tally() for feed in session.enabled_feeds):
                await self._sum_up(started_at, began, set())

    async def _cycle(self) -> float:
        """Returns the moment when the next is due."""
        session = self._session
        started_at, began = clock.now(), time.monotonic()
        deadline = began + session.settings.poll_interval_seconds
        session.next_poll_at = started_at + timedelta(seconds=session.settings.poll_interval_seconds)
        session.poll_requested = False
        requested = {feed.source for feed in session.enabled_feeds if feed.run_requested}
        if not session.control.paused:
            await self._within(math.inf, self._poll(), after_stop=0)
        for source in requested:
            session.feeds[source].run_requested = False
        session.look_at_queue()
        await session.wakeup.until(
            lambda: (
                self._drained() or session.halted or session.standing_by or session.problem or session.poll_requested
            ),
            deadline,
        )
        if not session.stopping:
            await self._sum_up(started_at, began, requested)
            self._after_each()
        return deadline

    async def _rest(self, deadline: float) -> None:
        session = self._session
        was_paused = session.control.paused
        for feed in session.enabled_feeds:
            if feed.between_runs and feed.next_tick and (seconds := (feed.next_tick - clock.now()).total_seconds()) > 0:
                deadline = min(deadline, time.monotonic() + seconds + 0.01)
        await session.wakeup.until(
            lambda: session.stopping or session.poll_requested or (was_paused and not session.control.paused), deadline
        )

    def _drained(self) -> bool:
        session = self._session
        listing = any(self._listings.running(feed) for feed in session.enabled_feeds)
        return not (listing or session.busy or session.queue_changed)

    async def _poll(self) -> None:
        session = self._session
        was_blocked = session.poll_problem is not None
        try:
            await self._discover()
            await self._ration_backlog()
        except Held:
            return
        except UnknownLabel:
            raise
        except Throttled as error:
            session.poll_problem = session.outage.record(error)
            return
        except Exception as error:
            session.poll_problem = Problem.of(error)
            return
        session.poll_problem = None
        if was_blocked:
            session.outage.end()
        for feed in session.enabled_feeds:
            if feed.label and not session.standing_by:
                feed.last_good_poll = clock.now()
                feed.opened = feed.opened or (feed.next_tick is not None and feed.next_tick <= clock.now())

    async def _discover(self) -> None:
        try:
            await self._discovery.poll()
        except Throttled:
            raise
        except Transient:  # Gmail fails a call or two in a hundred.
            await asyncio.sleep(backoff_seconds(1))
            await self._discovery.poll()

    async def _ration_backlog(self) -> None:
        session = self._session
        if session.mailbox and any(feed.backlog or not feed.last_run for feed in session.enabled_feeds):
            async with session.database.reading() as connection:
                used = await runs.fetched_bytes(connection, session.mailbox.address, clock.now() - timedelta(days=1))
            session.backlog_deferred = used >= BACKLOG_BYTES_PER_DAY

    async def _sum_up(self, started_at: datetime, began: float, requested: set[Source]) -> None:
        session = self._session
        duration_ms = round((time.monotonic() - began) * 1000)
        # The summary is logged whatever becomes of the database. Without it, the backlog is reckoned.
        for feed in session.enabled_feeds:
            settled = feed.tally.processed + feed.tally.quarantined + feed.tally.skipped
            feed.backlog = max(feed.backlog + feed.tally.found - settled, 0)
        with suppress(Failure):
            if not await self._within(_SUMMARY_SECONDS, self._count_backlog()) and not session.stopping:
                session.poll_problem = Problem.of(DatabaseAway("The database does not answer; check its server."))
        for feed in session.enabled_feeds:
            problem = session.problem_of(feed)
            feed.last_run = run = Run(
                mailbox=session.mailbox.address if session.mailbox else None,
                source=feed.source,
                trigger="manual" if feed.source in requested else "poll",
                status=session.condition_of(feed),
                started_at=started_at,
                duration_ms=duration_ms,
                tally=feed.tally,
                backlog=feed.backlog,
                error=problem.text if problem and not session.control.paused else None,
            )
            feed.tally = Tally()
            self._unsaved.append(run)
        with suppress(Failure):
            await self._within(_SUMMARY_SECONDS, self._save_runs())
        for feed in session.enabled_feeds:
            if feed.last_run:
                log_summary(feed.last_run)

    async def _within(self, seconds: float, work: Coroutine[None, None, None], after_stop: float = 0.5) -> bool:
        """False if the work was given up, because its time ran out or the daemon is stopping."""
        session = self._session
        task = asyncio.create_task(work)
        task.add_done_callback(lambda _: session.wakeup.notify())
        try:
            await session.wakeup.until(lambda: task.done() or session.stopping, time.monotonic() + seconds)
            await session.wakeup.until(task.done, time.monotonic() + after_stop)
        finally:
            given_up = task.cancel()
        if not given_up:
            task.result()
        return not given_up

    async def _save_runs(self) -> None:
        async with self._session.database.reading() as connection:
            await runs.record(connection, self._unsaved)
            self._unsaved.clear()

    async def _count_backlog(self) -> None:
        session = self._session
        if not session.mailbox:
            return
        listing = [feed for feed in session.enabled_feeds if feed.listing_due or self._listings.running(feed)]
        async with session.database.reading() as connection:
            counts = await ledger.counts(connection, session.mailbox.id)
            for feed in session.enabled_feeds:
                feed.backlog = counts[feed.source]["waiting"]
                if self._has_run_its_course(feed) and feed not in listing:
                    await mailboxes.set_closed(connection, session.mailbox.id, feed.source, clock.now())
                    feed.opened = False
                    feed.schedule_after(clock.now())

    def _has_run_its_course(self, feed: Feed) -> bool:
        return (
            feed.opened and not (feed.backlog or feed.run_requested) and self._session.condition_of(feed) == "success"
        )
