"""Stored raw mail."""

from datetime import datetime
from typing import NamedTuple

from gmail_ingest.store.postgres.connection import Connection


class StoredText(NamedTuple):
    message_id: int
    received_at: datetime
    fingerprint: bytes
    sources: list[str]
    size: int
    packed: bytes


async def packed(connection: Connection, message_id: int) -> bytes | None:
    found: bytes | None = await connection.fetchval(
        "SELECT packed FROM message_texts WHERE message_id = $1", message_id
    )
    return found


async def count(connection: Connection) -> int:
    total: int = await connection.fetchval("SELECT count(*) FROM message_texts")
    return total


async def oldest_first(
    connection: Connection, after: StoredText | None, most: int, most_bytes: int
) -> list[StoredText]:
    """The next few. In this order a changed reading rarely displaces the evidence that a contact cites."""
    rows = await connection.fetch(
        """
        WITH next AS (
            SELECT id, received_at, fingerprint, sources, size FROM messages
            WHERE (received_at, id) > (coalesce($1, '-infinity'::timestamptz), $2)
              AND EXISTS (SELECT FROM message_texts WHERE message_id = id)
            ORDER BY received_at, id LIMIT $3
        )
        SELECT id, received_at, fingerprint, sources, size, packed
        FROM (SELECT *, sum(size) OVER (ORDER BY received_at, id) - size AS bytes_before FROM next) AS sized
        JOIN message_texts ON message_id = id
        WHERE bytes_before < $4 ORDER BY received_at, id
        """,
        *((after.received_at, after.message_id) if after else (None, 0)),
        *(most, most_bytes),
    )
    return list(map(StoredText._make, rows))


async def prune(connection: Connection, before: datetime, most: int) -> int:
    """Drops the text of older mail; its claims and their lines stay. Undated mail is as old as its storing."""
    status = await connection.execute(
        """
        DELETE FROM message_texts WHERE message_id IN (
            SELECT id FROM message_texts JOIN messages ON id = message_id
            WHERE received_at < $1 AND (received_at > 'epoch' OR stored_at < $1) LIMIT $2
        )
        """,
        *(before, most),
    )
    return int(status.rpartition(" ")[2])
