"""The ledger: every labelled message is waiting, processed, skipped or quarantined. Waiting rows are the queue."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime, timedelta
from enum import IntEnum, StrEnum
from typing import NamedTuple

from gmail_ingest.base.sources import Source
from gmail_ingest.store.messages.message_search import message_words
from gmail_ingest.store.postgres.connection import Connection


class Priority(IntEnum):
    ARRIVED = 0
    LABELLED = 1
    BACKLOG = 2
    IMPORTED = 3  # Not fetched while its Takeout id may yet be trusted; see takeout_ids.py.


class Skip(StrEnum):
    GONE = "gone"
    SPAM = "spam"
    DRAFT = "draft"
    UNLABELLED = "unlabelled"
    TOO_OLD = "too_old"  # for BACKFILL_SINCE


class SkippedHeading(NamedTuple):
    sender: str | None = None
    sender_name: str | None = None
    subject: str | None = None
    received_at: datetime | None = None


class Entry(NamedTuple):
    mailbox_id: int
    source: Source
    gmail_id: str
    priority: int
    announcements: int
    attempts: int
    last_error: str | None
    unfinished: int
    # If the other feed or a trusted Takeout has brought this message already:
    message_id: int | None = None
    message_state: str | None = None
    sent: bool = False  # by the mailbox itself
    imported: bool = False
    has_text: bool = False

    @property
    def key(self) -> tuple[int, str, str]:
        return self.mailbox_id, self.source, self.gmail_id

    @property
    def needs_fetch(self) -> bool:
        return self.message_id is None or (self.message_state == "processed" and not self.has_text)


_ROW = "mailbox_id = $1 AND source_id = $2 AND gmail_id = $3"
START_OVER = """
    state = 'waiting', skip_reason = NULL, settled_at = NULL, message_id = NULL,
    failures = 0, attempts = 0, last_error = NULL, unfinished = 0
"""
FOLLOW_MESSAGE = """
    state = CASE WHEN messages.state IN ('processed', 'quarantined') THEN messages.state ELSE 'skipped' END,
    skip_reason = CASE WHEN messages.state IN ('discarded', 'forgotten') THEN messages.state END,
    sender = NULL, sender_name = NULL, subject = NULL, received_at = NULL, words = NULL
"""
_IMPORTED = "(SELECT true FROM takeout_ids WHERE takeout_ids.gmail_id = new.gmail_id)"


async def announce(
    connection: Connection, mailbox_id: int, source: Source, priorities: Mapping[str, Priority], now: datetime
) -> int:
    """Queues what history named, and returns how many were new or taken up again."""
    await connection.execute(
        """
        UPDATE ledger
        SET announcements = announcements + 1, unannounced_in = NULL,
            priority = CASE WHEN state = 'waiting' THEN least(ledger.priority, new.priority) ELSE ledger.priority END
        FROM unnest($3::text[], $4::smallint[]) AS new (gmail_id, priority)
        WHERE mailbox_id = $1 AND source_id = $2 AND ledger.gmail_id = new.gmail_id
          AND (state = 'waiting' OR unannounced_in IS NOT NULL)
        """,
        *(mailbox_id, source, list(priorities), list(priorities.values())),
    )
    return await queue(connection, mailbox_id, source, priorities, now, revived=list(Skip))


async def not_accounted_for(
    connection: Connection, mailbox_id: int, source: Source, listed: Sequence[str], revived: Sequence[Skip]
) -> list[str]:
    """Those of a listing's ids that are unknown, or were skipped for a `revived` reason."""
    rows = await connection.fetch(
        """
        SELECT gmail_id FROM ledger
        WHERE mailbox_id = $1 AND source_id = $2 AND gmail_id = ANY($3)
          AND (skip_reason IS NULL OR skip_reason <> ALL($4))
        """,
        *(mailbox_id, source, listed, revived),
    )
    known = {row["gmail_id"] for row in rows}
    return [gmail_id for gmail_id in dict.fromkeys(listed) if gmail_id not in known]


async def queue(
    connection: Connection,
    mailbox_id: int,
    source: Source,
    priorities: Mapping[str, Priority],
    now: datetime,
    *,
    revived: Sequence[Skip],
    unannounced_in: datetime | None = None,
) -> int:
    """Adds the unknown, takes up again those skipped for a `revived` reason, and returns how many that made."""
    status = await connection.execute(
        f"""
        INSERT INTO ledger (mailbox_id, source_id, gmail_id, priority, discovered_at, due_at, unannounced_in)
        SELECT $1, $2, gmail_id, CASE WHEN priority = 2 AND {_IMPORTED} THEN 3 ELSE priority END, $5, $5, $7
        FROM unnest($3::text[], $4::smallint[]) AS new (gmail_id, priority)
        ON CONFLICT (gmail_id, mailbox_id, source_id) DO UPDATE
        SET {START_OVER}, priority = excluded.priority, discovered_at = $5, due_at = $5
        WHERE ledger.skip_reason = ANY($6)
        """,
        *(mailbox_id, source, list(priorities), list(priorities.values()), now, revived, unannounced_in),
    )
    return int(status.rpartition(" ")[2])


