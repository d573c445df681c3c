"""Removing a contact, a message or a mailbox for good. Each needs a writing transaction."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from gmail_ingest.base.errors import Conflict, Unknown
from gmail_ingest.contacts.claims import Authority
from gmail_ingest.contacts.hashing import address_hash
from gmail_ingest.contacts.identity import identity_key, is_own
from gmail_ingest.store.contacts import addresses, own_addresses, profiles
from gmail_ingest.store.ledger import ledger
from gmail_ingest.store.ledger.mailbox_lock import require_no_daemon
from gmail_ingest.store.messages.message_search import message_words
from gmail_ingest.store.postgres.connection import Connection


class Erased(NamedTuple):
    addresses: list[str]  # none if the address was no contact's
    messages: int  # that lost their text


class Removals(NamedTuple):
    address_hashes: list[int]
    fingerprints: list[bytes]


async def erase(connection: Connection, email: str, now: datetime) -> Erased:
    """Erases the contact with all its addresses. An unknown address is barred too, and cleared from stored mail."""
    rows = await connection.fetch(
        """
        WITH contact AS (SELECT coalesce(merged_into, id) AS id FROM addresses WHERE key = $1)
        DELETE FROM addresses USING contact WHERE contact.id IN (addresses.id, merged_into)
        RETURNING addresses.id, key
        """,
        identity_key(email),
    )
    keys = {identity_key(email), *(row["key"] for row in rows)}
    sent_as = {
        row["pattern"] for row in await connection.fetch("SELECT pattern FROM own_addresses WHERE NOT from_settings")
    }
    if any(is_own(key, sent_as) for key in keys):
        raise Conflict("That is the mailbox's own address, and all its mail would lose its text; nothing was erased.")
    hashes = [address_hash(key) for key in keys]
    authored = await connection.fetch(
        """
        WITH erased AS (DELETE FROM claims WHERE address_id = ANY($1) RETURNING message_id, said)
        SELECT message_id FROM erased
        WHERE EXISTS (SELECT FROM jsonb_array_elements(said) AS claim WHERE (claim -> 3)::integer > $2)
        """,
        *([row["id"] for row in rows], Authority.THIRD_PARTY),
    )
    await profiles.retire(connection, [(row["id"], "erased", None) for row in rows], now)
    messages = await _bar(connection, hashes, {row["message_id"] for row in authored})
    return Erased([row["key"] for row in rows], messages)


async def _bar(connection: Connection, hashes: list[int], authored: set[int]) -> int:
    """Keeps the hashes, and clears the mail that names them. intake.py does the same to mail that comes later."""
    await connection.execute("INSERT INTO erasures SELECT unnest($1::bigint[]) ON CONFLICT DO NOTHING", hashes)
    headings = []
    for message_id, *origin in await connection.fetch(
        "SELECT id, sender, sender_name, publication FROM messages WHERE named && $1", hashes
    ):
        if message_id in authored or address_hash(origin[0] or "") in hashes:
            origin = [None, None, None]
        headings.append((message_id, *origin, message_words(*origin)))
    if not headings:
        return 0
    await connection.execute(
        """
        UPDATE messages
        SET sender = new.sender, sender_name = new.sender_name, publication = new.publication, subject = NULL,
            words = new.words::tsvector
        FROM unnest($1::bigint[], $2::text[], $3::text[], $4::text[], $5::text[])
            AS new (id, sender, sender_name, publication, words)
        WHERE messages.id = new.id
        """,
        *zip(*headings, strict=True),
    )
    message_ids = [heading[0] for heading in headings]
    await connection.execute("DELETE FROM message_texts WHERE message_id = ANY($1)", message_ids)
    await connection.execute("UPDATE quarantine SET raw_payload = NULL WHERE message_id = ANY($1)", message_ids)
    others = await connection.fetch(
        """
        UPDATE claims
        SET said = (
            SELECT jsonb_agg(jsonb_set(claim, '{6}', '""') ORDER BY place)
            FROM jsonb_array_elements(said) WITH ORDINALITY AS claims (claim, place)
        )
        WHERE message_id = ANY($1) RETURNING address_id
        """,
        message_ids,
    )
    await addresses.rebuild(connection, {row["address_id"] for row in others})
    return len(message_ids)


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


async def forget(connection: Connection, message_ids: Sequence[int], now: datetime) -> int:
    """Keeps only the fingerprint, which stops a message from returning. Returns how many contacts went with it."""
    await connection.execute(
        """
        UPDATE messages
        SET state = 'forgotten', sender = NULL, sender_name = NULL, subject = NULL, publication = NULL,
            words = '', named = '{}'
        WHERE id = ANY($1)
        """,
        message_ids,
    )
    await connection.execute("DELETE FROM message_texts WHERE message_id = ANY($1)", message_ids)
    await connection.execute("DELETE FROM quarantine WHERE message_id = ANY($1)", message_ids)
    await ledger.follow_messages(connection, message_ids)
    return await _unlearn(connection, message_ids, now)


async def _unlearn(connection: Connection, message_ids: Sequence[int], now: datetime) -> int:
    """Removes these messages' claims, and returns how many contacts were known from them alone."""
    address_ids = await connection.fetchval(
        """
        WITH removed AS (DELETE FROM claims WHERE message_id = ANY($1) RETURNING address_id)
        SELECT ARRAY(SELECT DISTINCT address_id FROM removed)
        """,
        message_ids,
    )
    active = "SELECT count(*) FROM profiles WHERE id = ANY($1) AND status = 'active'"
    before: int = await connection.fetchval(active, address_ids)
    await addresses.rebuild(connection, address_ids)
    await connection.execute(
        """
        UPDATE addresses SET edits = '[]' WHERE id = ANY($1) AND edits <> '[]' AND NOT EXISTS (
            SELECT FROM addresses AS member
            WHERE coalesce(addresses.merged_into, addresses.id) IN (member.id, member.merged_into) AND evidence <> '[]'
        )
        """,
        address_ids,
    )
    await profiles.refresh(connection, address_ids, now)
    await addresses.drop_unclaimed(connection, address_ids)
    after: int = await connection.fetchval(active, address_ids)
    return before - after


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
    await connection.execute("DELETE FROM mailboxes WHERE id = $1", mailbox_id)
    await connection.execute("DELETE FROM ledger_counts WHERE mailbox_id = $1", mailbox_id)
    await connection.execute("DELETE FROM ingestion_runs WHERE mailbox = $1", address)
    await connection.execute("DELETE FROM messages WHERE id = ANY($1)", message_ids)
    contacts = await _unlearn(connection, message_ids, now)
    await own_addresses.drop(connection, address)
    return len(message_ids), contacts


