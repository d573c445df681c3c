"""What the team does to organizations. Each needs a writing transaction."""

import asyncpg

from gmail_ingest.base.errors import Conflict, Invalid, Unknown
from gmail_ingest.contacts.claims import Field
from gmail_ingest.contacts.organizations import has_many_employers
from gmail_ingest.contacts.typed_values import checked
from gmail_ingest.store.contacts import changes, memberships, profiles
from gmail_ingest.store.contacts.changes import Actor
from gmail_ingest.store.postgres.connection import Connection


async def rename(connection: Connection, organization_id: int, name: str | None, actor: Actor) -> None:
    """For everybody there who has no edit of their own. No name goes back to what the mail says."""
    row = await _get(connection, organization_id)
    if (name := checked(Field.ORGANIZATION, name or "", "").value or None) != row["team_name"]:
        await connection.execute("UPDATE organizations SET team_name = $2 WHERE id = $1", row["id"], name)
        await _record(connection, f"renamed organization {row['id']}", row["id"], actor)


async def join(connection: Connection, kept_id: int, other_id: int, actor: Actor) -> None:
    """The other's people count towards the kept one, until its domain is split off again."""
    kept, other = await _get(connection, kept_id), await _get(connection, other_id)
    if kept["id"] == other["id"]:
        raise Invalid("Those are one organization already; name two different ones.")
    if has_many_employers(other["domain"]) and not other["agreed_name"] and not has_many_employers(kept["domain"]):
        raise Conflict(f"Many offices share {other['domain']}, so it cannot be one employer's; edit those contacts.")
    await connection.execute(
        "UPDATE organizations SET joined_into = $1 WHERE $2 IN (id, joined_into)", kept["id"], other["id"]
    )
    await _record(connection, f"joined organization {other['id']} into {kept['id']}", other["id"], actor)


async def split(connection: Connection, domain: str, actor: Actor) -> int:
    """Undoes the joining of this domain, and returns the id that it has again."""
    row = await connection.fetchrow(
        "SELECT id, joined_into FROM organizations WHERE domain = $1", domain.strip(" @").lower()
    )
    if not row or not row["joined_into"]:
        raise Conflict(f"{domain} was not joined into another organization; name the domain that was.")
    await connection.execute("UPDATE organizations SET joined_into = NULL WHERE id = $1", row["id"])
    await _record(connection, f"split organization {row['id']} from {row['joined_into']}", row["joined_into"], actor)
    await memberships.recount(connection, list(row))
    return int(row["id"])


async def _get(connection: Connection, organization_id: int) -> asyncpg.Record:
    row = await connection.fetchrow(
        "SELECT * FROM organizations WHERE id = (SELECT coalesce(joined_into, id) FROM organizations WHERE id = $1)",
        organization_id,
    )
    if not row:
        raise Unknown(f"There is no organization {organization_id}; its last contact may have gone.")
    return row


async def _record(connection: Connection, summary: str, organization_id: int, actor: Actor) -> None:
    await changes.begin(connection, "organization", actor, summary)
    members = await memberships.members(connection, [organization_id])
    await profiles.refresh(connection, [contact_id for contact_id, _ in members], actor.now)
