"""Stores parsed messages with their claims, in the caller's transaction. Erased people have been taken out of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from gmail_ingest.base.clock import UNDATED
from gmail_ingest.base.sources import Source
from gmail_ingest.ingest.workers.jobs import Parsed
from gmail_ingest.store.contacts import addresses, claims, hiding, profiles, unclaimed
from gmail_ingest.store.messages import dead_letters, publications, writing
from gmail_ingest.store.messages.writing import KnownMessage, MessageRow
from gmail_ingest.store.postgres.connection import Connection
from gmail_ingest.store.runs.runs import Outcome

# A date in the future would outrank all real mail until then. Gmail's clock is trusted over ours, but not
# without end: mail uploaded to it keeps whatever date it claims.
_AHEAD_BY_HEADER = timedelta(days=1)
_AHEAD_BY_GMAIL = timedelta(days=366)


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
    fetched_as: tuple[int, str] | None = None  # the mailbox's id and Gmail's, by which a dead letter regains its id


@dataclass(slots=True)
class _Reading:
    """An arrival that changes something."""

    arrival: Arrival
    outcome: Outcome
    received_at: datetime
    stored: KnownMessage | None

    @property
    def replaces_import(self) -> bool:
        return self.stored is not None and _replaces_import(self.arrival, self.stored)


async def store(
    connection: Connection, arrivals: Sequence[Arrival], now: datetime, *, rebuild_later: bool = False
) -> list[Outcome]:
    """With `rebuild_later`, what is new is derived at once. What mail only repeats, and what an earlier reading said
    otherwise, is left marked as stale for `catch_up`."""
    outcomes, readings = await _match(connection, arrivals, now)
    if readings:
        for mailbox, sender in {(r.arrival.sent_from, r.arrival.parsed.sender) for r in readings}:
            if mailbox is not None and sender:
                await hiding.learn_own(connection, mailbox, sender, now)
        await _write_messages(connection, readings, now)
        await _write_claims(
            connection, [r for r in readings if r.arrival.parsed.claims is not None], now, rebuild_later
        )
        await _write_publications(connection, readings, rebuild_later)
    return outcomes


async def _match(
    connection: Connection, arrivals: Sequence[Arrival], now: datetime
) -> tuple[list[Outcome], list[_Reading]]:
    """Gives each arrival its message id, and picks those that change something."""
    known = await writing.known(connection, [arrival.fingerprint for arrival in arrivals])
    ids = {fingerprint: message.id for fingerprint, message in known.items()}
    if unknown := list(dict.fromkeys(a.fingerprint for a in arrivals if a.fingerprint not in known)):
        ids.update(zip(unknown, await writing.new_ids(connection, len(unknown)), strict=True))
    for arrival in arrivals:
        if arrival.fetched_as and arrival.fingerprint not in known:
            former_id = await dead_letters.former_id(connection, *arrival.fetched_as)
            ids[arrival.fingerprint] = former_id or ids[arrival.fingerprint]
    outcomes = []
    readings: dict[bytes, _Reading] = {}
    for arrival in arrivals:
        outcomes.append(outcome := Outcome(ids[arrival.fingerprint]))
        stored = known.get(arrival.fingerprint)
        if arrival.fingerprint not in readings and _is_news(arrival, stored):
            outcome.is_news, outcome.problem = True, arrival.parsed.problem
            keeps_date = stored and not _replaces_import(arrival, stored)
            received_at = stored.received_at if stored and keeps_date else _receipt(arrival, now)
            readings[arrival.fingerprint] = _Reading(arrival, outcome, received_at, stored)
    return outcomes, list(readings.values())


def _is_news(arrival: Arrival, stored: KnownMessage | None) -> bool:
    if stored is None:
        return not arrival.again  # It was removed while being read again.
    if stored.state in ("discarded", "forgotten"):
        return False
    fetched_again = stored.state == "quarantined" and not arrival.imported
    return arrival.again or fetched_again or arrival.source not in stored.sources or _replaces_import(arrival, stored)


def _replaces_import(arrival: Arrival, stored: KnownMessage) -> bool:
    """Gmail's own copy has the true date and its verdict on the sender, so it wins whichever came first."""
    return stored.imported and not arrival.imported and arrival.received_at is not None


