"""Pages and counts of the contacts that match a filter, in a time that hardly grows with the list."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

import asyncpg

from gmail_ingest.contacts.card import Contact
from gmail_ingest.store.contacts import contacts
from gmail_ingest.store.contacts.contact_filter import ContactFilter
from gmail_ingest.store.contacts.filter_sql import FilterSql, SortOrder
from gmail_ingest.store.postgres import searching
from gmail_ingest.store.postgres.connection import Connection

NEWEST_FIRST = "-createdAt"
MOST_COUNTED = 10_000
_MOST_TAG_SETS = 500

# PostgreSQL drops a left join whose columns nothing asks for.
_FROM_PROFILES = "profiles LEFT JOIN contact_dates ON contact_id = id"


class ListPosition(NamedTuple):
    key: str | datetime | int  # what it is sorted by
    id: int


class ListedContact(NamedTuple):
    contact: Contact
    position: ListPosition


@dataclass(frozen=True)
class MatchCount:
    matches: int
    exported: int
    bounced: int  # of the matches, and so left out of the export
    do_not_mail: int  # likewise, and not bounced
    exact: bool  # Otherwise counting stopped early, and each number is a lower bound.


async def page(
    connection: Connection, wanted: ContactFilter, after: ListPosition | None, most: int
) -> list[ListedContact]:
    order = SortOrder.named(wanted.order or NEWEST_FIRST)
    rows = await _nearby(connection, FilterSql(wanted), order, after, most)
    if len(rows) < most and not (sql := FilterSql(wanted)).is_everybody:
        columns, later = f"{order.key} AS key, id", _later(sql, order, after, "id")
        rest = f"SELECT * FROM found ORDER BY {order.by('key', 'id')} LIMIT {most:d}"
        rows = await _matches(connection, sql, columns, rest, also=later)
    found = await contacts.by_id(connection, [row["id"] for row in rows])
    return [ListedContact(found[row["id"]], ListPosition(*row)) for row in rows if row["id"] in found]


async def count(connection: Connection, wanted: ContactFilter, *, exact: bool = False) -> MatchCount:
    """Unless it must be exact, it stops after `MOST_COUNTED` matches. The whole list is always counted in full."""
    sql, export = FilterSql(wanted), wanted.for_export()
    bounced = "card -> 'bounced' = 'true'" if export.bounced == "exclude" else "false"
    unwilling = "card -> 'doNotMail' = 'true'" if export.do_not_mail == "exclude" else "false"
    columns = f"{bounced} AS bounced, {unwilling} AS unwilling"
    totals = "count(*) FILTER (WHERE bounced), count(*) FILTER (WHERE unwilling AND NOT bounced) FROM found"
    if is_whole := sql.is_everybody:
        ((matches, bounces, held),) = await connection.fetch(
            f"""
            WITH found AS (
                SELECT {columns} FROM profiles WHERE card -> 'bounced' = 'true' OR card -> 'doNotMail' = 'true'
            ) SELECT (SELECT count(*) FROM profiles WHERE status = 'active'), {totals}
            """
        )
    else:
        most = None if exact else MOST_COUNTED + 1
        ((matches, bounces, held),) = await _matches(connection, sql, columns, f"SELECT count(*), {totals}", most=most)
    return MatchCount(matches, matches - bounces - held, bounces, held, exact or is_whole or matches <= MOST_COUNTED)


async def ids(connection: Connection, wanted: ContactFilter) -> list[int]:
    """Of all that match, in ascending order."""
    sql = FilterSql(wanted)
    found: list[int] = await connection.fetchval(
        f"SELECT ARRAY(SELECT id FROM {_FROM_PROFILES} WHERE {sql.where} ORDER BY id + 0)", *sql.arguments
    )
    return found


async def matching(connection: Connection, wanted: ContactFilter, contact_ids: Collection[int]) -> set[int]:
    """Those of these contacts that are active and match. It reads their rows alone."""
    sql = FilterSql(wanted)
    rows = await connection.fetch(
        f"""
        SELECT id FROM {_FROM_PROFILES} AND contact_id = ANY({(among := sql.of(list(contact_ids)))})
        WHERE id = ANY({among}) AND coalesce({sql.where}, false)
        """,
        *sql.arguments,
    )
    return {row["id"] for row in rows}


async def tags_in_use(connection: Connection) -> list[str]:
    """For suggestions. It reads one contact for each set of tags, and stops after a few hundred sets."""
    tagged = "SELECT jsonb_hash_extended(card -> 'tags', 0), card -> 'tags' FROM profiles WHERE card -> 'tags' <> '[]'"
    rows = await connection.fetch(
        f"""
        WITH RECURSIVE sets (hash, tags) AS (
            ({tagged} ORDER BY 1 LIMIT 1)
            UNION ALL
            SELECT next.* FROM sets, LATERAL (
                {tagged} AND jsonb_hash_extended(card -> 'tags', 0) > hash ORDER BY 1 LIMIT 1
            ) AS next
        ) SELECT tags FROM sets LIMIT $1
        """,
        _MOST_TAG_SETS,
    )
    return sorted({tag.casefold(): tag for (tags,) in rows for tag in tags}.values(), key=str.casefold)


def _later(sql: FilterSql, order: SortOrder, after: ListPosition | None, id_column: str) -> str:
    beyond = "<" if order.is_descending else ">"
    if after and order.key == "id":
        return f"id {beyond} {sql.of(after.id)}"
    return f"({order.key}, {id_column}) {beyond} ({sql.of(after.key)}, {sql.of(after.id)})" if after else "true"


async def _nearby(
    connection: Connection, sql: FilterSql, order: SortOrder, after: ListPosition | None, most: int
) -> list[asyncpg.Record]:
    """The matches among the next few thousand in this order, which fill the page unless matches are rare."""
    if order.is_by_dates:
        id_column, table, conditions = "contact_id", "contact_dates", sql.on_dates
        other = "LATERAL (SELECT * FROM profiles WHERE id = contact_id OFFSET 0) AS other"
    else:
        id_column, table, conditions = "id", "profiles", ["status = 'active'"]
        other = "LATERAL (SELECT * FROM contact_dates WHERE contact_id = id OFFSET 0) AS other" if sql.on_dates else ""
    return await connection.fetch(
        f"""
        SELECT key, id FROM (
            SELECT {order.key} AS key, * FROM {table}
            WHERE {" AND ".join([*conditions, _later(sql, order, after, id_column)])}
            ORDER BY {order.by(order.key, id_column)} LIMIT {most if sql.is_everybody else searching.NEARBY_ROWS:d}
        ) AS nearby {other and f"CROSS JOIN {other}"}
        WHERE coalesce({sql.where}, false) ORDER BY {order.by("key", id_column)} LIMIT {most:d}
        """,
        *sql.arguments,
    )


async def _matches(
    connection: Connection, sql: FilterSql, columns: str, rest: str, *, also: str = "true", most: int | None = None
) -> list[asyncpg.Record]:
    """Runs `rest` on the matches, which it knows as `found`."""
    where = f"{sql.where} AND {also}"
    terms = "" if sql.on_id else sql.index_query(without=await _common_terms(connection, sql.short_terms))
    if terms:  # coalesce keeps every other index out of it.
        where = f"contact_terms(search, card) @@ {sql.of(terms)}::text::tsquery AND coalesce({where}, false)"
    found = f"SELECT {columns} FROM {_FROM_PROFILES} WHERE {where} LIMIT {most or 'ALL'}"
    query = f"WITH found AS MATERIALIZED ({found}) {rest}"
    if terms:
        return await searching.fetch_by_index(connection, query, *sql.arguments)
    return await connection.fetch(query, *sql.arguments)


async def _common_terms(connection: Connection, terms: list[str]) -> set[str]:
    if not terms:
        return set()
    rows = await connection.fetch(
        """
        SELECT term FROM unnest($1::text[]) AS term, (SELECT search FROM profiles ORDER BY id DESC LIMIT $2) AS sample
        WHERE strpos(search, term) > 0 GROUP BY term HAVING count(*) >= $3
        """,
        *(terms, searching.SAMPLE_ROWS, searching.COMMON_IN_SAMPLE),
    )
    return {row["term"] for row in rows}
