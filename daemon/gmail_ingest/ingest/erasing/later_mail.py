"""Keeps erased people out of mail that comes later."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from gmail_ingest.ingest.intake import Arrival
from gmail_ingest.ingest.workers.jobs import WorkerCall
from gmail_ingest.ingest.workers.pool import Parsers
from gmail_ingest.store.contacts import erasure
from gmail_ingest.store.postgres.connection import Connection
from gmail_ingest.store.postgres.database import Database

_SCREEN = ("gmail_ingest.ingest.erasing.screening", "screen_reading")


@asynccontextmanager
async def writing_screened(
    database: Database, parsers: Parsers | None, arrivals: Sequence[Arrival]
) -> AsyncIterator[Connection]:
    """A writing transaction in which no arrival holds anybody who has been erased.

    Workers screen mail as they read it. What they read before they had heard of an erasure goes back to them; without
    `parsers`, this process screens it.
    """
    while True:
        async with database.writing() as connection:
            erasures = await erasure.count(connection)
            if not (late := [arrival for arrival in arrivals if arrival.parsed.erasures < erasures]):
                yield connection
                return
            people = await erasure.people(connection)
        if parsers:
            parsers.erased = people
        for arrival in late:
            arguments = (arrival.parsed, arrival.raw or b"", arrival.source, people)
            screening = (
                parsers.call(*_SCREEN, *arguments)
                if parsers
                else asyncio.to_thread(WorkerCall(*_SCREEN, arguments).run)
            )
            arrival.parsed = await screening