async def removals(connection: Connection) -> Removals:
    row = await connection.fetchrow(
        "SELECT ARRAY(SELECT * FROM erasures), ARRAY(SELECT fingerprint FROM messages WHERE state = 'forgotten')"
    )
    return Removals._make(row or ())


async def repeat(connection: Connection, earlier: Removals, now: datetime) -> None:
    """Erases and forgets again what a restored backup has brought back."""
    present = await removals(connection)
    if hashes := set(earlier.address_hashes).difference(present.address_hashes):
        keys = [key for (key,) in await connection.fetch("SELECT key FROM addresses") if address_hash(key) in hashes]
        # The backup may hold a merge that was undone before the erasure, and its other half must stay.
        parted = await connection.fetch(
            """
            WITH contact AS (SELECT coalesce(merged_into, id) AS id FROM addresses WHERE key = ANY($1))
            UPDATE addresses SET merged_into = NULL, merged_via = NULL FROM contact
            WHERE contact.id IN (addresses.id, merged_into) RETURNING addresses.id
            """,
            keys,
        )
        await profiles.refresh(connection, [row["id"] for row in parted], now)
        for key in keys:
            await erase(connection, key, now)
        await _bar(connection, list(hashes), set())
    rows = await connection.fetch(
        "SELECT id FROM messages WHERE fingerprint = ANY($1) AND state <> 'forgotten'", earlier.fingerprints
    )
    await forget(connection, [row["id"] for row in rows], now)
    await connection.execute(
        """
        INSERT INTO messages (fingerprint, state, sources, imported, received_at, stored_at, words, named)
        SELECT unnest($1::bytea[]), 'forgotten', '{}', false, 'epoch', $2, '', '{}'
        """,
        *(list(set(earlier.fingerprints).difference((await removals(connection)).fingerprints)), now),
    )
