"""What importing a list of contacts asks of the database, beyond entries."""

from collections.abc import Collection, Mapping
from datetime import datetime

from gmail_ingest.store.contacts.changes import EntryRow, TeamChange
from gmail_ingest.store.postgres.connection import ONE_INDEXED_PLAN, Connection


async def plan_for_batches(connection: Connection) -> None:
    """For this transaction. Planning for each of 1,000 keys costs more than looking them up, and the statistics of
    tables that an import is filling would have them read whole. The memory lets the search index merge in one go."""
    await connection.execute(f"{ONE_INDEXED_PLAN}; SET LOCAL work_mem = '32MB'")


async def contacts_by_address(connection: Connection, address_ids: Collection[int]) -> dict[int, int]:
    rows = await connection.fetch("SELECT id, contact_id FROM addresses WHERE id = ANY($1)", list(address_ids))
    return {row["id"]: row["contact_id"] for row in rows}


async def versions(connection: Connection, contact_ids: list[int]) -> set[tuple[int, datetime]]:
    query = "SELECT contact_id, changed_at FROM contact_index WHERE contact_id = ANY($1)"
    return {(number, at) for number, at in await connection.fetch(query, contact_ids)} if contact_ids else set()


async def creation_times(connection: Connection, contact_ids: Collection[int]) -> dict[int, str]:
    """Also of those that are gone, and written as a contact's `createdAt` is."""
    rows = await connection.fetch(
        "SELECT id, to_json(created_at) #>> '{}' AS created_at FROM profiles WHERE id = ANY($1)", list(contact_ids)
    )
    return {row["id"]: row["created_at"] for row in rows}


async def join(connection: Connection, hosts: Mapping[str, str]) -> list[EntryRow]:
    """Makes each new address part of its host's contact. Returns the entries that record it, as a merge's do."""
    if not hosts:
        return []
    rows = await connection.fetch(
        """
        UPDATE addresses SET contact_id = host.contact_id, merged_via = host.id
        FROM unnest($1::text[], $2::text[]) AS pair (key, host_key) JOIN addresses AS host ON host.key = host_key
        WHERE addresses.key = pair.key AND addresses.key = ANY($1) RETURNING addresses.id, addresses.contact_id
        """,
        *(list(hosts), list(hosts.values())),
    )
    return [EntryRow(address_id, [], contact_id) for address_id, contact_id in rows]


async def part_joined(connection: Connection, change_id: int) -> list[int]:
    """Takes out again what that import alone joined. Returns the contacts that they were part of."""
    rows = await connection.fetch(
        """
        UPDATE addresses SET contact_id = before.own_contact_id, merged_via = NULL
        FROM entries JOIN addresses AS before ON before.id = address_id
        WHERE change_id = $1 AND typed = '[]' AND NOT undone AND addresses.id = address_id
          AND NOT EXISTS (
              SELECT FROM entries AS other WHERE other.address_id = before.id AND other.change_id <> $1
                AND other.typed = '[]' AND other.while_in IS NOT NULL AND NOT other.undone
          )
        RETURNING before.contact_id
        """,
        change_id,
    )
    return [contact_id for (contact_id,) in rows]


async def finish(connection: Connection, change_id: int, summary: str, digest: int) -> None:
    await connection.execute("UPDATE changes SET summary = $2 WHERE id = $1", change_id, summary)
    await connection.execute("INSERT INTO import_digests VALUES ($1, $2)", change_id, digest)


async def stands(connection: Connection, digest: int) -> bool:
    """Whether an import of the same files and options was finished, and has not been undone."""
    query = "SELECT true FROM import_digests JOIN changes ON id = change_id WHERE digest = $1 AND undone_at IS NULL"
    return bool(await connection.fetchval(query, digest))


async def past(connection: Connection, before: int | None, most: int) -> list[TeamChange]:
    """Newest first."""
    rows = await connection.fetch(
        "SELECT * FROM changes WHERE kind = 'import' AND ($1::bigint IS NULL OR id < $1) ORDER BY id DESC LIMIT $2",
        *(before, most),
    )
    return [TeamChange(*row) for row in rows]
