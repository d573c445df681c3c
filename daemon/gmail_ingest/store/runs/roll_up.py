"""Rolls the polls of one hour that ended alike into one row of `ingestion_runs`. Every sum stays as it was."""

from contextlib import suppress
from datetime import datetime, timedelta

import asyncpg

from gmail_ingest.store.postgres.connection import Connection
from gmail_ingest.store.postgres.database import Database
from gmail_ingest.store.runs.runs import FIGURES

_IDLE_KEPT = timedelta(hours=1)
_BUSY_KEPT = timedelta(days=30)

_SUMMED = ("duration_ms", "polls", "fetched_bytes", *FIGURES)
_ALIKE = "mailbox, source_id, trigger, continues, status, error, date_trunc('hour', started_at)"
# Imports, the first poll of a longer run, Run Now and runs that name failed messages stay as they are.
_DUE = """
    (trigger = 'poll' OR continues IS NOT NULL) AND message_errors IS NULL
    AND started_at < date_trunc('hour', $1::timestamptz)
    AND (found + processed + failed + skipped = 0 OR started_at < date_trunc('hour', $2::timestamptz))
    AND NOT EXISTS (SELECT FROM ingestion_runs AS later WHERE later.continues = ingestion_runs.started_at)
"""


async def roll_up(database: Database, now: datetime) -> None:
    async with database.reading() as connection:
        days = await _days_due(connection, now)
    for day in days:
        async with database.writing() as connection:
            await _roll_up_day(connection, day, now)
    if days:
        with suppress(asyncpg.LockNotAvailableError, asyncpg.InsufficientPrivilegeError):
            async with database.writing() as connection:
                await _compact_indexes(connection)


async def _days_due(connection: Connection, now: datetime) -> list[datetime]:
    rows = await connection.fetch(
        f"""
        SELECT DISTINCT date_trunc('day', min(started_at)) FROM ingestion_runs WHERE {_DUE}
        GROUP BY {_ALIKE} HAVING count(*) > 1 ORDER BY 1
        """,
        *(now - _IDLE_KEPT, now - _BUSY_KEPT),
    )
    return [day for (day,) in rows]


async def _roll_up_day(connection: Connection, day: datetime, now: datetime) -> None:
    await connection.execute(
        f"""
        WITH gone AS (
            DELETE FROM ingestion_runs WHERE id = ANY(ARRAY(
                SELECT unnest(array_agg(id)) FROM ingestion_runs
                WHERE {_DUE} AND started_at >= $3 AND started_at < $3 + interval '1 day'
                GROUP BY {_ALIKE} HAVING count(*) > 1
            ))
            RETURNING *
        )
        INSERT INTO ingestion_runs
            (id, mailbox, source_id, trigger, continues, status, error, started_at, backlog, {", ".join(_SUMMED)})
        SELECT min(id), mailbox, source_id, trigger, continues, status, error, min(started_at),
               (array_agg(backlog ORDER BY started_at DESC))[1], {", ".join(f"sum({name})" for name in _SUMMED)}
        FROM gone GROUP BY {_ALIKE}
        """,
        *(now - _IDLE_KEPT, now - _BUSY_KEPT, day),
    )


async def _compact_indexes(connection: Connection) -> None:
    """Each row that is left keeps a nearly empty index page from being reused: 150 MB in a year."""
    if await connection.fetchval(
        "SELECT pg_indexes_size('ingestion_runs') > 1.5 * pg_relation_size('ingestion_runs') + 1e6"
    ):
        await connection.execute("SET LOCAL lock_timeout = '200ms'; REINDEX TABLE ingestion_runs")
