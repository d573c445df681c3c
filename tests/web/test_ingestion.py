"""Runs, their chart, and the console while the database is away."""

import asyncio
import time
from contextlib import asynccontextmanager, suppress
from datetime import timedelta

import pytest

from gmail_ingest.base import clock
from gmail_ingest.base.sources import Source
from gmail_ingest.polling.state import Mailbox
from gmail_ingest.service.housekeeping import tidy
from gmail_ingest.store.postgres.embedded import PORT, USER
from gmail_ingest.store.runs import run_history, runs
from gmail_ingest.store.runs.runs import Run, Tally
from tests.support.ingestion import poller_for
from tests.web.serving import PAGES, every, get, refusal, serving


async def record(database, pattern, start):
    """A digit is a run with that many messages, a dot an idle poll, and an x a failed one."""
    history = []
    for place, mark in enumerate(pattern):
        status, error = ("error", "Gmail is away.") if mark == "x" else ("success", None)
        tally = Tally(processed=int(mark) if mark.isdigit() else 0)
        history.append(Run(None, Source.REP, "poll", status, start + timedelta(seconds=place), 5, tally, 0, error))
    async with database.writing() as connection:
        await runs.record(connection, history)


async def test_idle_and_failed_polls_fold(client, database):
    await record(database, "..1....xxx23...", clock.now() - timedelta(minutes=5))
    shown, before = [], None
    async with database.reading() as connection:
        for _ in range(2):
            entries, before = await run_history.folded(connection, None, before, 2)
            shown += [f"{e.polls} {e.status}" if isinstance(e, run_history.Fold) else e.processed for e in entries]
    assert (shown, before) == (["3 success", 3, 2, "3 error", "4 success", 1, "2 success"], None)
    page = (await client.get("/ingestion")).text
    assert ("4 idle polls" in page, "3 failed polls" in page) == (True, True)
    assert len(await every(client, "/api/ingestion/runs", limit=4)) == 15
    assert len(await every(client, "/api/ingestion/runs", idle=False)) == 6
    assert await every(client, "/api/ingestion/runs", sourceId="newsletter") == []
    assert "Gmail is away." in (await client.get("/ingestion/runs/8")).text


async def test_the_chart_keeps_its_totals_when_runs_are_rolled_up_or_removed(client, poller, database, sql):
    async def totals(period):
        steps = (await get(client, "/api/ingestion/volume", period=period))["items"]
        return sum(step["processed"] for step in steps), sum(step["failedPolls"] for step in steps)

    await record(database, "12xx.3", clock.now() - timedelta(days=40))
    await record(database, "4x", clock.now() - timedelta(minutes=1))
    await tidy(poller.settings, database)
    assert await sql.fetchval("SELECT count(*) FROM ingestion_runs") < 8
    assert (await totals("90d"), await totals("24h")) == ((10, 3), (4, 1))
    await sql.execute("DELETE FROM ingestion_runs")
    assert await sql.fetchval("SELECT count(*) FROM run_hours") == 0
    assert await totals("24h") == (0, 0)


async def test_the_rate_is_the_lower_of_delay_and_quota(gmail, environment, database):
    async with (
        poller_for(environment, 100, GMAIL_QUOTA_UNITS_PER_MINUTE="6000") as poller,
        serving(poller) as client,
    ):
        assert "At most 100 messages a minute: Gmail's quota" in (await client.get("/ingestion")).text
        await client.post("/ingestion/delay", data={"delay": "10000"})
        page = await client.post("/ingestion/delay", data={"delay": "5"}, follow_redirects=True)
        assert ("The delay is unchanged" in page.text, "At most 6 messages a minute." in page.text) == (True, True)


@asynccontextmanager
async def relay(socket_path):
    """Stands between the daemon and PostgreSQL, and refuses or hangs when told to."""
    writers = []

    async def copy(reader, writer):
        writers.append(writer)
        with suppress(OSError):
            while data := await reader.read(65536):
                if not server.hanging:
                    writer.write(data)

    async def connect(reader, writer):
        far_reader, far_writer = await asyncio.open_unix_connection(socket_path)
        await asyncio.gather(copy(reader, far_writer), copy(far_reader, writer))

    def refuse():
        server.close()
        for writer in writers:
            writer.transport.abort()

    server = await asyncio.start_server(connect, "127.0.0.1", 0)
    server.hanging, server.refuse = False, refuse
    try:
        yield server
    finally:
        refuse()


@pytest.mark.parametrize("fault", ["refuses", "hangs"])
async def test_while_the_database_is_away(gmail, environment, database, postgres, sql, fault):
    async with relay(f"{postgres.server.folder}/.s.PGSQL.{PORT}") as server:
        name, port = await sql.fetchval("SELECT current_database()"), server.sockets[0].getsockname()[1]
        url = f"postgresql://{USER}@127.0.0.1:{port}/{name}?sslmode=disable"
        async with poller_for(environment, 100, DATABASE_URL=url) as poller, serving(poller) as client:
            poller.state.mailbox = Mailbox(1, "owner@team.example")
            for page in PAGES:
                assert "database is away" not in (await client.get(page)).raise_for_status().text
            server.hanging = True
            if fault == "refuses":
                server.refuse()
            began = time.monotonic()
            for response in await asyncio.gather(*map(client.get, PAGES)):
                assert "database is away" in response.text, response.url
            assert time.monotonic() - began < 10  # A statement may take 60 s.
            for response in await asyncio.gather(
                client.get("/api/contacts"), client.get("/api/contacts/export"), client.delete("/api/contacts/1")
            ):
                assert refusal(response) == (503, "database_away")
            await client.post("/ingestion/delay", data={"delay": "250"})
            paused = await client.post("/ingestion/control", data={"action": "pause"}, follow_redirects=True)
            assert "Resume Ingestion" in paused.text
            resumed = await client.post("/api/ingestion/control", json={"action": "resume"})
            assert resumed.json() == {"paused": False, "delayMs": 250}
            server.refuse()
