"""The quarantine. A dead letter has the id of its message."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from gmail_ingest.base.errors import Unknown
from gmail_ingest.mail.problems import Reason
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


class ReasonGroup(NamedTuple):
    reason: Reason
    letters: int
    last_attempt_at: datetime


class Payload(NamedTuple):
    raw: bytes | None
    fingerprint: bytes
    sources: list[str]  # the one that failed comes last
    sent: bool  # by the mailbox itself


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
        raise Unknown(
            f"There is no dead letter {message_id}; if it was retried or discarded, it is among the messages."
        )
    return DeadLetter(*row)


async def by_reason(connection: Connection) -> list[ReasonGroup]:
    """The commonest first."""
    rows = await connection.fetch(
        "SELECT reason_code, count(*), max(last_attempt_at) FROM quarantine GROUP BY 1 ORDER BY 2 DESC, 1"
    )
    return [ReasonGroup(Reason(code), letters, last) for code, letters, last in rows]


async def count_from_gmail(connection: Connection, ids: Sequence[int]) -> int:
    count: int = await connection.fetchval(
        "SELECT count(DISTINCT message_id) FROM ledger WHERE message_id = ANY($1)", ids
    )
    return count


async def raw_part(connection: Connection, message_id: int, start: int, most: int) -> bytes:
    """Empty past the end, or where no bytes are stored. The whole may be larger than the daemon should hold."""
    part: bytes | None = await connection.fetchval(
        "SELECT substr(raw_payload, $2 + 1, $3) FROM quarantine WHERE message_id = $1", message_id, start, most
    )
    return part or b""


async def matching(
    connection: Connection, ids: Sequence[int], reason: str | None, until: datetime | None = None
) -> list[int]:
    """Those with these ids, with this reason, and last tried by this time, as far as each is given."""
    found: list[int] = await connection.fetchval(
        """
        SELECT ARRAY(
            SELECT message_id FROM quarantine
            WHERE (cardinality($1::bigint[]) = 0 OR message_id = ANY($1)) AND ($2::text IS NULL OR reason_code = $2)
              AND ($3::timestamptz IS NULL OR last_attempt_at <= $3)
            ORDER BY 1
        )
        """,
        *(ids, reason, until),
    )
    return found


async def select(connection: Connection, ids: Sequence[int], reason: str | None) -> list[int]:
    """Passes over a message that has left the queue, unless all have. An id of no message at all is a mistake."""
    found = await matching(connection, ids, reason)
    unknown = await connection.fetchval(
        """
        SELECT min(wanted) FROM unnest($1::bigint[]) AS wanted
        WHERE $2 OR NOT (EXISTS (SELECT FROM messages WHERE id = wanted)
                         OR EXISTS (SELECT FROM ledger WHERE dead_letter_id = wanted))
        """,
        *(ids, not found),
    )
    if unknown:
        raise Unknown(f"There is no dead letter {unknown}; `gmail-ingest dlq list` shows those that there are.")
    return found


async def payload(connection: Connection, message_id: int) -> Payload | None:
    row = await connection.fetchrow(
        """
        SELECT raw_payload, fingerprint, array_remove(sources, source_id) || source_id, sent
        FROM quarantine JOIN messages ON id = message_id WHERE id = $1
        """,
        message_id,
    )
    return Payload._make(row) if row else None


async def fetch_again(connection: Connection, message_id: int, now: datetime) -> bool:
    """Puts the message back in the daemon's queue. False if it never came from Gmail."""
    await connection.execute("UPDATE ledger SET dead_letter_id = $1 WHERE message_id = $1", message_id)
    if not await ledger.fetch_again(connection, message_id, now):
        return False
    await connection.execute("DELETE FROM messages WHERE id = $1 AND size IS NULL", message_id)
    return True


async def former_id(connection: Connection, mailbox_id: int, gmail_id: str) -> int | None:
    """The id that `fetch_again` took from this message, if no other has it."""
    found: int | None = await connection.fetchval(
        """
        SELECT dead_letter_id FROM ledger WHERE gmail_id = $2 AND mailbox_id = $1 AND dead_letter_id IS NOT NULL
          AND NOT EXISTS (SELECT FROM messages WHERE id = dead_letter_id)
        """,
        *(mailbox_id, gmail_id),
    )
    return found


async def note_mended(connection: Connection, message_id: int, now: datetime) -> None:
    await connection.execute("UPDATE messages SET state_changed_at = $2 WHERE id = $1", message_id, now)


async def discard(connection: Connection, ids: Sequence[int], now: datetime) -> int:
    """A discarded message is never taken up again. A sender that could be read stays a contact."""
    rows = await connection.fetch(
        """
        WITH discarded AS (DELETE FROM quarantine WHERE message_id = ANY($1) RETURNING message_id),
        emptied AS (DELETE FROM message_texts WHERE message_id IN (SELECT message_id FROM discarded))
        UPDATE messages SET state = 'discarded', state_changed_at = $2
        WHERE id IN (SELECT message_id FROM discarded) RETURNING id
        """,
        *(ids, now),
    )
    await ledger.follow_messages(connection, [row["id"] for row in rows])
    return len(rows)
