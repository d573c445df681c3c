"""One daemon for each mailbox: an advisory lock on a connection of its own, which frees when its holder dies."""

import asyncio
from contextlib import suppress
from datetime import datetime, timedelta
from typing import NamedTuple

import asyncpg

from gmail_ingest.base.errors import Conflict, DatabaseAway
from gmail_ingest.store.postgres.connection import Connection
from gmail_ingest.store.postgres.database import Database
from gmail_ingest.store.postgres.schema import MAILBOX_LOCK

EXPIRY = timedelta(minutes=45)
_HEARTBEAT_SECONDS = 30


class Holder(NamedTuple):
    name: str  # host:pid
    expires_at: datetime | None  # unless it shows life before then


class MailboxLock:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._connection: asyncpg.Connection[asyncpg.Record] | None = None
        self._heartbeat: asyncio.Task[None] | None = None

    @property
    def held(self) -> bool:
        return self._connection is not None and not self._connection.is_closed()

    async def acquire(self, mailbox_id: int) -> bool:
        self.release()
        connection = await self._database.connect()
        try:
            with self._database.outages():
                # Keepalives free the lock of a machine that lost power or network long before it would expire.
                await connection.execute(
                    f"SET idle_session_timeout = {int(EXPIRY.total_seconds() * 1000)};"
                    "SET tcp_keepalives_idle = 60; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 6"
                )
                if await connection.fetchval("SELECT pg_try_advisory_lock($1, $2)", MAILBOX_LOCK, mailbox_id):
                    self._connection = connection
                    self._heartbeat = asyncio.create_task(self._show_life(connection))
        finally:
            if self._connection is None:
                connection.terminate()
        return self.held

    async def holder(self, mailbox_id: int) -> Holder | None:
        async with self._database.reading() as connection:
            return await _holder(connection, mailbox_id)

    def release(self) -> None:
        if self._heartbeat:
            self._heartbeat.cancel()
        if self._connection:
            self._connection.terminate()
        self._connection = self._heartbeat = None

    async def _show_life(self, connection: "asyncpg.Connection[asyncpg.Record]") -> None:
        with suppress(DatabaseAway), self._database.outages():
            while True:
                await asyncio.sleep(_HEARTBEAT_SECONDS)
                await connection.execute("SELECT 1", timeout=_HEARTBEAT_SECONDS)
        connection.terminate()


async def require_no_daemon(connection: Connection, mailbox_id: int | None = None) -> None:
    """On this mailbox or, without one, on any."""
    if holder := await _holder(connection, mailbox_id):
        raise Conflict(f"The daemon {holder.name} is working on this data; stop it, then try again.")


async def _holder(connection: Connection, mailbox_id: int | None) -> Holder | None:
    row = await connection.fetchrow(
        """
        SELECT replace(application_name, 'gmail-ingest ', ''), state_change + $3::interval
        FROM pg_locks JOIN pg_stat_activity USING (pid)
        WHERE locktype = 'advisory' AND granted AND datname = current_database()
          AND classid = $1 AND objid = coalesce($2, objid)
        """,
        *(MAILBOX_LOCK, mailbox_id, EXPIRY),
    )
    return Holder._make(row) if row else None
