"""What each message says of each address, and the condensed evidence that the address keeps of it."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from hashlib import blake2b
from typing import NamedTuple

from gmail_ingest.base.clock import UNDATED
from gmail_ingest.contacts.claims import Claim, Field, moment_of
from gmail_ingest.contacts.evidence import VALUES_PER_FIELD, condense, load_claims, split_spare, witnessed
from gmail_ingest.store.contacts import addresses
from gmail_ingest.store.postgres.connection import Connection
from gmail_ingest.store.postgres.database import as_json


class Statement(NamedTuple):
    """What one message, read as one feed's, says of one address."""

    key: str
    message_id: int
    source: str
    received_at: datetime
    said: list[Claim]
    json: str
    digest: int
    makes_contact: bool


def statements_of(readings: Iterable[tuple[int, str, datetime, Mapping[str, list[Claim]]]]) -> list[Statement]:
    """Each reading is a message's id, feed and receipt, and its claims by address."""
    encoded: dict[int, tuple[str, int, bool]] = {}  # Workers give messages that say the same one list.
    statements = []
    for message_id, source, received_at, claims in readings:
        for key, said in claims.items():
            if not (encoding := encoded.get(id(said))):
                json = as_json([claim[:11] for claim in said])
                digest = int.from_bytes(blake2b(json.encode(), digest_size=8).digest(), signed=True)
                encoding = encoded[id(said)] = (json, digest, _makes_contact(said))
            statements.append(Statement(key, message_id, source, received_at, said, *encoding))
    return statements


class Absorbed(NamedTuple):
    address_ids: set[int]
    were_contacts: set[str]  # keys


@dataclass(slots=True)
class _Condensing:
    evidence: list[Claim] = field(default_factory=list)
    feeds: set[str] = field(default_factory=set)
    dates: list[datetime] = field(default_factory=list)

    def add(self, said: list[Claim], source: str, message_id: int, dates: Sequence[datetime], messages: int) -> None:
        """For that many messages which say the same. `dates` are in order, and end with that of `message_id`."""
        dated = [date for date in dates if date != UNDATED]
        self.evidence += witnessed(said, message_id, moment_of(dates[0]), moment_of(dates[-1]), messages)
        if _makes_contact(said):
            self.feeds.add(source)
            self.dates += dated[:1] + dated[-1:]


async def absorb(connection: Connection, statements: Sequence[Statement]) -> Absorbed:
    if not statements:
        return Absorbed(set(), set())
    alike: dict[tuple[str, int, str], list[Statement]] = {}
    for statement in statements:
        alike.setdefault((statement.key, statement.digest, statement.source), []).append(statement)
    condensing = {key: _Condensing() for key, _, _ in alike}
    ids: dict[str, int] = {}
    were_contacts = set()
    for number, key, evidence, feeds, *dates, has_entries in await connection.fetch(
        """
        SELECT id, key, evidence, feeds, first_seen, last_seen,
               feeds = '{}' AND EXISTS (SELECT FROM entries WHERE address_id = addresses.id AND NOT undone)
        FROM addresses WHERE key = ANY($1)
        """,
        list(condensing),
    ):
        ids[key] = number
        condensing[key] = _Condensing(load_claims(evidence), set(feeds), [date for date in dates if date])
        if feeds or has_entries:
            were_contacts.add(key)
    crowded = {key for key, address in condensing.items() if len(address.evidence) >= VALUES_PER_FIELD}
    if new_keys := [key for key in condensing if key not in ids]:
        ids |= await addresses.create(connection, new_keys)
    for (key, _, source), same in alike.items():
        same.sort(key=lambda statement: (statement.received_at, -statement.message_id))
        condensing[key].add(same[0].said, source, same[-1].message_id, [s.received_at for s in same], len(same))
    by_id = {ids[key]: address for key, address in condensing.items()}
    await _recall_spare(connection, by_id, [(ids[s.key], s.said) for s, *_ in alike.values() if s.key in crowded])
    await connection.execute(
        "INSERT INTO statements SELECT * FROM unnest($1::bigint[], $2::bigint[], $3::jsonb[]) ON CONFLICT DO NOTHING",
        *zip(*((ids[key], digest, same[0].json) for (key, digest, _), same in alike.items()), strict=True),
    )
    await _insert_claims(connection, statements, ids)
    await _save(connection, by_id, rebuilt=False)
    return Absorbed(set(by_id), were_contacts)


