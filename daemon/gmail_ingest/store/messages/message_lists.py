"""Lists of messages by state, feed and search. Those that are waiting or were skipped come from the ledger."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple

from gmail_ingest.base.folding import folded_words
from gmail_ingest.base.sources import Source
from gmail_ingest.store.messages import message_search
from gmail_ingest.store.messages.message_search import Message
from gmail_ingest.store.postgres import searching
from gmail_ingest.store.postgres.connection import Connection

ListedState = Literal["waiting", "processed", "skipped", "quarantined"]

_FARTHER = 4
_STORED = """
    ($1::timestamptz IS NULL OR (received_at, id) < ($1, $2::bigint))
    AND ($3::text IS NULL OR state = $3) AND ($4::text IS NULL OR $4 = ANY(sources))
"""
_ALL_ROWS = """
    SELECT *, coalesce(received_at, discovered_at) AS at FROM ledger
    WHERE state = $1 AND source_id = feed.id AND $6::text IS NULL
"""
# Sorted apart from the rest of the query, which keeps the planner from reading a long backlog in order of time.
_MATCHING_ROWS = """
    SELECT *, coalesce(received_at, discovered_at) AS at FROM (
        (SELECT * FROM ledger WHERE words @@ $6::text::tsquery OFFSET 0)
        UNION ALL
        SELECT * FROM ledger
        WHERE NOT $7 AND $1 = 'skipped' AND state = 'skipped' AND skip_reason = 'discarded' AND source_id = feed.id
          AND (SELECT words @@ $6::text::tsquery FROM messages WHERE id = message_id)
    ) AS matching
    WHERE state = $1 AND source_id = feed.id ORDER BY at DESC, gmail_id COLLATE "C" DESC OFFSET 0
"""


@dataclass(frozen=True)
class MessageFilter:
    search: str = ""
    state: ListedState | None = None
    feed: Source | None = None


class MessagePosition(NamedTuple):
    at: datetime
    message_id: int  # 0 for a row of the ledger
    gmail_id: str = ""  # of such a row


class Listed(NamedTuple):
    position: MessagePosition
    message: Message


async def newest(
    connection: Connection, wanted: MessageFilter, before: MessagePosition | None, most: int
) -> list[Listed]:
    """With no state: all that is stored, and in a search also the skipped mail whose heading is known."""
    if await message_search.with_gmail_id(connection, wanted.search):
        return [] if before else await _with_gmail_id(connection, wanted)
    lexemes = await _lexemes(connection, wanted.search)
    if wanted.search.strip() and not lexemes:
        return []
    if wanted.state in ("waiting", "skipped"):
        return await _from_ledger(connection, wanted.state, wanted.feed, lexemes, before, most)
    stored = await message_search.with_ids(connection, await _stored_ids(connection, wanted, lexemes, before, most))
    found = [Listed(MessagePosition(*message.position), message) for message in stored]
    if lexemes and not wanted.state:
        skipped = await _from_ledger(connection, "skipped", wanted.feed, lexemes, before, most, unstored_only=True)
        found = sorted(found + skipped, key=lambda listed: listed.position, reverse=True)[:most]
    return found


async def waiting_count(connection: Connection) -> int:
    count: int = await connection.fetchval(
        "SELECT coalesce(sum(messages), 0)::bigint FROM ledger_counts WHERE state = 'waiting'"
    )
    return count


async def _with_gmail_id(connection: Connection, wanted: MessageFilter) -> list[Listed]:
    found = []
    for message in await message_search.with_gmail_id(connection, wanted.search):
        fates = await message_search.fates(connection, message)
        if any(wanted.state in (None, fate.state) and wanted.feed in (None, fate.source_id) for fate in fates):
            found.append(Listed(MessagePosition(*message.position), message))
    return found


async def _lexemes(connection: Connection, search: str) -> list[str]:
    """A word must begin one of the heading's. In a script without spaces, its letters may stand anywhere."""
    runs: list[str] = []
    if not search.isascii():
        search, runs = await connection.fetchrow(
            """
            SELECT regexp_replace(plain, unspaced_letter(), ' ', 'g'),
                   ARRAY(SELECT run[1] FROM regexp_matches(plain, unspaced_letter() || '+', 'g') AS run)
            FROM (SELECT normalize($1, NFKC)) AS search (plain)
            """,
            search,
        ) or (search, runs)
    pairs = [run[place : place + 2] for run in runs for place in range(max(len(run) - 1, 1))]
    terms = list(dict.fromkeys([*folded_words(search), *pairs]))[: searching.MOST_TERMS]
    return [searching.lexeme(term, prefix=True) for term in terms]


