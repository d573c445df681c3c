"""Extracts again from stored mail. A message without stored text keeps its claims."""

from collections.abc import AsyncIterator, Callable

from gmail_ingest.base.sources import Source
from gmail_ingest.ingest.intake import Arrival
from gmail_ingest.ingest.storing import store_arrivals
from gmail_ingest.ingest.summary import log_quarantine
from gmail_ingest.ingest.workers.jobs import BATCH_BYTES, BATCH_MESSAGES, Job, unpack
from gmail_ingest.ingest.workers.pool import Parsers
from gmail_ingest.store.messages import texts
from gmail_ingest.store.messages.texts import StoredText
from gmail_ingest.store.postgres.database import Database
from gmail_ingest.store.runs.runs import Tally


async def reprocess(database: Database, parsers: Parsers, advance: Callable[[int], None]) -> Tally:
    async def stored() -> AsyncIterator[list[StoredText]]:
        last = None
        while True:
            async with database.reading() as connection:
                batch = await texts.oldest_first(connection, last, BATCH_MESSAGES, BATCH_BYTES)
            if not batch:
                return
            last = batch[-1]
            yield batch

    async def read(batch: list[StoredText]) -> list[Arrival]:
        wanted = [
            (text, Job(unpack(text.packed), Source(source), pack=False)) for text in batch for source in text.sources
        ]
        results = await parsers.parse([job for _, job in wanted])
        return [
            Arrival(text.fingerprint, job.source, job.raw, parsed, again=True)
            for (text, job), parsed in zip(wanted, results, strict=True)
        ]

    tally = Tally()
    async for arrivals in parsers.in_order(read, stored()):
        failed: set[bytes] = set()
        # One feed's readings at a time, because a transaction takes one reading of each message.
        for source in Source:
            readings = [a for a in arrivals if a.source == source and a.fingerprint not in failed]
            for arrival, outcome in zip(readings, await store_arrivals(database, readings), strict=True):
                tally.added += outcome.added
                if outcome.problem:
                    failed.add(arrival.fingerprint)
                    log_quarantine(outcome, source)
        messages = len({arrival.fingerprint for arrival in arrivals})
        tally.processed += messages - len(failed)
        tally.quarantined += len(failed)
        advance(messages)
    return tally
