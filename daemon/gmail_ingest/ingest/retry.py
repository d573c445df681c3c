"""Gives quarantined messages another try."""

from collections.abc import Iterable
from dataclasses import dataclass

from gmail_ingest.base import clock
from gmail_ingest.base.sources import Source
from gmail_ingest.ingest.intake import Arrival
from gmail_ingest.ingest.storing import store_arrivals
from gmail_ingest.ingest.workers.jobs import Job
from gmail_ingest.ingest.workers.pool import Parsers
from gmail_ingest.store.messages import dead_letters
from gmail_ingest.store.postgres.connection import Connection
from gmail_ingest.store.postgres.database import Database
from gmail_ingest.store.runs.runs import Outcome


@dataclass
class Retried:
    processed: int = 0
    failed: int = 0  # still quarantined
    queued: int = 0  # No bytes were stored, so the daemon fetches them again.


async def retry_dead_letters(
    database: Database, parsers: Parsers, ids: Iterable[int], retried: Retried | None = None
) -> Retried:
    """Counts in `retried` as it goes, for a caller that shows progress."""
    retried = retried or Retried()
    for message_id in ids:
        async with database.reading() as connection:
            payload = await dead_letters.payload(connection, message_id)
        if payload is None:
            continue
        if payload.raw is None:
            async with database.writing() as connection:
                queued = await dead_letters.fetch_again(connection, message_id, clock.now())
            retried.queued += queued
            retried.failed += not queued
            continue
        for source in map(Source, payload.sources):
            (parsed,) = await parsers.parse([Job(payload.raw, source, sent=payload.sent)])
            arrival = Arrival(payload.fingerprint, source, payload.raw, parsed, again=True)
            (outcome,) = await store_arrivals(database, [arrival], _note_if_mended, parsers=parsers)
            if outcome.problem:
                retried.failed += 1
                break
        else:
            retried.processed += 1
    return retried


async def _note_if_mended(connection: Connection, outcome: Outcome) -> None:
    if outcome.is_news and not outcome.problem:
        await dead_letters.note_mended(connection, outcome.message_id, clock.now())
