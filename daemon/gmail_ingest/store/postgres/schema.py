"""Numbered, forward-only migrations."""

import re
from itertools import groupby
from pathlib import Path

import asyncpg

from gmail_ingest.base.errors import Misconfigured
from gmail_ingest.store.postgres import format_2
from gmail_ingest.store.postgres.connection import Connection
from gmail_ingest.store.postgres.embedded import OLDEST_VERSION

# First halves of advisory lock keys.
WRITE_LOCK = 0x676D6901
MAILBOX_LOCK = 0x676D6902
WEBHOOK_LOCK = 0x676D6908

_MIGRATION_SECONDS = 3600
# A version's files are applied in the order of their names, in one transaction.
MIGRATIONS = {
    version: "\n".join(file.read_text("utf-8") for file in group)
    for version, group in groupby(
        sorted(Path(__file__).with_name("migrations").glob("*.sql")), lambda file: int(file.name.partition("_")[0])
    )
}
LATEST = max(MIGRATIONS)


def created(kind: str) -> list[str]:
    """The names of our tables, functions or views. Others in the database are the operator's."""
    statements = re.findall(rf"^(CREATE|DROP) {kind} (\w+)", "\n".join(MIGRATIONS.values()), re.MULTILINE)
    return [name for name, verb in {name: verb for verb, name in statements}.items() if verb == "CREATE"]


async def version(connection: Connection) -> int:
    """0 for an empty database."""
    if not await connection.fetchval("SELECT to_regclass('schema_versions') IS NOT NULL"):
        return 0
    found: int = await connection.fetchval("SELECT coalesce(max(version), 0) FROM schema_versions")
    return found


async def migrate(connection: Connection, target: int | None = None) -> None:
    target = target or LATEST
    if await version(connection) == target:
        return
    await _check_server(connection)
    async with connection.transaction():
        await connection.execute("SELECT pg_advisory_xact_lock($1, 0)", WRITE_LOCK, timeout=_MIGRATION_SECONDS)
        if (current := await version(connection)) > LATEST:
            raise Misconfigured(
                f"The database was written by a newer gmail-ingest (schema {current}; this one knows {LATEST}); "
                "upgrade gmail-ingest, or restore an older backup into an empty database."
            )
        try:
            await connection.execute("CREATE TABLE IF NOT EXISTS schema_versions (version integer PRIMARY KEY)")
            for number in sorted(MIGRATIONS):
                if current < number <= target:
                    if number == 2:
                        await format_2.prepare(connection)
                    await connection.execute(MIGRATIONS[number], timeout=_MIGRATION_SECONDS)
                    await connection.execute("INSERT INTO schema_versions VALUES ($1)", number)
        except (asyncpg.InsufficientPrivilegeError, asyncpg.DuplicateTableError) as error:
            raise Misconfigured(
                f"Cannot set up the tables ({error.args[0]}); give DATABASE_URL an empty database that its user owns."
            ) from None


async def _check_server(connection: Connection) -> None:
    if connection.get_server_version().major < OLDEST_VERSION:
        raise Misconfigured(f"The database server is too old; use PostgreSQL {OLDEST_VERSION} or newer.")
    if (encoding := await connection.fetchval("SHOW server_encoding")) != "UTF8":
        raise Misconfigured(
            f"The database's encoding is {encoding}, which cannot hold every name; "
            "create one with `createdb --encoding=UTF8 --template=template0`."
        )
