"""Stores parsed messages with their claims, in the caller's transaction."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

import asyncpg

from gmail_ingest.base.clock import UNDATED
from gmail_ingest.base.sources import Source
from gmail_ingest.contacts.claims import Authority
from gmail_ingest.contacts.hashing import address_hash, address_hashes
from gmail_ingest.contacts.identity import is_own
from gmail_ingest.ingest.workers.jobs import Parsed
from gmail_ingest.store.contacts import addresses, own_addresses, profiles
from gmail_ingest.store.contacts.addresses import Statement
from gmail_ingest.store.ledger import ledger
from gmail_ingest.store.messages.message_search import message_words
from gmail_ingest.store.postgres.connection import Connection
from gmail_ingest.store.runs.runs import Outcome


@dataclass(slots=True)
class Arrival:
    fingerprint: bytes
    source: Source
    raw: bytes | None  # None where Gmail never delivered it
    parsed: Parsed
    received_at: datetime | None = None  # Gmail's word, which beats the message's own
    imported: bool = False
    again: bool = False  # a retry or reprocess, which replaces the earlier reading
    sent_from: str | None = None  # the mailbox, if it sent this message itself
    attempts: int = 1


@dataclass(slots=True)
class _Reading:
    """An arrival that changes something."""

    arrival: Arrival
    outcome: Outcome
    received_at: datetime
    is_new: bool


async def store(connection: Connection, arrivals: Sequence[Arrival], now: datetime) -> list[Outcome]:
    for arrival in arrivals:
        if arrival.sent_from is not None and arrival.parsed.sender:
            await own_addresses.learn(connection, arrival.sent_from, [arrival.parsed.sender], now)
    named: dict[bytes, set[int]] = defaultdict(set)
    for arrival in arrivals:
        named[arrival.fingerprint] |= address_hashes(arrival.parsed.named)
    rows = await connection.fetch(
        "SELECT address_hash FROM erasures WHERE address_hash = ANY($1)", list(set().union(*named.values()))
    )
    erased = {row["address_hash"] for row in rows}
    arrivals = [a if named[a.fingerprint].isdisjoint(erased) else _without_erased(a, erased) for a in arrivals]
    outcomes, readings = await _match(connection, arrivals, now)
    if readings:
        await _write_messages(connection, readings, named, now)
        await _write_quarantine(connection, readings, now)
        await _write_claims(
            connection, [reading for reading in readings if reading.arrival.parsed.claims is not None], now
        )
    return outcomes


async def already_stored(connection: Connection, fingerprints: Sequence[bytes], source: Source) -> set[bytes]:
    """The messages that importing into this feed would not change."""
    rows = await connection.fetch(
        """
        SELECT fingerprint FROM messages
        WHERE fingerprint = ANY($1) AND ($2 = ANY(sources) OR state IN ('discarded', 'forgotten'))
        """,
        fingerprints,
        source,
    )
    return {row["fingerprint"] for row in rows}


async def would_be_added(connection: Connection, keys: Sequence[str]) -> list[str]:
    """Those of these addresses that are not contacts yet, and are neither erased nor the team's own."""
    rows = await connection.fetch(
        """
        SELECT key FROM unnest($1::text[], $2::bigint[]) AS new (key, hash)
        WHERE NOT EXISTS (SELECT FROM addresses WHERE addresses.key = new.key AND feeds <> '{}')
          AND NOT EXISTS (SELECT FROM erasures WHERE address_hash = hash)
        """,
        *(keys, list(map(address_hash, keys))),
    )
    own_patterns = await profiles.own_patterns(connection)
    return [row["key"] for row in rows if not is_own(row["key"], own_patterns)]


async def imported_until(connection: Connection) -> dict[Source, datetime]:
    """The date of the newest imported message, for each feed that has any."""
    rows = await connection.fetch(
        """
        SELECT source, max(received_at) FROM messages, unnest(sources) AS source
        WHERE imported AND received_at > 'epoch' GROUP BY source
        """
    )
    return {Source(source): until for source, until in rows}


