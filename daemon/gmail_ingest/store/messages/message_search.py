"""Finds a message by its id or its contact, and tells what became of it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from gmail_ingest.base.clock import UNDATED
from gmail_ingest.base.errors import Unknown
from gmail_ingest.base.folding import folded_words
from gmail_ingest.base.gmail_links import gmail_message_url
from gmail_ingest.store.postgres.connection import Connection

Position = tuple[datetime, int]

_GMAIL_ID = re.compile(r"[0-9a-z_-]{1,64}")


@dataclass(frozen=True)
class Message:
    id: int | None  # None for one that is waiting or was skipped, unless the other feed has stored it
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
    state_changed_at: datetime | None = None  # by a discard, a retry or forgetting
    gmail_url: str | None = None
    # Of one that is waiting or was skipped:
    discovered_at: datetime | None = None
    skip_reason: str | None = None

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
    return await with_ids(connection, [row["message_id"] for row in rows])


async def get(connection: Connection, reference: str) -> Message:
    """By Gmail's id, or else by ours."""
    found = await with_gmail_id(connection, reference)
    if not found and reference.isascii() and reference.isdecimal() and len(reference) < 19:
        found = await with_ids(connection, [int(reference)])
        retried = "SELECT gmail_id FROM ledger WHERE dead_letter_id = $1"
        found = found or await with_gmail_id(connection, await connection.fetchval(retried, int(reference)) or "")
    if not found:
        raise Unknown("No message has that id; search the messages by subject or sender.")
    return found[0]


async def fates(connection: Connection, message: Message) -> list[LedgerRow]:
    rows = await connection.fetch(
        """
        SELECT address, gmail_id, source_id, state, skip_reason, discovered_at,
               CASE WHEN skip_reason IN ('discarded', 'forgotten') THEN $3::timestamptz
                    WHEN state = 'processed' THEN greatest(settled_at, $3) ELSE settled_at END,
               failures, last_error
        FROM ledger JOIN mailboxes ON mailboxes.id = mailbox_id
        WHERE message_id = $1 OR gmail_id = $2 ORDER BY address, gmail_id, source_id
        """,
        *(message.id, message.gmail_id, message.state_changed_at),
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


async def with_gmail_id(connection: Connection, text: str) -> list[Message]:
    if not _GMAIL_ID.fullmatch(gmail_id := text.strip().lower()):
        return []
    rows = await connection.fetch(
        """
        SELECT min(message_id) AS id, address, max(state) AS state, array_agg(source_id ORDER BY source_id) AS feeds,
               max(received_at) AS received_at, max(sender) AS sender, max(sender_name) AS sender_name,
               max(subject) AS subject, min(discovered_at) AS discovered_at,
               CASE WHEN max(state) = 'skipped' THEN max(skip_reason) END AS skip_reason
        FROM ledger JOIN mailboxes ON mailboxes.id = mailbox_id WHERE gmail_id = $1 GROUP BY address
        """,
        gmail_id,
    )
    stored = await with_ids(connection, [row["id"] for row in rows if row["id"]])
    return stored + [message_from({**row, "gmail_id": gmail_id}) for row in rows if not row["id"]]


async def with_ids(connection: Connection, ids: Sequence[int]) -> list[Message]:
    rows = await connection.fetch(
        """
        SELECT id, gmail_id, address, state, sources AS feeds, nullif(received_at, 'epoch') AS received_at, sender,
               sender_name, subject, publication, imported, size, stored_at, state_changed_at
        FROM messages LEFT JOIN LATERAL (
            SELECT gmail_id, address FROM ledger JOIN mailboxes ON mailboxes.id = mailbox_id
            WHERE message_id = messages.id ORDER BY gmail_id || '' LIMIT 1
        ) AS origin ON true
        WHERE id = ANY($1) ORDER BY messages.received_at DESC, id DESC
        """,
        ids,
    )
    return [message_from({**row}) for row in rows]


def message_from(columns: dict[str, Any]) -> Message:
    """They are its fields, and the `address` of its mailbox."""
    mailbox, gmail_id = columns.pop("address"), columns["gmail_id"]
    return Message(**columns, gmail_url=gmail_id and gmail_message_url(mailbox, gmail_id))
