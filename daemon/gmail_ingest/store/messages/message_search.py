"""Finds messages, and tells what became of each."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from gmail_ingest.base.clock import UNDATED
from gmail_ingest.base.errors import Unknown
from gmail_ingest.base.folding import folded_words
from gmail_ingest.store.postgres import searching
from gmail_ingest.store.postgres.connection import Connection

Position = tuple[datetime, int]

_FARTHER = 4
_GMAIL_ID = re.compile(r"[0-9a-z_-]{1,64}")
_EARLIER = "($1::timestamptz IS NULL OR (received_at, id) < ($1, $2::bigint))"


@dataclass(frozen=True)
class Message:
    id: int | None  # None for one that is waiting or was skipped: only its Gmail id is known.
    gmail_id: str | None
    state: Literal["processed", "quarantined", "discarded", "forgotten", "waiting", "skipped"]
    feeds: list[str]
    received_at: datetime | None = None
    sender: str | None = None
    sender_name: str | None = None
    subject: str | None = None
    publication: str | None = None
    imported: bool = False
    size: int | None = None
    stored_at: datetime | None = None

    @property
    def position(self) -> Position:
        return self.received_at or UNDATED, self.id or 0


@dataclass(frozen=True)
class LedgerRow:
    """A row of the ledger."""

    mailbox: str
    gmail_id: str
    source_id: str
    state: Literal["waiting", "processed", "skipped", "quarantined"]
    skip_reason: str | None
    discovered_at: datetime
    settled_at: datetime | None
    failures: int
    last_error: str | None


@dataclass(frozen=True)
class Said:
    field: str
    value: str


@dataclass(frozen=True)
class MentionedContact:
    """What a message said of a contact."""

    id: int
    email: str
    name: str | None
    said: list[Said]


def message_words(*heading: str | None) -> str:
    """The input for `messages.words`."""
    return " ".join(set(folded_words(" ".join(filter(None, heading)))))


async def newest(connection: Connection, search: str, before: Position | None, most: int) -> list[Message]:
    """Each word of the search must begin a word of the subject, the sender or the publication."""
    if exact := await _with_gmail_id(connection, search):
        return exact
    words = list(dict.fromkeys(folded_words(search)))[: searching.MOST_TERMS]
    if search.strip() and not words:
        return []
    lexemes = [searching.lexeme(word, prefix=True) for word in words]
    arguments = (*(before or (None, None)), most, searching.all_of(lexemes) or None)
    nearby = f"""
        SELECT id FROM (
            SELECT id, received_at, words FROM messages WHERE {_EARLIER} ORDER BY received_at DESC, id DESC LIMIT $5
        ) AS nearby
        WHERE $4::text IS NULL OR words @@ $4::text::tsquery ORDER BY received_at DESC, id DESC LIMIT $3
    """
    rows = await connection.fetch(nearby, *arguments, searching.NEARBY_ROWS if lexemes else most)
    if lexemes and most / _FARTHER <= len(rows) < most:  # At this rate, reading on beats thousands of look-ups.
        rows = await connection.fetch(nearby, *arguments, 2 * _FARTHER * searching.NEARBY_ROWS)
    if len(rows) < most and lexemes:
        rows = await searching.fetch_by_index(
            connection,
            f"""
            WITH found AS MATERIALIZED (
                SELECT id, received_at FROM messages WHERE words @@ $5::text::tsquery
                  AND coalesce(words @@ $4::text::tsquery AND {_EARLIER}, false)  -- which no index then serves
            )
            SELECT id FROM found ORDER BY received_at DESC, id DESC LIMIT $3
            """,
            *(*arguments, searching.all_of(await _telling(connection, lexemes))),
        )
    return await _with_ids(connection, [row["id"] for row in rows])


async def of_contact(connection: Connection, contact_id: int, before: Position | None, most: int) -> list[Message]:
    rows = await connection.fetch(
        """
        SELECT received_at, message_id FROM addresses, LATERAL (
            SELECT received_at, message_id FROM claims
            WHERE address_id = addresses.id
              AND ($1::timestamptz IS NULL OR (received_at, message_id) < ($1, $2::bigint))
            ORDER BY received_at DESC, message_id DESC LIMIT 2 * $3  -- A message has a claim for each feed.
        ) AS latest
        WHERE contact_id = $4 GROUP BY 1, 2 ORDER BY 1 DESC, 2 DESC LIMIT $3
        """,
        *(*(before or (None, None)), most, contact_id),
    )
    return await _with_ids(connection, [row["message_id"] for row in rows])


async def get(connection: Connection, reference: str) -> Message:
    """By Gmail's id, or else by ours."""
    found = await _with_gmail_id(connection, reference)
    if not found and reference.isascii() and reference.isdecimal() and len(reference) < 19:
        found = await _with_ids(connection, [int(reference)])
    if not found:
        raise Unknown("No message has that id; search the messages by subject or sender.")
    return found[0]


