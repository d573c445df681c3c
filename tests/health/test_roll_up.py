"""Run history stays small, and loses no sum and no error."""

from datetime import UTC, datetime, timedelta

import time_machine

from gmail_ingest.service.housekeeping import tidy
from gmail_ingest.settings.loading import load_settings
from gmail_ingest.store.runs import run_history, runs
from gmail_ingest.store.runs.roll_up import roll_up
from gmail_ingest.store.runs.runs import FIGURES, Run, Tally
from tests.health.simulation import DAY, HOUR, MONDAY

SUMS = f"""
    SELECT mailbox, source_id, trigger, status, error, date_trunc('hour', started_at) AS hour,
           {", ".join(f"sum({name})" for name in ("polls", "duration_ms", "fetched_bytes", *FIGURES))}
    FROM ingestion_runs GROUP BY 1, 2, 3, 4, 5, 6 ORDER BY 1, 2, 3, 4, 5, 6
"""
POLLS = """
    INSERT INTO ingestion_runs (mailbox, source_id, trigger, status, error, started_at, duration_ms, found, processed,
                                failed, quarantined, skipped, added, duplicates, backlog, fetched_bytes)
    SELECT mailbox, source, 'poll', CASE WHEN away THEN 'error' ELSE 'success' END,
           CASE WHEN away THEN 'Gmail could not answer.' END, $1::timestamptz + n * interval '15 s', 200,
           mail, mail, 0, 0, 0, mail, 0, 0, mail * 9000
    FROM generate_series(0, $2 - 1) AS n, unnest(ARRAY['rep', 'newsletter']) AS source, unnest($3::text[]) AS mailbox,
         LATERAL (SELECT n % 5000 BETWEEN 1 AND 40 AS away, (n % 100 = 0)::integer AS mail) AS kind
"""


async def test_idle_polls_are_rolled_up_after_an_hour_and_busy_ones_after_a_month(environment, database, sql):
    await sql.execute(POLLS, MONDAY, 5760, ["a@team.example", None])
    await sql.execute("""UPDATE ingestion_runs SET failed = 1, message_errors = '[{"error": "x"}]' WHERE id = 900""")
    await sql.execute("UPDATE ingestion_runs SET trigger = 'manual' WHERE id IN (1001, 1005)")
    sums = await sql.fetch(SUMS)
    special = await sql.fetch("SELECT * FROM ingestion_runs WHERE id IN (900, 1001, 1005) ORDER BY id")

    async def rows_at(moment, where="true"):
        with time_machine.travel(moment):
            await tidy(load_settings(environment), database)
        assert await sql.fetch(SUMS) == sums
        assert await sql.fetch("SELECT * FROM ingestion_runs WHERE id IN (900, 1001, 1005) ORDER BY id") == special
        return await sql.fetchval(f"SELECT count(*) FROM ingestion_runs WHERE {where}")

    assert await rows_at(MONDAY + DAY, f"started_at >= '{MONDAY + 23 * HOUR}'") == 4 * 240
    assert await rows_at(MONDAY + 2 * DAY, "processed = 1 AND polls = 1") == 4 * 58
    hourly = 4 * (24 + 3) + len(special)  # Three of the hours also had errors.
    assert await rows_at(MONDAY + 2 * DAY) == hourly + 4 * 58
    assert await rows_at(MONDAY + 32 * DAY) == hourly


async def test_the_indexes_shrink_with_the_rows(environment, database, sql):
    for day in range(12):  # Left alone, they would pass 7 MB.
        await sql.execute(POLLS, MONDAY + day * DAY, 5760, ["a@team.example"])
        with time_machine.travel(MONDAY + (day + 2) * DAY):
            await tidy(load_settings(environment), database)
        await sql.execute("VACUUM ingestion_runs")
    assert await sql.fetchval("SELECT pg_indexes_size('ingestion_runs')") < 5_000_000


async def test_a_run_of_many_polls_stays_whole(database):
    start = datetime(2026, 3, 2, 9, 50, tzinfo=UTC)
    polls = [
        Run("a@team.example", "rep", "manual", "success", start + timedelta(minutes=n), 60_000, Tally(processed=2), 0)
        for n in range(20)
    ]
    for later in polls[1:]:
        later.continues = start
    async with database.reading() as connection:
        await runs.record(connection, polls)
    await roll_up(database, start + timedelta(days=40))
    async with database.reading() as connection:
        assert await connection.fetchval("SELECT count(*) FROM ingestion_runs") == 3
        (run,) = await run_history.newest(connection, None, None, 10)
    assert (run.trigger, run.polls, run.processed, run.duration_ms) == ("manual", 20, 40, 20 * 60_000)
