"""Claims, and the condensed evidence that each address keeps of them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from gmail_ingest.base.clock import UNDATED
from gmail_ingest.contacts.claims import Claim, Field
from gmail_ingest.contacts.evidence import condense, witnessed
from gmail_ingest.store.postgres.connection import Connection
from gmail_ingest.store.postgres.database import as_json


class Statement(NamedTuple):
    """What one message, read as one feed's, says of one address."""

    key: str
    message_id: int
    source: str
    received_at: datetime
    said: list[Claim]

    @property
    def makes_contact(self) -> bool:
        return any(claim[0] == Field.EMAIL for claim in self.said)


class Absorbed(NamedTuple):
    address_ids: set[int]
    were_contacts: set[str]  # keys


@dataclass(slots=True)
class _Address:
    evidence: list[Claim] = field(default_factory=list)
    feeds: set[str] = field(default_factory=set)
    dates: list[datetime] = field(default_factory=list)


async def absorb(connection: Connection, statements: Sequence[Statement]) -> Absorbed:
    if not statements:
        return Absorbed(set(), set())
    addresses = {statement.key: _Address() for statement in statements}
    ids: dict[str, int] = {}
    were_contacts = set()
    for row in await connection.fetch(
        "SELECT id, key, evidence, feeds, first_seen, last_seen FROM addresses WHERE key = ANY($1)", list(addresses)
    ):
        ids[row["key"]] = row["id"]
        dates = [date for date in (row["first_seen"], row["last_seen"]) if date]
        addresses[row["key"]] = address = _Address(load_evidence(row["evidence"]), set(row["feeds"]), dates)
        if any(claim.field == Field.EMAIL for claim in address.evidence):
            were_contacts.add(row["key"])
    if new_keys := [key for key in addresses if key not in ids]:
        rows = await connection.fetch(
            "INSERT INTO addresses (key, evidence, feeds) SELECT unnest($1::text[]), '[]', '{}' RETURNING key, id",
            new_keys,
        )
        ids.update((row["key"], row["id"]) for row in rows)
    for statement in statements:
        address = addresses[statement.key]
        address.evidence += witnessed(statement.said, statement.received_at, statement.message_id)
        if statement.makes_contact:
            address.feeds.add(statement.source)
            address.dates.append(statement.received_at)
    await connection.execute(
        """
        INSERT INTO claims
        SELECT * FROM unnest($1::bigint[], $2::bigint[], $3::text[], $4::timestamptz[], $5::jsonb[])
        """,
        *zip(*((s.message_id, ids[s.key], s.source, s.received_at, as_json(s.said)) for s in statements), strict=True),
    )
    await _save(connection, {ids[key]: address for key, address in addresses.items()})
    return Absorbed(set(ids.values()), were_contacts)


async def withdraw(connection: Connection, claims: Sequence[tuple[int, int, str]]) -> set[int]:
    """Removes claims by (message, address, feed), and returns the addresses that must be rebuilt.

    Those are few: most claims are outranked by a newer message that says the same.
    """
    if not claims:
        return set()
    message_ids, address_ids, sources = zip(*claims, strict=True)
    await connection.execute(
        """
        DELETE FROM claims WHERE message_id = ANY($1)
          AND (message_id, address_id, source_id) IN (SELECT * FROM unnest($1::bigint[], $2::bigint[], $3::text[]))
        """,
        *(message_ids, address_ids, sources),
    )
    rows = await connection.fetch(
        """
        SELECT id, evidence, cardinality(feeds) > 1
               OR first_seen < (SELECT min(received_at) FROM claims WHERE address_id = id) AS shrank
        FROM addresses WHERE id = ANY($1)
        """,
        address_ids,
    )
    cited = set(message_ids)
    return {
        row["id"]
        for row in rows
        if row["shrank"] or any(claim.message_id in cited for claim in load_evidence(row["evidence"]))
    }


async def rebuild(connection: Connection, address_ids: Collection[int]) -> None:
    """Condenses these addresses' claims afresh, after some were changed or removed."""
    if not address_ids:
        return
    addresses: dict[int, _Address] = defaultdict(_Address, {number: _Address() for number in address_ids})
    # Most of a sender's messages say the same, and then the newest speaks for all.
    for row in await connection.fetch(
        """
        SELECT address_id, source_id, said, min(nullif(received_at, 'epoch')) AS first, max(received_at) AS last,
               (array_agg(message_id ORDER BY received_at DESC, message_id))[1] AS message_id
        FROM claims WHERE address_id = ANY($1) GROUP BY address_id, source_id, said
        """,
        list(address_ids),
    ):
        address = addresses[row["address_id"]]
        address.evidence += (evidence := witnessed(row["said"], row["last"], row["message_id"]))
        if any(claim.field == Field.EMAIL for claim in evidence):
            address.feeds.add(row["source_id"])
            address.dates += (row["first"] or UNDATED, row["last"])
    await _save(connection, addresses)


async def drop_unclaimed(connection: Connection, address_ids: Collection[int]) -> None:
    """Removes the addresses of which nothing is known, unless a merge rests on them."""
    await connection.execute(
        """
        DELETE FROM addresses
        WHERE id = ANY($1) AND evidence = '[]' AND edits = '[]' AND merged_into IS NULL
          AND NOT EXISTS (SELECT FROM addresses AS member WHERE member.merged_into = addresses.id)
        """,
        list(address_ids),
    )


def load_evidence(stored: Iterable[Sequence[Any]]) -> list[Claim]:
    return [Claim(*claim) for claim in stored]


async def _save(connection: Connection, addresses: dict[int, _Address]) -> None:
    rows = []
    for number, address in addresses.items():
        dates = [date for date in address.dates if date != UNDATED]
        evidence, feeds = as_json(condense(address.evidence)), ",".join(sorted(address.feeds))
        rows.append((number, evidence, feeds, min(dates, default=None), max(dates, default=None)))
    await connection.execute(
        """
        UPDATE addresses
        SET evidence = new.evidence, feeds = string_to_array(new.feeds, ','),
            first_seen = new.first_seen, last_seen = new.last_seen
        FROM unnest($1::bigint[], $2::jsonb[], $3::text[], $4::timestamptz[], $5::timestamptz[])
            AS new (id, evidence, feeds, first_seen, last_seen)
        WHERE addresses.id = new.id AND addresses.id = ANY($1)
        """,
        *zip(*rows, strict=True),
    )
