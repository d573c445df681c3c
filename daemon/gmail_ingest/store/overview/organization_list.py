"""Lists organizations, and sums up their people."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from gmail_ingest.contacts.organizations import has_many_employers
from gmail_ingest.contacts.search_terms import search_words
from gmail_ingest.store.contacts import organizations
from gmail_ingest.store.postgres.connection import Connection
from gmail_ingest.store.postgres.searching import NEARBY_ROWS, containing

OrganizationSort = Literal["-contacts", "name"]

PEOPLE_FOR_PHONES = 500
_MOST_PHONES = 8
_MOST_NAMES = 8
_SORT_KEYS: dict[OrganizationSort, str] = {"-contacts": "(-contacts)", "name": "left(search, 40)"}  # as indexed
_COLUMNS = "id, name, domain, contacts, ARRAY(SELECT domain FROM organizations WHERE joined_into = found.id ORDER BY 1)"


@dataclass(frozen=True)
class ListedOrganization:
    id: int
    name: str  # the team's, or else what its people call it, or else its domain
    domain: str
    contacts: int
    joined_domains: list[str]


@dataclass(frozen=True)
class OrganizationPhone:
    number: str
    contacts: int  # who give it
    contact_id: int  # of one of them, a shared mailbox if there is one
    name: str


@dataclass(frozen=True)
class StatedName:
    name: str
    contacts: int


@dataclass(frozen=True)
class OrganizationDetails(ListedOrganization):
    team_name: str | None
    many_offices: bool  # Unrelated offices share its domain, so its name is given to nobody.
    stated_names: list[StatedName]  # the commonest employers in its people's signatures
    phones: list[OrganizationPhone]
    last_contact_at: datetime | None
    last_contact_id: int | None
    last_contact_name: str | None


async def page(
    connection: Connection, search: str, sort: OrganizationSort, after: tuple[str | int, int] | None, most: int | None
) -> list[tuple[ListedOrganization, str | int]]:
    """Each with the key that it is sorted by. A rare word is not looked for in that order, which reads at random."""
    key, patterns = _SORT_KEYS[sort], containing(search_words(search))
    rows, later = [], f"AND ({key}, id) > ($3{'' if sort == 'name' else '::bigint'}, $4::bigint)" if after else ""
    for extent in (f"ORDER BY key, id LIMIT {NEARBY_ROWS}", "AND search LIKE ALL($1) OFFSET 0"):
        rows = await connection.fetch(
            f"""
            SELECT {_COLUMNS}, key FROM (
                SELECT * FROM (SELECT *, {key} AS key FROM organizations WHERE contacts > 0 {later} {extent}) AS some_of
                WHERE search LIKE ALL($1) ORDER BY key, id LIMIT $2
            ) AS found ORDER BY key, id
            """,
            *(patterns, most, *(after or ())),
        )
        if len(rows) == most:
            break
    return [(ListedOrganization(*columns), sorted_by) for *columns, sorted_by in rows]


async def count(connection: Connection) -> int:
    total: int = await connection.fetchval("SELECT count(*) FROM organizations WHERE contacts > 0")
    return total


async def details(connection: Connection, organization_id: int) -> OrganizationDetails:
    row = await organizations.get(connection, organization_id)
    (listed,) = await connection.fetch(f"SELECT {_COLUMNS} FROM organizations AS found WHERE id = $1", row["id"])
    names = await connection.fetch(
        """
        SELECT stated, contacts FROM employer_names WHERE organization_id = $1 AND stated <> ''
        ORDER BY contacts DESC, stated LIMIT $2
        """,
        *(row["id"], _MOST_NAMES),
    )
    latest = await connection.fetch(
        """
        SELECT contact_id, last_seen FROM memberships, LATERAL (
            SELECT last_seen FROM contact_index WHERE contact_id = memberships.contact_id OFFSET 0
        ) AS dates
        WHERE organization_id = $1 ORDER BY last_seen DESC NULLS LAST, contact_id LIMIT $2
        """,
        *(row["id"], PEOPLE_FOR_PHONES),
    )
    last_id, last_at = latest[0] if latest and latest[0]["last_seen"] else (None, None)
    return OrganizationDetails(
        **dict(zip(ListedOrganization.__annotations__, listed, strict=True)),
        team_name=row["team_name"],
        many_offices=has_many_employers(row["domain"]) and not row["agreed_name"],
        stated_names=[StatedName(*name) for name in names],
        phones=await _phones(connection, [number for number, _ in latest], [row["domain"], *listed[-1]]),
        last_contact_at=last_at,
        last_contact_id=last_id,
        last_contact_name=await connection.fetchval(
            "SELECT coalesce(name, email) FROM contacts WHERE id = $1", last_id
        ),
    )


async def _phones(connection: Connection, contact_ids: list[int], domains: list[str]) -> list[OrganizationPhone]:
    """Office numbers, the likeliest switchboard first. Whoever has left or moved on gives another employer's."""
    rows = await connection.fetch(
        """
        SELECT number, count(*), (array_agg(id ORDER BY is_shared DESC, place))[1],
               (array_agg(coalesce(card ->> 'name', card ->> 'email') ORDER BY is_shared DESC, place))[1]
        FROM unnest($1::bigint[]) WITH ORDINALITY AS people (id, place) JOIN profiles USING (id),
             jsonb_array_elements_text(card -> 'phones') AS number,
             LATERAL (SELECT card ->> 'kind' = 'organization') AS kind (is_shared)
        WHERE card ->> 'domain' = ANY($2) AND coalesce(card -> 'phoneTypes' ->> number, '') NOT IN ('mobile', 'home')
          AND NOT EXISTS (
              SELECT FROM addresses JOIN events ON address_id = addresses.id
              WHERE addresses.contact_id = people.id AND type IN ('moved', 'left') AND email = card ->> 'email'
              OFFSET 0
          )
        GROUP BY number ORDER BY 2 DESC, bool_or(is_shared) DESC, min(place), number LIMIT $3
        """,
        *(contact_ids, domains, _MOST_PHONES),
    )
    return [OrganizationPhone(*row) for row in rows]
