"""Commits parsed messages, so that one which PostgreSQL refuses costs no other."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

import asyncpg

from gmail_ingest.base import clock
from gmail_ingest.ingest import intake
from gmail_ingest.ingest.erasing.later_mail import writing_screened
from gmail_ingest.ingest.intake import Arrival
from gmail_ingest.ingest.workers.jobs import Parsed
from gmail_ingest.ingest.workers.pool import Parsers
from gmail_ingest.mail.problems import Reason, Unreadable
from gmail_ingest.store.postgres.connection import Connection
from gmail_ingest.store.postgres.database import Database
from gmail_ingest.store.runs.runs import Outcome

# ValueError and TypeError come from encoding a value, before it reaches the server.
_REFUSALS = (asyncpg.DataError, asyncpg.ProgramLimitExceededError, asyncpg.PostgresSyntaxError, ValueError, TypeError)

Alongside = Callable[[Connection, Outcome], Awaitable[None]]


async def store_arrivals(
    database: Database,
    arrivals: Sequence[Arrival],
    alongside: Alongside | None = None,
    *,
    parsers: Parsers | None = None,
    rebuild_later: bool = False,
) -> list[Outcome]:
    """`alongside` runs for each outcome in the transaction that stores it."""
    if not arrivals:
        return []
    try:
        return await _commit(database, arrivals, alongside, parsers, rebuild_later)
    except _REFUSALS as error:
        if len(arrivals) > 1:
            return [
                outcome
                for arrival in arrivals
                for outcome in await store_arrivals(database, [arrival], alongside, parsers=parsers)
            ]
        problem = Unreadable(Reason.REFUSED_BY_DATABASE, type(error).__name__)  # Its text quotes the value.
        bare = Parsed(date=arrivals[0].parsed.date, problem=problem)
        return await _commit(database, [replace(arrivals[0], parsed=bare)], alongside, parsers, rebuild_later)


async def _commit(
    database: Database,
    arrivals: Sequence[Arrival],
    alongside: Alongside | None,
    parsers: Parsers | None,
    rebuild_later: bool,
) -> list[Outcome]:
    async with writing_screened(database, parsers, arrivals) as connection:
        outcomes = await intake.store(connection, arrivals, clock.now(), rebuild_later=rebuild_later)
        if alongside:
            for outcome in outcomes:
                await alongside(connection, outcome)
        return outcomes
