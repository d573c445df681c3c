"""A publication's issues, and who sends them and is named in them."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from gmail_ingest.contacts.card import Contact
from gmail_ingest.contacts.identity import identity_key
from gmail_ingest.store.contacts import contacts
from gmail_ingest.store.messages.message_search import Position
from gmail_ingest.store.messages.publications import IS_ISSUE, SENDER, SENDER_NAME
from gmail_ingest.store.postgres.connection import Connection


class IssueHeading(NamedTuple):
    id: int  # of its message
    received_at: datetime
    key: str
    sender: str | None
    sender_name: str | None


@dataclass(frozen=True)
class NamedInIssues:
    contact: Contact
    issues: int
    last_named_at: datetime
    message_id: int  # of the last
    sends: bool  # The issues come from this contact.


async def newest(connection: Connection, publication_id: int, before: Position | None, most: int) -> list[IssueHeading]:
    rows = await connection.fetch(
        f"""
        SELECT id, received_at, key, sender, sender_name FROM publication_keys, LATERAL (
            SELECT id, received_at, {SENDER}, {SENDER_NAME} FROM messages
            WHERE publication = key AND {IS_ISSUE} AND (received_at, id) < (coalesce($2::timestamptz, 'infinity'), $3)
            ORDER BY received_at DESC, id DESC LIMIT $4
        ) AS latest
        WHERE publication_id = $1 ORDER BY received_at DESC, id DESC LIMIT $4
        """,
        *(publication_id, *(before or (None, 0)), most),
    )
    return list(map(IssueHeading._make, rows))


async def named_in(connection: Connection, issues: list[IssueHeading], most: int) -> list[NamedInIssues]:
    """Those in most of these issues first."""
    senders = {identity_key(address) for issue in issues for address in (issue.sender, issue.key) if address}
    rows = await connection.fetch(
        """
        SELECT contact_id, count(DISTINCT message_id), max(received_at),
               (array_agg(message_id ORDER BY received_at DESC))[1], bool_or(key = ANY($2))
        FROM claims JOIN addresses ON addresses.id = address_id JOIN contact_index USING (contact_id)
        WHERE message_id = ANY($1) GROUP BY contact_id ORDER BY 2 DESC, 3 DESC, 1 LIMIT $3
        """,
        *([issue.id for issue in issues], list(senders), most),
    )
    found = {contact["id"]: contact for contact in await contacts.with_ids(connection, [row[0] for row in rows])}
    return [NamedInIssues(found[contact_id], *rest) for contact_id, *rest in rows if contact_id in found]
