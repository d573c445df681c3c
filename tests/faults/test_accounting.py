"""Every labelled message is accounted for, exactly once, whatever happens to the mailbox, Gmail and the daemon.

Each seed is a random walk beside a running daemon. A failure prints the steps that it took.
"""

import asyncio
import random
from contextlib import AsyncExitStack
from datetime import timedelta
from functools import partial

import pytest

from gmail_ingest.base.sources import Source
from gmail_ingest.ingest.storing import store_arrivals
from gmail_ingest.polling import gmail_access, problems
from gmail_ingest.settings.loading import load_settings
from gmail_ingest.store.postgres.database import open_database
from gmail_labels import errors
from gmail_labels.standin import Fault
from tests.support.ingestion import fates, fetches, run_once, running
from tests.support.letters import NO_SENDER, signed
from tests.support.soak import SOAK
from tests.support.storing import START, all_contacts, arrival
from tests.support.waiting import eventually

SEEDS, STEPS = (range(60), 300) if SOAK else (range(5), 150)
METHODS = (None, "token", "getProfile", "labels.list", "labels.get", "history.list", "messages.list", "messages.get")
BRISK = {"poll_seconds": 0.03, "RECONCILE_INTERVAL_SECONDS": "1"}


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(problems, "_FIRST_BACKOFF_SECONDS", 0.005)
    monkeypatch.setattr(gmail_access, "Gmail", partial(gmail_access.Gmail, timeout=0.5))
    throttled = errors.Throttled.__init__
    monkeypatch.setattr(errors.Throttled, "__init__", lambda self, text, retry_after=None: throttled(self, text, 0.02))


class Walk:
    def __init__(self, seed, gmail, environment):
        self.chance = random.Random(seed)
        self.gmail = gmail
        self.environment = environment
        self.feeds = {Source.REP: gmail.rep, Source.NEWSLETTER: gmail.newsletter}
        self.mail = {}  # Gmail id to (raw, day), deleted mail included
        self.labels = {}  # of the mail that still exists
        self.ever_labelled = set()  # (feed, Gmail id)
        self.daemon = AsyncExitStack()

    async def step(self):
        weights = {
            self.arrive: 30,
            self.label: 12,
            self.unlabel: 8,
            self.delete: 3,
            self.fail: 14,
            self.expire_history: 2,
            self.change_quirks: 2,
            self.replace_token: 1,
            self.toggle_pause: 2,
            self.restart: 3,
        }
        (action,) = self.chance.choices(list(weights), list(weights.values()))
        result = action()
        print(action.__name__, await result if asyncio.iscoroutine(result) else result)
        await asyncio.sleep(self.chance.choice([0, 0.005, 0.08]))

    def arrive(self):
        chance, number = self.chance, len(self.mail)
        raw = signed(
            chance.choice(["Press Secretary", "Policy Director"]),
            chance.choice(["Acme Corporation", "Globex Inc."]),
            sender=f"Kim Lee <kim{chance.randrange(15)}@acme.example>",
            subject=f"Number {number}",
            authenticated=chance.random() < 0.3,
        )
        raw = NO_SENDER + b"%d" % number if chance.random() < 0.05 else raw
        odds = {self.gmail.rep: 0.45, self.gmail.newsletter: 0.35, "SPAM": 0.08, "TRASH": 0.05, "DRAFT": 0.03}
        labels = [label for label, share in odds.items() if chance.random() < share]
        day = chance.randrange(20)
        gmail_id = self.gmail.mailbox.add(raw, labels, START + timedelta(days=day), record=self.recorded())
        self.mail[gmail_id], self.labels[gmail_id] = (raw, day), set()
        return self.note_labels(gmail_id, labels)

    def label(self):
        if gmail_id := self.any_message():
            label = self.chance.choice([*self.feeds.values(), *self.feeds.values(), "SPAM"])
            self.gmail.mailbox.label(gmail_id, label, record=self.recorded())
            return self.note_labels(gmail_id, [label])
        return None

    def unlabel(self):
        if (gmail_id := self.any_message()) and self.labels[gmail_id]:
            self.labels[gmail_id].remove(label := self.chance.choice(sorted(self.labels[gmail_id])))
            self.gmail.mailbox.unlabel(gmail_id, label, record=self.recorded())
            return gmail_id, label
        return None

    def delete(self):
        if gmail_id := self.any_message():
            self.gmail.mailbox.delete(gmail_id)
            del self.labels[gmail_id]
        return gmail_id

    def fail(self):
        fault, method = self.chance.choice(list(Fault)), self.chance.choice(METHODS)
        self.gmail.clear_faults()
        self.gmail.fail(fault, method=method, times=self.chance.choice([1, 1, 2, 3, None]))
        return fault, method

    def expire_history(self):
        self.gmail.mailbox.expire_history()

    def change_quirks(self):
        quirks = self.gmail.quirks
        quirks.bare_history, quirks.empty_pages, quirks.unpadded = (self.chance.random() < 0.4 for _ in range(3))
        quirks.largest_page = self.chance.choice([3, 500])
        return quirks

    async def replace_token(self):
        self.gmail.revoke()
        await asyncio.sleep(0.1)
        self.gmail.write_token(load_settings(self.environment).token_path)

    def toggle_pause(self):
        control = self.poller.control
        control.resume() if control.paused else control.pause()

    async def restart(self):
        await self.daemon.aclose()
        self.poller = await self.daemon.enter_async_context(running(self.environment, **BRISK))

    def recorded(self):
        return self.chance.random() > 0.1

    def any_message(self):
        """Mostly a recent one, which the daemon may be busy with."""
        return self.labels and self.chance.choice(list(self.labels)[-self.chance.choice([3, 999]) :])

    def note_labels(self, gmail_id, labels):
        self.labels[gmail_id].update(labels)
        self.ever_labelled.update((feed, gmail_id) for feed, label in self.feeds.items() if label in labels)
        return gmail_id, labels

    def owed(self):
        """The fate that each message must have, going by the mailbox as it now is."""
        return {
            (feed, gmail_id): "quarantined" if self.mail[gmail_id][0].startswith(NO_SENDER) else "processed"
            for gmail_id, labels in self.labels.items()
            for feed, label in self.feeds.items()
            if label in labels and not labels & {"SPAM", "DRAFT"}
        }


