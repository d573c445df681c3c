"""The team's own addresses. Their claims are kept and their contacts hidden, so that a change works both ways."""

from collections.abc import Collection
from datetime import datetime

from gmail_ingest.contacts.identity import is_own, untagged_key
from gmail_ingest.store.contacts import profiles
from gmail_ingest.store.postgres.connection import Connection


async def configure(connection: Connection, mailbox: str, patterns: Collection[str], now: datetime) -> None:
    """Replaces what this mailbox's OWN_ADDRESSES said before. Other mailboxes' settings still hold."""
    before = await profiles.own_patterns(connection)
    await connection.execute("DELETE FROM own_addresses WHERE from_settings AND mailbox IN ($1, '')", mailbox)
    await connection.execute("INSERT INTO own_addresses SELECT $1, true, unnest($2::text[])", mailbox, list(patterns))
    await _apply(connection, before ^ await profiles.own_patterns(connection), now)


async def learn(connection: Connection, mailbox: str, addresses: Collection[str], now: datetime) -> None:
    """For the mailbox's address, and those that it sends as."""
    rows = await connection.fetch(
        "INSERT INTO own_addresses SELECT $1, false, unnest($2::text[]) ON CONFLICT DO NOTHING RETURNING pattern",
        mailbox,
        [untagged_key(address) for address in addresses],
    )
    await _apply(connection, {row["pattern"] for row in rows}, now)


async def drop(connection: Connection, mailbox: str) -> None:
    """Forgets a mailbox's patterns, except those that still hide somebody."""
    for from_settings, pattern in await connection.fetch(
        "DELETE FROM own_addresses WHERE mailbox = $1 RETURNING from_settings, pattern", mailbox
    ):
        if await _matching(connection, [pattern]):
            await connection.execute(
                "INSERT INTO own_addresses VALUES ('', $1, $2) ON CONFLICT DO NOTHING", from_settings, pattern
            )


async def _matching(connection: Connection, patterns: Collection[str]) -> list[int]:
    if not patterns:
        return []
    endings = ["%" + pattern.rpartition("@")[2] for pattern in patterns]
    rows = await connection.fetch("SELECT id, key FROM addresses WHERE key LIKE ANY($1)", endings)
    return [row["id"] for row in rows if is_own(row["key"], patterns)]


async def _apply(connection: Connection, changed: Collection[str], now: datetime) -> None:
    await profiles.refresh(connection, await _matching(connection, changed), now)
