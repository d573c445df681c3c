"""Reads contacts."""

import asyncio
from collections.abc import AsyncGenerator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, cast

import asyncpg

from gmail_ingest.base.errors import Unknown
from gmail_ingest.contacts.card import Contact
from gmail_ingest.contacts.identity import identity_key
from gmail_ingest.store.contacts import addresses, erasure
from gmail_ingest.store.contacts.contact_filter import ContactFilter as ContactFilter
from gmail_ingest.store.contacts.filter_sql import LISTED, FilterSql, SortOrder
from gmail_ingest.store.postgres.connection import Connection
from gmail_ingest.store.postgres.database import Database

_KEYS = dict.fromkeys(("id", *Contact.__annotations__))  # jsonb forgets their order.
# PostgreSQL writes the times, which in Python would be a third of an export's work.
_COLUMNS = """
    profiles.id, card, btrim(to_json(first_seen)::text, '"'), btrim(to_json(last_seen)::text, '"'),
    btrim(to_json(created_at)::text, '"'), btrim(to_json(updated_at)::text, '"')
"""
_SEEN = "LEFT JOIN contact_index ON contact_id = profiles.id"
_SELECT = f"SELECT {_COLUMNS} FROM profiles {_SEEN}"
_BATCH = 250  # fits the socket's buffer, and keeps the daemon's other tasks waiting for 10 ms at most


@dataclass(frozen=True)
class ContactChange:
    id: int
    status: Literal["active", "merged", "removed", "erased"]
    merged_into: int | None
    updated_at: datetime
    contact: Contact | None  # None unless it is active


async def batches(database: Database, wanted: ContactFilter) -> AsyncGenerator[list[Contact], None]:
    """All that match, as of one moment, in constant memory. Oldest first, unless the filter has an order."""
    sql, order = FilterSql(wanted), SortOrder.named(wanted.order or "createdAt")
    async with database.reading() as connection, connection.transaction(readonly=True):
        cursor = await connection.cursor(
            f"SELECT {_COLUMNS} FROM {LISTED} WHERE {sql.where} ORDER BY {order.by(order.key, 'contact_id')}",
            *sql.arguments,
        )
        fetching = asyncio.create_task(cursor.fetch(_BATCH))
        try:
            while rows := await fetching:
                fetching = asyncio.create_task(cursor.fetch(_BATCH))
                await asyncio.sleep(0)  # The request leaves now, so PostgreSQL works while the caller does.
                yield list(map(_contact, rows))
        finally:
            await asyncio.gather(fetching, return_exceptions=True)


async def newest_id(connection: Connection) -> int:
    newest: int = await connection.fetchval("SELECT coalesce(max(id), 0) FROM profiles")
    return newest


async def changes(connection: Connection, after: tuple[datetime, int], most: int) -> list[ContactChange]:
    """In the order of their commits, so that none can later appear before one that has been read."""
    rows = await connection.fetch(
        f"""
        SELECT {_COLUMNS}, status, merged_into, updated_at
        FROM (SELECT * FROM profiles WHERE (updated_at, id) > ($1, $2) ORDER BY updated_at, id LIMIT $3) AS profiles
        {_SEEN}
        ORDER BY updated_at, profiles.id
        """,
        *(*after, most),
    )
    return list(map(_change, rows))


async def changes_of(connection: Connection, ids: list[int]) -> list[ContactChange]:
    """The feed's items for these contacts."""
    rows = await connection.fetch(
        f"SELECT {_COLUMNS}, status, merged_into, updated_at FROM profiles {_SEEN} WHERE profiles.id = ANY($1)", ids
    )
    return list(map(_change, rows))


async def get(connection: Connection, contact_id: int) -> Contact:
    row = await connection.fetchrow(f"{_SELECT} WHERE profiles.id = $1 AND status = 'active'", contact_id)
    if not row:
        raise Unknown(f"There is no contact {contact_id}; it may have been merged, hidden or erased.")
    return _contact(row)


async def merged_into(connection: Connection, contact_id: int) -> int | None:
    found: int | None = await connection.fetchval("SELECT merged_into FROM profiles WHERE id = $1", contact_id)
    return found


async def id_of(connection: Connection, email: str) -> int:
    contact_id: int | None = await connection.fetchval(
        """
        SELECT profiles.id FROM addresses JOIN profiles ON profiles.id = contact_id
        WHERE key = $1 AND status = 'active'
        """,
        identity_key(email),
    )
    if contact_id is None:
        raise Unknown(f"No contact has the address {email}; check its spelling.")
    return contact_id


async def would_be_added(connection: Connection, keys: Sequence[str]) -> list[str]:
    """Those of these addresses that are not contacts yet, and are neither erased nor hidden."""
    rows = await connection.fetch(
        "SELECT key FROM addresses JOIN profiles ON profiles.id = contact_id WHERE key = ANY($1) AND status = 'active'",
        keys,
    )
    barred = await erasure.erased_among(connection, keys) | await addresses.hidden_among(connection, keys)
    barred.update(row["key"] for row in rows)
    return [key for key in keys if key not in barred]


async def with_ids(connection: Connection, ids: list[int]) -> list[Contact]:
    rows = await connection.fetch(
        f"{_SELECT} WHERE profiles.id = ANY($1) AND status = 'active' ORDER BY profiles.id DESC", ids
    )
    return list(map(_contact, rows))


async def by_id(connection: Connection, ids: list[int]) -> dict[int, Contact]:
    return {contact["id"]: contact for contact in await with_ids(connection, ids)}


def _change(row: asyncpg.Record) -> ContactChange:
    return ContactChange(row["id"], row["status"], row["merged_into"], row["updated_at"], row["card"] and _contact(row))


def _contact(row: asyncpg.Record) -> Contact:
    contact = _KEYS.copy()
    contact.update(row[1])
    contact["id"], contact["firstSeen"], contact["lastSeen"] = row[0], row[2], row[3]
    contact["createdAt"], contact["updatedAt"] = row[4], row[5]
    return cast(Contact, contact)
