"""What the team does to organizations. Each needs a writing transaction."""

import re

import asyncpg

from gmail_ingest.base.errors import Conflict, Invalid, Unknown
from gmail_ingest.contacts.claims import Field
from gmail_ingest.contacts.organizations import has_many_employers, typed_domain
from gmail_ingest.contacts.typed_values import checked
from gmail_ingest.store.contacts import changes, memberships, profiles
from gmail_ingest.store.contacts.changes import Actor
from gmail_ingest.store.postgres.connection import Connection

_NAMED_IN_SUMMARY = re.compile(r"organization (\d+)")


async def rename(
    connection: Connection, organization_id: int, name: str | None, actor: Actor, seen: str | None = None
) -> None:
    """For everybody there who has no edit of their own. No name goes back to what the mail says.

    `seen` is the team's name as a form showed it, so that a colleague's later one is not replaced unseen.
    """
    row = await get(connection, organization_id)
    if (name := checked(Field.ORGANIZATION, name or "", "").value or None) == row["team_name"]:
        return
    if seen is not None and seen != (row["team_name"] or ""):
        raise Conflict(f"It has been named {row['name']} since you saw it; rename it again to replace that.")
    await connection.execute("UPDATE organizations SET team_name = $2 WHERE id = $1", row["id"], name)
    summary = f"renamed organization {row['id']}" if name else f"let the mail name organization {row['id']}"
    await _record(connection, summary, row["id"], [row["id"]], actor)


async def join(connection: Connection, kept_id: int, other_id: int, actor: Actor) -> str:
    """The other's people count towards the kept one. Returns the domain whose splitting off undoes that."""
    kept, other = await get(connection, kept_id), await get(connection, other_id)
    if kept["id"] == other["id"]:
        raise Invalid("Those are one organization already; name two different ones.")
    if has_many_employers(other["domain"]) and not other["agreed_name"] and not has_many_employers(kept["domain"]):
        raise Conflict(f"Many offices share {other['domain']}, so it cannot be one employer's; edit those contacts.")
    await connection.execute(
        """
        UPDATE organizations SET joined_into = $1, joined_via = coalesce(joined_via, $1)
        WHERE $2 IN (id, joined_into)
        """,
        *(kept["id"], other["id"]),
    )
    summary = f"joined organization {other['id']} into organization {kept['id']}"
    await _record(connection, summary, other["id"], [kept["id"]], actor)
    return str(other["domain"])


async def split(connection: Connection, domain: str, actor: Actor, organization_id: int | None = None) -> int:
    """The domain leaves as it came, with those that it brought. Returns the id that it has again."""
    row = await connection.fetchrow("SELECT id, joined_into FROM organizations WHERE domain = $1", typed_domain(domain))
    if not row or not row["joined_into"]:
        raise Conflict(f"{domain} is not joined into another organization; name a domain that is.")
    if organization_id and row["joined_into"] != (await get(connection, organization_id))["id"]:
        raise Conflict(f"{domain} is not one of this organization's domains; name one that was joined into it.")
    await connection.execute(
        """
        WITH RECURSIVE brought AS (
            SELECT $1::bigint AS id
            UNION SELECT organizations.id FROM organizations JOIN brought ON joined_via = brought.id
            WHERE joined_into = $2
        )
        UPDATE organizations
        SET joined_into = CASE WHEN id <> $1 THEN $1 END, joined_via = CASE WHEN id <> $1 THEN joined_via END
        WHERE id IN (TABLE brought)
        """,
        *row,
    )
    summary = f"split organization {row['id']} from organization {row['joined_into']}"
    await _record(connection, summary, row["joined_into"], list(row), actor)
    return int(row["id"])


async def get(connection: Connection, organization_id: int) -> asyncpg.Record:
    """Its row, or that of the organization which it was joined into."""
    row = await connection.fetchrow(
        "SELECT * FROM organizations WHERE id = (SELECT coalesce(joined_into, id) FROM organizations WHERE id = $1)",
        organization_id,
    )
    if not row:
        raise Unknown(f"There is no organization {organization_id}; its last contact may have gone.")
    return row


async def id_of(connection: Connection, domain: str) -> int:
    found: int | None = await connection.fetchval(
        "SELECT id FROM organizations WHERE domain = $1", typed_domain(domain)
    )
    if found is None:
        raise Unknown(f"No organization has the domain {domain}; write one from the list, such as acme.example.")
    return found


async def in_words(connection: Connection, summary: str) -> tuple[str, int | None]:
    """A change's summary with domains for its numbers, and the organization that it names last."""
    numbers = list(map(int, _NAMED_IN_SUMMARY.findall(summary)))
    rows = await connection.fetch("SELECT id, domain FROM organizations WHERE id = ANY($1)", numbers)
    domains = {row["id"]: row["domain"] for row in rows}
    words = _NAMED_IN_SUMMARY.sub(lambda named: domains.get(int(named[1]), "an organization"), summary)
    return words, next((number for number in reversed(numbers) if number in domains), None)


async def _record(connection: Connection, summary: str, members_of: int, changed: list[int], actor: Actor) -> None:
    await changes.begin(connection, "organization", actor, summary)
    members = await memberships.members(connection, [members_of])
    await profiles.refresh(connection, [contact_id for contact_id, _ in members], actor.now)
    await memberships.recount(connection, changed)
