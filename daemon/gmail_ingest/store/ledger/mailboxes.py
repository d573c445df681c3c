"""Mailboxes, their history cursors and their feeds' labels."""

from collections.abc import Sequence
from datetime import date, datetime
from typing import NamedTuple

from gmail_ingest.base.sources import Source
from gmail_ingest.store.postgres.connection import Connection


class StoredFeed(NamedTuple):
    label_setting: str
    label_id: str
    listed_at: datetime | None
    closed_at: datetime
    backfill_since: date | None  # None until the label has been listed in full
    last_run_at: datetime | None
    last_run_ms: int | None


async def register(connection: Connection, address: str, first_cursor: str) -> int:
    await connection.execute(
        "INSERT INTO mailboxes (address, history_cursor) VALUES ($1, $2) ON CONFLICT DO NOTHING", address, first_cursor
    )
    mailbox_id: int = await connection.fetchval("SELECT id FROM mailboxes WHERE address = $1", address)
    return mailbox_id


async def addresses(connection: Connection) -> list[str]:
    return [row["address"] for row in await connection.fetch("SELECT address FROM mailboxes ORDER BY id")]


async def cursor(connection: Connection, mailbox_id: int) -> str | None:
    """None if the mailbox has been removed."""
    found: str | None = await connection.fetchval("SELECT history_cursor FROM mailboxes WHERE id = $1", mailbox_id)
    return found


async def move_cursor(connection: Connection, mailbox_id: int, position: str) -> None:
    await connection.execute("UPDATE mailboxes SET history_cursor = $2 WHERE id = $1", mailbox_id, position)


async def feed(connection: Connection, mailbox_id: int, source: Source) -> StoredFeed | None:
    row = await connection.fetchrow(
        f"SELECT {', '.join(StoredFeed._fields)} FROM feeds WHERE mailbox_id = $1 AND source_id = $2",
        *(mailbox_id, source),
    )
    return StoredFeed._make(row) if row else None


async def set_label(
    connection: Connection, mailbox_id: int, source: Source, label_setting: str, label_id: str, now: datetime
) -> None:
    # What waited under another label is no longer wanted. The listing brings back whatever has both.
    await connection.execute(
        """
        DELETE FROM ledger WHERE mailbox_id = $1 AND source_id = $2 AND (state = 'waiting' OR skip_reason = 'too_old')
          AND (SELECT label_id FROM feeds WHERE mailbox_id = $1 AND source_id = $2) <> $3
        """,
        *(mailbox_id, source, label_id),
    )
    await connection.execute(
        """
        INSERT INTO feeds VALUES ($1, $2, $3, $4, NULL, $5)
        ON CONFLICT (mailbox_id, source_id) DO UPDATE
        SET label_setting = $3, label_id = $4, listed_at = CASE WHEN feeds.label_id = $4 THEN feeds.listed_at END,
            backfill_since = CASE WHEN feeds.label_id = $4 THEN feeds.backfill_since END
        """,
        *(mailbox_id, source, label_setting, label_id, now),
    )


async def set_listed(connection: Connection, mailbox_id: int, sources: Sequence[Source], at: datetime | None) -> None:
    await connection.execute(
        "UPDATE feeds SET listed_at = $3 WHERE mailbox_id = $1 AND source_id = ANY($2)", mailbox_id, sources, at
    )


async def set_backfilled(connection: Connection, mailbox_id: int, source: Source, since: date) -> None:
    await connection.execute(
        "UPDATE feeds SET backfill_since = $3 WHERE mailbox_id = $1 AND source_id = $2", mailbox_id, source, since
    )


async def set_closed(
    connection: Connection, mailbox_id: int, source: Source, at: datetime, run_started_at: datetime, run_ms: int
) -> None:
    await connection.execute(
        "UPDATE feeds SET closed_at = $3, last_run_at = $4, last_run_ms = $5 WHERE mailbox_id = $1 AND source_id = $2",
        *(mailbox_id, source, at, run_started_at, run_ms),
    )


async def overview(connection: Connection) -> list[tuple[str, int, int]]:
    """Each mailbox's address, with its processed and its waiting messages."""
    rows = await connection.fetch(
        """
        SELECT address, coalesce(sum(messages) FILTER (WHERE state = 'processed'), 0)::bigint,
               coalesce(sum(messages) FILTER (WHERE state = 'waiting'), 0)::bigint
        FROM mailboxes LEFT JOIN ledger_counts ON mailbox_id = id GROUP BY address ORDER BY address
        """
    )
    return [(address, processed, waiting) for address, processed, waiting in rows]
