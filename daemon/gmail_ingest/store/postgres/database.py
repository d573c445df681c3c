"""Connections to PostgreSQL, embedded or not, and the rule that writers take turns."""

import asyncio
import os
import socket
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import Any

import asyncpg
import orjson
import structlog

from gmail_ingest.base.errors import DatabaseAway, Failure, Misconfigured
from gmail_ingest.settings.model import Settings
from gmail_ingest.settings.state_folder import StateFolder
from gmail_ingest.store.postgres import embedded, external, schema
from gmail_ingest.store.postgres.connection import Connection, OwnConnection
from gmail_ingest.store.postgres.outages import AWAY, is_no_answer, is_open, refusals_to_connect

log = structlog.get_logger()

_EMBEDDED_CONNECT_SECONDS = 5
_POOL_SIZE = 8
_MOST_WRITERS = 4  # in line for the lock; with one, an import would leave polling a message for each of its batches
_PROBE_SECONDS = 2
_LOCK_WAIT_SECONDS = 30  # Within any statement timeout, so that a long wait is not taken for a server that hangs.


class NoDatabase(Failure):
    """A command that adds nothing found no database, and made none."""


class Database:
    """Connects on first use and again after any outage, which callers see as `DatabaseAway`."""

    def __init__(self, settings: Settings, *, create: bool, statement_seconds: float | None = None) -> None:
        self._url = settings.database_url or ""
        self._state = StateFolder(settings)
        self._server = None if self._url else embedded.EmbeddedServer(self._state.cluster)
        self._create = create
        self._statement_seconds = statement_seconds
        self._sessions_checked = not self._url
        self._migrated = False
        self._migration: asyncio.Task[None] | None = None
        self._probe: asyncio.Task[bool] | None = None
        self._writers = asyncio.Semaphore(_MOST_WRITERS)
        self._pool = _pool(_POOL_SIZE, self._connect_for_pool)
        self._probe_pool = _pool(1, self._connect_for_pool)

    @property
    def is_yet_to_be_made(self) -> bool:
        return self._server is not None and not self._server.exists

    @asynccontextmanager
    async def reading(self) -> AsyncIterator[Connection]:
        """A connection with no transaction: for reads, and for single statements that touch no contact."""
        await self._require_tables()
        async with self._borrowed(self._pool) as connection:
            yield connection

    @asynccontextmanager
    async def writing(self) -> AsyncIterator[Connection]:
        """One transaction, and one writer at a time across all processes. That rules out deadlocks and
        races with erasure, and makes the order of `updated_at` the order of commits."""
        # Further writers queue without a connection, which leaves the rest of the pool to readers.
        async with self._writers, self.reading() as connection:
            while not (transaction := await _begin_writing(connection)):
                pass
            try:
                yield connection
            except Exception as error:
                if not is_no_answer(error):  # Then, as when cancelled, the connection is dropped.
                    with suppress(*AWAY):
                        await transaction.rollback()
                raise
            await transaction.commit()

    async def ensure_ready(self) -> None:
        """Connects and migrates now, rather than at first use."""
        async with self.reading():
            pass

    async def hangs(self) -> bool:
        """Asks on a connection of its own, so that a busy database is not taken for one that hangs. Callers share
        the question. A refusal is an answer: their own work meets it too."""

        async def probe() -> bool:
            try:
                async with asyncio.timeout(_PROBE_SECONDS), self._borrowed(self._probe_pool) as connection:
                    await connection.execute("SELECT")
            except (TimeoutError, Failure) as error:
                return isinstance(error, TimeoutError)
            return False

        if not self._probe or self._probe.done():
            self._probe = asyncio.create_task(probe())
        return await asyncio.shield(self._probe)

    async def connect(self, *, patient: bool = False) -> OwnConnection:
        """A connection outside the pool, with the schema as it stands. The caller closes it.

        The statements of a patient one may take any time."""
        with self.outages():
            place = await self._embedded_place(self._server) if self._server else external.connect_arguments(self._url)
            name = f"gmail-ingest {socket.gethostname()[:36]}:{os.getpid()}"

            async def open_connection(**options: Any) -> OwnConnection:
                with refusals_to_connect():
                    connection: OwnConnection = await asyncpg.connect(
                        **place,
                        **options,
                        command_timeout=None if patient else self._statement_seconds,
                        server_settings={"application_name": name},
                    )
                return connection

            connection = await open_connection()
            try:
                if not self._sessions_checked:
                    await external.require_own_sessions(connection, open_connection)
                    self._sessions_checked = True
                # Compiling costs our short queries more than it saves, and their best plans depend on the values.
                await connection.execute("SET jit = off; SET timezone = 'UTC'; SET plan_cache_mode = force_custom_plan")
                if patient:
                    await connection.execute("SET statement_timeout = 0; SET lock_timeout = 0")
                await connection.set_type_codec(
                    "jsonb", schema="pg_catalog", format="binary", encoder=_encode_jsonb, decoder=_decode_jsonb
                )
            except BaseException:
                connection.terminate()
                raise
            return connection

    async def close(self) -> None:
        for task in filter(None, (self._migration, self._probe)):
            task.cancel()
        for pool in (self._pool, self._probe_pool):
            with suppress(*AWAY):  # A pool that was never used refuses to close.
                await asyncio.wait_for(pool.close(), 0.5)
        if self._server:
            await asyncio.to_thread(self._server.leave)

    @contextmanager
    def outages(self) -> Iterator[None]:
        try:
            yield
        except asyncpg.InsufficientPrivilegeError as error:
            raise Misconfigured(f"PostgreSQL refused ({error}); name the tables' owner in DATABASE_URL.") from None
        except AWAY as error:
            if isinstance(error, ValueError):  # asyncpg's refusal of an argument, which no retry mends
                raise
            cause = str(error).partition("\n")[0] or "no answer in time"
            remedy = "check the disk's free space" if self._server else "check that server and DATABASE_URL"
            raise DatabaseAway(f"The database is away ({cause}); {remedy}.") from error

    @asynccontextmanager
    async def _borrowed(self, pool: "asyncpg.Pool[asyncpg.Record]") -> AsyncIterator[Connection]:
        callers_error: OSError | None = None
        with self.outages():
            await pool
            async with pool.acquire(timeout=self._statement_seconds) as connection:
                try:
                    yield connection
                except (asyncio.CancelledError, OSError) as error:
                    if not isinstance(error, OSError) or is_no_answer(error) or not is_open(connection):
                        with suppress(asyncpg.InterfaceError):
                            connection.terminate()  # Returning it to the pool would wait for a server that may hang.
                        raise
                    callers_error = error  # from a file or a pipe, since the connection is sound
        if callers_error:
            raise callers_error

    async def _connect_for_pool(self, *_arguments: Any, **_options: Any) -> OwnConnection:
        return await self.connect()

    async def _embedded_place(self, server: embedded.EmbeddedServer) -> dict[str, Any]:
        if self.is_yet_to_be_made and not self._create:
            raise self._nothing_stored()
        self._state.create()
        await asyncio.to_thread(server.ensure_running)
        return {
            "host": server.socket_folder,
            "port": embedded.PORT,
            "user": embedded.USER,
            "database": embedded.DATABASE,
            "password": "",
            "ssl": False,
            "timeout": _EMBEDDED_CONNECT_SECONDS,
        }

    async def _require_tables(self) -> None:
        if self._migrated:
            return
        # A task of its own, so that a caller who stops waiting does not undo minutes of work.
        if not self._migration or self._migration.done():
            self._migration = asyncio.create_task(self._migrate())
            self._migration.add_done_callback(lambda done: done.cancelled() or done.exception())
        await asyncio.shield(self._migration)

    async def _migrate(self) -> None:
        async with self._borrowed(self._pool) as pooled:
            stored = await schema.version(pooled)
        if not (stored or self._create):
            raise self._nothing_stored()
        if stored != schema.LATEST:
            began = time.monotonic()
            if upgrading := 0 < stored < schema.LATEST:
                note = "Upgrading the stored data, which takes a few minutes on a large database."
                log.warning("database_upgrading", from_format=stored, to_format=schema.LATEST, note=note)
            connection = await self.connect(patient=True)
            try:
                with self.outages():
                    await schema.migrate(connection)
            finally:
                connection.terminate()
            if upgrading:
                log.info("database_upgraded", seconds=round(time.monotonic() - began, 1))
        self._migrated = True

    def _nothing_stored(self) -> NoDatabase:
        where = f"in {self._state.path}" if self._server else "at DATABASE_URL"
        return NoDatabase(f"Nothing is stored {where} yet; `gmail-ingest run` or `gmail-ingest import` comes first.")


