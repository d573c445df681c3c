"""Who belongs to which organization, and what they call it."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping

from gmail_ingest.contacts.address import AddressDetails
from gmail_ingest.contacts.organizations import Organization, agreed_name, stated_employer, usual_name
from gmail_ingest.contacts.search_keys import stored_form
from gmail_ingest.store.postgres.connection import Connection

_NAMES_WEIGHED = 200
_NAMES_SEARCHED = 10

_Membership = tuple[int, int, str]  # contact, organization, and the employer that it states


async def by_domain(connection: Connection, domains: Collection[str]) -> dict[str, Organization]:
    """The organization that each domain is, or has been joined into."""
    rows = await connection.fetch(
        """
        SELECT own.domain, root.id, root.domain, root.team_name, root.agreed_name, root.name
        FROM organizations AS own JOIN organizations AS root ON root.id = coalesce(own.joined_into, own.id)
        WHERE own.domain = ANY($1)
        """,
        list(domains),
    )
    return {domain: Organization(*root) for domain, *root in rows}


async def name_of(connection: Connection, organization_id: int) -> str | None:
    name: str | None = await connection.fetchval(
        "SELECT name FROM organizations WHERE id = (SELECT coalesce(joined_into, id) FROM organizations WHERE id = $1)",
        organization_id,
    )
    return name


async def update(
    connection: Connection, contacts: Mapping[int, list[AddressDetails]]
) -> tuple[dict[str, Organization], set[int]]:
    """Returns the organizations by domain, and the ids of those that their people now call otherwise."""
    domains = {details.domain for addresses in contacts.values() for details in addresses if details.domain}
    organizations = await by_domain(connection, domains) if domains else {}
    if new := sorted(domains.difference(organizations)):
        rows = await connection.fetch(
            "INSERT INTO organizations (domain) SELECT unnest($1::text[]) RETURNING id, domain", new
        )
        organizations |= {domain: Organization(number, domain, None, None, domain) for number, domain in rows}
    stated: dict[tuple[int, int], str] = {}
    for contact_id, addresses in contacts.items():
        for details in addresses:
            if details.domain:
                member = (contact_id, organizations[details.domain].id)
                stated[member] = stated.get(member) or stated_employer(details)
    wanted = {(*member, name) for member, name in stated.items()}
    rows = await connection.fetch("SELECT * FROM memberships WHERE contact_id = ANY($1)", list(contacts))
    stored = {(contact_id, organization_id, name) for contact_id, organization_id, name in rows}
    if wanted == stored:
        return organizations, set()
    gone, come = stored - wanted, wanted - stored
    await _write(connection, gone, come)
    # Newcomers who give the agreed name, or none, leave it as it is.
    agreed = {organization.id: organization.agreed_name for organization in organizations.values()}
    unsettled = {number for _, number, name in come if not agreed[number] or name not in ("", agreed[number])}
    unsettled.update(number for _, number, _ in gone)
    if grown := Counter(number for _, number, _ in come if number not in unsettled):
        await connection.execute(
            """
            UPDATE organizations SET contacts = contacts + newcomers
            FROM unnest($1::bigint[], $2::integer[]) AS grown (id, newcomers)
            WHERE organizations.id = grown.id AND organizations.id = ANY($1)
            """,
            *zip(*grown.items(), strict=True),
        )
    renamed = await recount(connection, unsettled) if unsettled else set()
    if outdated := [domain for domain, organization in organizations.items() if organization.id in renamed]:
        organizations |= await by_domain(connection, outdated)
    return organizations, renamed


async def members(connection: Connection, organization_ids: Collection[int]) -> list[tuple[int, int]]:
    """(contact, organization) pairs."""
    rows = await connection.fetch(
        "SELECT contact_id, organization_id FROM memberships WHERE organization_id = ANY($1)", list(organization_ids)
    )
    return [(contact_id, organization_id) for contact_id, organization_id in rows]


async def _write(connection: Connection, gone: set[_Membership], come: set[_Membership]) -> None:
    if gone:
        await connection.execute(
            """
            DELETE FROM memberships WHERE contact_id = ANY($1)
              AND (contact_id, organization_id, stated)
                  IN (SELECT * FROM unnest($1::bigint[], $2::bigint[], $3::text[]))
            """,
            *zip(*gone, strict=True),
        )
    if come:
        await connection.execute(
            "INSERT INTO memberships SELECT * FROM unnest($1::bigint[], $2::bigint[], $3::text[])",
            *zip(*come, strict=True),
        )
    totals = Counter(membership[1:] for membership in come)
    totals.subtract(membership[1:] for membership in gone)
    await connection.execute(
        """
        INSERT INTO employer_names AS old SELECT * FROM unnest($1::bigint[], $2::text[], $3::integer[])
        ON CONFLICT (organization_id, stated) DO UPDATE SET contacts = old.contacts + excluded.contacts
        """,
        *zip(*((*name, count) for name, count in totals.items()), strict=True),
    )
    if gone:
        await connection.execute(
            "DELETE FROM employer_names WHERE organization_id = ANY($1) AND contacts = 0",
            [number for _, number, _ in gone],
        )


async def recount(connection: Connection, organization_ids: Collection[int]) -> set[int]:
    """Returns those whose name changed. One that nobody belongs to goes, unless the team has worked on it."""
    updates, renamed, empty = [], set(), []
    names: dict[int, dict[str, int]] = defaultdict(dict)
    for number, name, contacts in await connection.fetch(
        """
        SELECT number, stated, contacts FROM unnest($1::bigint[]) AS number, LATERAL (
            SELECT stated, contacts FROM employer_names WHERE organization_id = number AND stated <> ''
            ORDER BY contacts DESC, stated LIMIT $2
        ) AS commonest
        """,
        *(list(organization_ids), _NAMES_WEIGHED),
    ):
        names[number][name] = contacts
    for number, domain, team_name, *before, contacts, joined in await connection.fetch(
        """
        SELECT id, domain, team_name, agreed_name, usual_name,
               (SELECT sum(contacts) FROM employer_names WHERE organization_id = id),
               ARRAY(SELECT domain FROM organizations WHERE joined_into = own.id ORDER BY domain)
        FROM organizations AS own WHERE id = ANY($1)
        """,
        list(organization_ids),
    ):
        name = agreed_name(domain, names[number])
        usual = None if name else usual_name(domain, names[number], contacts or 0)
        common = list(names[number])[:_NAMES_SEARCHED]
        search = "\n".join(map(stored_form, filter(None, (team_name, name, usual, domain, *joined, *common))))
        updates.append((number, name, usual, contacts or 0, search))
        if [name, usual] != before:
            renamed.add(number)
        if not contacts:
            empty.append(number)
    if updates:
        await connection.execute(
            """
            UPDATE organizations
            SET agreed_name = new.agreed, usual_name = new.usual, contacts = new.contacts, search = new.search
            FROM unnest($1::bigint[], $2::text[], $3::text[], $4::integer[], $5::text[])
                AS new (id, agreed, usual, contacts, search)
            WHERE organizations.id = new.id AND organizations.id = ANY($1)
            """,
            *zip(*updates, strict=True),
        )
    if empty:
        await connection.execute(
            """
            DELETE FROM organizations WHERE id = ANY($1) AND team_name IS NULL AND joined_into IS NULL
              AND NOT EXISTS (SELECT FROM organizations AS joined WHERE joined.joined_into = organizations.id)
            """,
            empty,
        )
    return renamed