async def _stored_ids(
    connection: Connection, wanted: MessageFilter, lexemes: list[str], before: MessagePosition | None, most: int
) -> list[int]:
    among = (*(before[:2] if before else (None, None)), wanted.state, wanted.feed)
    arguments = (*among, most, searching.all_of(lexemes) or None)
    nearby = f"""
        SELECT id FROM (
            SELECT id, received_at, words FROM messages WHERE {_STORED} ORDER BY received_at DESC, id DESC LIMIT $7
        ) AS nearby
        WHERE $6::text IS NULL OR words @@ $6::text::tsquery ORDER BY received_at DESC, id DESC LIMIT $5
    """
    rows = await connection.fetch(nearby, *arguments, searching.NEARBY_ROWS if lexemes else most)
    if lexemes and most / _FARTHER <= len(rows) < most:  # At this rate, reading on beats thousands of look-ups.
        rows = await connection.fetch(nearby, *arguments, 2 * _FARTHER * searching.NEARBY_ROWS)
    farther = f"SELECT true FROM messages WHERE {_STORED} ORDER BY received_at DESC, id DESC OFFSET $5 LIMIT 1"
    if lexemes and len(rows) < most and await connection.fetchval(farther, *among, searching.NEARBY_ROWS):
        rows = await searching.fetch_by_index(
            connection,
            f"""
            WITH found AS MATERIALIZED (
                SELECT id, received_at FROM messages WHERE words @@ $7::text::tsquery
                  AND coalesce(words @@ $6::text::tsquery AND {_STORED}, false)  -- which no index then serves
            )
            SELECT id FROM found ORDER BY received_at DESC, id DESC LIMIT $5
            """,
            *(*arguments, searching.all_of(await _telling(connection, lexemes))),
        )
    return [row["id"] for row in rows]


async def _telling(connection: Connection, lexemes: list[str]) -> list[str]:
    """Looking a common prefix up, such as the "com" of an address, costs more than it rules out."""
    if len(lexemes) == 1:
        return lexemes
    rows = await connection.fetch(
        """
        SELECT lexeme FROM unnest($1::text[]) AS lexeme,
             (SELECT words FROM messages ORDER BY received_at DESC, id DESC LIMIT $2) AS sample
        WHERE words @@ lexeme::tsquery GROUP BY lexeme HAVING count(*) >= $3 ORDER BY count(*)
        """,
        *(lexemes, searching.SAMPLE_ROWS, searching.COMMON_IN_SAMPLE),
    )
    common = [row["lexeme"] for row in rows]
    return [lexeme for lexeme in lexemes if lexeme not in common] or common[:3]


async def _from_ledger(
    connection: Connection,
    state: ListedState,
    feed: Source | None,
    lexemes: list[str],
    before: MessagePosition | None,
    most: int,
    *,
    unstored_only: bool = False,
) -> list[Listed]:
    """Newest first by receipt where that is known, and else by discovery. A message in both feeds comes once."""
    last_id = before and ("~" if before.message_id else before.gmail_id)  # At one time, stored mail comes first.
    rows = await connection.fetch(
        f"""
        WITH listed AS (
            SELECT found.* FROM unnest($2::text[]) AS feed (id), LATERAL (
                SELECT * FROM ({_MATCHING_ROWS if lexemes else _ALL_ROWS}) AS own
                WHERE ($3::timestamptz IS NULL OR (at, gmail_id COLLATE "C") < ($3, $4::text))
                  AND (SELECT count(*) FROM ledger AS twin
                       WHERE twin.gmail_id = own.gmail_id AND twin.mailbox_id = own.mailbox_id
                         AND (twin.state = $1 AND twin.source_id < own.source_id AND twin.source_id = ANY($2)
                              OR $7 AND twin.message_id IS NOT NULL)) = 0
                ORDER BY at DESC, gmail_id COLLATE "C" DESC LIMIT $5
            ) AS found
            ORDER BY at DESC, gmail_id COLLATE "C" DESC LIMIT $5
        )
        SELECT at, gmail_id, address, skip_reason, discovered_at, twins.feeds, messages.id,
               coalesce(nullif(messages.received_at, 'epoch'), listed.received_at) AS received_at,
               coalesce(messages.sender, listed.sender) AS sender,
               coalesce(messages.sender_name, listed.sender_name) AS sender_name,
               coalesce(messages.subject, listed.subject) AS subject, publication
        FROM listed JOIN mailboxes ON mailboxes.id = mailbox_id
        CROSS JOIN LATERAL (
            SELECT array_agg(source_id ORDER BY source_id) FILTER (WHERE state = $1) AS feeds,
                   max(message_id + 0) AS message_id
            FROM ledger WHERE gmail_id = listed.gmail_id AND mailbox_id = listed.mailbox_id
        ) AS twins
        LEFT JOIN messages ON messages.id = twins.message_id
        ORDER BY at DESC, gmail_id COLLATE "C" DESC
        """,
        *(state, [feed] if feed else list(Source), before and before.at, last_id, most),
        *(searching.all_of(lexemes) or None, unstored_only),
    )
    return [
        Listed(MessagePosition(row.pop("at"), 0, row["gmail_id"]), message_search.message_from(row | {"state": state}))
        for row in map(dict, rows)
    ]
