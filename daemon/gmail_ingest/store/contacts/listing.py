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
_LEFT_OUT = "count(*) FILTER (WHERE bounced) AS bounces, count(*) FILTER (WHERE unwilling AND NOT bounced) AS held"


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
    return (await _page(connection, wanted, after, most))[0]


async def counted_page(
    connection: Connection, wanted: ContactFilter, after: ListPosition | None, most: int, *, exact: bool = False
) -> tuple[list[ListedContact], MatchCount]:
    """Cheaper than asking for each, since a page of rare matches has to visit them all anyway."""
    listed, counted = await _page(connection, wanted, after, most)
    return listed, counted or await count(connection, wanted, exact=exact)


async def count(connection: Connection, wanted: ContactFilter, *, exact: bool = False) -> MatchCount:
    """Unless it must be exact, it stops after `MOST_COUNTED` matches. The whole list is always counted in full."""
    if (sql := FilterSql(wanted)).is_everybody:
        (row,) = await connection.fetch(
            f"""
            WITH found AS (
                SELECT {_left_out(wanted)} FROM profiles
                WHERE card -> 'bounced' = 'true' OR card -> 'doNotMail' = 'true'
            ) SELECT (SELECT count(*) FROM profiles WHERE status = 'active') AS matches, {_LEFT_OUT} FROM found
            """
        )
        return _counted(row, exact=True)
    totals, most = f"SELECT count(*) AS matches, {_LEFT_OUT} FROM found", None if exact else MOST_COUNTED + 1
    (row,) = await _matches(connection, sql, _left_out(wanted), totals, most)
    return _counted(row, exact=exact or row["matches"] <= MOST_COUNTED)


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


async def _page(
    connection: Connection, wanted: ContactFilter, after: ListPosition | None, most: int
) -> tuple[list[ListedContact], MatchCount | None]:
    order, counted = SortOrder.named(wanted.order or NEWEST_FIRST), None
    is_among_few = bool(wanted.organization_id and wanted.search)  # Few of the nearby rows would match both.
    rows = [] if is_among_few else await _nearby(connection, FilterSql(wanted), order, after, most)
    if is_among_few or (len(rows) < most and await _goes_farther(connection, FilterSql(wanted), order, after)):
        sql = FilterSql(wanted)
        rows = await _matches(
            *(connection, sql, f"{order.key} AS key, id, {_left_out(wanted)}"),
            f"""
            SELECT * FROM (SELECT count(*) AS matches, {_LEFT_OUT} FROM found) AS totals LEFT JOIN (
                SELECT key, id FROM found WHERE {_later(sql, order, after, "key", "id")}
                ORDER BY {order.by("key", "id")} LIMIT {most:d}
            ) AS page ON true ORDER BY {order.by("key", "id")}
            """,
        )
        counted = _counted(rows[0], exact=True)
    found = await contacts.by_id(connection, [row["id"] for row in rows if row["id"]])
    positions = (ListPosition(row["key"], row["id"]) for row in rows)
    return [ListedContact(found[position.id], position) for position in positions if position.id in found], counted


def _left_out(wanted: ContactFilter) -> str:
    export = wanted.for_export()
    bounced = "card -> 'bounced' = 'true'" if export.bounced == "exclude" else "false"
    unwilling = "card -> 'doNotMail' = 'true'" if export.do_not_mail == "exclude" else "false"
    return f"{bounced} AS bounced, {unwilling} AS unwilling"


def _counted(row: asyncpg.Record, *, exact: bool) -> MatchCount:
    return MatchCount(row["matches"], row["matches"] - row["bounces"] - row["held"], row["bounces"], row["held"], exact)


def _later(sql: FilterSql, order: SortOrder, after: ListPosition | None, key: str, id_column: str) -> str:
    beyond = "<" if order.is_descending else ">"
    if after and order.key == "id":
        return f"{id_column} {beyond} {sql.of(after.id)}"
    return f"({key}, {id_column}) {beyond} ({sql.of(after.key)}, {sql.of(after.id)})" if after else "true"


