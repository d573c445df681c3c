"""What the operator does to contacts by hand: edit, merge and undo. Each needs a writing transaction."""

from datetime import datetime

from gmail_ingest.base.errors import Conflict, Invalid
from gmail_ingest.contacts.card import spelling
from gmail_ingest.contacts.claims import Field
from gmail_ingest.contacts.edits import Changes, edit_claims, operator_claim
from gmail_ingest.contacts.identity import identity_key
from gmail_ingest.store.contacts import contacts, profiles
from gmail_ingest.store.contacts.addresses import load_evidence
from gmail_ingest.store.postgres.connection import Connection


async def edit(connection: Connection, contact_id: int, changes: Changes, phone_region: str, now: datetime) -> None:
    contact = await contacts.get(connection, contact_id)
    group = (await profiles.members(connection, [contact_id]))[contact_id]
    reverted = {field for field, values in changes.items() if values is None}
    for address in group:
        is_edited = address["key"] == identity_key(contact["email"])
        dropped = {Field.EMAIL, *(changes if is_edited else reverted)}
        edits = [claim for claim in load_evidence(address["edits"]) if claim.field not in dropped]
        if is_edited:
            edits += edit_claims(changes, phone_region, now)
        if edits and (email := spelling(profiles.evidence_of(address))):
            # An edited contact stays one, whatever a later reading of its mail finds.
            edits.append(operator_claim(Field.EMAIL, email, now))
        await connection.execute("UPDATE addresses SET edits = $2 WHERE id = $1", address["id"], edits)
    await profiles.refresh(connection, [contact_id], now)


async def merge(connection: Connection, kept_id: int, other_id: int, now: datetime) -> None:
    if kept_id == other_id:
        raise Invalid("Those are one contact already; name two different ones.")
    for contact_id in (kept_id, other_id):
        await contacts.get(connection, contact_id)
    await connection.execute(
        """
        UPDATE addresses SET merged_into = $1, merged_via = CASE WHEN id = $2 THEN $1 ELSE merged_via END
        WHERE id = $2 OR merged_into = $2
        """,
        *(kept_id, other_id),
    )
    await profiles.refresh(connection, [kept_id], now)


async def unmerge(connection: Connection, email: str, now: datetime) -> int:
    """Undoes the merge that brought this address in, and returns the id that it has again."""
    address = await connection.fetchrow("SELECT id, merged_into FROM addresses WHERE key = $1", identity_key(email))
    if not address or not address["merged_into"]:
        raise Conflict(f"{email} was not merged into another contact; name the address that was.")
    await connection.execute(
        """
        WITH RECURSIVE brought AS (
            SELECT $1::bigint AS id
            UNION
            SELECT addresses.id FROM addresses JOIN brought ON merged_via = brought.id WHERE merged_into = $2
        )
        UPDATE addresses SET merged_into = nullif($1, id), merged_via = CASE WHEN id <> $1 THEN merged_via END
        WHERE id IN (SELECT id FROM brought)
        """,
        *address,
    )
    await profiles.refresh(connection, list(address), now)
    return int(address["id"])
