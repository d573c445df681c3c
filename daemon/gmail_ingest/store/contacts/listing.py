"""Pages and counts of the contacts that match a filter.

Counting stops at `MOST_COUNTED`. If there are fewer matches, the page is sorted out of them. If there are more, the
next few thousand contacts in the page's order nearly always fill it, and only otherwise are all the matches sorted.
"""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

import asyncpg

from gmail_ingest.contacts.card import Contact
from gmail_ingest.contacts.search_terms import Alternatives
from gmail_ingest.store.contacts import contacts
from gmail_ingest.store.contacts.contact_filter import ContactFilter
from gmail_ingest.store.contacts.filter_sql import FilterSql, SortOrder, by_trigrams
from gmail_ingest.store.postgres import searching
from gmail_ingest.store.postgres.connection import Connection

NEWEST_FIRST = "-createdAt"
MOST_COUNTED = 10_000
COMMON_SHARE = 0.15  # A search that finds more of the contacts is quicker without the index.
_MOST_TAG_SETS = 500
_TOTALS = """
    count(*) AS matches, count(*) FILTER (WHERE bounced) AS bounces,
    count(*) FILTER (WHERE unwilling AND NOT bounced) AS held
"""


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
        first = _first(sql, order, after, most)
        rows = await _on_matches(connection, sql, f"{order.key} AS key, contact_id", first)
    return await _with_contacts(connection, rows)


async def counted_page(
    connection: Connection, wanted: ContactFilter, after: ListPosition | None, most: int, *, exact: bool = False
) -> tuple[list[ListedContact], MatchCount]:
    """Cheaper than asking for each, since a page of rare matches has to visit them all anyway."""
    if exact or (sql := FilterSql(wanted)).is_everybody:
        return await page(connection, wanted, after, most), await count(connection, wanted, exact=True)
    order = SortOrder.named(wanted.order or NEWEST_FIRST)
    rows = await _on_matches(
        *(connection, sql, f"{order.key} AS key, contact_id, {_left_out(wanted)}"),
        f"""
        SELECT * FROM (SELECT {_TOTALS} FROM found) AS totals
        LEFT JOIN ({_first(sql, order, after, most)}) AS page ON true
        ORDER BY {order.by("key", "contact_id")}
        """,
        MOST_COUNTED + 1,
    )
    if (counted := _counted(rows[0], exact=False)).exact:
        return await _with_contacts(connection, rows), counted
    return await page(connection, wanted, after, most), counted


async def count(connection: Connection, wanted: ContactFilter, *, exact: bool = False) -> MatchCount:
    """Unless it must be exact, it stops after `MOST_COUNTED` matches. The whole list is always counted in full."""
    sql = FilterSql(wanted)
    most = None if exact or sql.is_everybody else MOST_COUNTED + 1
    (row,) = await _on_matches(connection, sql, _left_out(wanted), f"SELECT {_TOTALS} FROM found", most)
    return _counted(row, exact=not most)


async def ids(connection: Connection, wanted: ContactFilter) -> list[int]:
    """Of all that match, in ascending order."""
    query = "SELECT ARRAY(SELECT contact_id FROM found ORDER BY contact_id)"
    ((found,),) = await _on_matches(connection, FilterSql(wanted), "contact_id", query)
    return list(found)


async def matching(connection: Connection, wanted: ContactFilter, contact_ids: Collection[int]) -> set[int]:
    """Those of these contacts that are active and match. It reads their rows alone."""
    sql = FilterSql(wanted)
    among = f"contact_id = ANY({sql.of(list(contact_ids))})"
    query = f"SELECT contact_id FROM contact_index WHERE {among} AND coalesce({sql.where}, false)"
    return {contact_id for (contact_id,) in await connection.fetch(query, *sql.arguments)}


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


def _left_out(wanted: ContactFilter) -> str:
    export = wanted.for_export()
    bounced = "is_bounced" if export.bounced == "exclude" else "false"
    unwilling = "is_not_mailed" if export.do_not_mail == "exclude" else "false"
    return f"{bounced} AS bounced, {unwilling} AS unwilling"


def _counted(row: asyncpg.Record, *, exact: bool) -> MatchCount:
    matches, bounces, held = row["matches"], row["bounces"], row["held"]
    return MatchCount(matches, matches - bounces - held, bounces, held, exact or matches <= MOST_COUNTED)


async def _with_contacts(connection: Connection, rows: list[asyncpg.Record]) -> list[ListedContact]:
    positions = [ListPosition(row["key"], row["contact_id"]) for row in rows if row["contact_id"]]
    found = await contacts.by_id(connection, [position.id for position in positions])
    return [ListedContact(found[position.id], position) for position in positions if position.id in found]


def _later(sql: FilterSql, order: SortOrder, after: ListPosition | None, key: str) -> str:
    beyond = "<" if order.is_descending else ">"
    if after and order.key == "contact_id":
        return f"contact_id {beyond} {sql.of(after.id)}"
    return f"({key}, contact_id) {beyond} ({sql.of(after.key)}, {sql.of(after.id)})" if after else "true"


def _first(sql: FilterSql, order: SortOrder, after: ListPosition | None, most: int) -> str:
    later = _later(sql, order, after, "key")
    return f"SELECT key, contact_id FROM found WHERE {later} ORDER BY {order.by('key', 'contact_id')} LIMIT {most:d}"


async def _nearby(
    connection: Connection, sql: FilterSql, order: SortOrder, after: ListPosition | None, most: int
) -> list[asyncpg.Record]:
    """The matches among the next few thousand along this order's index."""
    return await connection.fetch(
        f"""
        SELECT key, contact_id FROM (
            SELECT {order.key} AS key, * FROM contact_index
            WHERE {" AND ".join([*sql.bounds(order), _later(sql, order, after, order.key)])}
            ORDER BY {order.by(order.key, "contact_id")} LIMIT {most if sql.is_everybody else searching.NEARBY_ROWS:d}
        ) AS contact_index
        WHERE coalesce({sql.where}, false) ORDER BY {order.by("key", "contact_id")} LIMIT {most:d}
        """,
        *sql.arguments,
    )


async def _on_matches(
    connection: Connection, sql: FilterSql, columns: str, query: str, most: int | None = None
) -> list[asyncpg.Record]:
    """Runs the query on the matches, which it knows as `found`. It starts from whatever names few contacts."""
    rare = "" if sql.members else await _rarest_search(connection, sql.searches.values())
    where = f"{rare} AND coalesce({sql.where}, false)" if rare else sql.where  # coalesce keeps other indexes out.
    found = f"SELECT {columns} FROM contact_index WHERE {where} LIMIT {most or 'ALL'} OFFSET 0"
    if rare:
        return await searching.fetch_by_index(connection, f"WITH found AS ({found}) {query}", *sql.arguments)
    return await connection.fetch(f"WITH found AS ({found}) {query}", *sql.arguments)


async def _rarest_search(connection: Connection, searches: Collection[Alternatives]) -> str:
    """Its condition for the index, if it is rare enough. The planner cannot tell one word from another."""
    if not (indexed := {condition: search for search in searches if (condition := by_trigrams(search))}):
        return ""
    sql = FilterSql(ContactFilter())
    shares = ", ".join(f"coalesce(avg({sql.matches(search)}::integer), 0)::real" for search in indexed.values())
    sample = "contact_index TABLESAMPLE SYSTEM (0.4) REPEATABLE (0)"
    (row,) = await connection.fetch(f"SELECT {shares} FROM {sample}", *sql.arguments)
    share, rarest = min(zip(row, indexed, strict=True))
    return rarest if share < COMMON_SHARE else ""
