"""Making two contacts one, and two again. Each needs a writing transaction."""

from collections.abc import Iterator, Mapping

from gmail_ingest.base.errors import Conflict, Invalid
from gmail_ingest.contacts.card import Card, Combined, preview_of_merge
from gmail_ingest.contacts.claims import Field
from gmail_ingest.contacts.entries import Action, TeamEntry
from gmail_ingest.contacts.identity import identity_key
from gmail_ingest.store.contacts import changes, contacts, profiles
from gmail_ingest.store.contacts.changes import Actor, EntryRow
from gmail_ingest.store.postgres.connection import Connection


async def merge(connection: Connection, kept_id: int, other_id: int, actor: Actor, change_id: int | None = None) -> int:
    """The kept contact's main address stays the main one. Returns the change's id."""
    both = await _derive_both(connection, kept_id, other_id)
    brought = await connection.fetchval(
        """
        WITH moved AS (
            UPDATE addresses SET contact_id = $1, merged_via = CASE
                WHEN own_contact_id = $2 THEN (SELECT id FROM addresses WHERE contact_id = $1 AND own_contact_id = $1)
                ELSE merged_via END
            WHERE contact_id = $2 RETURNING id, own_contact_id
        )
        SELECT id FROM moved WHERE own_contact_id = $2
        """,
        *(kept_id, other_id),
    )
    change_id = change_id or await changes.begin(connection, "merge", actor)
    await changes.write_entries(connection, change_id, [EntryRow(brought, [], kept_id)])
    if chosen := [details.record.id for details in both[other_id].addresses if details.claim(Field.MAIN)]:
        revert = [TeamEntry(Field.MAIN, Action.REVERT)]
        await changes.write_entries(connection, change_id, [EntryRow(number, revert, kept_id) for number in chosen])
    await profiles.refresh(connection, [kept_id, other_id], actor.now)
    return change_id


async def preview(connection: Connection, kept_id: int, other_id: int) -> Card:
    both = await _derive_both(connection, kept_id, other_id)
    return preview_of_merge(kept_id, both[kept_id], both[other_id])


async def _derive_both(connection: Connection, kept_id: int, other_id: int) -> dict[int, Combined]:
    if kept_id == other_id:
        raise Invalid("Those are one contact already; name two different ones.")
    for contact_id in (kept_id, other_id):
        await contacts.get(connection, contact_id)
    return await profiles.derive(connection, [kept_id, other_id])


async def unmerge(connection: Connection, email: str, actor: Actor, contact_id: int | None = None) -> int:
    """Undoes the merge that brought this address in, and returns the id that it has again."""
    address = await connection.fetchrow(
        "SELECT id, contact_id, own_contact_id FROM addresses WHERE key = $1", identity_key(email)
    )
    if contact_id and (not address or address["contact_id"] != contact_id):
        raise Conflict("That address is not one of this contact's; name one that was merged into it.")
    if not address or address["contact_id"] == address["own_contact_id"]:
        raise Conflict(f"{email} was not merged into another contact; name the address that was.")
    await take_out(connection, address["id"], actor)
    change_id = await changes.begin(connection, "unmerge", actor)
    await changes.write_entries(connection, change_id, [EntryRow(address["id"], [])])
    return int(address["own_contact_id"])


async def take_out(connection: Connection, address_id: int, actor: Actor) -> None:
    """The address goes back as it came, with those that it had brought along."""
    row = await connection.fetchrow("SELECT contact_id, own_contact_id FROM addresses WHERE id = $1", address_id)
    if not row or row["contact_id"] == row["own_contact_id"]:
        return
    await connection.execute(
        """
        WITH RECURSIVE brought AS (
            SELECT $1::bigint AS id
            UNION
            SELECT addresses.id FROM addresses JOIN brought ON merged_via = brought.id WHERE contact_id = $2
        ), restored AS (
            UPDATE entries SET undone = true WHERE address_id IN (SELECT id FROM brought) AND while_in IS NOT NULL
              AND while_in NOT IN (SELECT own_contact_id FROM addresses JOIN brought USING (id))
        )
        UPDATE addresses SET contact_id = $3, merged_via = CASE WHEN id <> $1 THEN merged_via END
        WHERE id IN (SELECT id FROM brought)
        """,
        *(address_id, *row),
    )
    await profiles.refresh(connection, list(row), actor.now)


def entry_rows(contact_id: int, contact: Combined, entries: Mapping[int, list[TeamEntry]]) -> Iterator[EntryRow]:
    """What an edit takes away from a merged-in address comes back when the merge is undone."""
    for details in contact.with_hidden:
        typed = entries.get(details.record.id, [])
        is_guest = details.record.own_contact_id != contact_id
        for is_bound in (False, True):
            if part := [entry for entry in typed if is_bound == (is_guest and _lasts_while_merged(entry))]:
                yield EntryRow(details.record.id, part, contact_id if is_bound else None)


def _lasts_while_merged(entry: TeamEntry) -> bool:
    takes_away = entry.action in (Action.REMOVE, Action.REVERT) or not entry.value
    return entry.field == Field.MAIN or (takes_away and entry.field != Field.BOUNCED)
