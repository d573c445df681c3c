"""Stored raw mail."""

from datetime import datetime
from typing import NamedTuple

from gmail_ingest.store.postgres.connection import Connection


class StoredText(NamedTuple):
    message_id: int
    fingerprint: bytes
    sources: list[str]
    sent: bool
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


async def following(
    connection: Connection, after: int, until: int | None, most: int, most_bytes: int
) -> list[StoredText]:
    """The next few by id."""
    rows = await connection.fetch(
        """
        WITH next AS (
            SELECT id, fingerprint, sources, sent, size FROM message_texts JOIN messages ON id = message_id
            WHERE message_id > $1 AND id > $1 AND message_id <= coalesce($2, message_id) ORDER BY message_id LIMIT $3
        )
        SELECT id, fingerprint, sources, sent, size, packed
        FROM (SELECT *, sum(size) OVER (ORDER BY id) - size AS bytes_before FROM next) AS sized
        JOIN message_texts ON message_id = id
        WHERE bytes_before < $4 ORDER BY id
        """,
        *(after, until, most, most_bytes),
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
