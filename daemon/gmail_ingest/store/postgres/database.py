"""Connections to PostgreSQL, embedded or not, and the rule that writers take turns."""

import asyncio
import os
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import Any

import asyncpg
import orjson

from gmail_ingest.base.errors import DatabaseAway, Failure, Misconfigured
from gmail_ingest.settings.model import Settings
from gmail_ingest.settings.state_folder import StateFolder
from gmail_ingest.store.postgres import embedded, schema
from gmail_ingest.store.postgres.connection import Connection

_CONNECT_SECONDS = 5
_AWAY = (
    OSError,  # includes timeouts
    asyncpg.InterfaceError,
    asyncpg.InternalClientError,
    asyncpg.PostgresConnectionError,
    asyncpg.OperatorInterventionError,
    asyncpg.InsufficientResourcesError,
    asyncpg.ObjectNotInPrerequisiteStateError,  # not accepting connections
    asyncpg.PostgresSystemError,
    asyncpg.TransactionRollbackError,
    asyncpg.InvalidTransactionStateError,  # read-only after a failover
)
# A writer that freezes must not hold up the others for good.
_TAKE_TURN = f"""
    SET LOCAL idle_in_transaction_session_timeout = '5min';
    SELECT pg_advisory_xact_lock({schema.WRITE_LOCK}, 0)
"""


class NoDatabase(Failure):
    """A command that adds nothing found no database, and made none."""


class Database:
    """Connects on first use and again after any outage, which callers see as `DatabaseAway`."""

    def __init__(self, settings: Settings, *, create: bool, statement_seconds: float | None = None) -> None:
        self._url = settings.database_url
        self._state = StateFolder(settings)
        self._server = None if self._url else embedded.EmbeddedServer(self._state.cluster)
        self._create = create
        self._statement_seconds = statement_seconds
        self._migrated = False
        self._pool: asyncpg.Pool[asyncpg.Record] = asyncpg.create_pool(
            min_size=0, max_size=6, max_inactive_connection_lifetime=60, connect=self._connect_ready, reset=_no_reset
        )

    @asynccontextmanager
    async def reading(self) -> AsyncIterator[Connection]:
        """A connection with no transaction: for reads, and for single statements that touch no contact."""
        with self.outages():
            await self._pool
            async with self._pool.acquire(timeout=self._statement_seconds) as connection:
                try:
                    yield connection
                except (asyncio.CancelledError, TimeoutError):
                    with suppress(asyncpg.InterfaceError):
                        connection.terminate()  # Returning it to the pool would wait for a server that may hang.
                    raise

    @asynccontextmanager
    async def writing(self) -> AsyncIterator[Connection]:
        """One transaction, and one writer at a time across all processes. That rules out deadlocks and
        races with erasure, and makes the order of `updated_at` the order of commits."""
        async with self.reading() as connection:
            await (transaction := connection.transaction()).start()
            try:
                await connection.execute(_TAKE_TURN)
                yield connection
            except Exception as error:
                if not isinstance(error, TimeoutError):  # Then, as when cancelled, the connection is dropped.
                    with suppress(*_AWAY):
                        await transaction.rollback()
                raise
            await transaction.commit()

    async def ensure_ready(self) -> None:
        """Connects and migrates now, rather than at first use."""
        async with self.reading():
            pass

    async def connect(self) -> "asyncpg.Connection[asyncpg.Record]":
        """A connection outside the pool, with the schema as it stands. The caller closes it."""
        place: dict[str, Any] = {"dsn": self._url}
        with self.outages():
            if self._server:
                if not (self._create or self._server.exists):
                    raise self._nothing_stored()
                self._state.create()
                await asyncio.to_thread(self._server.ensure_running)
                place = {
                    "host": self._server.socket_folder,
                    "port": embedded.PORT,
                    "user": embedded.USER,
                    "database": embedded.DATABASE,
                    "password": "",
                    "ssl": False,
                }
            try:
                connection: asyncpg.Connection[asyncpg.Record] = await asyncpg.connect(
                    **place,
                    timeout=_CONNECT_SECONDS,
                    command_timeout=self._statement_seconds,
                    server_settings={"application_name": f"gmail-ingest {socket.gethostname()[:36]}:{os.getpid()}"},
                )
            except (asyncpg.InvalidAuthorizationSpecificationError, asyncpg.InvalidCatalogNameError) as error:
                raise Misconfigured(f"PostgreSQL refused the connection ({error}); check DATABASE_URL.") from None
            except ValueError:
                raise Misconfigured("DATABASE_URL holds an option that is not understood; check it.") from None
            # Compiling costs our short queries more than it saves, and their best plans depend on the values.
            await connection.execute("SET jit = off; SET timezone = 'UTC'; SET plan_cache_mode = force_custom_plan")
            await connection.set_type_codec(
                "jsonb", schema="pg_catalog", format="binary", encoder=_encode_jsonb, decoder=_decode_jsonb
            )
            return connection

    async def close(self) -> None:
        with suppress(*_AWAY):  # A pool that was never used refuses to close.
            await asyncio.wait_for(self._pool.close(), 0.5)
        if self._server:
            await asyncio.to_thread(self._server.leave)

    @contextmanager
    def outages(self) -> Iterator[None]:
        try:
            yield
        except asyncpg.InsufficientPrivilegeError as error:
            raise Misconfigured(f"PostgreSQL refused ({error}); name the tables' owner in DATABASE_URL.") from None
        except _AWAY as error:
            if isinstance(error, ValueError):  # asyncpg's refusal of an argument, which no retry mends
                raise
            cause = str(error).partition("\n")[0] or "no answer in time"
            remedy = "check the disk's free space" if self._server else "check that server and DATABASE_URL"
            raise DatabaseAway(f"The database is away ({cause}); {remedy}.") from error

    async def _connect_ready(self, *_arguments: Any, **_options: Any) -> "asyncpg.Connection[asyncpg.Record]":
        connection = await self.connect()
        try:
            if not self._migrated:
                if not self._create and not await schema.version(connection):
                    raise self._nothing_stored()
                await schema.migrate(connection)
                self._migrated = True
        except BaseException:
            connection.terminate()
            raise
        return connection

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
