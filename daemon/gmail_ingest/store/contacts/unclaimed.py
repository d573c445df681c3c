"""Removes the addresses of which nothing is known any more."""

from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

from gmail_ingest.contacts.address import AddressRecord, details_of
from gmail_ingest.store.contacts import addresses, claims, profiles
from gmail_ingest.store.postgres.connection import Connection


class Unlisted(NamedTuple):
    contacts: int
    merged_addresses: int  # of contacts that stay


async def rebuild(connection: Connection, address_ids: Collection[int], now: datetime) -> None:
    """After a new reading of their mail. Merges and entries stand, whatever it found."""
    await claims.rebuild(connection, address_ids)
    await drop_and_refresh(connection, address_ids, now)


async def drop_and_refresh(connection: Connection, address_ids: Collection[int], now: datetime) -> None:
    contact_ids = await addresses.contacts_of(connection, address_ids)
    unknown = await connection.fetchval(
        """
        SELECT ARRAY(
            SELECT id FROM addresses WHERE id = ANY($1) AND evidence = '[]'
              AND NOT EXISTS (SELECT FROM entries WHERE address_id = addresses.id AND NOT undone)
              AND (SELECT count(*) FROM addresses AS member WHERE member.contact_id = addresses.contact_id) = 1
        )
        """,
        list(address_ids),
    )
    await profiles.refresh(connection, {*contact_ids, *await addresses.delete(connection, unknown)}, now)


async def after_forgetting(connection: Connection, address_ids: Collection[int], now: datetime) -> Unlisted:
    """An address goes with its last message. What the team typed stays: with the rest of a merged contact, or else as a
    contact without mail."""
    contact_ids = await addresses.contacts_of(connection, address_ids)
    before = await _listed(connection, contact_ids)
    await claims.rebuild(connection, address_ids)
    covered: set[int] = set()
    for start in range(0, len(contact_ids), profiles.AT_ONCE):
        groups = await addresses.of_contacts(connection, contact_ids[start : start + profiles.AT_ONCE])
        dropped = []
        for contact_id, group in groups.items():
            going = [record for record in group if not record.evidence and not record.brought_by_team]
            if not any(record.feeds or record.brought_by_team for record in group):
                going = [record for record in going if not details_of(record).email]
            if going and (staying := [record for record in group if record not in going]):
                await _hand_over(connection, contact_id, going, staying)
            dropped += [record.id for record in going]
        covered |= await addresses.delete(connection, dropped)
    await profiles.refresh(connection, covered.union(contact_ids), now)
    after = await _listed(connection, contact_ids)
    return Unlisted(len(before.keys() - after), sum(max(before.get(n, 0) - count, 0) for n, count in after.items()))


async def _listed(connection: Connection, contact_ids: Collection[int]) -> dict[int, int]:
    """How many addresses each active one has."""
    rows = await connection.fetch(
        "SELECT id, jsonb_array_length(card -> 'details') FROM profiles WHERE id = ANY($1) AND status = 'active'",
        list(contact_ids),
    )
    return {contact_id: count or 1 for contact_id, count in rows}


async def _hand_over(
    connection: Connection, contact_id: int, going: list[AddressRecord], staying: list[AddressRecord]
) -> None:
    heir = next((record for record in staying if record.own_contact_id == contact_id), staying[0])
    await connection.execute(
        """
        WITH moved AS (
            UPDATE entries SET address_id = $1, while_in = NULL, typed = kept
            FROM (
                SELECT id, jsonb_path_query_array(typed, 'strict $[*] ? (@[0] != "email" && @[0] != "main")') AS kept
                FROM entries WHERE address_id = ANY($2) AND (while_in IS NULL OR undone)
            ) AS theirs
            WHERE entries.id = theirs.id AND kept <> '[]'
        )
        UPDATE addresses
        SET own_contact_id = CASE WHEN id = $1 THEN $3 ELSE own_contact_id END,
            merged_via = CASE WHEN id = $1 THEN NULL WHEN merged_via = ANY($2) THEN $1 ELSE merged_via END
        WHERE contact_id = $3
        """,
        *(heir.id, [record.id for record in going], contact_id),
    )
