"""The daemon's real poll cycle and monitors against the stand-in, on a controlled clock."""

import asyncio
import itertools
import math
import shutil
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, closing
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace
from unittest.mock import patch

import time_machine
from structlog.testing import capture_logs

from gmail_ingest.base import clock
from gmail_ingest.ingest.workers import worker
from gmail_ingest.polling import gmail_access, problems
from gmail_ingest.polling.poller import Poller
from gmail_ingest.store.ledger import ledger
from gmail_ingest.store.ledger.mailbox_lock import MailboxLock
from gmail_labels.standin import StandIn
from tests.support.ingestion import poller_for, watch_over

MONDAY = datetime(2026, 3, 2, tzinfo=UTC)
SECOND, MINUTE, HOUR, DAY = (timedelta(seconds=seconds) for seconds in (1, 60, 3600, 86400))
POLL_INTERVAL = 15 * SECOND
_numbers = itertools.count()


class InProcessParsers:
    """Spares each test the start of a worker."""

    async def parse(self, jobs):
        return [worker.parse(job, "US") for job in jobs]


@asynccontextmanager
async def simulated(environment, **settings):
    async with AsyncExitStack() as stack:
        traveller = stack.enter_context(time_machine.travel(MONDAY, tick=False))
        gmail = stack.enter_context(StandIn())
        access = {
            "GMAIL_API_URL": gmail.api_url,
            "GMAIL_TOKEN_URL": gmail.token_url,
            "GMAIL_TOKEN_FILE": f"{environment['STATE_DIRECTORY']}/token.json",
            "GMAIL_QUOTA_UNITS_PER_MINUTE": "100000000",
            "REP_LABEL_ID": "rep",
            "NEWSLETTER_LABEL_ID": "newsletter",
        }
        unused = await stack.enter_async_context(poller_for(environment, **access | settings))
        world = World(unused.settings, unused.database, gmail, traveller)
        stack.enter_context(world.patches())
        stack.push_async_callback(world.stop)
        await world.restart()
        await world.run(POLL_INTERVAL)
        yield world


