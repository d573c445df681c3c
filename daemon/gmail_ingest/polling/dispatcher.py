"""Works the queue off at the operator's pace. It runs across cycles, so that polling costs no fetch its turn."""

import asyncio
import math
import time

from gmail_ingest.base import clock
from gmail_ingest.base.sources import Source
from gmail_ingest.polling.fetch import Fetch
from gmail_ingest.polling.session import Mailbox, Session
from gmail_ingest.store.ledger import ledger
from gmail_ingest.store.ledger.ledger import Entry, Priority

# A message is chosen and marked this long before its turn: late, so that new mail can overtake, yet in time.
_LEAD_SECONDS = 0.08


class Dispatcher:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._in_flight: dict[str, asyncio.Task[None]] = {}
        self._last_source: Source | None = None
        self._next_retry = math.inf

    async def run(self) -> None:
        session = self._session
        while not session.stopping:
            await session.wakeup.until_time(self._next_look)
            if session.mailbox and not session.stopping:
                try:
                    await self._take_turn(session.mailbox)
                except Exception as error:
                    session.outage.record(error)
                    session.look_at_queue()

    async def finish(self, seconds: float) -> None:
        """Lets the messages in flight end. Any that cannot stay waiting in the ledger."""
        if tasks := list(self._in_flight.values()):
            await asyncio.wait(tasks, timeout=seconds)
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks, timeout=0.5)

    def _next_look(self) -> float:
        session = self._session
        if session.stopping:
            return -math.inf
        if not self._may_fetch():
            return math.inf
        return max(session.outage.until, -math.inf if session.queue_changed else self._next_retry)

    def _may_fetch(self) -> bool:
        session = self._session
        # History may fail while messages still come.
        blocked = session.poll_problem is not None and session.poll_problem.code not in ("gmail_away", "throttled")
        return session.lock.held and not (session.halted or blocked)

    async def _take_turn(self, mailbox: Mailbox) -> None:
        session = self._session
        session.queue_changed, session.busy = False, True
        entry = await self._choose(mailbox)
        if entry is None:
            session.busy = bool(self._in_flight)
            if not session.busy and self._next_retry == math.inf:
                session.outage.end()  # Nothing is left that could show its end.
            session.wakeup.notify()
            return
        alone = entry.unfinished > 0
        turn = self._turn(entry, alone)
        if turn > time.monotonic():
            await session.wakeup.until_time(
                lambda: 0 if session.halted or session.queue_changed else self._turn(entry, alone)
            )
        elif self._may_fetch():
            await self._launch(mailbox, entry, alone)
        session.queue_changed = True

    def _turn(self, entry: Entry, alone: bool) -> float:
        session = self._session
        # One more than may fetch at once, since the last step of each is storing.
        if len(self._in_flight) >= (1 if alone else session.settings.gmail_concurrency + 1):
            return math.inf
        return max(session.outage.until, session.control.next_fetch - _LEAD_SECONDS if entry.needs_fetch else -math.inf)

    async def _choose(self, mailbox: Mailbox) -> Entry | None:
        session = self._session
        now = clock.now()
        async with session.database.reading() as connection:
            heads = await ledger.heads(
                connection,
                mailbox.id,
                [feed.source for feed in session.enabled_feeds if feed.label and not feed.between_runs],
                now,
                lowest=Priority.LABELLED if session.backlog_deferred else Priority.BACKLOG,
                besides=self._in_flight,
                # What looks like an outage may be a few bad messages at the head of the queue.
                longest_waiting=session.outage.streak > 0,
            )
            if not heads:
                due = await ledger.next_retry(connection, mailbox.id, now)
                self._next_retry = time.monotonic() + (due - now).total_seconds() if due else math.inf
                return None
        if session.outage.streak:
            return min(heads, key=lambda entry: entry.source == self._last_source)
        return min(heads, key=lambda entry: (entry.priority, entry.source == self._last_source))

    async def _launch(self, mailbox: Mailbox, entry: Entry, alone: bool) -> None:
        session = self._session
        started = False

        def on_start() -> None:
            nonlocal started
            started = True
            session.control.fetch_starts()

        def on_end(_task: object) -> None:
            del self._in_flight[entry.gmail_id]
            session.look_at_queue()

        self._last_source = entry.source
        task = self._in_flight[entry.gmail_id] = asyncio.create_task(Fetch(session, mailbox, entry, on_start).run())
        task.add_done_callback(on_end)
        await session.wakeup.until(lambda: (started and not alone) or task.done() or session.stopping)
