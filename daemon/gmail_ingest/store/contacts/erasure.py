"""Removing a contact for good. Each needs a writing transaction."""

from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

from gmail_ingest.base.errors import Conflict
from gmail_ingest.contacts.claims import Authority
from gmail_ingest.contacts.hashing import address_hash
from gmail_ingest.contacts.identity import identity_key, is_own
from gmail_ingest.store.contacts import addresses, forgetting, hiding, profiles, unclaimed
from gmail_ingest.store.contacts.profiles import Retired
from gmail_ingest.store.messages import publications
from gmail_ingest.store.messages.message_search import message_words
from gmail_ingest.store.postgres.connection import Connection


class Erased(NamedTuple):
    addresses: list[str]  # none if the address was no contact's
    messages: int  # that lost their text


class Removals(NamedTuple):
    address_hashes: list[int]
    fingerprints: list[bytes]


async def erased_hashes(connection: Connection, hashes: Collection[int]) -> set[int]:
    rows = await connection.fetch("SELECT address_hash FROM erasures WHERE address_hash = ANY($1)", list(hashes))
    return {row["address_hash"] for row in rows}


async def erased_among(connection: Connection, keys: Collection[str]) -> set[str]:
    hashes = {address_hash(key): key for key in keys}
    return {hashes[found] for found in await erased_hashes(connection, hashes)}


async def erase(connection: Connection, email: str, now: datetime) -> Erased:
    """Erases the contact with all its addresses. An unknown address is barred too, and cleared from stored mail."""
    rows = await connection.fetch(
        """
        SELECT id, key, contact_id, own_contact_id FROM addresses
        WHERE contact_id = (SELECT contact_id FROM addresses WHERE key = $1)
        """,
        identity_key(email),
    )
    keys = {identity_key(email), *(row["key"] for row in rows)}
    own = await hiding.own_patterns(connection)
    if any(is_own(key, own) for key in keys):
        raise Conflict("That is one of your own addresses, and all its mail would lose its text; nothing was erased.")
    authored = await connection.fetch(
        """
        SELECT message_id FROM claims JOIN statements USING (address_id, digest) WHERE address_id = ANY($1)
          AND EXISTS (SELECT FROM jsonb_array_elements(said) AS claim WHERE (claim -> 3)::integer > $2)
        """,
        *([row["id"] for row in rows], Authority.THIRD_PARTY),
    )
    await hiding.forget_addresses(connection, keys)
    await addresses.delete(connection, [row["id"] for row in rows])
    await profiles.retire(connection, [Retired(row["own_contact_id"], "erased") for row in rows], now)
    await profiles.refresh(connection, {row["contact_id"] for row in rows}, now)
    messages = await _bar(connection, list(map(address_hash, keys)), {row["message_id"] for row in authored}, now)
    return Erased([row["key"] for row in rows], messages)


async def _bar(connection: Connection, hashes: list[int], authored: set[int], now: datetime) -> int:
    """Keeps the hashes, and clears the mail that names them. intake.py does the same to mail that comes later."""
    await connection.execute("INSERT INTO erasures SELECT unnest($1::bigint[]) ON CONFLICT DO NOTHING", hashes)
    headings = []
    issued = set()
    for message_id, *origin in await connection.fetch(
        "SELECT id, sender, sender_name, publication FROM messages WHERE named && $1", hashes
    ):
        if message_id in authored or address_hash(origin[0] or "") in hashes:
            issued.add(origin[2])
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
        UPDATE statements
        SET said = (
            SELECT jsonb_agg(jsonb_set(claim, '{6}', '""') ORDER BY place)
            FROM jsonb_array_elements(said) WITH ORDINALITY AS claims (claim, place)
        )
        WHERE (address_id, digest) IN (SELECT address_id, digest FROM claims WHERE message_id = ANY($1))
        RETURNING address_id
        """,
        message_ids,
    )
    await unclaimed.rebuild(connection, {row["address_id"] for row in others}, now)
    await publications.refresh(connection, issued - {None})
    return len(message_ids)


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
            UPDATE addresses SET contact_id = own_contact_id, merged_via = NULL
            WHERE contact_id IN (SELECT contact_id FROM addresses WHERE key = ANY($1)) RETURNING contact_id
            """,
            keys,
        )
        await profiles.refresh(connection, [row["contact_id"] for row in parted], now)
        for key in keys:
            await erase(connection, key, now)
        await _bar(connection, list(hashes), set(), now)
    rows = await connection.fetch(
        "SELECT id FROM messages WHERE fingerprint = ANY($1) AND state <> 'forgotten'", earlier.fingerprints
    )
    await forgetting.forget(connection, [row["id"] for row in rows], now)
    await connection.execute(
        """
        INSERT INTO messages (fingerprint, state, sources, imported, received_at, stored_at, words, named)
        SELECT unnest($1::bytea[]), 'forgotten', '{}', false, 'epoch', $2, '', '{}'
        """,
        *(list(set(earlier.fingerprints).difference((await removals(connection)).fingerprints)), now),
    )
