"""Reads contacts."""

from collections.abc import AsyncGenerator
from dataclasses import astuple, dataclass
from datetime import datetime
from typing import cast

import asyncpg

from gmail_ingest.contacts.card import Card, Contact
from gmail_ingest.contacts.identity import identity_key
from gmail_ingest.errors import Unknown
from gmail_ingest.sources import Source
from gmail_ingest.store.database import Connection, Database

_BATCH = 2000
_CARD_KEYS = dict.fromkeys(("id", *Card.__annotations__))  # jsonb forgets their order.
_SELECT = """
    SELECT profiles.id, card, created_at, updated_at, seen.first, seen.last
    FROM profiles, LATERAL (
        SELECT min(first_seen) AS first, max(last_seen) AS last FROM addresses
        WHERE addresses.id = profiles.id OR addresses.merged_into = profiles.id
    ) AS seen
"""
_MATCHES_FILTER = """
    status = 'active'
    AND ($1::text IS NULL OR card -> 'feeds' ? $1)
    AND ($2::text IS NULL OR card ->> 'kind' = $2)
    AND ($3::timestamptz IS NULL OR updated_at >= $3)
    AND ($4 OR card -> 'bounced' = 'false')
"""


@dataclass(frozen=True)
class ContactFilter:
    feed: Source | None = None
    kind: str | None = None
    changed_since: datetime | None = None
    include_bounced: bool = False


async def batches(database: Database, wanted: ContactFilter) -> AsyncGenerator[list[Contact], None]:
    """All that match, as of one moment, in constant memory."""
    async with database.reading() as connection, connection.transaction(readonly=True):
        cursor = await connection.cursor(f"{_SELECT} WHERE {_MATCHES_FILTER} ORDER BY profiles.id", *astuple(wanted))
        while rows := await cursor.fetch(_BATCH):
            yield list(map(_contact, rows))


async def get(connection: Connection, contact_id: int) -> Contact:
    row = await connection.fetchrow(f"{_SELECT} WHERE profiles.id = $1 AND status = 'active'", contact_id)
    if not row:
        raise Unknown(f"There is no contact {contact_id}; it may have been merged or erased.")
    return _contact(row)


async def id_of(connection: Connection, email: str) -> int:
    contact_id: int | None = await connection.fetchval(
        """
        SELECT profiles.id FROM addresses JOIN profiles ON profiles.id = coalesce(addresses.merged_into, addresses.id)
        WHERE key = $1 AND status = 'active'
        """,
        identity_key(email),
    )
    if contact_id is None:
        raise Unknown(f"No contact has the address {email}; check its spelling.")
    return contact_id


async def likely_duplicates(connection: Connection) -> list[list[Card]]:
    """Groups of contacts with the same name. They are suggestions: nothing merges by itself."""
    rows = await connection.fetch(
        """
        SELECT jsonb_agg(card ORDER BY id) FROM profiles WHERE name_key IS NOT NULL
        GROUP BY name_key HAVING count(*) > 1 ORDER BY name_key
        """
    )
    return [row[0] for row in rows]


def _contact(row: asyncpg.Record) -> Contact:
    contact_id, card, created, updated, first, last = row
    times = {
        "firstSeen": first and first.isoformat(),
        "lastSeen": last and last.isoformat(),
        "createdAt": created.isoformat(),
        "updatedAt": updated.isoformat(),
    }
    return cast(Contact, {**_CARD_KEYS, **card, **times, "id": contact_id})
