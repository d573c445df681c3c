"""The server at DATABASE_URL: how to reach it, and whether a pooler in between keeps our sessions."""

import os
import ssl
from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import certifi

from gmail_ingest.base.errors import Misconfigured
from gmail_ingest.settings.database_url import parse_database_url
from gmail_ingest.store.postgres.connection import OwnConnection


def connect_arguments(url: str) -> dict[str, Any]:
    place = parse_database_url(url)
    options = place.options
    # libpq's own ways to name an authority, which asyncpg also knows.
    named_elsewhere = "PGSSLROOTCERT" in os.environ or os.path.isfile(os.path.expanduser("~/.postgresql/root.crt"))  # noqa: PTH111, PTH113
    if options.get("sslmode") == "verify-full" and not named_elsewhere:
        options.setdefault("sslrootcert", "system")
    if options.get("sslrootcert") == "system":
        # Public authorities vouch for anybody, so the name must be checked too.
        options.update(sslmode="verify-full", sslrootcert=ssl.get_default_verify_paths().cafile or certifi.where())
    for name in ("sslrootcert", "sslcert", "sslkey", "sslcrl"):
        if name in options and not os.access(file := Path(options[name]), os.R_OK):
            raise Misconfigured(f"Cannot read {file}, the {name} in DATABASE_URL; check its path and owner.")
    return {"dsn": place.dsn, "timeout": place.connect_seconds}


async def require_own_sessions(connection: OwnConnection, connect: Callable[..., Awaitable[OwnConnection]]) -> None:
    """Locks, settings and prepared statements belong to a session, which a pooler in transaction mode hands round."""
    # A pooler makes up the process id that it greets with. Asked without arguments, this prepares no statement.
    if await connection.execute(f"SELECT WHERE pg_backend_pid() = {connection.get_server_pid()}") == "SELECT 1":
        return
    with ExitStack() as stack:
        clients = []
        for _ in range(2):
            clients.append(client := await connect(statement_cache_size=0))
            stack.callback(client.terminate)
            await client.execute("SET gmail_ingest.session = on")  # Some proxies keep a session from its first SET.
        # In this order, whether the pooler reuses its latest session or takes them in turn, one is shared or changes.
        seen = {(turn, await clients[turn].fetchval("SELECT pg_backend_pid()")) for turn in (0, 0, 1, 0, 1)}
    if len(seen) != 2 or len({session for _, session in seen}) != 2:
        raise Misconfigured(
            "DATABASE_URL leads to a pooler in transaction mode, such as PgBouncer, which cannot hold the locks that "
            "keep writers apart; use the database's direct address, or a pooler in session mode."
        )