def without_history(contacts):
    return {email: contact | dict.fromkeys(("id", "createdAt", "updatedAt")) for email, contact in contacts.items()}


@pytest.mark.parametrize("seed", SEEDS)
async def test_the_ledger_ends_up_matching_the_mailbox(seed, gmail, environment, database, sql, postgres):
    await run_once(environment)
    walk = Walk(seed, gmail, environment)
    async with walk.daemon:
        await walk.restart()
        for _ in range(STEPS):
            await walk.step()
        gmail.clear_faults()
        walk.poller.control.resume()

        async def settled():
            ledger = await fates(sql)
            unsettled = {"waiting"} & set(ledger.values()) or [key for key in walk.owed() if key not in ledger]
            return not unsettled and all(ledger[key] in ("processed", "quarantined") for key in walk.owed())

        await eventually(settled)  # by the daemon that lived through it, with no restart to help

    ledger = await fates(sql)
    assert {key: ledger[key] for key in walk.owed()} == walk.owed()
    assert {row[0] for row in await sql.fetch("SELECT reason_code FROM dead_letters")} <= {"no_sender"}
    assert set(ledger) <= walk.ever_labelled
    assert set(fetches(gmail)) <= {gmail_id for _, gmail_id in walk.ever_labelled}
    stored = [key for key, fate in ledger.items() if fate in ("processed", "quarantined")]
    assert await sql.fetchval("SELECT count(*) FROM messages") == len({gmail_id for _, gmail_id in stored})
    assert await sql.fetch(
        "SELECT source_id, state, messages FROM ledger_counts WHERE messages <> 0 ORDER BY 1, 2"
    ) == (await sql.fetch("SELECT source_id, state, count(*) AS messages FROM ledger GROUP BY 1, 2 ORDER BY 1, 2"))

    elsewhere = load_settings(environment | {"DATABASE_URL": postgres.create_database(f"undisturbed_{seed}")})
    async with open_database(elsewhere, create=True) as undisturbed:
        for feed, gmail_id in sorted(stored):
            await store_arrivals(undisturbed, [arrival(*walk.mail[gmail_id], source=Source(feed))])
        assert without_history(await all_contacts(database)) == without_history(await all_contacts(undisturbed))