async def fates(connection: Connection, message: Message) -> list[LedgerRow]:
    rows = await connection.fetch(
        """
        SELECT address, gmail_id, source_id, state, skip_reason, discovered_at, settled_at, failures, last_error
        FROM ledger JOIN mailboxes ON mailboxes.id = mailbox_id
        WHERE message_id = $1 OR gmail_id = $2 ORDER BY address, gmail_id, source_id
        """,
        *(message.id, message.gmail_id),
    )
    return [LedgerRow(*row) for row in rows]


async def mentions(connection: Connection, message_id: int) -> list[MentionedContact]:
    rows = await connection.fetch(
        """
        SELECT profiles.id, card ->> 'email', coalesce(card ->> 'name', card ->> 'organization'), jsonb_agg(said)
        FROM claims JOIN statements USING (address_id, digest) JOIN addresses ON addresses.id = address_id
        JOIN profiles ON profiles.id = contact_id
        WHERE message_id = $1 AND status = 'active' GROUP BY profiles.id ORDER BY profiles.id
        """,
        message_id,
    )
    return [
        MentionedContact(
            number, email, name, list(dict.fromkeys(Said(*claim[:2]) for said in readings for claim in said))
        )
        for number, email, name, readings in rows
    ]


async def _telling(connection: Connection, lexemes: list[str]) -> list[str]:
    """Looking a common prefix up, such as the "com" of an address, costs more than it rules out."""
    if len(lexemes) == 1:
        return lexemes
    rows = await connection.fetch(
        """
        SELECT lexeme FROM unnest($1::text[]) AS lexeme,
             (SELECT words FROM messages ORDER BY received_at DESC, id DESC LIMIT $2) AS sample
        WHERE words @@ lexeme::tsquery GROUP BY lexeme HAVING count(*) >= $3 ORDER BY count(*)
        """,
        *(lexemes, searching.SAMPLE_ROWS, searching.COMMON_IN_SAMPLE),
    )
    common = [row["lexeme"] for row in rows]
    return [lexeme for lexeme in lexemes if lexeme not in common] or common[:3]


async def _with_gmail_id(connection: Connection, text: str) -> list[Message]:
    if not _GMAIL_ID.fullmatch(gmail_id := text.strip().lower()):
        return []
    rows = await connection.fetch(
        """
        SELECT min(message_id), max(state), array_agg(source_id ORDER BY source_id)
        FROM ledger WHERE gmail_id = $1 GROUP BY mailbox_id
        """,
        gmail_id,
    )
    stored = await _with_ids(connection, [row[0] for row in rows if row[0]])
    return stored + [Message(None, gmail_id, state, feeds) for number, state, feeds in rows if not number]


async def _with_ids(connection: Connection, ids: Sequence[int]) -> list[Message]:
    rows = await connection.fetch(
        """
        SELECT id, (SELECT min(gmail_id || '') FROM ledger WHERE message_id = id), state, sources,
               nullif(received_at, 'epoch'), sender, sender_name, subject, publication, imported, size, stored_at
        FROM messages WHERE id = ANY($1) ORDER BY received_at DESC, id DESC
        """,
        ids,
    )
    return [Message(*row) for row in rows]