@asynccontextmanager
async def open_database(
    settings: Settings, *, create: bool, statement_seconds: float | None = None
) -> AsyncIterator[Database]:
    database = Database(settings, create=create, statement_seconds=statement_seconds)
    try:
        yield database
    finally:
        await database.close()


async def _begin_writing(connection: Connection) -> "asyncpg.transaction.Transaction | None":
    """None if it is still another writer's turn. One that freezes must not hold up the others for good."""
    await (transaction := connection.transaction()).start()
    try:
        await connection.execute(
            f"""
            SET LOCAL idle_in_transaction_session_timeout = '5min';
            SET LOCAL lock_timeout = '{_LOCK_WAIT_SECONDS}s';
            SELECT pg_advisory_xact_lock({schema.WRITE_LOCK}, 0);
            SET LOCAL lock_timeout TO DEFAULT
            """
        )
    except asyncpg.PostgresError as error:
        with suppress(*AWAY):
            await transaction.rollback()
        if isinstance(error, asyncpg.LockNotAvailableError):
            return None
        raise
    return transaction


def _pool(size: int, connect: Any) -> "asyncpg.Pool[asyncpg.Record]":
    return asyncpg.create_pool(
        min_size=0, max_size=size, max_inactive_connection_lifetime=60, connect=connect, reset=_no_reset
    )


async def _no_reset(_connection: object) -> None:
    """Pooled connections hold no session state, so the usual round trip is spared."""


def _encode_jsonb(value: object) -> bytes:
    # asyncpg would read a nested list as a dimension of an array, so values of a jsonb[] come ready-made.
    return b"\x01" + (value.encode() if isinstance(value, str) else orjson.dumps(value, default=list))


def _decode_jsonb(data: bytes) -> Any:
    return orjson.loads(memoryview(data)[1:])


def as_json(value: object) -> str:
    """For an element of a jsonb[] argument."""
    return orjson.dumps(value, default=list).decode()
