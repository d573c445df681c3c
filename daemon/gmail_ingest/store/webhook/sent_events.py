"""The last event that each receiver was sent about each contact."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple
from uuid import UUID

from gmail_ingest.store.contacts.contact_filter import ContactFilter
from gmail_ingest.store.contacts.filter_sql import FilterSql
from gmail_ingest.store.contacts.saved_lists import SavedList
from gmail_ingest.store.postgres.connection import Connection
from gmail_ingest.store.webhook.progress import WebhookProgress

EventType = Literal["contact.updated", "contact.merged", "contact.removed", "contact.erased"]


class SentEvent(NamedTuple):
    contact_id: int
    round: UUID | None
    event_id: str
    type: EventType
    version: datetime | None
    at: datetime
    state: Literal["due", "delivered", "refused"] = "due"
    error: str | None = None  # for which it was set aside; it stays while the event is tried again


@dataclass(frozen=True)
class RefusedEvent:
    contact_id: int
    event_id: str
    type: EventType
    at: datetime
    error: str
    email: str | None  # None unless the contact is listed


async def last_of(connection: Connection, webhook_id: int, contact_ids: Collection[int]) -> dict[int, SentEvent]:
    rows = await connection.fetch(
        f"SELECT {', '.join(SentEvent._fields)} FROM webhook_events WHERE webhook_id = $1 AND contact_id = ANY($2)",
        *(webhook_id, list(contact_ids)),
    )
    return {row["contact_id"]: SentEvent(*row) for row in rows}


async def begin(
    connection: Connection, webhook_id: int, event: SentEvent, read_at: datetime | None, saved: SavedList | None
) -> bool:
    """Notes that it is about to be sent. False if the contact, the list or the round has changed since it was read."""
    begun = await connection.fetchval(
        """
        INSERT INTO webhook_events (webhook_id, contact_id, round, event_id, type, version, at, state, error)
        SELECT id, $2, round, $4, $5, $6, $7, $8, $9 FROM webhooks
        WHERE id = $1 AND round = $3 AND $10 IS NOT DISTINCT FROM (SELECT updated_at FROM profiles WHERE id = $2)
          AND $12 IS NOT DISTINCT FROM (SELECT saved_at FROM saved_lists WHERE id = $11)
        ON CONFLICT (webhook_id, contact_id) DO UPDATE
        SET round = $3, event_id = $4, type = $5, version = $6, at = $7, state = $8, error = $9
        RETURNING true
        """,
        *(webhook_id, *event, read_at, saved and saved.id, saved and saved.saved_at),
    )
    return bool(begun)


async def settle(connection: Connection, webhook_id: int, contact_id: int, refusal: str | None = None) -> None:
    await connection.execute(
        "UPDATE webhook_events SET state = $3, error = $4 WHERE webhook_id = $1 AND contact_id = $2",
        *(webhook_id, contact_id, "refused" if refusal else "delivered", refusal),
    )


async def due_behind(connection: Connection, progress: WebhookProgress, wanted: ContactFilter, most: int) -> list[int]:
    """Contacts that the feed will not bring up, of which the receiver has the wrong idea."""
    sql = FilterSql(wanted)
    members = f"SELECT contact_id AS id FROM contact_index WHERE {sql.where}"
    rows = await connection.fetch(
        f"""
        SELECT contact_id FROM (
            SELECT coalesce(contact_id, id) AS contact_id
            FROM ({members}) AS members
            FULL JOIN (SELECT * FROM webhook_events WHERE webhook_id = {sql.of(progress.id)}) AS sent ON contact_id = id
            WHERE (id IS NOT NULL) <> coalesce(type = 'contact.updated', false) OR state = 'due'
               OR (contact_id IS NOT NULL AND round IS DISTINCT FROM {sql.of(progress.round)})
        ) AS due LEFT JOIN profiles ON id = contact_id
        WHERE id IS NULL OR (updated_at, id) <= ({sql.of(progress.after_time)}, {sql.of(progress.after_id)})
        ORDER BY updated_at NULLS FIRST, contact_id LIMIT {most:d}
        """,
        *sql.arguments,
    )
    return [row["contact_id"] for row in rows]


async def due_erasures(connection: Connection, webhook_id: int, most: int) -> list[int]:
    """Those that a restore or a retry has left to be told."""
    rows = await connection.fetch(
        """
        SELECT contact_id FROM webhook_events WHERE webhook_id = $1 AND type = 'contact.erased' AND state = 'due'
        ORDER BY contact_id LIMIT $2
        """,
        *(webhook_id, most),
    )
    return [row["contact_id"] for row in rows]


async def due_ahead(
    connection: Connection, progress: WebhookProgress, wanted: ContactFilter, most: int
) -> tuple[int, datetime | None]:
    """How many changes past the checkpoint concern the receiver, and the time of the first."""
    sql = FilterSql(wanted)
    member = "true" if sql.is_everybody else f"status = 'active' AND {sql.where}"
    ((count, oldest),) = await connection.fetch(
        f"""
        SELECT count(*), min(updated_at) FROM (
            SELECT updated_at FROM profiles LEFT JOIN contact_index ON contact_id = id
            LEFT JOIN webhook_events AS sent ON webhook_id = {sql.of(progress.id)} AND sent.contact_id = id
            WHERE (updated_at, id) > ({sql.of(progress.after_time)}, {sql.of(progress.after_id)})
              AND ({member} OR type = 'contact.updated' OR state = 'due' OR (status = 'erased' AND type IS NOT NULL))
              AND (state = 'due' OR (round, version) IS DISTINCT FROM ({sql.of(progress.round)}::uuid, updated_at))
            ORDER BY updated_at, id LIMIT {most:d}
        ) AS due
        """,
        *sql.arguments,
    )
    return count, oldest


async def count_refused(connection: Connection, webhook_id: int) -> int:
    query = "SELECT count(*) FROM webhook_events WHERE webhook_id = $1 AND state = 'refused'"
    return int(await connection.fetchval(query, webhook_id))


async def refused(connection: Connection, webhook_id: int, before_id: int | None, most: int) -> list[RefusedEvent]:
    rows = await connection.fetch(
        """
        SELECT contact_id, event_id, type, at, error, card ->> 'email'
        FROM webhook_events LEFT JOIN profiles ON id = contact_id
        WHERE webhook_id = $1 AND state = 'refused' AND ($2::bigint IS NULL OR contact_id < $2)
        ORDER BY contact_id DESC LIMIT $3
        """,
        *(webhook_id, before_id, most),
    )
    return [RefusedEvent(*row) for row in rows]


async def make_due(connection: Connection, webhook_id: int, contact_ids: Collection[int] | None) -> int:
    """Of the refused events, these or all. Returns how many."""
    rows = await connection.fetch(
        """
        UPDATE webhook_events SET state = 'due'
        WHERE webhook_id = $1 AND state = 'refused' AND ($2::bigint[] IS NULL OR contact_id = ANY($2)) RETURNING true
        """,
        *(webhook_id, contact_ids),
    )
    return len(rows)
