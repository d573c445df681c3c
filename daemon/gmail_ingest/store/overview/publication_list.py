"""Lists publications, and judges which are silent."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from gmail_ingest.base.errors import Unknown
from gmail_ingest.contacts.search_terms import search_words
from gmail_ingest.store.messages.publications import IS_ISSUE
from gmail_ingest.store.postgres.connection import Connection
from gmail_ingest.store.postgres.searching import containing

PublicationSort = Literal["-lastIssueAt", "-issues", "name"]

# For each mailbox, the time up to which all mail under its newsletter label has been read.
WATCHED = """
    watched AS MATERIALIZED (
        SELECT mailbox_id, CASE WHEN listed_at IS NOT NULL THEN greatest(CASE WHEN waiting = 0 THEN listed_at END, (
            SELECT started_at FROM ingestion_runs
            WHERE mailbox = address AND source_id = 'newsletter' AND status = 'success' AND (backlog = 0 OR waiting = 0)
            ORDER BY started_at DESC LIMIT 1
        )) END AS until
        FROM feeds JOIN mailboxes ON id = mailbox_id, LATERAL (
            SELECT coalesce(sum(messages), 0) AS waiting FROM ledger_counts AS counts
            WHERE (counts.mailbox_id, counts.source_id, state) = (feeds.mailbox_id, feeds.source_id, 'waiting')
        ) AS queue
        WHERE source_id = 'newsletter'
    )
"""
_LAST_ISSUE = f"""
    publication_keys JOIN messages ON publication = key AND {IS_ISSUE}
        AND publication_id = publications.id AND messages.received_at = last_issue_at
"""
# Those that `identity.patterns_for` gives for a message's sender.
_SENDER_PATTERNS = """(
    SELECT ARRAY[address, CASE WHEN host IN ('gmail.com', 'googlemail.com')
                               THEN replace(mailbox, '.', '') || '@gmail.com' ELSE mailbox || '@' || host END]
        || ARRAY(SELECT array_to_string(labels[n:], '.') FROM generate_subscripts(labels, 1) AS n)
    FROM lower(sender) AS address, regexp_replace(address, '[+@].*', '') AS mailbox,
         split_part(address, '@', -1) AS host, string_to_array(host, '.') AS labels
)"""
IS_HIDDEN = f"""
    EXISTS (SELECT FROM hidden WHERE reason = 'team') AND EXISTS (
        SELECT FROM {_LAST_ISSUE} JOIN hidden
        ON pattern = ANY({_SENDER_PATTERNS} || publications.domain) AND reason = 'team'
    )
"""
# A missing issue means something only where somebody has looked for it.
IS_SILENT = f"""
    coalesce(silent_after <= (SELECT max(until) FROM watched) AND (
        silent_after <= (SELECT min(coalesce(until, 'epoch')) FROM watched) OR NOT EXISTS (
            SELECT FROM {_LAST_ISSUE} JOIN ledger ON message_id = messages.id JOIN watched USING (mailbox_id)
            WHERE coalesce(until, 'epoch') < silent_after
        )
    ), false)
"""
_COLUMNS = f"""
    id, name, issues, first_issue_at, last_issue_at, extract(epoch FROM usual_interval)::bigint, silent_after,
    {IS_SILENT} AS silent, domain,
    (SELECT coalesce(joined_into, id) FROM organizations WHERE domain = publications.domain)
"""
# Each rises along the list, and is a number or text that a cursor can hold.
_SORT_KEYS: dict[PublicationSort, str] = {
    "-lastIssueAt": "-extract(epoch FROM coalesce(last_issue_at, 'epoch'))::bigint",
    "-issues": "-issues::bigint",
    "name": "left(search, 40)",
}


@dataclass(frozen=True)
class Publication:
    id: int
    name: str
    issues: int
    first_issue_at: datetime | None
    last_issue_at: datetime | None
    usual_interval_seconds: int | None  # None until three issues have come
    silent_after: datetime | None
    silent: bool  # Its label has been read up to `silent_after` or later, and no issue came.
    domain: str | None
    organization_id: int | None


@dataclass(frozen=True)
class PublicationFilter:
    search: str = ""
    silent: bool | None = None
    domains: list[str] | None = None
    sort: PublicationSort = "-lastIssueAt"


async def page(
    connection: Connection, wanted: PublicationFilter, after: tuple[str | int, int] | None, most: int | None
) -> list[tuple[Publication, str | int]]:
    """Each with the key that it is sorted by."""
    key = _SORT_KEYS[wanted.sort]
    rows = await connection.fetch(
        f"""
        WITH {WATCHED} SELECT {_COLUMNS}, key FROM (
            SELECT *, {key} AS key FROM publications
            WHERE search LIKE ALL($1) AND ($2::boolean IS NULL OR {IS_SILENT} = $2)
              AND ($3::text[] IS NULL OR domain = ANY($3)) AND ($5::bigint IS NULL OR ({key}, id) > ($4, $5))
            ORDER BY key, id LIMIT $6
        ) AS publications ORDER BY key, id
        """,
        *(containing(search_words(wanted.search)), wanted.silent, wanted.domains, *(after or (None, None)), most),
    )
    return [(Publication(*columns), sorted_by) for *columns, sorted_by in rows]


async def get(connection: Connection, publication_id: int) -> Publication:
    if not (found := await with_ids(connection, [publication_id])):
        raise Unknown(f"There is no publication {publication_id}; its issues may have been forgotten.")
    return found[0]


async def with_ids(connection: Connection, ids: list[int]) -> list[Publication]:
    rows = await connection.fetch(f"WITH {WATCHED} SELECT {_COLUMNS} FROM publications WHERE id = ANY($1)", ids)
    return [Publication(*row) for row in rows]


async def totals(connection: Connection) -> tuple[int, int]:
    """All, and the silent ones."""
    ((every, silent),) = await connection.fetch(
        f"WITH {WATCHED} SELECT count(*), count(*) FILTER (WHERE {IS_SILENT}) FROM publications"
    )
    return every, silent
