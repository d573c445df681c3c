"""Every row that can hold an erased person's details in words: reading them a page at a time, and writing them back.

All other tables hold ids, or derive from these. Writing needs a writing transaction.
"""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from gmail_ingest.store.contacts import memberships, profiles, unclaimed
from gmail_ingest.store.messages import publications
from gmail_ingest.store.messages.message_search import message_words
from gmail_ingest.store.postgres.connection import Connection

Row = tuple[Any, ...]


class Scope(NamedTuple):
    """All rows, or only those that were written after a moment and those with certain keys."""

    since: int | None = None  # from `horizon`
    keys: Collection[object] = ()


class FreeText(NamedTuple):
    table: str
    column: str
    is_json: bool = False
    owner: str = "''"  # SQL for an address that says whose the text is


FREE_TEXTS = (
    FreeText("ingestion_runs", "error"),
    FreeText("ingestion_runs", "message_errors", is_json=True),
    FreeText("ledger", "last_error"),
    FreeText("quarantine", "error"),
    FreeText("changes", "summary"),
    FreeText("organizations", "team_name", owner="'@' || domain"),
    FreeText("saved_lists", "name"),
    FreeText("saved_lists", "filter", is_json=True),
)


def _in_scope(key: str, *tables: str) -> str:
    changed = " OR ".join(f"age({table}.xmin) <= age($1::xid)" for table in tables)
    return f"($1::xid IS NULL OR {changed} OR {key} = ANY($2))"


async def horizon(connection: Connection) -> int:
    """The oldest transaction whose rows may not be visible yet."""
    found: int = await connection.fetchval("SELECT txid_snapshot_xmin(txid_current_snapshot()) % 4294967296")
    return found


async def _rows(connection: Connection, query: str, scope: Scope, *arguments: object) -> list[Row]:
    return list(map(tuple, await connection.fetch(query, scope.since, list(scope.keys), *arguments)))


async def statements(connection: Connection, scope: Scope, last: Row | None, most: int) -> list[Row]:
    """Address id, digest and claims."""
    return await _rows(
        connection,
        f"""
        SELECT address_id, digest, said::text FROM statements
        WHERE (address_id, digest) > ($3, $4) AND {_in_scope("address_id", "statements")} ORDER BY 1, 2 LIMIT $5
        """,
        scope,
        *(last or (0, 0)),
        most,
    )


async def entries(connection: Connection, scope: Scope, last: Row | None, most: int) -> list[Row]:
    """Address id, id and what was typed."""
    return await _rows(
        connection,
        f"""
        SELECT address_id, id, typed::text FROM entries
        WHERE id > $3 AND {_in_scope("address_id", "entries")} ORDER BY id LIMIT $4
        """,
        *(scope, last[1] if last else 0, most),
    )


async def with_keys(connection: Connection, rows: Sequence[Row]) -> list[Row]:
    """Statements or entries, each with its address's key before its last value."""
    found = await connection.fetch("SELECT id, key FROM addresses WHERE id = ANY($1)", [row[0] for row in rows])
    keys = {row["id"]: row["key"] for row in found}
    return [(address_id, number, keys.get(address_id), text) for address_id, number, text in rows]


async def skipped_headings(connection: Connection, scope: Scope, last: Row | None, most: int) -> list[Row]:
    """Gmail's id, sender, sender's name and subject."""
    return await _rows(
        connection,
        f"""
        SELECT DISTINCT ON (gmail_id) gmail_id, sender, sender_name, subject FROM ledger
        WHERE gmail_id > $3 AND (sender IS NOT NULL OR subject IS NOT NULL) AND {_in_scope("gmail_id", "ledger")}
        ORDER BY gmail_id LIMIT $4
        """,
        *(scope, last[0] if last else "", most),
    )


async def headings(connection: Connection, scope: Scope, last: Row | None, most: int) -> list[Row]:
    """Each message's id, whether any of its bytes are stored, and its heading as one text."""
    return await _rows(
        connection,
        f"""
        SELECT id, message_texts.message_id IS NOT NULL OR quarantine.message_id IS NOT NULL,
               concat_ws(' ', sender_name, sender, subject, publication)
        FROM messages
        LEFT JOIN message_texts ON message_texts.message_id = id AND message_texts.message_id > $3
        LEFT JOIN quarantine ON quarantine.message_id = id AND quarantine.message_id > $3
        WHERE id > $3 AND {_in_scope("id", "messages", "message_texts", "quarantine")} ORDER BY id LIMIT $4
        """,
        *(scope, last[0] if last else 0, most),
    )


async def messages(connection: Connection, ids: Sequence[int], most_bytes: int) -> list[Row]:
    """The first few: id, whether it is a newsletter, stored text, bytes and reason as a dead letter, and heading."""
    rows = await connection.fetch(
        """
        WITH next AS (
            SELECT id, 'newsletter' = ANY(sources) AS is_newsletter, packed, raw_payload, reason_code,
                   sender, sender_name, subject, publication,
                   coalesce(octet_length(packed), 0) + coalesce(octet_length(raw_payload), 0) AS bytes
            FROM messages
            LEFT JOIN message_texts ON message_texts.message_id = id AND message_texts.message_id = ANY($1)
            LEFT JOIN quarantine ON quarantine.message_id = id AND quarantine.message_id = ANY($1)
            WHERE id = ANY($1)
        )
        SELECT id, is_newsletter, packed, raw_payload, reason_code, sender, sender_name, subject, publication
        FROM (SELECT *, sum(bytes) OVER (ORDER BY id) - bytes AS bytes_before FROM next) AS sized
        WHERE bytes_before < $2 ORDER BY id
        """,
        *(ids, most_bytes),
    )
    return list(map(tuple, rows))


