"""Connections: what counts as an outage, who waits for whom, and upgrades that take their time."""

import asyncio
import errno
import socket

import pytest
from structlog.testing import capture_logs

from gmail_ingest.base.errors import DatabaseAway
from gmail_ingest.service import systemd
from gmail_ingest.settings.loading import load_settings
from gmail_ingest.store.postgres import database as database_module
from gmail_ingest.store.postgres import schema
from gmail_ingest.store.postgres.database import open_database
from tests.support.waiting import eventually


async def write(database):
    async with database.writing() as connection:
        return await connection.fetchval("SHOW lock_timeout")


@pytest.mark.parametrize("number", [errno.EPIPE, errno.ENOSPC, errno.EACCES, errno.ECONNRESET, errno.ETIMEDOUT])
@pytest.mark.parametrize("use", ["reading", "writing"])
async def test_an_error_from_a_file_or_pipe_is_no_outage(database, use, number):
    with pytest.raises(OSError, match="not the database"):
        async with getattr(database, use)():
            raise OSError(number, "not the database")
    await write(database)


async def test_a_lost_connection_is_an_outage(database, sql):
    with pytest.raises(DatabaseAway):
        async with database.writing() as connection:
            await sql.execute("SELECT pg_terminate_backend($1, 5000)", connection.get_server_pid())
            await connection.execute("SELECT 1")
    await write(database)


async def test_writers_that_wait_their_turn_hold_up_no_reader_and_meet_no_timeout(environment, sql, monkeypatch):
    monkeypatch.setattr(database_module, "_LOCK_WAIT_SECONDS", 0.1)
    async with open_database(load_settings(environment), create=False, statement_seconds=1) as database:
        await sql.execute("SELECT pg_advisory_lock($1, 0)", schema.WRITE_LOCK)
        writers = asyncio.gather(*(write(database) for _ in range(20)))
        await eventually(lambda: sql.fetchval("SELECT count(*) FROM pg_locks WHERE NOT granted"))
        async with database.reading() as connection:
            assert await connection.fetchval("SELECT count(*) FROM contacts") == 0
        await asyncio.sleep(1.2)
        assert not writers.done()
        await sql.execute("SELECT pg_advisory_unlock_all()")
        assert await writers == ["0"] * 20


async def test_a_busy_database_does_not_hang(database, sql):
    async def slow():
        async with database.reading() as connection:
            await connection.execute("SELECT pg_advisory_xact_lock_shared(1)")

    await sql.execute("SELECT pg_advisory_lock(1)")
    readers = asyncio.gather(*(slow() for _ in range(20)))
    await eventually(lambda: sql.fetchval("SELECT count(*) = 8 FROM pg_locks WHERE NOT granted"))
    assert not await database.hangs()
    await sql.execute("SELECT pg_advisory_unlock_all()")
    await readers


async def test_a_slow_upgrade_is_announced_and_outlasts_every_timeout(environment, sql, monkeypatch, tmp_path):
    monkeypatch.setitem(schema.MIGRATIONS, schema.LATEST + 1, "SELECT pg_sleep(1.5)")
    monkeypatch.setattr(schema, "LATEST", schema.LATEST + 1)
    monkeypatch.setattr(systemd, "_SECONDS_BETWEEN_EXTENSIONS", 0.2)
    monkeypatch.setenv("NOTIFY_SOCKET", address := str(tmp_path / "notify"))
    settings = load_settings(environment | {"DATABASE_URL": environment["DATABASE_URL"] + "&statement_timeout=1000"})
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager, capture_logs() as logs:
        manager.bind(address)
        manager.setblocking(False)
        async with open_database(settings, create=False, statement_seconds=1) as database:
            impatient = asyncio.create_task(database.ensure_ready())
            await eventually(lambda: logs)
            impatient.cancel()
            await systemd.while_starting(database.ensure_ready())
        assert [manager.recv(99) for _ in range(2)] == [b"EXTEND_TIMEOUT_USEC=90000000"] * 2
    assert [line["event"] for line in logs] == ["database_upgrading", "database_upgraded"]
    assert await schema.version(sql) == schema.LATEST
