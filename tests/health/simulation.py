"""A daemon on a controlled clock. The ledger, the signal queries and the monitors are real; Gmail is left out."""

import itertools
import shutil
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace
from unittest.mock import patch

import time_machine
from structlog.testing import capture_logs

from gmail_ingest.base import clock
from gmail_ingest.polling.state import Mailbox
from gmail_ingest.store.ledger import ledger, mailboxes
from gmail_ingest.store.ledger.ledger import Priority
from gmail_ingest.store.runs.runs import Run, Tally
from gmail_labels.labels import Label
from tests.support.ingestion import poller_for, watch_over

MONDAY = datetime(2026, 3, 2, tzinfo=UTC)
SECOND, MINUTE, HOUR, DAY = (timedelta(seconds=seconds) for seconds in (1, 60, 3600, 86400))
_numbers = itertools.count()


@asynccontextmanager
async def simulated(environment, **settings):
    settings = {"REP_LABEL_ID": "Reps", "NEWSLETTER_LABEL_ID": "News"} | settings
    disk = SimpleNamespace(free=20 * 10**9)
    with time_machine.travel(MONDAY, tick=False) as traveller, patch.object(shutil, "disk_usage", lambda _: disk):
        async with poller_for(environment, **settings) as poller:
            world = World(poller, traveller, disk)
            await world.start()
            yield world


class World:
    def __init__(self, poller, traveller, disk):
        self.poller = poller
        self.disk = disk
        self.fetching = True
        self.notices = []  # (time, monitor, feed, "firing", "reminder" or "recovered")
        self._traveller = traveller
        self._in_gmail = []
        self._waiting = []

    async def start(self, address="owner@team.example"):
        poller = self.poller
        async with poller.database.writing() as connection:
            poller.state.mailbox = Mailbox(await mailboxes.register(connection, address, "1"), address)
            for feed in poller.state.enabled_feeds:
                name = feed.settings.label
                feed.label = Label(name, name, False)
                await mailboxes.set_label(connection, poller.state.mailbox.id, feed.source, name, name, clock.now())
                feed.closed_at = clock.now()
        self.restart()
        await self.run(15 * SECOND)

    def restart(self):
        for feed in self.poller.state.enabled_feeds:
            feed.last_good_poll = feed.last_run = None
        self.watch = watch_over(self.poller)

    @property
    def told(self):
        return [notice[1:] for notice in self.notices]

    def send(self, source="rep", count=1, at=None, priority=Priority.ARRIVED, state="processed", unannounced=False):
        """Mail that Gmail receives at that time, and that the first good poll after it finds."""
        for _ in range(count):
            message = SimpleNamespace(id=f"{next(_numbers):x}", source=source, at=at or clock.now(), state=state)
            message.priority, message.unannounced = priority, unannounced
            self._in_gmail.append(message)

    async def run(self, duration, step=15 * SECOND, most=10**9):
        """Each step stands for all the cycles in it, and stores at most `most` messages."""
        for _ in range(duration // step):
            began = clock.now()
            self._traveller.shift(step)
            await self._poll(began)
            await self._fetch(began, most)
            for feed in self.poller.state.enabled_feeds:
                feed.last_run = Run(
                    None, feed.source, "poll", self.poller.state.condition_of(feed), began, 1, Tally(), 0
                )
            await self.evaluate()

    def skip(self, duration):
        self._traveller.shift(duration)

    async def evaluate(self):
        with capture_logs() as events:
            await self.watch.evaluate()
        for event in events:
            change = "reminder" if event.get("reminder") else event["event"].removeprefix("alert_")
            self.notices.append((clock.now(), event.get("monitor"), event.get("source_id"), change))

    async def _poll(self, began):
        poller, now = self.poller, clock.now()
        if poller.control.paused or poller.state.standing_by or poller.state.poll_problem:
            return
        found = [message for message in self._in_gmail if message.at <= now]
        self._in_gmail = [message for message in self._in_gmail if message.at > now]
        for (at, source, unannounced), group in itertools.groupby(found, lambda m: (m.at, m.source, m.unannounced)):
            seen = min(max(at, began) + 7 * SECOND, now)
            priorities = {}
            for message in group:
                message.seen, priorities[message.id] = seen, message.priority
            async with poller.database.reading() as connection:
                await ledger.queue(
                    *(connection, poller.state.mailbox.id, source, priorities, seen),
                    revived=[],
                    unannounced_in=seen if unannounced else None,
                )
        self._waiting += found
        for feed in poller.state.enabled_feeds:
            if feed.label:
                feed.last_good_poll = now
                feed.opened = feed.opened or (feed.next_tick is not None and feed.next_tick <= now)

    async def _fetch(self, began, most):
        poller = self.poller
        if not self.fetching or poller.control.paused or poller.state.standing_by or poller.state.poll_problem:
            return
        due = [message for message in self._waiting if not poller.state.feeds[message.source].between_runs]
        if not (due := sorted(due, key=lambda message: message.priority)[:most]):
            return
        taken = {message.id for message in due}
        self._waiting = [message for message in self._waiting if message.id not in taken]
        rows = [(m.id, m.source, m.state, m.at, min(max(m.seen, began) + SECOND, clock.now())) for m in due]
        await self.execute(
            """
            WITH new AS (
                SELECT nextval('messages_id_seq') AS id, *
                FROM unnest($1::text[], $2::text[], $3::text[], $4::timestamptz[], $5::timestamptz[])
                    AS new (gmail_id, source, state, received_at, stored_at)
            ), stored AS (
                INSERT INTO messages (id, fingerprint, state, sources, imported, received_at, stored_at, words, named)
                SELECT id, gmail_id::bytea, state, ARRAY[source], false, received_at, stored_at, '', '{}' FROM new
            )
            UPDATE ledger SET state = new.state, message_id = new.id, settled_at = stored_at
            FROM new WHERE ledger.gmail_id = new.gmail_id
            """,
            *zip(*rows, strict=True),
        )

    async def execute(self, statement, *arguments):
        async with self.poller.database.reading() as connection:
            await connection.execute(statement, *arguments)


def office_mail(world, days, chance, closed=()):
    """About 30 a day in working hours, and none at weekends or on the `closed` days."""
    for day in range(days):
        if day % 7 < 5 and day not in closed:
            for _ in range(chance.randint(15, 45)):
                world.send("rep", at=MONDAY + day * DAY + chance.uniform(9, 17) * HOUR)


def three_a_week(world, days, closed=()):
    for day in range(days):
        if day % 7 in (0, 2, 4) and day not in closed:
            world.send("newsletter", at=MONDAY + day * DAY + 7 * HOUR)
