"""The quarantine. A dead letter has the id of its message."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from gmail_ingest.base.errors import Unknown
from gmail_ingest.store.ledger import ledger
from gmail_ingest.store.postgres.connection import Connection


@dataclass(frozen=True)
class DeadLetter:
    id: int
    source_id: str
    gmail_id: str | None
    sender: str | None
    subject: str | None
    reason_code: str
    error: str
    attempts: int
    ingest_date: datetime
    last_attempt_at: datetime
    has_payload: bool


class Payload(NamedTuple):
    raw: bytes | None
    fingerprint: bytes
    sources: list[str]  # the one that failed comes last


_SELECT = """
    SELECT id, source_id, gmail_id, sender, subject, reason_code, error, attempts, ingest_date, last_attempt_at,
           raw_payload IS NOT NULL
    FROM dead_letters
"""


async def newest(
    connection: Connection, *, reason: str | None = None, before: int | None = None, most: int | None = None
) -> list[DeadLetter]:
    rows = await connection.fetch(
        f"""
        {_SELECT} WHERE ($1::text IS NULL OR reason_code = $1) AND ($2::bigint IS NULL OR id < $2)
        ORDER BY id DESC LIMIT $3
        """,
        *(reason, before, most),
    )
    return [DeadLetter(*row) for row in rows]


async def get(connection: Connection, message_id: int) -> DeadLetter:
    row = await connection.fetchrow(f"{_SELECT} WHERE id = $1", message_id)
    if not row:
        raise Unknown(f"There is no dead letter {message_id}; it may have been retried or discarded.")
    return DeadLetter(*row)


async def counts(connection: Connection) -> dict[str, int]:
    """By reason code, the commonest first."""
    rows = await connection.fetch("SELECT reason_code, count(*) FROM quarantine GROUP BY 1 ORDER BY 2 DESC, 1")
    return {row[0]: row[1] for row in rows}


async def raw_part(connection: Connection, message_id: int, start: int, most: int) -> bytes:
    """Empty past the end, or where no bytes are stored. The whole may be larger than the daemon should hold."""
    part: bytes | None = await connection.fetchval(
        "SELECT substr(raw_payload, $2 + 1, $3) FROM quarantine WHERE message_id = $1", message_id, start, most
    )
    return part or b""


async def select(connection: Connection, ids: Sequence[int], reason: str | None) -> list[int]:
    """Those with these ids, if any are given, and with this reason, if one is."""
    found: list[int] = await connection.fetchval(
        """
        SELECT ARRAY(
            SELECT message_id FROM quarantine
            WHERE (cardinality($1::bigint[]) = 0 OR message_id = ANY($1)) AND ($2::text IS NULL OR reason_code = $2)
            ORDER BY 1
        )
        """,
        *(ids, reason),
    )
    if missing := sorted(set(ids).difference(found)):
        raise Unknown(f"There is no dead letter {missing[0]}; `gmail-ingest dlq list` shows those that there are.")
    return found


async def payload(connection: Connection, message_id: int) -> Payload | None:
    row = await connection.fetchrow(
        """
        SELECT raw_payload, fingerprint, array_remove(sources, source_id) || source_id
        FROM quarantine JOIN messages ON id = message_id WHERE id = $1
        """,
        message_id,
    )
    return Payload._make(row) if row else None


async def fetch_again(connection: Connection, message_id: int, now: datetime) -> bool:
    """Puts the message back in the daemon's queue. False if it never came from Gmail."""
    if not await ledger.fetch_again(connection, message_id, now):
        return False
    await connection.execute("DELETE FROM messages WHERE id = $1 AND size IS NULL", message_id)
    return True


async def discard(connection: Connection, ids: Sequence[int]) -> int:
    """A discarded message is never taken up again. A sender that could be read stays a contact."""
    rows = await connection.fetch(
        """
        WITH discarded AS (DELETE FROM quarantine WHERE message_id = ANY($1) RETURNING message_id),
        emptied AS (DELETE FROM message_texts WHERE message_id IN (SELECT message_id FROM discarded))
        UPDATE messages SET state = 'discarded' WHERE id IN (SELECT message_id FROM discarded) RETURNING id
        """,
        ids,
    )
    await ledger.follow_messages(connection, [row["id"] for row in rows])
    return len(rows)
