"""What changed, dated by the mail that tells of it. Each action of the team is one item, however many it touched."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Literal, NamedTuple, get_args

from gmail_ingest.contacts.claims import Claim, Field
from gmail_ingest.contacts.publications import how_often
from gmail_ingest.store.contacts import contacts
from gmail_ingest.store.overview import issues, publication_list, team_changes
from gmail_ingest.store.overview.publication_list import IS_HIDDEN, IS_SILENT, WATCHED
from gmail_ingest.store.postgres.connection import Connection

ActivityType = Literal["added", "moved", "left", "bounced", "opted_out", "silent", "edited"]
ACTIVITY_TYPES: tuple[ActivityType, ...] = get_args(ActivityType)


class _Source(NamedTuple):
    at: str
    id: str
    rows: str

    def between(self, since: str, before: str) -> str:
        after = f"coalesce({since}::timestamptz, '-infinity')"
        return f"FROM {self.rows} AND {self.at} >= {after} AND {self.at} < coalesce({before}::timestamptz, 'infinity')"


_SOURCES: dict[ActivityType, _Source] = {
    "added": _Source("new_since", "contact_id", "contact_index WHERE new_since > 'epoch'"),
    "silent": _Source("silent_after", "id", f"publications WHERE {IS_SILENT} AND NOT ({IS_HIDDEN})"),
    "edited": _Source("at", "id", "changes WHERE undone_at IS NULL AND kind <> 'add'"),  # That one is `added`.
}
for _type in ("moved", "left", "bounced", "opted_out"):
    _SOURCES[_type] = _Source("at", "address_id", f"events WHERE is_news AND type = '{_type}'")


class ActivityPosition(NamedTuple):
    at: datetime
    id: int
    type: str


@dataclass(frozen=True)
class Activity:
    type: ActivityType
    at: datetime
    id: int  # unique within its type
    contact_id: int | None = None  # None for a publication, a change to many, or an address that is no contact
    name: str | None = None  # of the contact or the publication
    email: str | None = None
    kind: str | None = None
    organization: str | None = None
    title: str | None = None
    detail: str = ""
    line: str = ""  # from the message
    subject: str = ""
    message_id: int | None = None
    author: str | None = None  # of the team
    publication_id: int | None = None
    last_issue_at: datetime | None = None
    organization_id: int | None = None

    @property
    def position(self) -> ActivityPosition:
        return ActivityPosition(self.at, self.id, self.type)


async def counts(connection: Connection, since: datetime | None) -> Counter[ActivityType]:
    totals = (f"SELECT '{name}', count(*) {source.between('$1', 'NULL')}" for name, source in _SOURCES.items())
    rows = await connection.fetch(f"WITH {WATCHED} {' UNION ALL '.join(totals)}", since)
    return Counter({row[0]: row[1] for row in rows})


async def page(
    connection: Connection,
    types: Collection[ActivityType],
    most: int,
    since: datetime | None = None,
    before: datetime | None = None,
    after: ActivityPosition | None = None,
) -> list[Activity]:
    """Newest first. No types means all."""
    newest = (
        f"""(
            SELECT '{name}', {source.at}, {source.id} {source.between("$1", "$2")}
              AND ({source.at}, {source.id}) <= (coalesce($3::timestamptz, 'infinity'), $4)
              AND NOT coalesce(({source.at}, {source.id}) = ($3, $4) AND '{name}' >= $5, false)
            ORDER BY 2 DESC, 3 DESC LIMIT $6
        )"""
        for name, source in _SOURCES.items()
        if name in types or not types
    )
    rows = await connection.fetch(
        f"""
        WITH {WATCHED} SELECT * FROM ({" UNION ALL ".join(newest)}) AS found
        ORDER BY 2 DESC, 3 DESC, 1 DESC LIMIT $6
        """,
        *(since, before, *(after or (None, 0, "")), most),
    )
    items = [Activity(*row) for row in rows]
    for explain in (_with_events, _with_first_mail, _with_publications, _with_changes, _with_contacts, _with_subjects):
        items = await explain(connection, items)
    return items


async def _with_events(connection: Connection, items: list[Activity]) -> list[Activity]:
    if not (ids := [item.id for item in items if item.type not in ("added", "silent", "edited")]):
        return items
    rows = await connection.fetch(
        """
        SELECT type, address_id, contact_id, name, email, detail, line, message_id FROM events
        WHERE address_id = ANY($1)
        """,
        ids,
    )
    found = {(row[0], row[1]): dict(list(row.items())[2:]) for row in rows}
    return [replace(item, **found.get((item.type, item.id), {})) for item in items]


async def _with_first_mail(connection: Connection, items: list[Activity]) -> list[Activity]:
    """Or with whoever added the contact by hand."""
    if not (added := [(item.id, item.at) for item in items if item.type == "added"]):
        return items
    rows = await connection.fetch(
        """
        SELECT number, message_id, said, (
            SELECT author FROM addresses JOIN entries ON address_id = addresses.id
            JOIN changes ON changes.id = change_id
            WHERE contact_id = number AND kind = 'add' AND changes.at = since LIMIT 1
        )
        FROM unnest($1::bigint[], $2::timestamptz[]) AS added (number, since) LEFT JOIN LATERAL (
            SELECT message_id, said FROM addresses JOIN claims ON address_id = id
            JOIN statements USING (address_id, digest)
            WHERE contact_id = number AND received_at = since ORDER BY message_id LIMIT 1
        ) AS first ON true
        """,
        *zip(*added, strict=True),
    )
    found = {}
    for number, message_id, said, author in rows:
        origin = next((Claim(*claim[:7]) for claim in said or () if claim[0] == Field.EMAIL), Claim(Field.EMAIL, ""))
        found[number] = {"message_id": message_id, "detail": origin.place, "line": origin.line, "author": author}
    return [replace(item, contact_id=item.id, **found[item.id]) if item.type == "added" else item for item in items]


async def _with_publications(connection: Connection, items: list[Activity]) -> list[Activity]:
    if not (ids := [item.id for item in items if item.type == "silent"]):
        return items
    found: dict[int, dict[str, Any]] = {}
    for publication in await publication_list.with_ids(connection, ids):
        for last in await issues.newest(connection, publication.id, None, 1):
            found[publication.id] = {
                "publication_id": publication.id,
                "name": publication.name,
                "message_id": last.id,
                "detail": f"Came {how_often(publication.usual_interval_seconds)}",
                "last_issue_at": last.received_at,
            }
    return [replace(item, **found.get(item.id, {})) if item.type == "silent" else item for item in items]


async def _with_changes(connection: Connection, items: list[Activity]) -> list[Activity]:
    found = await team_changes.described(connection, [item.id for item in items if item.type == "edited"])
    return [replace(item, **found[item.id]._asdict()) if item.type == "edited" else item for item in items]


async def _with_contacts(connection: Connection, items: list[Activity]) -> list[Activity]:
    if not (ids := [item.contact_id for item in items if item.contact_id]):
        return items
    found = {contact["id"]: contact for contact in await contacts.with_ids(connection, ids)}
    return [
        replace(
            item,
            email=item.email or contact["email"],
            name=contact["name"],
            kind=contact["kind"],
            organization=contact["organization"],
            title=contact["title"],
        )
        if (contact := found.get(item.contact_id or 0))
        else replace(item, contact_id=None)
        for item in items
    ]


async def _with_subjects(connection: Connection, items: list[Activity]) -> list[Activity]:
    if not (ids := [item.message_id for item in items if item.message_id]):
        return items
    rows = await connection.fetch("SELECT id, subject FROM messages WHERE id = ANY($1)", ids)
    subjects = {row["id"]: row["subject"] for row in rows}
    return [replace(item, subject=subjects.get(item.message_id) or "") for item in items]