async def message_count(connection: Connection) -> int:
    total: int = await connection.fetchval("SELECT count(*) FROM messages")
    return total


async def free_texts(connection: Connection, place: FreeText) -> list[Row]:
    """Each distinct text, and its owner."""
    query = f"SELECT DISTINCT {place.column}::text, {place.owner} FROM {place.table} WHERE {place.column}::text <> ''"
    return list(map(tuple, await connection.fetch(query)))


async def write_statements(connection: Connection, rows: Sequence[Row], now: datetime) -> None:
    """Address id, digest and claims. The digest stays, since `claims` points to it."""
    await connection.executemany(
        "UPDATE statements SET said = $3::text::jsonb WHERE (address_id, digest) = ($1, $2)", rows
    )
    await unclaimed.rebuild(connection, {row[0] for row in rows}, now)


async def write_entries(connection: Connection, rows: Sequence[Row], now: datetime) -> None:
    await connection.executemany("UPDATE entries SET typed = $3::text::jsonb WHERE (address_id, id) = ($1, $2)", rows)
    await profiles.refresh_addresses(connection, {row[0] for row in rows}, now)


async def write_skipped_headings(connection: Connection, rows: Sequence[Row], _now: datetime) -> None:
    await connection.executemany(
        """
        UPDATE ledger SET sender = $2, sender_name = $3, subject = $4, words = nullif($5, '')::tsvector
        WHERE gmail_id = $1 AND (sender IS NOT NULL OR subject IS NOT NULL)
        """,
        [(*row, message_words(*row[1:])) for row in rows],
    )


async def write_messages(connection: Connection, rows: Sequence[Row]) -> None:
    """Id, the text to keep if any, and the heading. A dead letter loses its bytes."""
    if not rows:
        return
    ids = [row[0] for row in rows]
    before = await connection.fetchval(
        "SELECT ARRAY(SELECT DISTINCT publication FROM messages WHERE id = ANY($1))", ids
    )
    await connection.execute(
        """
        WITH new (id, packed, sender, sender_name, subject, publication, words) AS (
            SELECT * FROM unnest($1::bigint[], $2::bytea[], $3::text[], $4::text[], $5::text[], $6::text[], $7::text[])
        ),
        dropped AS (DELETE FROM message_texts USING new WHERE message_id = id AND new.packed IS NULL),
        replaced AS (
            UPDATE message_texts SET packed = new.packed FROM new WHERE message_id = id AND new.packed IS NOT NULL
        ),
        emptied AS (UPDATE quarantine SET raw_payload = NULL WHERE message_id = ANY($1))
        UPDATE messages
        SET sender = new.sender, sender_name = new.sender_name, subject = new.subject, publication = new.publication,
            words = new.words::tsvector
        FROM new WHERE messages.id = new.id AND messages.id = ANY($1) AND state <> 'forgotten'
        """,
        *zip(*((*row, message_words(*row[2:])) for row in rows), strict=True),
    )
    await publications.refresh(connection, {*before, *(row[-1] for row in rows)} - {None})


async def clear_own_mail(connection: Connection, message_ids: Sequence[int], now: datetime) -> None:
    """What it said of others stays, but not the words in which it said it."""
    if not message_ids:
        return
    await write_messages(connection, [(number, None, None, None, None, None) for number in message_ids])
    others = await connection.fetch(
        """
        UPDATE statements
        SET said = (
            SELECT jsonb_agg(jsonb_set(claim, '{6}', '""') ORDER BY place)
            FROM jsonb_array_elements(said) WITH ORDINALITY AS claims (claim, place)
        )
        WHERE (address_id, digest) IN (SELECT address_id, digest FROM claims WHERE message_id = ANY($1))
          AND said <> '[]'
        RETURNING address_id
        """,
        message_ids,
    )
    await unclaimed.rebuild(connection, {row["address_id"] for row in others}, now)


async def write_free_texts(connection: Connection, rows: Sequence[Row], now: datetime, place: FreeText) -> None:
    """The text as it was, its owner, and the text as it is to be."""
    value = "$3::text::jsonb" if place.is_json else "$3"
    if (place.table, place.column) == ("saved_lists", "name"):  # Two may come to the same, and names are unique.
        value = "$3 || ' ' || id, key = lower($3) || ' ' || id"
    for row in rows:
        changed = await connection.fetch(
            f"UPDATE {place.table} SET {place.column} = {value} WHERE {place.column}::text = $1 AND {place.owner} = $2"
            + (" RETURNING id" if place.table == "organizations" else ""),
            *row,
        )
        if renamed := [found["id"] for found in changed]:
            await memberships.recount(connection, renamed)
            members = await memberships.members(connection, renamed)
            await profiles.refresh(connection, {contact_id for contact_id, _ in members}, now)
            await memberships.recount(connection, [found["id"] for found in changed])
