"""Clients that connect and say nothing, or too little."""

import asyncio
from contextlib import asynccontextmanager, suppress

import httpx
import pytest
from fastapi import FastAPI, Request

from gmail_ingest.settings.values import Listen
from gmail_ingest.store.postgres.schema import WRITE_LOCK
from gmail_ingest.web import server
from tests.support.letters import letter
from tests.support.storing import take_in
from tests.support.waiting import eventually
from tests.web.serving import PAGES, contact_id

HALF_REQUESTS = [b"", b"GET / HTTP/1.1\r\nHo", b"POST /slow HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\nab"]


@asynccontextmanager
async def listening():
    app = FastAPI()

    @app.post("/slow")
    async def slow(request: Request, seconds: float = 0):
        body = b""
        while (event := await request.receive()).get("body") is not None:
            body += event["body"]
            if not event["more_body"]:
                break
        await asyncio.sleep(seconds)
        return len(body)

    with server.bind(Listen("127.0.0.1", 0)) as listener:
        async with (
            server.serving(app, listener),
            httpx.AsyncClient(base_url=server.local_url(listener), trust_env=False, verify=False) as client,
        ):
            yield listener.getsockname(), client


async def closed_by_server(address, said, drip=b""):
    reader, writer = await asyncio.open_connection(*address)
    writer.write(said)
    try:
        with suppress(ConnectionError):
            while drip and not reader.at_eof():
                writer.write(drip)
                await writer.drain()
                await asyncio.sleep(0.05)
            await reader.read()
    finally:
        writer.close()


@pytest.mark.parametrize("said", HALF_REQUESTS)
async def test_past_the_limit_the_silent_ones_make_room(monkeypatch, said):
    monkeypatch.setattr(server, "MOST_CONNECTIONS", 10)
    async with listening() as (address, client):
        at_work = asyncio.create_task(client.post("/slow", params={"seconds": 0.8}))
        await asyncio.sleep(0.2)
        silent = [asyncio.create_task(closed_by_server(address, said)) for _ in range(30)]
        await eventually(lambda: sum(task.done() for task in silent) >= 20, 10)
        assert (await client.post("/slow", content=b"abc")).json() == 3
        assert (await at_work).json() == 0
        assert not all(task.done() for task in silent)
        for task in silent:
            task.cancel()


async def test_silence_is_timed_out_but_neither_slow_work_nor_a_slow_upload(monkeypatch):
    monkeypatch.setattr(server, "SILENT_SECONDS", 0.5)

    async def upload():
        for _ in range(20):
            yield b"x"
            await asyncio.sleep(0.05)

    async with listening() as (address, client), asyncio.timeout(10):
        slow, uploaded, *_ = await asyncio.gather(
            client.post("/slow", params={"seconds": 1.2}),
            client.post("/slow", content=upload()),
            closed_by_server(address, HALF_REQUESTS[1], drip=b"x"),
            *(closed_by_server(address, said) for said in HALF_REQUESTS),
        )
    assert (slow.json(), uploaded.json()) == (0, 20)


async def test_the_console_reads_while_its_writers_wait_for_another_process(client, database, sql):
    await take_in(database, letter())
    path = f"/api/contacts/{await contact_id(client, 'kim')}"
    await sql.execute("SELECT pg_advisory_lock($1, 0)", WRITE_LOCK)
    edits = asyncio.gather(*(client.patch(path, json={"title": f"Clerk {number}"}) for number in range(12)))
    await eventually(lambda: sql.fetchval("SELECT count(*) > 1 FROM pg_locks WHERE NOT granted"))
    for response in await asyncio.gather(*map(client.get, [path, *PAGES] * 3)):
        assert "database is" not in response.raise_for_status().text, response.url
    await sql.execute("SELECT pg_advisory_unlock_all()")
    assert {response.status_code for response in await edits} == {200}
