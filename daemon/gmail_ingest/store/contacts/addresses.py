"""Addresses, and all that is stored of each."""

from collections import defaultdict
from collections.abc import Collection

from gmail_ingest.contacts.address import AddressRecord
from gmail_ingest.contacts.claims import moment_of
from gmail_ingest.contacts.entries import TeamEntry
from gmail_ingest.contacts.evidence import load_claims
from gmail_ingest.contacts.identity import patterns_for
from gmail_ingest.contacts.repeats import in_force
from gmail_ingest.store.contacts import events
from gmail_ingest.store.postgres.connection import Connection


async def create(connection: Connection, keys: Collection[str]) -> dict[str, int]:
    """The ids of these new addresses, each with a contact id of its own."""
    rows = await connection.fetch(
        """
        INSERT INTO addresses (key, contact_id, own_contact_id, evidence, feeds)
        SELECT key, number, number, '[]', '{}'
        FROM (SELECT key, nextval('profiles_id_seq') AS number FROM unnest($1::text[]) AS key) AS new
        RETURNING key, id
        """,
        list(keys),
    )
    return {row["key"]: row["id"] for row in rows}


async def ids_of(connection: Connection, keys: Collection[str]) -> dict[str, int]:
    """Of those that are stored."""
    rows = await connection.fetch("SELECT key, id FROM addresses WHERE key = ANY($1)", list(keys))
    return {row["key"]: row["id"] for row in rows}


async def contacts_at(connection: Connection, keys: Collection[str]) -> dict[str, int]:
    """The contact's id for each of these addresses that is stored."""
    rows = await connection.fetch("SELECT key, contact_id FROM addresses WHERE key = ANY($1)", list(keys))
    return {row["key"]: row["contact_id"] for row in rows}


async def contacts_of(connection: Connection, address_ids: Collection[int]) -> list[int]:
    found: list[int] = await connection.fetchval(
        "SELECT ARRAY(SELECT DISTINCT contact_id FROM addresses WHERE id = ANY($1))", list(address_ids)
    )
    return found


async def of_contacts(connection: Connection, contact_ids: Collection[int]) -> dict[int, list[AddressRecord]]:
    """Each contact's addresses, beginning with the one that it started from."""
    groups: dict[int, list[AddressRecord]] = defaultdict(list)
    records: dict[int, AddressRecord] = {}
    for contact_id, key, evidence, *rest in await connection.fetch(
        """
        SELECT contact_id, key, evidence, feeds, first_seen, last_seen, id, own_contact_id FROM addresses
        WHERE contact_id = ANY($1) ORDER BY contact_id <> own_contact_id, key
        """,
        list(contact_ids),
    ):
        record = AddressRecord(key, load_claims(evidence), (), *rest)
        groups[contact_id].append(records.setdefault(record.id, record))
    for address_id, typed, at, author in await connection.fetch(
        """
        SELECT address_id, CASE  -- Repeats come last, and count for nothing until something has been undone.
            WHEN typed -> -1 ->> 1 = 'repeat'
                AND (SELECT true FROM entries AS other WHERE address_id = entries.address_id AND undone LIMIT 1) IS NULL
            THEN jsonb_path_query_array(typed, 'strict $[*] ? (@[1] != "repeat")') ELSE typed
        END, at, author FROM entries JOIN changes ON changes.id = change_id
        WHERE address_id = ANY($1) AND NOT undone ORDER BY entries.id
        """,
        list(records),
    ):
        moment = moment_of(at)
        entries = [TeamEntry._make((*entry, *("",) * (5 - len(entry)), moment, author)) for entry in typed]
        records[address_id].entries = [*records[address_id].entries, *entries]
    hidden = await hidden_among(connection, [record.key for record in records.values()])
    for record in records.values():
        record.hidden, record.entries = record.key in hidden, in_force(record.entries)
    return groups


async def hidden_among(connection: Connection, keys: Collection[str]) -> set[str]:
    patterns = {key: patterns_for(key) for key in keys}
    found = await connection.fetchval(
        "SELECT array_agg(pattern) FROM hidden WHERE pattern = ANY($1) AND NOT overruled",
        list(set().union(*patterns.values())),
    )
    hiding = set(found or ())
    return {key for key in keys if not hiding.isdisjoint(patterns[key])} if hiding else set()


async def matching(connection: Connection, patterns: Collection[str]) -> dict[int, str]:
    """The keys, by id, of the addresses that these addresses and domains cover."""
    backwards = [pattern[::-1] for pattern in patterns if "@" not in pattern]
    rows = await connection.fetch(
        r"""
        SELECT id, key FROM addresses WHERE key = ANY($1)
        UNION SELECT id, key FROM addresses WHERE key LIKE '%+%' AND regexp_replace(key, '\+.*@', '@') = ANY($1)
        UNION SELECT id, key FROM unnest($2::text[]) AS domain, LATERAL (
            SELECT id, key FROM addresses  -- A slash follows the dot in ASCII.
            WHERE reverse('.' || split_part(key, '@', -1)) COLLATE "C" BETWEEN domain || '.' AND domain || '/' OFFSET 0
        ) AS covered
        """,
        *(list(patterns), backwards),
    )
    return {number: key for number, key in rows if not patterns_for(key).isdisjoint(patterns)}


async def delete(connection: Connection, address_ids: Collection[int]) -> set[int]:
    """With their claims and entries. Their contacts must be refreshed or retired, as must those returned."""
    if not address_ids:
        return set()
    covered = await events.replace(connection, address_ids, [])
    for table in ("claims", "statements", "spare_evidence", "entries"):
        await connection.execute(f"DELETE FROM {table} WHERE address_id = ANY($1)", list(address_ids))
    await connection.execute("DELETE FROM addresses WHERE id = ANY($1)", list(address_ids))
    return covered