def _without_erased(arrival: Arrival, erased: Collection[int]) -> Arrival:
    """Mail that names an erased address keeps no text. erasure.py does the same to mail stored earlier."""
    parsed = arrival.parsed
    claims = parsed.claims or {}
    authors = [key for key, said in claims.items() if any(claim.authority > Authority.THIRD_PARTY for claim in said)]
    parsed = replace(parsed, subject=None, packed=None)
    if any(address_hash(author) in erased for author in (*authors, parsed.sender or "")):
        parsed.sender = parsed.sender_name = parsed.publication = None
    if claims:
        parsed.claims = {
            key: [claim._replace(line="") for claim in said]
            for key, said in claims.items()
            if address_hash(key) not in erased
        }
    return replace(arrival, parsed=parsed, raw=arrival.raw and b"")


async def _match(
    connection: Connection, arrivals: Sequence[Arrival], now: datetime
) -> tuple[list[Outcome], list[_Reading]]:
    """Gives each arrival its message id, and picks those that change something."""
    rows = await connection.fetch(
        "SELECT id, fingerprint, state, sources, received_at FROM messages WHERE fingerprint = ANY($1)",
        [arrival.fingerprint for arrival in arrivals],
    )
    stored = {row["fingerprint"]: row for row in rows}
    ids = {row["fingerprint"]: row["id"] for row in rows}
    if unknown := list(dict.fromkeys(a.fingerprint for a in arrivals if a.fingerprint not in stored)):
        fresh = await connection.fetchval(
            "SELECT array_agg(nextval('messages_id_seq')) FROM generate_series(1, $1)", len(unknown)
        )
        ids.update(zip(unknown, fresh, strict=True))
    outcomes = []
    readings: dict[bytes, _Reading] = {}
    for arrival in arrivals:
        outcomes.append(outcome := Outcome(ids[arrival.fingerprint]))
        row = stored.get(arrival.fingerprint)
        if arrival.fingerprint not in readings and _is_news(arrival, row):
            outcome.is_news, outcome.problem = True, arrival.parsed.problem
            received_at = row["received_at"] if row else _receipt(arrival, now)
            readings[arrival.fingerprint] = _Reading(arrival, outcome, received_at, is_new=row is None)
    return outcomes, list(readings.values())


def _is_news(arrival: Arrival, stored: asyncpg.Record | None) -> bool:
    if stored is None:
        return not arrival.again  # It was removed while being read again.
    if stored["state"] in ("discarded", "forgotten"):
        return False
    fetched_again = stored["state"] == "quarantined" and not arrival.imported
    return arrival.again or fetched_again or arrival.source not in stored["sources"]


def _receipt(arrival: Arrival, now: datetime) -> datetime:
    date = arrival.received_at or arrival.parsed.date
    # A date in the future would outrank all real mail for years.
    return date if date and UNDATED < date < now + timedelta(days=1) else UNDATED


async def _write_messages(
    connection: Connection, readings: Sequence[_Reading], named: dict[bytes, set[int]], now: datetime
) -> None:
    rows = []
    for reading in readings:
        arrival, parsed = reading.arrival, reading.arrival.parsed
        heading = (parsed.sender, parsed.sender_name, parsed.subject, parsed.publication)
        rows.append(
            (
                reading.outcome.message_id,
                arrival.fingerprint,
                "quarantined" if parsed.problem else "processed",
                arrival.source,
                arrival.imported,
                reading.received_at,
                None if arrival.raw is None else len(arrival.raw),
                *heading,
                message_words(*heading),
                "{" + ",".join(map(str, named[arrival.fingerprint])) + "}",
            )
        )
    await connection.execute(
        """
        INSERT INTO messages AS old (id, fingerprint, state, sources, imported, received_at, stored_at, size,
                                     sender, sender_name, subject, publication, words, named)
        SELECT id, fingerprint, state, ARRAY[source], imported, received_at, $14, size,
               sender, sender_name, subject, publication, words::tsvector, named::bigint[]
        FROM unnest($1::bigint[], $2::bytea[], $3::text[], $4::text[], $5::boolean[], $6::timestamptz[], $7::integer[],
                    $8::text[], $9::text[], $10::text[], $11::text[], $12::text[], $13::text[])
            AS new (id, fingerprint, state, source, imported, received_at, size,
                    sender, sender_name, subject, publication, words, named)
        ON CONFLICT (id) DO UPDATE
        SET state = excluded.state,
            sources = ARRAY(SELECT DISTINCT unnest(old.sources || excluded.sources) ORDER BY 1),
            sender = coalesce(excluded.sender, old.sender),
            sender_name = coalesce(excluded.sender_name, old.sender_name),
            subject = coalesce(excluded.subject, old.subject),
            publication = coalesce(excluded.publication, old.publication),
            words = old.words || excluded.words,
            named = ARRAY(SELECT DISTINCT unnest(old.named || excluded.named))
        WHERE old.state <> excluded.state OR NOT (old.sources @> excluded.sources AND old.named @> excluded.named)
           OR (old.sender, old.sender_name, old.subject, old.publication)
              IS DISTINCT FROM (excluded.sender, excluded.sender_name, excluded.subject, excluded.publication)
        """,
        *zip(*rows, strict=True),
        now,
    )
    if texts := [(r.outcome.message_id, r.arrival.parsed.packed) for r in readings if r.arrival.parsed.packed]:
        await connection.execute(
            "INSERT INTO message_texts SELECT * FROM unnest($1::bigint[], $2::bytea[]) ON CONFLICT DO NOTHING",
            *zip(*texts, strict=True),
        )


