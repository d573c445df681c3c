"""Extracts again from stored mail. A message without stored text keeps its claims."""

from collections.abc import AsyncIterator, Callable
from functools import partial

import structlog

from gmail_ingest.base.sources import Source
from gmail_ingest.ingest.catching_up import catch_up
from gmail_ingest.ingest.intake import Arrival
from gmail_ingest.ingest.storing import store_arrivals
from gmail_ingest.ingest.summary import log_quarantine
from gmail_ingest.ingest.workers.jobs import BATCH_BYTES, BATCH_MESSAGES, Job, unpack
from gmail_ingest.ingest.workers.pool import Parsers
from gmail_ingest.store.messages import publications, rereading, texts
from gmail_ingest.store.messages.texts import StoredText
from gmail_ingest.store.postgres.database import Database
from gmail_ingest.store.runs.runs import Tally

log = structlog.get_logger()

# New mail waits for the same worker and the same turn to write, so for one such batch at most.
_BESIDE_POLLING = 25


async def reprocess(database: Database, parsers: Parsers, advance: Callable[[int], None]) -> Tally:
    tally = Tally()
    async for arrivals in parsers.in_order(partial(_read, parsers), _stored(database, 0, None, BATCH_MESSAGES)):
        advance(await _store(database, parsers, arrivals, tally))
    await _finish(database, BATCH_MESSAGES)
    return tally


async def finish_upgrade(database: Database, parsers: Parsers, *, beside_polling: bool) -> None:
    """Gives mail that an older release stored today's reading. It carries on where it was interrupted."""
    most = _BESIDE_POLLING if beside_polling else BATCH_MESSAGES
    await catch_up(database, 4 * most)
    async with database.reading() as connection:
        remaining = await rereading.remaining(connection)
    if remaining:
        log.info("stored_mail_rereading")
        await _record_publications(database, most)
        tally = Tally()
        async for batch in _stored(database, *remaining, most):
            await _store(database, parsers, await _read(parsers, batch), tally)
            async with database.reading() as connection:
                await rereading.advance(connection, batch[-1].message_id)
        await _finish(database, 4 * most)
        log.info("stored_mail_reread", messages=tally.processed, added=tally.added, quarantined=tally.quarantined)


async def _stored(database: Database, after: int, until: int | None, most: int) -> AsyncIterator[list[StoredText]]:
    while True:
        async with database.reading() as connection:
            batch = await texts.following(connection, after, until, most, BATCH_BYTES)
        if not batch:
            return
        after = batch[-1].message_id
        yield batch


async def _read(parsers: Parsers, batch: list[StoredText]) -> list[Arrival]:
    wanted = [
        (text, Job(unpack(text.packed), Source(source), pack=False, sent=text.sent))
        for text in batch
        for source in text.sources
    ]
    results = await parsers.parse([job for _, job in wanted])
    return [
        Arrival(text.fingerprint, job.source, job.raw, parsed, again=True)
        for (text, job), parsed in zip(wanted, results, strict=True)
    ]


async def _store(database: Database, parsers: Parsers, arrivals: list[Arrival], tally: Tally) -> int:
    failed: set[bytes] = set()
    # One feed's readings at a time, because a transaction takes one reading of each message.
    for source in Source:
        readings = [a for a in arrivals if a.source == source and a.fingerprint not in failed]
        # A prolific sender's evidence is condensed once at the end, and not for every batch.
        outcomes = await store_arrivals(database, readings, parsers=parsers, rebuild_later=True)
        for arrival, outcome in zip(readings, outcomes, strict=True):
            tally.added += outcome.added
            if outcome.problem:
                failed.add(arrival.fingerprint)
                log_quarantine(outcome, source)
    messages = len({arrival.fingerprint for arrival in arrivals})
    tally.processed += messages - len(failed)
    tally.quarantined += len(failed)
    return messages


async def _finish(database: Database, most: int) -> None:
    await catch_up(database, most)
    await _record_publications(database, most)
    async with database.reading() as connection:
        await rereading.finish(connection)


async def _record_publications(database: Database, most: int) -> None:
    async with database.reading() as connection:
        keys = await publications.unrecorded(connection)
    for start in range(0, len(keys), most):
        async with database.writing() as connection:
            await publications.refresh(connection, keys[start : start + most])