async def file_repeats(connection: Connection, statements: Sequence[Statement]) -> tuple[list[Statement], set[str]]:
    """Stores those that earlier mail has made word for word, and leaves their addresses stale.

    Returns the others, and the keys of which the repeats show that they were contacts already.
    """
    if not statements:
        return [], set()
    rows = await connection.fetch(
        """
        WITH repeated AS (
            SELECT key, digest, id FROM unnest($1::text[], $2::bigint[]) AS new (key, digest),
            LATERAL (SELECT id FROM addresses WHERE key = new.key LIMIT 1) AS address,
            LATERAL (SELECT FROM statements WHERE address_id = id AND digest = new.digest LIMIT 1) AS known
        ), marked AS (
            UPDATE addresses SET stale = true WHERE id = ANY(ARRAY(SELECT id FROM repeated)) AND NOT stale
        )
        TABLE repeated
        """,
        *zip(*{(statement.key, statement.digest) for statement in statements}, strict=True),
    )
    known = {(key, digest) for key, digest, _ in rows}
    repeats: list[Statement] = []
    news: list[Statement] = []
    for statement in statements:
        (repeats if (statement.key, statement.digest) in known else news).append(statement)
    if repeats:
        await _insert_claims(connection, repeats, {key: number for key, _, number in rows})
    return news, {s.key for s in repeats if s.makes_contact}


async def withdraw_differing(
    connection: Connection, readings: Collection[tuple[int, str]], statements: Sequence[Statement]
) -> tuple[set[tuple[int, str]], set[int]]:
    """Removes what earlier readings of these (message, feed) pairs said differently.

    Returns the (message, key) pairs that stand as they were, and the addresses that are now stale.
    """
    if not readings:
        return set(), set()
    said_now = {(s.message_id, s.key, s.digest, s.received_at) for s in statements}
    unchanged, withdrawn = set(), []
    for message_id, source, address_id, key, digest, received_at in await connection.fetch(
        """
        SELECT message_id, source_id, address_id, (SELECT key FROM addresses WHERE id = address_id), digest, received_at
        FROM claims WHERE message_id = ANY($1)
        """,
        [message_id for message_id, _ in readings],
    ):
        if (message_id, source) in readings:
            if (message_id, key, digest, received_at) in said_now:
                unchanged.add((message_id, key))
            else:
                withdrawn.append((message_id, address_id, source))
    if withdrawn:
        await connection.execute(
            """
            WITH removed AS (
                DELETE FROM claims WHERE message_id = ANY($1)
                  AND (message_id, address_id, source_id)
                      IN (SELECT * FROM unnest($1::bigint[], $2::bigint[], $3::text[]))
            )
            UPDATE addresses SET stale = true WHERE id = ANY($2) AND NOT stale
            """,
            *zip(*withdrawn, strict=True),
        )
    return unchanged, {address_id for _, address_id, _ in withdrawn}


async def withdraw_all(connection: Connection, message_ids: Sequence[int]) -> list[int]:
    """Returns the addresses that must be rebuilt."""
    found: list[int] = await connection.fetchval(
        """
        WITH removed AS (DELETE FROM claims WHERE message_id = ANY($1) RETURNING address_id)
        SELECT ARRAY(SELECT DISTINCT address_id FROM removed)
        """,
        message_ids,
    )
    return found


async def redate(connection: Connection, message_ids: Sequence[int]) -> list[int]:
    """Gives claims their messages' new dates, and returns the addresses that must be rebuilt."""
    rows = await connection.fetch(
        """
        UPDATE claims SET received_at = messages.received_at FROM messages
        WHERE id = message_id AND id = ANY($1) AND claims.received_at <> messages.received_at RETURNING address_id
        """,
        message_ids,
    )
    return [row["address_id"] for row in rows]