async def _write_quarantine(connection: Connection, readings: Sequence[_Reading], now: datetime) -> None:
    for reading in readings:
        if problem := reading.outcome.problem:
            arrival = reading.arrival
            await connection.execute(
                """
                INSERT INTO quarantine AS old VALUES ($1, $2, $3, $4, $5, $6, $7, $7)
                ON CONFLICT (message_id) DO UPDATE
                SET reason_code = excluded.reason_code, error = excluded.error, raw_payload = excluded.raw_payload,
                    attempts = old.attempts + excluded.attempts, last_attempt_at = excluded.last_attempt_at
                """,
                *(reading.outcome.message_id, arrival.source, problem.reason, problem.detail, arrival.attempts),
                *(arrival.raw or None, now),
            )
    if again := [reading.outcome for reading in readings if not reading.is_new]:
        mended = [outcome.message_id for outcome in again if not outcome.problem]
        await connection.execute("DELETE FROM quarantine WHERE message_id = ANY($1)", mended)
        await ledger.follow_messages(connection, [outcome.message_id for outcome in again])


async def _write_claims(connection: Connection, readings: Sequence[_Reading], now: datetime) -> None:
    outcomes = {reading.outcome.message_id: reading.outcome for reading in readings}
    statements = [
        Statement(key, reading.outcome.message_id, reading.arrival.source, reading.received_at, said)
        for reading in readings
        for key, said in (reading.arrival.parsed.claims or {}).items()
    ]
    unchanged, stale = await _withdraw_earlier(connection, [r for r in readings if not r.is_new], statements)
    absorbed = await addresses.absorb(connection, [s for s in statements if (s.message_id, s.key) not in unchanged])
    await addresses.rebuild(connection, stale)
    await profiles.refresh(connection, absorbed.address_ids | stale, now)
    if stale:
        await addresses.drop_unclaimed(connection, stale)
    known = absorbed.were_contacts | {key for _, key in unchanged}
    own_patterns = await profiles.own_patterns(connection)
    for statement in statements:
        if statement.makes_contact and not is_own(statement.key, own_patterns):
            outcomes[statement.message_id].duplicates += statement.key in known
            outcomes[statement.message_id].added += statement.key not in known
            known.add(statement.key)


async def _withdraw_earlier(
    connection: Connection, readings: Sequence[_Reading], statements: Sequence[Statement]
) -> tuple[set[tuple[int, str]], set[int]]:
    """Removes what an earlier reading said differently.

    Returns the (message, key) pairs that stand as they were, and the addresses whose evidence cites a removed claim.
    """
    if not readings:
        return set(), set()
    sources = {reading.outcome.message_id: reading.arrival.source for reading in readings}
    said_now = {(s.message_id, s.key): [list(claim) for claim in s.said] for s in statements}
    unchanged = set()
    withdrawn = []
    for row in await connection.fetch(
        """
        SELECT message_id, address_id, source_id, said, (SELECT key FROM addresses WHERE id = address_id)
        FROM claims WHERE message_id = ANY($1)
        """,
        list(sources),
    ):
        if row["source_id"] != sources[row["message_id"]]:
            continue
        if said_now.get(pair := (row["message_id"], row["key"])) == row["said"]:
            unchanged.add(pair)
        else:
            withdrawn.append((row["message_id"], row["address_id"], row["source_id"]))
    return unchanged, await addresses.withdraw(connection, withdrawn)
