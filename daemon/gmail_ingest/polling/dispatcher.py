"""Works the queue off at the operator's pace. It runs across cycles, so that polling costs no fetch its turn."""

import asyncio
import math
import time
from datetime import timedelta

from gmail_ingest.base import clock
from gmail_ingest.base.sources import Source
from gmail_ingest.polling.fetch import Fetch
from gmail_ingest.polling.imported_mail import ImportedMail
from gmail_ingest.polling.resources import Resources
from gmail_ingest.polling.state import Mailbox, PollingState
from gmail_ingest.store.ledger import ledger
from gmail_ingest.store.ledger.ledger import Entry, Priority

# A message is chosen and marked this long before its turn: late, so that new mail can overtake, yet in time.
_LEAD_SECONDS = 0.08


class Dispatcher:
    def __init__(self, resources: Resources, state: PollingState) -> None:
        self._resources = resources
        self._settings = resources.settings
        self._database = resources.database
        self._lock = resources.lock
        self._state = state
        self._control = state.control
        self._imported = ImportedMail(resources.database, state)
        self._in_flight: dict[str, asyncio.Task[None]] = {}
        self._last_source: Source | None = None
        self._next_retry = math.inf
        self._busy = False  # Messages are due or in flight.
        self._queue_changed = False

    @property
    def idle(self) -> bool:
        return not (self._busy or self._queue_changed)

    def look_at_queue(self) -> None:
        self._imported.may_be_waiting = True
        self._look_again()

    def _look_again(self) -> None:
        self._queue_changed = True
        self._state.wakeup.notify()

    async def run(self) -> None:
        while not self._control.stopping:
            await self._state.wakeup.until_time(self._next_look)
            if self._state.mailbox and not self._control.stopping:
                try:
                    await self._take_turn(self._state.mailbox)
                except Exception as error:
                    self._state.outage.record(error)
                    self.look_at_queue()

    async def finish(self, seconds: float) -> None:
        """Lets the messages in flight end. Any that cannot stay waiting in the ledger."""
        if tasks := list(self._in_flight.values()):
            await asyncio.wait(tasks, timeout=seconds)
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks, timeout=0.5)

    def _next_look(self) -> float:
        if self._control.stopping:
            return -math.inf
        if not self._may_fetch():
            return math.inf
        return max(self._state.outage.until, -math.inf if self._queue_changed else self._next_retry)

    def _may_fetch(self) -> bool:
        # History may fail while messages still come.
        problem = self._state.poll_problem
        blocked = problem is not None and problem.code not in ("gmail_away", "throttled")
        return self._lock.held and not (self._control.halted or blocked)

    async def _take_turn(self, mailbox: Mailbox) -> None:
        self._queue_changed, self._busy = False, True
        if await self._imported.advance(mailbox):
            self._queue_changed = True
        entry = await self._choose(mailbox)
        if entry is None:
            self._busy = bool(self._in_flight)
            if not self._busy and self._next_retry == math.inf:
                self._state.outage.end()  # Nothing is left that could show its end.
            self._state.wakeup.notify()
            return
        alone = entry.unfinished > 0
        turn = self._turn(entry, alone)
        if turn > time.monotonic():
            await self._state.wakeup.until_time(
                lambda: 0 if self._control.halted or self._queue_changed else self._turn(entry, alone)
            )
        elif self._may_fetch():
            await self._launch(mailbox, entry, alone)
        self._queue_changed = True

    def _turn(self, entry: Entry, alone: bool) -> float:
        # One more than may fetch at once, since the last step of each is storing.
        if len(self._in_flight) >= (1 if alone else self._settings.gmail_concurrency + 1):
            return math.inf
        return max(
            self._state.outage.until, self._control.next_fetch - _LEAD_SECONDS if entry.needs_fetch else -math.inf
        )

    async def _choose(self, mailbox: Mailbox) -> Entry | None:
        now = clock.now()
        async with self._database.reading() as connection:
            heads = await ledger.heads(
                connection,
                mailbox.id,
                [feed.source for feed in self._state.fetching_feeds],
                now,
                lowest=Priority.LABELLED if self._state.backlog_deferred else Priority.BACKLOG,
                besides=self._in_flight,
                # What looks like an outage may be a few bad messages at the head of the queue.
                longest_waiting=self._state.outage.streak > 0,
                longest_backoff=timedelta(seconds=self._settings.retry_max_delay_seconds),
            )
            if not heads:
                due = await ledger.next_retry(connection, mailbox.id, now)
                self._next_retry = time.monotonic() + (due - now).total_seconds() if due else math.inf
                return None
        if self._state.outage.streak:
            return min(heads, key=lambda entry: entry.source == self._last_source)
        return min(heads, key=lambda entry: (entry.priority, entry.source == self._last_source))

    async def _launch(self, mailbox: Mailbox, entry: Entry, alone: bool) -> None:
        started = False

        def on_start() -> None:
            nonlocal started
            started = True
            self._control.fetch_starts()

        def on_end(_task: object) -> None:
            del self._in_flight[entry.gmail_id]
            self._state.feeds[entry.source].note_work()
            self._look_again()

        self._last_source = entry.source
        task = self._in_flight[entry.gmail_id] = asyncio.create_task(
            Fetch(self._resources, self._state, mailbox, entry, on_start).run()
        )
        task.add_done_callback(on_end)
        await self._state.wakeup.until(lambda: (started and not alone) or task.done() or self._control.stopping)
