"""Keeps each contact's card in step with the evidence for its addresses."""

from collections import defaultdict
from collections.abc import Collection
from datetime import datetime

import asyncpg

from gmail_ingest.contacts.card import derive_card, name_key, search_text
from gmail_ingest.contacts.claims import Claim
from gmail_ingest.contacts.identity import is_own
from gmail_ingest.store.contacts.addresses import load_evidence
from gmail_ingest.store.postgres.connection import Connection
from gmail_ingest.store.postgres.database import as_json


async def refresh(connection: Connection, address_ids: Collection[int], now: datetime) -> None:
    """Derives again the contacts that these addresses belong to. An unchanged card keeps its `updated_at`."""
    if not address_ids:
        return
    own = await own_patterns(connection)
    contact_ids = await connection.fetchval(
        "SELECT array_agg(DISTINCT coalesce(merged_into, id)) FROM addresses WHERE id = ANY($1)", list(address_ids)
    )
    groups = await members(connection, contact_ids or [])
    active = []
    gone: list[tuple[int, str, int | None]] = []
    for contact_id, group in groups.items():
        counted = [address for address in group if not is_own(address["key"], own)]
        card = derive_card([evidence_of(a) for a in counted], (feed for a in counted for feed in a["feeds"]))
        if card:
            active.append((contact_id, as_json(card), search_text(card), name_key(card)))
        else:
            gone.append((contact_id, "removed", None))
        gone += [(address["id"], "merged", contact_id) for address in group[1:]]
    if active:
        await connection.execute(
            """
            INSERT INTO profiles (id, status, card, search, name_key, created_at, updated_at)
            SELECT new.id, 'active', new.card, new.search, new.name_key, $5, $5
            FROM unnest($1::bigint[], $2::jsonb[], $3::text[], $4::text[]) AS new (id, card, search, name_key)
            WHERE new.card IS DISTINCT FROM (SELECT card FROM profiles WHERE profiles.id = new.id)
            ON CONFLICT (id) DO UPDATE
            SET status = 'active', merged_into = NULL, card = excluded.card, search = excluded.search,
                name_key = excluded.name_key, updated_at = excluded.updated_at
            """,
            *zip(*active, strict=True),
            await _change_time(connection, now),
        )
    await retire(connection, gone, now)


async def retire(connection: Connection, gone: Collection[tuple[int, str, int | None]], now: datetime) -> None:
    """Takes (id, status, merged into) and leaves of each contact only what the change feed needs."""
    if gone:
        await connection.execute(
            """
            UPDATE profiles
            SET status = new.status, merged_into = new.merged_into, card = NULL, search = NULL, name_key = NULL,
                updated_at = $4
            FROM unnest($1::bigint[], $2::text[], $3::bigint[]) AS new (id, status, merged_into)
            WHERE profiles.id = new.id
              AND (profiles.status, profiles.merged_into) IS DISTINCT FROM (new.status, new.merged_into)
            """,
            *zip(*gone, strict=True),
            await _change_time(connection, now),
        )


async def members(connection: Connection, contact_ids: Collection[int]) -> dict[int, list[asyncpg.Record]]:
    """Each contact's addresses, the main one first."""
    groups: dict[int, list[asyncpg.Record]] = defaultdict(list)
    for row in await connection.fetch(
        """
        SELECT id, key, merged_into, merged_via, evidence, edits, feeds FROM addresses
        WHERE (id = ANY($1) AND merged_into IS NULL) OR merged_into = ANY($1)
        ORDER BY merged_into NULLS FIRST, key
        """,
        list(contact_ids),
    ):
        groups[row["merged_into"] or row["id"]].append(row)
    return groups


def evidence_of(address: asyncpg.Record) -> list[Claim]:
    return load_evidence(address["edits"] + address["evidence"])


async def own_patterns(connection: Connection) -> set[str]:
    return {row["pattern"] for row in await connection.fetch("SELECT pattern FROM own_addresses")}


async def _change_time(connection: Connection, now: datetime) -> datetime:
    """Later than every earlier change, even if a clock is set back, so that a follower misses none."""
    time: datetime = await connection.fetchval(
        "SELECT greatest($1, max(updated_at) + interval '1 microsecond') FROM profiles", now
    )
    return time
