"""Gmail's ids for imported messages, and whether a mailbox's own copies bear them out."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from gmail_ingest.base.sources import Source
from gmail_ingest.store.ledger.ledger import FOLLOW_MESSAGE, START_OVER
from gmail_ingest.store.postgres.connection import Connection, checking_many_references

_SET_ASIDE = "ledger.mailbox_id = $1 AND ledger.source_id = ANY($2) AND ledger.state = 'waiting' AND priority = 3"


class TakeoutId(NamedTuple):
    gmail_id: str
    fingerprint: bytes
    is_reply: bool


async def record(connection: Connection, ids: Sequence[TakeoutId], imported_at: datetime) -> None:
    """After their messages are stored. Backlog that waits under these ids is set aside."""
    async with checking_many_references(connection, len(ids)):
        await connection.execute(
            f"""
            WITH recorded AS (
                INSERT INTO takeout_ids AS old
                SELECT gmail_id, CASE WHEN min(id) = max(id) THEN min(id) END, $4, bool_or(is_reply)
                FROM unnest($1::text[], $2::bytea[], $3::boolean[]) AS new (gmail_id, fingerprint, is_reply),
                LATERAL (SELECT id FROM messages WHERE fingerprint = new.fingerprint LIMIT 1) AS stored
                GROUP BY gmail_id
                ON CONFLICT (gmail_id) DO UPDATE SET message_id = NULL
                WHERE old.message_id IS DISTINCT FROM excluded.message_id
                RETURNING gmail_id, message_id
            )
            UPDATE ledger SET {START_OVER}, priority = 3
            WHERE gmail_id = ANY(ARRAY(SELECT gmail_id FROM recorded WHERE message_id IS NOT NULL))
              AND (state = 'waiting' AND priority = 2 OR skip_reason = 'too_old')
            """,
            *zip(*ids, strict=True),
            imported_at,
        )


async def known(connection: Connection, gmail_ids: Sequence[str]) -> set[str]:
    rows = await connection.fetch("SELECT gmail_id FROM takeout_ids WHERE gmail_id = ANY($1)", gmail_ids)
    return {row["gmail_id"] for row in rows}


async def any_set_aside(connection: Connection, mailbox_id: int, sources: Sequence[Source]) -> bool:
    found: bool = await connection.fetchval(
        f"SELECT EXISTS (SELECT FROM ledger WHERE {_SET_ASIDE})", mailbox_id, sources
    )
    return found


async def any_sample_waiting(connection: Connection, mailbox_id: int, sources: Sequence[Source]) -> bool:
    found: bool = await connection.fetchval(
        """
        SELECT EXISTS (
            SELECT FROM takeout_checks, unnest(samples) AS sample, LATERAL (
                SELECT source_id, state, priority FROM ledger WHERE gmail_id = sample AND mailbox_id = $1 OFFSET 0
            ) AS sampled
            WHERE mailbox_id = $1 AND fetches_left > 0 AND source_id = ANY($2) AND state = 'waiting' AND priority < 3
        )
        """,
        *(mailbox_id, sources),
    )
    return found


async def unchecked_imports(connection: Connection, mailbox_id: int, sources: Sequence[Source]) -> list[datetime]:
    """Those for which mail is set aside."""
    rows = await connection.fetch(
        f"SELECT DISTINCT imported_at FROM ledger JOIN takeout_ids USING (gmail_id) WHERE {_SET_ASIDE}",
        *(mailbox_id, sources),
    )
    return [row["imported_at"] for row in rows]


async def queue_samples(
    connection: Connection, mailbox_id: int, sources: Sequence[Source], imported_at: datetime, fetches: int
) -> None:
    """Puts as many messages at the head of the backlog as the check still needs: replies and others in turn."""
    await connection.execute(
        "INSERT INTO takeout_checks VALUES ($1, $2, $3) ON CONFLICT DO NOTHING", mailbox_id, imported_at, fetches
    )
    await connection.execute(
        f"""
        WITH chosen AS (
            SELECT gmail_id FROM takeout_ids
            WHERE imported_at = $3 AND gmail_id IN (SELECT gmail_id FROM ledger WHERE {_SET_ASIDE})
            ORDER BY row_number() OVER (PARTITION BY is_reply ORDER BY md5(gmail_id)), is_reply DESC
            LIMIT (SELECT coalesce(fetches_left, 0) FROM takeout_checks WHERE mailbox_id = $1 AND imported_at = $3)
        ), queued AS (
            UPDATE ledger SET priority = 2, due_at = 'epoch'
            WHERE {_SET_ASIDE} AND gmail_id = ANY(ARRAY(SELECT * FROM chosen))
        )
        UPDATE takeout_checks SET samples = ARRAY(SELECT * FROM chosen) WHERE mailbox_id = $1 AND imported_at = $3
        """,
        *(mailbox_id, sources, imported_at),
    )


async def compare(connection: Connection, mailbox_id: int, gmail_id: str, message_id: int) -> bool:
    """Holds a fetched message against the one imported under its id. False if that ends the trust in an import."""
    refuted = await connection.fetchval(
        """
        UPDATE takeout_checks AS checks
        SET fetches_left = CASE WHEN message_id = $3 THEN greatest(fetches_left - ($2 = ANY(samples))::integer, 0) END,
            samples = array_remove(samples, $2)
        FROM takeout_ids
        WHERE gmail_id = $2 AND checks.imported_at = takeout_ids.imported_at AND mailbox_id = $1
          AND fetches_left IS NOT NULL
        RETURNING fetches_left IS NULL
        """,
        *(mailbox_id, gmail_id, message_id),
    )
    return not refuted


async def release(
    connection: Connection, mailbox_id: int, sources: Sequence[Source], most: int, now: datetime
) -> list[tuple[Source, str]]:
    """Takes up mail that was set aside for a check that is over, and returns each row's feed and new state.

    A trusted message that was imported into the row's feed is settled. Any other goes back to the backlog.
    """
    rows = await connection.fetch(
        f"""
        WITH decided AS (
            SELECT gmail_id, source_id, (
                SELECT id FROM messages WHERE id = named.message_id AND fetches_left = 0 AND source_id = ANY(sources)
            ) AS trusted_id
            FROM ledger LEFT JOIN LATERAL (
                SELECT message_id, imported_at FROM takeout_ids WHERE gmail_id = ledger.gmail_id LIMIT 1
            ) AS named ON true
            LEFT JOIN takeout_checks AS checks ON checks.mailbox_id = $1 AND checks.imported_at = named.imported_at
            WHERE {_SET_ASIDE}
              AND (named.message_id IS NULL OR checks.mailbox_id IS NOT NULL AND coalesce(fetches_left, 0) = 0)
            LIMIT $3
        ), returned AS (
            UPDATE ledger SET priority = 2 FROM decided
            WHERE (mailbox_id, ledger.source_id, ledger.gmail_id) = ($1, decided.source_id, decided.gmail_id)
              AND trusted_id IS NULL
            RETURNING ledger.source_id, state
        ), settled AS (
            UPDATE ledger SET {FOLLOW_MESSAGE}, message_id = trusted_id, settled_at = $4, priority = 2
            FROM decided JOIN messages ON id = trusted_id
            WHERE (mailbox_id, ledger.source_id, ledger.gmail_id) = ($1, decided.source_id, decided.gmail_id)
            RETURNING ledger.source_id, ledger.state
        )
        SELECT * FROM returned UNION ALL SELECT * FROM settled
        """,
        *(mailbox_id, sources, most, now),
    )
    return [(Source(source), state) for source, state in rows]