def _walks_dates(sql: FilterSql, order: SortOrder) -> bool:
    return order.is_by_dates or (order.key == "id" and bool(sql.on_dates))


def _in_order(sql: FilterSql, order: SortOrder, after: ListPosition | None) -> str:
    """A walk along one index, from the position on."""
    if _walks_dates(sql, order):
        table, id_column, conditions = "contact_dates", "contact_id", sql.on_dates
    else:
        table, id_column, conditions = "profiles", "id", ["status = 'active'"]
    key = id_column if order.key == "id" else order.key
    where = " AND ".join([*conditions, _later(sql, order, after, key, id_column)])
    return f"SELECT {key} AS key, {id_column} AS tie, * FROM {table} WHERE {where} ORDER BY {order.by(key, id_column)}"


async def _nearby(
    connection: Connection, sql: FilterSql, order: SortOrder, after: ListPosition | None, most: int
) -> list[asyncpg.Record]:
    """The matches among the next few thousand in this order, which fill the page unless matches are rare."""
    other = "profiles" if _walks_dates(sql, order) else "contact_dates" if sql.on_dates else ""
    return await connection.fetch(
        f"""
        SELECT key, id
        FROM ({_in_order(sql, order, after)} LIMIT {most if sql.is_everybody else searching.NEARBY_ROWS:d}) AS nearby
        {other and f"CROSS JOIN LATERAL (SELECT * FROM {other} WHERE contact_id = id OFFSET 0) AS other"}
        WHERE coalesce({sql.where}, false) ORDER BY {order.by("key", "tie")} LIMIT {most:d}
        """,
        *sql.arguments,
    )


async def _goes_farther(connection: Connection, sql: FilterSql, order: SortOrder, after: ListPosition | None) -> bool:
    beyond = f"{_in_order(sql, order, after)} OFFSET {searching.NEARBY_ROWS:d} LIMIT 1"
    return not sql.is_everybody and await _exists(connection, sql, f"SELECT FROM ({beyond}) AS farther")


async def _exists(connection: Connection, sql: FilterSql, query: str) -> bool:
    # PostgreSQL refuses an argument that the statement never names, so a part that does not run names them all.
    unused = f"SELECT FROM {_FROM_PROFILES} WHERE {sql.where}"
    return bool(await connection.fetchval(f"WITH unused AS ({unused}) SELECT EXISTS ({query})", *sql.arguments))


async def _matches(
    connection: Connection, sql: FilterSql, columns: str, rest: str, most: int | None = None
) -> list[asyncpg.Record]:
    """Runs `rest` on the matches, which it knows as `found`. It starts from whatever names few contacts."""
    terms = "" if sql.on_id else sql.index_query(without=await _common_terms(connection, sql.short_terms))
    source, where = _FROM_PROFILES, sql.where
    if terms and sql.on_dates:
        dated = f"SELECT * FROM contact_dates WHERE {' AND '.join(sql.on_dates)}"
        if not await _exists(connection, sql, f"{dated} OFFSET {searching.NEARBY_ROWS:d}"):
            lookup = "LATERAL (SELECT * FROM profiles WHERE id = contact_id OFFSET 0)"
            terms, source = "", f"({dated}) AS dates CROSS JOIN {lookup} AS profiles"
    if terms:  # coalesce keeps every other index out of it.
        where = f"contact_terms(search, card) @@ {sql.of(terms)}::text::tsquery AND coalesce({where}, false)"
        if sql.on_dates:
            source = "profiles CROSS JOIN LATERAL (SELECT * FROM contact_dates WHERE contact_id = id OFFSET 0) AS dates"
    query = f"WITH found AS MATERIALIZED (SELECT {columns} FROM {source} WHERE {where} LIMIT {most or 'ALL'}) {rest}"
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