async def leave_out(
    connection: Connection, mailbox_id: int, source: Source, gmail_ids: Sequence[str], now: datetime
) -> int:
    """Records those that are unknown as too old, and returns how many they were."""
    status = await connection.execute(
        """
        INSERT INTO ledger (mailbox_id, source_id, gmail_id, state, skip_reason, priority, discovered_at, due_at,
                            settled_at)
        SELECT $1, $2, unnest($3::text[]), 'skipped', 'too_old', 2, $4, $4, $4 ON CONFLICT DO NOTHING
        """,
        *(mailbox_id, source, gmail_ids, now),
    )
    return int(status.rpartition(" ")[2])


async def count_skipped(connection: Connection, mailbox_id: int, source: Source, reason: Skip) -> int:
    found: int = await connection.fetchval(
        """
        SELECT count(*) FROM ledger
        WHERE mailbox_id = $1 AND source_id = $2 AND state = 'skipped' AND skip_reason = $3
        """,
        *(mailbox_id, source, reason),
    )
    return found


async def skipped_as(connection: Connection, mailbox_id: int, source: Source, reason: Skip) -> set[str]:
    rows = await connection.fetch(
        """
        SELECT gmail_id FROM ledger
        WHERE mailbox_id = $1 AND source_id = $2 AND state = 'skipped' AND skip_reason = $3
        """,
        *(mailbox_id, source, reason),
    )
    return {row["gmail_id"] for row in rows}


async def heads(
    connection: Connection,
    mailbox_id: int,
    sources: Sequence[Source],
    now: datetime,
    *,
    lowest: Priority,
    besides: Collection[str],
    longest_waiting: bool,
    longest_backoff: timedelta,
) -> list[Entry]:
    """Each feed's next message: by priority, or the one that has gone longest without a try.

    Only a failure makes a message wait, and never beyond the longest backoff: more shows that the clock was wrong.
    """
    rows = await connection.fetch(
        f"""
        SELECT head.*, twin.message_id, twin.state, coalesce(twin.sent, false), coalesce(twin.imported, false),
               EXISTS (SELECT FROM message_texts WHERE message_texts.message_id = twin.message_id)
        FROM unnest($2::text[]) AS feed (id),
        LATERAL (
            SELECT mailbox_id, source_id, gmail_id, priority, announcements, attempts, last_error, unfinished
            FROM ledger
            WHERE mailbox_id = $1 AND source_id = feed.id AND state = 'waiting'
              AND priority <= $4 AND gmail_id <> ALL($5) AND (failures = 0 OR due_at <= $3 OR due_at > $6)
            ORDER BY {"due_at" if longest_waiting else "priority, due_at"} LIMIT 1
        ) AS head
        LEFT JOIN LATERAL (
            SELECT id AS message_id, state, sent, imported FROM messages WHERE id = coalesce(
                (SELECT min(message_id) FROM ledger WHERE gmail_id = head.gmail_id AND mailbox_id = $1),
                (SELECT message_id FROM takeout_ids JOIN takeout_checks USING (imported_at)
                 WHERE gmail_id = head.gmail_id AND mailbox_id = $1 AND fetches_left = 0)
            )
        ) AS twin ON true
        """,
        *(mailbox_id, sources, now, lowest, list(besides), now + longest_backoff),
    )
    return [Entry._make(row)._replace(source=Source(row["source_id"])) for row in rows]


async def next_retry(connection: Connection, mailbox_id: int, now: datetime) -> datetime | None:
    due: datetime | None = await connection.fetchval(
        "SELECT min(due_at) FROM ledger WHERE mailbox_id = $1 AND state = 'waiting' AND failures > 0 AND due_at > $2",
        *(mailbox_id, now),
    )
    return due


async def retry_now(connection: Connection, mailbox_id: int, source: Source, now: datetime) -> None:
    await connection.execute(
        """
        UPDATE ledger SET due_at = $3
        WHERE mailbox_id = $1 AND source_id = $2 AND state = 'waiting' AND failures > 0 AND due_at > $3
        """,
        *(mailbox_id, source, now),
    )


async def latest_fetched(connection: Connection, mailbox_id: int, besides: str) -> str | None:
    """A message that Gmail has delivered before."""
    gmail_id: str | None = await connection.fetchval(
        """
        SELECT gmail_id FROM unnest($3::text[]) AS feed (id), LATERAL (
            SELECT gmail_id, settled_at FROM ledger
            WHERE mailbox_id = $1 AND source_id = feed.id AND settled_at IS NOT NULL
              AND state = 'processed' AND gmail_id <> $2
            ORDER BY settled_at DESC LIMIT 1
        ) AS latest ORDER BY settled_at DESC LIMIT 1
        """,
        *(mailbox_id, besides, list(Source)),
    )
    return gmail_id