async def stale(connection: Connection, most: int) -> list[int]:
    found: list[int] = await connection.fetchval("SELECT ARRAY(SELECT id FROM addresses WHERE stale LIMIT $1)", most)
    return found


async def rebuild(connection: Connection, address_ids: Collection[int]) -> None:
    """Condenses these addresses' claims afresh, after some were changed or removed."""
    if not address_ids:
        return
    condensing = {number: _Condensing() for number in address_ids}
    await connection.execute(
        """
        WITH spare AS (DELETE FROM spare_evidence WHERE address_id = ANY($1))
        DELETE FROM statements WHERE address_id = ANY($1)
          AND (address_id, digest) IN (
              SELECT address_id, digest FROM statements WHERE address_id = ANY($1)
              EXCEPT SELECT address_id, digest FROM claims WHERE address_id = ANY($1)
          )
        """,
        list(condensing),
    )
    for address_id, said, source, message_id, messages, *dates in await connection.fetch(
        """
        SELECT address_id, (SELECT said FROM statements AS s WHERE s.address_id = c.address_id AND s.digest = c.digest),
               source_id, (array_agg(message_id ORDER BY received_at DESC, message_id))[1], count(*),
               min(received_at), min(nullif(received_at, 'epoch')), max(received_at)
        FROM claims AS c WHERE address_id = ANY($1) GROUP BY address_id, digest, source_id
        """,
        list(condensing),
    ):
        condensing[address_id].add(load_claims(said), source, message_id, list(filter(None, dates)), messages)
    await _save(connection, condensing, rebuilt=True)


def _makes_contact(said: Iterable[Claim]) -> bool:
    return any(claim.field == Field.EMAIL for claim in said)


async def _recall_spare(
    connection: Connection, condensing: dict[int, _Condensing], said: Sequence[tuple[int, list[Claim]]]
) -> None:
    """A value that was set aside goes on from its old count when mail gives it again."""
    if wanted := {(number, claim.field, claim.value) for number, claims in said for claim in claims}:
        for address_id, claim in await connection.fetch(
            """
            DELETE FROM spare_evidence AS spare
            USING unnest($1::bigint[], $2::text[], $3::text[]) AS wanted (address_id, field, value)
            WHERE (spare.address_id, spare.field, spare.value) = (wanted.address_id, wanted.field, wanted.value)
            RETURNING spare.address_id, claim
            """,
            *zip(*wanted, strict=True),
        ):
            condensing[address_id].evidence.append(Claim(*claim))


async def _insert_claims(connection: Connection, statements: Sequence[Statement], ids: Mapping[str, int]) -> None:
    rows = [(s.message_id, ids[s.key], s.source, s.received_at, s.digest) for s in statements]
    await connection.copy_records_to_table("claims", records=rows)


async def _save(connection: Connection, condensing: dict[int, _Condensing], *, rebuilt: bool) -> None:
    rows = []
    spare: list[tuple[int, str, str, str]] = []
    for number, address in condensing.items():
        leading, rest = split_spare(condense(address.evidence))
        spare += ((number, claim.field, claim.value, as_json(claim)) for claim in rest)
        dates = (min(address.dates, default=None), max(address.dates, default=None))
        rows.append((number, as_json(leading), ",".join(sorted(address.feeds)), *dates))
    await connection.execute(
        """
        UPDATE addresses
        SET evidence = new.evidence, feeds = string_to_array(new.feeds, ','),
            first_seen = new.first_seen, last_seen = new.last_seen, stale = stale AND NOT $6
        FROM unnest($1::bigint[], $2::jsonb[], $3::text[], $4::timestamptz[], $5::timestamptz[])
            AS new (id, evidence, feeds, first_seen, last_seen)
        WHERE addresses.id = new.id AND addresses.id = ANY($1)
        """,
        *zip(*rows, strict=True),
        rebuilt,
    )
    if spare:
        await connection.execute(
            "INSERT INTO spare_evidence SELECT * FROM unnest($1::bigint[], $2::text[], $3::text[], $4::jsonb[])",
            *zip(*spare, strict=True),
        )