class World:
    """Time is skipped between cycles, and the waits that the daemon keeps by the real clock are cut out."""

    def __init__(self, settings, database, gmail, traveller):
        self.settings, self.database, self.gmail = settings, database, gmail
        self.labels = {source: gmail.mailbox.create_label(source) for source in ("rep", "newsletter")}
        self.disk = SimpleNamespace(free=20 * 10**9)
        self.fetching = True
        self.rival = MailboxLock(database)
        self.notices = []  # (time, monitor, feed, "firing", "reminder" or "recovered")
        self._traveller = traveller
        self._unsent = []
        self._fetches_left = 0
        self._polling = None
        self._cycle_ended = asyncio.Event()
        gmail.write_token(settings.token_path)

    def patches(self):
        heads, connect = ledger.heads, self.database.connect

        async def keeping_plans(**options):  # On so few rows any plan will do, and planning takes most of the time.
            connection = await connect(**options)
            await connection.execute("SET plan_cache_mode = force_generic_plan")
            return connection

        async def rationed(*arguments, **options):
            return await heads(*arguments, **options) if self._fetches_left > 0 else []

        stack = ExitStack()
        for owner, name, value in (
            (shutil, "disk_usage", lambda _: self.disk),
            (ledger, "heads", rationed),  # in place of the delay
            (self.database, "connect", keeping_plans),
            (problems, "backoff_seconds", lambda _: 0),
            (gmail_access, "_PAUSE_SECONDS", (0, 0, 0)),
        ):
            stack.enter_context(patch.object(owner, name, value))
        return stack

    async def stop(self):
        self.rival.release()
        if self._polling:
            with closing(self.poller):
                self.poller.control.stop()
                await self._polling
            self._polling = None

    async def restart(self, *, behind_a_rival=False):
        """The new daemon's first poll is the next that `run` makes."""
        await self.stop()
        await self._until_the_lock_is_free()
        if behind_a_rival:
            assert await self.rival.acquire(self.poller.state.mailbox.id)
        self.poller = Poller(self.settings, self.database, InProcessParsers())
        self.poller.control.fetch_starts = self._count_fetch
        self.watch = watch_over(self.poller)

    async def end_rival(self):
        self.rival.release()
        await self._until_the_lock_is_free()

    @property
    def told(self):
        return [notice[1:] for notice in self.notices]

    def send(self, source="rep", count=1, at=None, by="arrival", readable=True):
        """Mail that Gmail receives at that time. It is labelled on arrival, "by hand", or "unannounced" by history."""
        self._unsent += [(at or clock.now(), source, by, readable)] * count

    def list_labels_again(self):
        self.poller._cycles._discovery._next_reconcile = -math.inf

    async def run(self, duration, step=POLL_INTERVAL, most=math.inf):
        """Of a long step's polls, makes those that find mail and the last. Each fetches at most `most` messages."""
        for _ in range(duration // step):
            began = clock.now()
            finding = {max(at, began) + POLL_INTERVAL for at, *_ in self._unsent}
            for moment in sorted({moment for moment in finding if moment < began + step} | {began + step}):
                self._traveller.move_to(moment)
                await self.poll(most if self.fetching else 0)
            await self.evaluate()

    def skip(self, duration):
        self._traveller.shift(duration)

    async def evaluate(self):
        with capture_logs() as events:
            await self.watch.evaluate()
        for event in events:
            change = "reminder" if event.get("reminder") else event["event"].removeprefix("alert_")
            self.notices.append((clock.now(), event.get("monitor"), event.get("source_id"), change))

    def _deliver(self):
        now, mailbox = clock.now(), self.gmail.mailbox
        due = [mail for mail in self._unsent if mail[0] <= now]
        self._unsent = [mail for mail in self._unsent if mail[0] > now]
        for at, source, by, readable in due:
            raw = b"From: kim@acme.example\n" * readable + b"Subject: %d\n\nHello.\n" % next(_numbers)
            if (label := self.labels[source]) not in mailbox.label_names:
                continue
            gmail_id = mailbox.add(raw, [] if by == "by hand" else [label], at, record=by == "arrival")
            if by == "by hand":
                mailbox.label(gmail_id, label)
            elif by == "unannounced":
                self.list_labels_again()

    async def poll(self, most=math.inf):
        """One cycle, now."""
        self._deliver()
        poller, dispatcher = self.poller, self.poller._dispatcher
        self._fetches_left = most
        self._cycle_ended.clear()
        poller.control.request_poll()
        self._polling = self._polling or asyncio.create_task(poller.run_forever(self._after_cycle))
        with capture_logs():
            async with asyncio.timeout(60):
                await self._cycle_ended.wait()
                # A cycle in error ends while fetches are still tried.
                await poller.state.wakeup.until(lambda: dispatcher.idle or not dispatcher._may_fetch())
        self._fetches_left = 0

    def _after_cycle(self):
        if not self.poller.control.poll_requested:  # Otherwise it began before the request.
            self._cycle_ended.set()

    def _count_fetch(self):
        self._fetches_left -= 1
        self.poller.state.wakeup.notify()

    async def _until_the_lock_is_free(self):
        connection = await self.database.connect()
        held = "SELECT true FROM pg_locks JOIN pg_database ON oid = database WHERE datname = current_database()"
        while await connection.fetchval(f"{held} AND locktype = 'advisory'"):
            await asyncio.sleep(0.005)
        await connection.close()


def office_mail(world, days, chance, closed=()):
    """About 30 a day in working hours, and none at weekends or on the `closed` days."""
    for day in range(days):
        if day % 7 < 5 and day not in closed:
            for _ in range(chance.randint(5, 15)):
                world.send("rep", 3, at=MONDAY + day * DAY + chance.uniform(9, 17) * HOUR)


def three_a_week(world, days, closed=()):
    for day in range(days):
        if day % 7 in (0, 2, 4) and day not in closed:
            world.send("newsletter", at=MONDAY + day * DAY + 7 * HOUR)
