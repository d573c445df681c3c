"""Keeps each publication's name, count and rhythm in step with its issues."""

from collections.abc import Collection

from gmail_ingest.contacts.identity import identity_key
from gmail_ingest.contacts.publications import identity_of, rhythm_of, usual_domain, usual_name
from gmail_ingest.contacts.search_keys import stored_form
from gmail_ingest.store.postgres.connection import Connection

IS_ISSUE = "'newsletter' = ANY(sources)"  # with a publication; the index `messages_issues` holds these
_RECENT = 60
# A colleague who passes an issue on is not its publisher.
_IS_PASSED_ON = r"(subject ~* '^\s*(fwd?|wg|tr|rv)\s*:' AND publication <> lower(sender))"
SENDER = f"CASE WHEN {_IS_PASSED_ON} THEN substring(publication FROM '.*@.*') ELSE sender END AS sender"
SENDER_NAME = f"CASE WHEN {_IS_PASSED_ON} THEN NULL ELSE sender_name END AS sender_name"


async def with_key(connection: Connection, key: str | None) -> tuple[int, str] | None:
    """The id and name of the publication that a message's `publication` stands for."""
    row = await connection.fetchrow(
        "SELECT id, name FROM publication_keys JOIN publications ON id = publication_id WHERE key = $1", key
    )
    return (row["id"], row["name"]) if row else None


async def unrecorded(connection: Connection) -> list[str]:
    """Keys that messages have and publications do not, as after an upgrade."""
    found: list[str] = await connection.fetchval(
        f"""
        SELECT ARRAY(
            SELECT publication FROM messages WHERE publication IS NOT NULL AND {IS_ISSUE}
            EXCEPT SELECT key FROM publication_keys
        )
        """
    )
    return found


async def mark_stale(connection: Connection, keys: Collection[str]) -> set[str]:
    """Returns those that it could mark, which are those that have a publication."""
    found = await connection.fetchval(
        """
        WITH marked AS (UPDATE publication_keys SET stale = true WHERE key = ANY($1) AND NOT stale)
        SELECT ARRAY(SELECT key FROM publication_keys WHERE key = ANY($1))
        """,
        list(keys),
    )
    return set(found)


async def take_stale(connection: Connection, most: int) -> list[str]:
    """The caller must refresh them in the same transaction."""
    rows = await connection.fetch(
        """
        UPDATE publication_keys SET stale = false
        WHERE key = ANY(ARRAY(SELECT key FROM publication_keys WHERE stale ORDER BY key LIMIT $1)) RETURNING key
        """,
        most,
    )
    return [row["key"] for row in rows]


async def refresh(connection: Connection, keys: Collection[str]) -> None:
    """After messages with these values of `publication` came, changed or went."""
    if not keys:
        return
    touched = set()
    for key, shown, publication_id, identity in await connection.fetch(
        f"""
        SELECT key, ARRAY(
            SELECT sender_name FROM (
                SELECT {SENDER_NAME}, received_at, id FROM messages WHERE publication = key AND {IS_ISSUE}
                ORDER BY received_at DESC, id DESC LIMIT $2
            ) AS recent ORDER BY received_at, sender_name
        ), publication_id, identity
        FROM unnest($1::text[]) AS key LEFT JOIN publication_keys USING (key)
        LEFT JOIN publications ON id = publication_id
        """,
        *(list(keys), _RECENT),
    ):
        touched.add(publication_id)
        if not shown:
            await connection.execute("DELETE FROM publication_keys WHERE key = $1", key)
        elif (wanted := identity_of(key, usual_name(shown))) != identity:
            touched.add(await _assign(connection, key, wanted, publication_id))
    await _sum_up(connection, [number for number in touched if number])


async def _assign(connection: Connection, key: str, identity: str, before: int | None) -> int:
    """A publication that only changes its name keeps its id."""
    publication_id: int = await connection.fetchval(
        """
        WITH found AS (SELECT id FROM publications WHERE identity = $2),
        renamed AS (
            UPDATE publications SET identity = $2 WHERE id = $3 AND NOT EXISTS (SELECT FROM found)
              AND NOT EXISTS (SELECT FROM publication_keys WHERE publication_id = $3 AND key <> $1)
            RETURNING id
        ), made AS (
            INSERT INTO publications (identity, name)
            SELECT $2, $1 WHERE NOT EXISTS (TABLE found UNION TABLE renamed) RETURNING id
        )
        INSERT INTO publication_keys SELECT $1, id FROM (TABLE found UNION TABLE renamed UNION TABLE made) AS chosen
        ON CONFLICT (key) DO UPDATE SET publication_id = excluded.publication_id RETURNING publication_id
        """,
        *(key, identity, before),
    )
    return publication_id


async def _sum_up(connection: Connection, publication_ids: list[int]) -> None:
    rows = await connection.fetch(
        f"""
        SELECT number, keys, totals.*, recent.* FROM unnest($1::bigint[]) AS number,
        LATERAL (SELECT ARRAY(SELECT key FROM publication_keys WHERE publication_id = number ORDER BY key))
            AS own (keys),
        LATERAL (
            SELECT count(*), min(nullif(received_at, 'epoch')), max(nullif(received_at, 'epoch'))
            FROM messages WHERE publication = ANY(keys) AND {IS_ISSUE}
        ) AS totals,
        LATERAL (
            SELECT array_agg(sender_name ORDER BY received_at, sender_name),
                   array_agg(received_at ORDER BY received_at) FILTER (WHERE received_at > 'epoch'),
                   array_agg(sender)
            FROM (
                SELECT latest.* FROM unnest(keys) AS key, LATERAL (
                    SELECT {SENDER}, {SENDER_NAME}, received_at FROM messages WHERE publication = key AND {IS_ISSUE}
                    ORDER BY received_at DESC, id DESC LIMIT $2
                ) AS latest ORDER BY received_at DESC LIMIT $2
            ) AS latest
        ) AS recent
        """,
        *(publication_ids, _RECENT),
    )
    updates, empty = [], []
    for number, keys, issues, first, last, shown, dates, senders in rows:
        if issues:
            sender = senders[0] if len(set(senders)) == 1 else None
            name = usual_name(shown) or await _name_of_sender(connection, sender) or keys[0]
            domain = usual_domain(senders)
            search = "\n".join(map(stored_form, (name, domain or "", *keys)))
            updates.append((number, name, issues, first, last, *rhythm_of(dates or []), domain, search))
        else:
            empty.append(number)
    await connection.executemany(
        """
        UPDATE publications
        SET name = $2, issues = $3, first_issue_at = $4, last_issue_at = $5, usual_interval = $6, silent_after = $7,
            domain = $8, search = $9
        WHERE id = $1
        """,
        updates,
    )
    if empty:
        await connection.execute("DELETE FROM publications WHERE id = ANY($1)", empty)


async def _name_of_sender(connection: Connection, sender: str | None) -> str | None:
    name: str | None = await connection.fetchval(
        """
        SELECT coalesce(card ->> 'name', card ->> 'organization')
        FROM addresses JOIN profiles ON profiles.id = contact_id WHERE key = $1
        """,
        identity_key(sender or ""),
    )
    return name
