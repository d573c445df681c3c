"""Every address that must not be mailed, whether it is a contact, is hidden, or has only ever bounced."""

from collections.abc import AsyncGenerator
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple

from gmail_ingest.base.clock import UNDATED
from gmail_ingest.contacts.search_terms import search_words
from gmail_ingest.store.postgres.connection import Connection
from gmail_ingest.store.postgres.searching import containing

BarringReason = Literal["opted_out", "team", "left", "bounced"]

_BATCH = 1000
_REASON = "CASE WHEN type = 'opted_out' AND author IS NOT NULL THEN 'team' ELSE type END"
_MATCHES = f"type <> 'moved' AND search LIKE ALL($1) AND ($2::text IS NULL OR {_REASON} = $2)"
# An address is listed once, for its gravest reason. In that order the types happen to sort backwards.
_QUERY = f"""
    SELECT email, {_REASON}, nullif(at, 'epoch'),
           (SELECT contact_id FROM contact_index WHERE contact_id = found.contact_id),
           name, detail, line, message_id, author, address_id
    FROM (
        SELECT * FROM events
        WHERE {_MATCHES} AND (at, address_id) < (coalesce($3::timestamptz, 'infinity'), $4)
          AND ($2 IS NOT NULL OR type = 'opted_out' OR NOT EXISTS (
              SELECT FROM events AS graver
              WHERE address_id = events.address_id AND type > events.type AND type <> 'moved' OFFSET 0
          ))
        ORDER BY at DESC, address_id DESC LIMIT $5
    ) AS found ORDER BY at DESC, address_id DESC
"""


class BarringFilter(NamedTuple):
    search: str = ""
    reason: BarringReason | None = None

    @property
    def arguments(self) -> tuple[list[str], str | None]:
        return containing(search_words(self.search)), self.reason


@dataclass(frozen=True)
class BarredAddress:
    email: str
    reason: BarringReason
    at: datetime | None
    contact_id: int | None  # None if it is hidden, or no contact
    name: str | None
    detail: str  # a bounce's status, or the other address with which its owner opted out
    line: str
    message_id: int | None
    author: str | None
    id: int

    @property
    def position(self) -> tuple[datetime, int]:
        return self.at or UNDATED, self.id


async def page(
    connection: Connection, wanted: BarringFilter, before: tuple[datetime, int] | None, most: int
) -> list[BarredAddress]:
    """Newest first."""
    rows = await connection.fetch(_QUERY, *wanted.arguments, *(before or (None, 0)), most)
    return [BarredAddress(*row) for row in rows]


async def batches(connection: Connection, wanted: BarringFilter) -> AsyncGenerator[list[BarredAddress], None]:
    """All of them, as of one moment."""
    async with connection.transaction(readonly=True):
        cursor = await connection.cursor(_QUERY, *wanted.arguments, None, 0, None)
        while rows := await cursor.fetch(_BATCH):
            yield [BarredAddress(*row) for row in rows]


async def count(connection: Connection, wanted: BarringFilter) -> int:
    total: int = await connection.fetchval(
        f"SELECT count(DISTINCT address_id) FROM events WHERE {_MATCHES}", *wanted.arguments
    )
    return total
