"""Removing messages, or all of a mailbox's, for good. Each needs a writing transaction."""

from collections.abc import Sequence
from datetime import datetime

import asyncpg

from gmail_ingest.base.errors import Unknown
from gmail_ingest.store.contacts import claims, hiding, unclaimed
from gmail_ingest.store.contacts.unclaimed import Unlisted
from gmail_ingest.store.ledger import ledger
from gmail_ingest.store.ledger.mailbox_lock import require_no_daemon
from gmail_ingest.store.messages import publications
from gmail_ingest.store.postgres.connection import Connection


async def find_message(connection: Connection, reference: str) -> int:
    """By Gmail's id, or else by ours."""
    message_id: int | None = await connection.fetchval(
        """
        SELECT coalesce((SELECT min(message_id) FROM ledger WHERE gmail_id = $1),
                        (SELECT id FROM messages WHERE id = $2))
        """,
        reference.lower(),
        int(reference) if reference.isdecimal() and len(reference) < 19 else None,
    )
    if message_id is None:
        raise Unknown(f"No stored message has the id {reference}; the console's Messages page shows each one's id.")
    return message_id


async def forget(connection: Connection, message_ids: Sequence[int], now: datetime) -> Unlisted:
    """Keeps only the fingerprint, which stops a message from returning."""
    origins = await _origins(connection, message_ids)
    await connection.execute(
        """
        UPDATE messages
        SET state = 'forgotten', sender = NULL, sender_name = NULL, subject = NULL, publication = NULL, sent = false,
            words = '', named = '{}', state_changed_at = $2
        WHERE id = ANY($1)
        """,
        *(message_ids, now),
    )
    await connection.execute("DELETE FROM message_texts WHERE message_id = ANY($1)", message_ids)
    await connection.execute("DELETE FROM quarantine WHERE message_id = ANY($1)", message_ids)
    await ledger.follow_messages(connection, message_ids)
    return await _unlearn(connection, message_ids, origins, now)


async def remove_mailbox(connection: Connection, address: str, now: datetime) -> tuple[int, int]:
    """Returns how many messages and contacts went. Mail that another mailbox also holds stays."""
    mailbox_id = await connection.fetchval("SELECT id FROM mailboxes WHERE address = $1", address)
    if mailbox_id is None:
        raise Unknown(f"The database holds no mailbox {address}; `gmail-ingest mailboxes list` shows those it does.")
    await require_no_daemon(connection, mailbox_id)
    message_ids = await connection.fetchval(
        """
        SELECT ARRAY(
            SELECT message_id FROM ledger JOIN messages ON id = message_id
            WHERE messages.state <> 'forgotten' GROUP BY message_id HAVING bool_and(mailbox_id = $1)
        )
        """,
        mailbox_id,
    )
    origins = await _origins(connection, message_ids)
    await connection.execute("DELETE FROM mailboxes WHERE id = $1", mailbox_id)
    await connection.execute("DELETE FROM ledger_counts WHERE mailbox_id = $1", mailbox_id)
    await connection.execute("DELETE FROM ingestion_runs WHERE mailbox = $1", address)
    await connection.execute("DELETE FROM messages WHERE id = ANY($1)", message_ids)
    unlisted = await _unlearn(connection, message_ids, origins, now)
    await hiding.drop_mailbox(connection, address)
    return len(message_ids), unlisted.contacts


async def _origins(connection: Connection, message_ids: Sequence[int]) -> list[asyncpg.Record]:
    return await connection.fetch(
        "SELECT DISTINCT publication, CASE WHEN sent THEN sender END AS sent_as FROM messages WHERE id = ANY($1)",
        message_ids,
    )


async def _unlearn(
    connection: Connection, message_ids: Sequence[int], origins: list[asyncpg.Record], now: datetime
) -> Unlisted:
    unlisted = await unclaimed.after_forgetting(connection, await claims.withdraw_all(connection, message_ids), now)
    await publications.refresh(connection, {row["publication"] for row in origins} - {None})
    await hiding.unlearn_senders(connection, {row["sent_as"] for row in origins} - {None}, now)
    return unlisted
