"""Which contacts match a filter and when each last changed, for clients that keep a copy."""

from typing import NamedTuple

from gmail_ingest.store.contacts.contact_filter import ContactFilter
from gmail_ingest.store.contacts.filter_sql import FilterSql
from gmail_ingest.store.postgres.connection import Connection


class ContactVersion(NamedTuple):
    id: int
    created_at: str  # both as in the contact's JSON
    updated_at: str


async def after(connection: Connection, wanted: ContactFilter, after_id: int, most: int) -> list[ContactVersion]:
    sql = FilterSql(wanted)
    rows = await connection.fetch(
        f"""
        SELECT id, btrim(to_json(created_at)::text, '"'), btrim(to_json(updated_at)::text, '"') FROM (
            SELECT contact_id, added_at, changed_at FROM contact_index
            WHERE {sql.where} AND contact_id > {sql.of(after_id)} ORDER BY contact_id LIMIT {most:d}
        ) AS found (id, created_at, updated_at) ORDER BY id
        """,
        *sql.arguments,
    )
    return list(map(ContactVersion._make, rows))


async def of_all(connection: Connection, wanted: ContactFilter) -> str:
    """Differs whenever a match changes, joins or leaves. For everybody that is the end of the change feed."""
    if (sql := FilterSql(wanted)).is_everybody:
        return str(await connection.fetchval("SELECT max(updated_at) FROM profiles"))
    query = f"SELECT sum(hash_record_extended((contact_id, changed_at), 0)) FROM contact_index WHERE {sql.where}"
    return str(await connection.fetchval(query, *sql.arguments))