async def set_unfinished(connection: Connection, entry: Entry, times: int) -> None:
    await connection.execute(f"UPDATE ledger SET unfinished = $4 WHERE {_ROW}", *entry.key, times)


async def postpone(connection: Connection, entry: Entry, until: datetime, error: str, *, its_fault: bool) -> None:
    await connection.execute(
        f"""
        UPDATE ledger
        SET due_at = $4, last_error = $5, failures = failures + 1, attempts = attempts + $6, unfinished = $7
        WHERE {_ROW} AND state = 'waiting'
        """,
        *(*entry.key, until, error, int(its_fault), entry.unfinished),
    )


async def settle(connection: Connection, entry: Entry, message_id: int, now: datetime) -> None:
    """The row takes its message's state, and the message belongs to the row's feed."""
    await connection.execute(
        f"""
        WITH joined AS (
            UPDATE messages SET sources = ARRAY(SELECT unnest(sources || $2::text) ORDER BY 1)
            WHERE id = $4 AND $2 <> ALL(sources)
        )
        UPDATE ledger SET {FOLLOW_MESSAGE}, message_id = $4, settled_at = $5, unfinished = 0, last_error = NULL,
            discovered_at = least(discovered_at, $5)
        FROM messages WHERE messages.id = $4 AND {_ROW}
        """,
        *(*entry.key, message_id, now),
    )


async def skip(
    connection: Connection, entry: Entry, reason: Skip, heading: SkippedHeading, now: datetime
) -> list[Source]:
    """Returns the feeds that skipped it: both, unless the reason is this feed's label.

    None does if history has named the message since the entry was read, for then the reason may be out of date.
    """
    rows = await connection.fetch(
        f"""
        UPDATE ledger SET state = 'skipped', skip_reason = $4, settled_at = $6, unfinished = 0,
            sender = $7, sender_name = $8, subject = $9, received_at = $10, words = nullif($11, '')::tsvector
        WHERE mailbox_id = $1 AND gmail_id = $3 AND state = 'waiting' AND (source_id = $2 OR $4 <> 'unlabelled')
          AND (SELECT announcements FROM ledger WHERE {_ROW}) = $5
        RETURNING source_id
        """,
        *(*entry.key, reason, entry.announcements, now, *heading),
        message_words(heading.sender, heading.sender_name, heading.subject),
    )
    if not rows:
        await set_unfinished(connection, entry, 0)
    return [Source(row["source_id"]) for row in rows]


async def follow_messages(connection: Connection, message_ids: Sequence[int]) -> None:
    """After these messages changed state."""
    await connection.execute(
        f"""
        UPDATE ledger SET {FOLLOW_MESSAGE} FROM messages
        WHERE messages.id = message_id AND message_id = ANY($1) AND ledger.state <> messages.state
        """,
        message_ids,
    )


async def fetch_again(connection: Connection, message_id: int, now: datetime) -> bool:
    """False if the message never came from Gmail."""
    status = await connection.execute(
        f"UPDATE ledger SET {START_OVER}, priority = $3, discovered_at = $2, due_at = $2 WHERE message_id = $1",
        *(message_id, now, Priority.LABELLED),
    )
    return status != "UPDATE 0"


async def given_up_unfetched(connection: Connection, gmail_ids: Sequence[str]) -> set[str]:
    """Those that were discarded or forgotten before Gmail had delivered them, so that only their id is known."""
    rows = await connection.fetch(
        """
        SELECT gmail_id FROM ledger WHERE gmail_id = ANY($1) AND skip_reason IN ('discarded', 'forgotten')
          AND (SELECT size IS NULL FROM messages WHERE id = message_id)
        """,
        gmail_ids,
    )
    return {row["gmail_id"] for row in rows}


async def counts(connection: Connection, mailbox_id: int) -> dict[Source, dict[str, int]]:
    """Each feed's messages by state, and under "retrying" the waiting ones that have failed before."""
    found = {
        source: dict.fromkeys(("processed", "skipped", "quarantined", "waiting", "retrying"), 0) for source in Source
    }
    for source, state, messages in await connection.fetch(
        """
        SELECT source_id, state, messages FROM ledger_counts WHERE mailbox_id = $1
        UNION ALL
        SELECT source_id, 'retrying', count(*) FROM ledger
        WHERE mailbox_id = $1 AND state = 'waiting' AND failures > 0 GROUP BY source_id
        """,
        mailbox_id,
    ):
        found[Source(source)][state] = messages
    return found
