"""Gives the demo a past. The mail goes through the real parser and store; only the clock is set back."""

import random
from collections import defaultdict
from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import NamedTuple

from gmail_ingest.base.sources import Source
from gmail_ingest.demo.post import OWNER
from gmail_ingest.ingest import intake
from gmail_ingest.ingest.intake import Arrival
from gmail_ingest.ingest.workers.jobs import Job
from gmail_ingest.ingest.workers.pool import Parsers
from gmail_ingest.mail.fingerprint import fingerprint
from gmail_ingest.store.ledger import ledger, mailboxes
from gmail_ingest.store.ledger.ledger import Entry, Priority
from gmail_ingest.store.postgres.connection import Connection
from gmail_ingest.store.postgres.database import Database
from gmail_ingest.store.runs import runs
from gmail_ingest.store.runs.runs import Outcome, Run, Tally

_POLLS_APART = timedelta(minutes=30)
_POLLS = 14 * 48
_POLLS_IN_OUTAGES = (3, 4, 130, 131, 132, 133)  # counted back from the latest
_OUTAGE = "Gmail was unavailable (an outage invented for the demo); the next poll tries again."


class PastMessage(NamedTuple):
    gmail_id: str
    source: Source
    received_at: datetime
    raw: bytes


async def replay(
    database: Database,
    parsers: Parsers,
    mail: list[PastMessage],
    labels: Mapping[Source, str],
    cursor: str,
    now: datetime,
) -> None:
    chance = random.Random(1)
    readings = await parsers.parse([Job(message.raw, message.source) for message in mail])
    due: dict[tuple[int, Source], dict[str, Arrival]] = defaultdict(dict)
    for (gmail_id, source, received_at, raw), parsed in zip(mail, readings, strict=True):
        poll = (now - received_at) // _POLLS_APART
        while poll in _POLLS_IN_OUTAGES:
            poll -= 1
        due[min(poll, _POLLS + 1), source][gmail_id] = Arrival(fingerprint(raw), source, raw, parsed, received_at)
    history = []
    async with database.writing() as connection:
        mailbox_id = await mailboxes.register(connection, OWNER, cursor)
        for source, label in labels.items():
            await mailboxes.set_label(connection, mailbox_id, source, label, label, now)
        outcomes = await _store_by_day(connection, due, now)
        for poll in range(_POLLS + 1, -1, -1):
            for source in Source:
                started_at = now - poll * _POLLS_APART
                run = Run(OWNER, source, "poll", "success", started_at, chance.randint(90, 240), Tally(), 0)
                if poll in _POLLS_IN_OUTAGES:
                    run.status, run.error = "error", _OUTAGE
                elif arrivals := due.get((poll, source)):
                    await _settle(connection, mailbox_id, run, {name: outcomes[name] for name in arrivals})
                if poll <= _POLLS:  # The one before brought all older mail, and would dwarf the chart.
                    history.append(run)
        await runs.record(connection, history)


async def _store_by_day(
    connection: Connection, due: Mapping[tuple[int, Source], dict[str, Arrival]], now: datetime
) -> dict[str, Outcome]:
    """By Gmail's id. A batch for each poll would make the start much slower."""
    days: dict[int, dict[str, Arrival]] = defaultdict(dict)
    for (poll, _), arrivals in due.items():
        days[poll * _POLLS_APART // timedelta(days=1)] |= arrivals
    outcomes: dict[str, Outcome] = {}
    for days_ago, arrivals in sorted(days.items(), reverse=True):
        stored = await intake.store(connection, list(arrivals.values()), now - timedelta(days_ago))
        outcomes.update(zip(arrivals, stored, strict=True))
    return outcomes


async def _settle(connection: Connection, mailbox_id: int, run: Run, outcomes: dict[str, Outcome]) -> None:
    # As backlog, so that the invented clock says nothing about the feeds' freshness.
    priorities = dict.fromkeys(outcomes, Priority.BACKLOG)
    run.tally.found = await ledger.queue(connection, mailbox_id, run.source, priorities, run.started_at, revived=[])
    run.duration_ms += 1000 * (len(outcomes) - 1)
    for gmail_id, outcome in outcomes.items():
        entry = Entry(mailbox_id, run.source, gmail_id, Priority.BACKLOG, 0, 0, None, 0)
        await ledger.settle(connection, entry, outcome.message_id, run.started_at)
        run.tally.count(outcome, gmail_id)