def _receipt(arrival: Arrival, now: datetime) -> datetime:
    date = arrival.received_at or arrival.parsed.date
    return (
        date
        if date and UNDATED < date < now + (_AHEAD_BY_GMAIL if arrival.received_at else _AHEAD_BY_HEADER)
        else UNDATED
    )


async def _write_messages(connection: Connection, readings: Sequence[_Reading], now: datetime) -> None:
    rows = []
    for reading in readings:
        arrival, parsed, stored = reading.arrival, reading.arrival.parsed, reading.stored
        rows.append(
            MessageRow(
                *(reading.outcome.message_id, arrival.fingerprint, "quarantined" if parsed.problem else "processed"),
                source=arrival.source,
                imported=stored.imported and not reading.replaces_import if stored else arrival.imported,
                sent=arrival.sent_from is not None,
                received_at=reading.received_at,
                size=None if arrival.raw is None else len(arrival.raw),
                sender=parsed.sender,
                sender_name=parsed.sender_name,
                subject=parsed.subject,
                publication=parsed.publication,
            )
        )
    await writing.write_messages(connection, rows, now)
    texts = [(reading, reading.arrival.parsed.packed) for reading in readings if reading.arrival.parsed.packed]
    if replaced := [reading.outcome.message_id for reading, _ in texts if reading.replaces_import]:
        await writing.drop_texts(connection, replaced)
    await writing.write_texts(connection, [(reading.outcome.message_id, packed) for reading, packed in texts])
    for arrival, outcome in ((reading.arrival, reading.outcome) for reading in readings):
        if outcome.problem:
            await writing.quarantine(
                connection,
                outcome.message_id,
                arrival.source,
                outcome.problem,
                arrival.attempts,
                None if arrival.parsed.is_blanked else arrival.raw or None,
                now,
            )
    if again := [reading.outcome for reading in readings if reading.stored]:
        mended = [outcome.message_id for outcome in again if not outcome.problem]
        await writing.settle_again(connection, [outcome.message_id for outcome in again], mended)


async def _write_publications(connection: Connection, readings: Sequence[_Reading], rebuild_later: bool) -> None:
    named = [r.arrival.parsed.publication for r in readings if r.arrival.source == Source.NEWSLETTER]
    named += [reading.stored.publication for reading in readings if reading.stored]
    keys = set(filter(None, named))
    if keys and rebuild_later:
        keys -= await publications.mark_stale(connection, keys)
    await publications.refresh(connection, keys)


async def _write_claims(
    connection: Connection, readings: Sequence[_Reading], now: datetime, rebuild_later: bool
) -> None:
    outcomes = {reading.outcome.message_id: reading.outcome for reading in readings}
    statements = claims.statements_of(
        (reading.outcome.message_id, reading.arrival.source, reading.received_at, reading.arrival.parsed.claims or {})
        for reading in readings
    )
    earlier = {(reading.outcome.message_id, str(reading.arrival.source)) for reading in readings if reading.stored}
    unchanged, stale = await claims.withdraw_differing(connection, earlier, statements)
    if redated := [reading.outcome.message_id for reading in readings if reading.replaces_import]:
        stale.update(await claims.redate(connection, redated))
    news = [statement for statement in statements if (statement.message_id, statement.key) not in unchanged]
    repeated: set[str] = set()
    if rebuild_later:
        news, repeated = await claims.file_repeats(connection, news)
    absorbed = await claims.absorb(connection, news)
    if stale and not rebuild_later:
        await unclaimed.rebuild(connection, stale, now)
    await profiles.refresh_addresses(connection, absorbed.address_ids - stale, now)
    known = absorbed.were_contacts | repeated | {key for _, key in unchanged}
    hidden = await addresses.hidden_among(connection, {statement.key for statement in statements})
    for statement in statements:
        if statement.makes_contact and statement.key not in hidden:
            if statement.key in known:
                outcomes[statement.message_id].duplicates += 1
            else:
                outcomes[statement.message_id].added += 1
                known.add(statement.key)
