"""Takes one waiting message from Gmail to the store, and sorts its failures by remedy."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from functools import partial

import structlog

from gmail_ingest.base import clock
from gmail_ingest.base.errors import Failure
from gmail_ingest.ingest.erasing.later_mail import writing_screened
from gmail_ingest.ingest.intake import Arrival
from gmail_ingest.ingest.storing import store_arrivals
from gmail_ingest.ingest.summary import log_quarantine
from gmail_ingest.ingest.workers.jobs import Job, Parsed, unpack
from gmail_ingest.mail.fingerprint import fingerprint
from gmail_ingest.mail.header_block import split_message
from gmail_ingest.mail.problems import Reason, Unreadable
from gmail_ingest.polling.gmail_access import with_retries
from gmail_ingest.polling.large_messages import LargeMessageTurn
from gmail_ingest.polling.listing import SKIPPING_LABELS
from gmail_ingest.polling.problems import Held, backoff_seconds
from gmail_ingest.polling.resources import Resources
from gmail_ingest.polling.state import Mailbox, PollingState
from gmail_ingest.store.ledger import ledger, takeout_ids
from gmail_ingest.store.ledger.ledger import Entry, Priority, Skip, SkippedHeading
from gmail_ingest.store.messages import dead_letters, texts
from gmail_ingest.store.postgres.connection import Connection
from gmail_ingest.store.runs.runs import Outcome
from gmail_labels.client import RawMessage
from gmail_labels.errors import NotFound, Rejected, Throttled, Transient

log = structlog.get_logger()

# The first death does not count, because other messages were in flight too. After it the message goes alone.
_DEATHS_TO_BLAME = 1 + 3
# Parsing happens elsewhere, so a message can kill the daemon only by its size.
_HARMLESS_BYTES = 5_000_000


class Fetch:
    def __init__(
        self, resources: Resources, state: PollingState, mailbox: Mailbox, entry: Entry, on_start: Callable[[], None]
    ) -> None:
        self._settings = resources.settings
        self._database = resources.database
        self._gmail = resources.gmail
        self._parsers = resources.parsers
        self._state = state
        self._control = state.control
        self._mailbox = mailbox
        self._entry = entry
        self._feed = state.feeds[entry.source]
        self._on_start = on_start
        self._large_turn = LargeMessageTurn(resources.large_message)

    async def run(self) -> None:
        """Never raises: the message is settled, or still waiting."""
        try:
            await (self._fetch() if self._entry.needs_fetch else self._share_with_other_feed())
        except Held:
            with suppress(Failure):
                await self._set_unfinished(self._entry.unfinished)
        except Exception as error:
            problem = self._state.outage.record(error)
            with suppress(Exception):  # The outage has been recorded, and the message is still waiting.
                if problem.code == "unexpected":
                    await self._blame(Unreadable(Reason.EXTRACTOR_ERROR, problem.text))
                else:
                    await self._postpone(problem.text, its_fault=False)
        finally:
            self._large_turn.end()

    async def _fetch(self) -> None:
        entry = self._entry
        if entry.unfinished >= _DEATHS_TO_BLAME and await self._is_large():
            await self._give_up(Unreadable(Reason.CRASHED_DAEMON), entry.unfinished - 1)
            return
        await self._set_unfinished(entry.unfinished + 1)
        await self._control.nearly_next_fetch()
        try:
            message = await self._gmail.fetch(
                entry.gmail_id, on_start=self._on_start, on_large=self._large_turn.wait_in_thread
            )
        except NotFound as error:
            # A brand-new message may be missing for a moment, so one 404 is not believed.
            await (
                self._skip(Skip.GONE) if entry.last_error == str(error) else self._postpone(str(error), its_fault=False)
            )
        except (Transient, Rejected) as error:
            if not await self._is_its_own_failure(error):
                raise
            cause = str(error).rsplit(";", 1)[0]  # Its remedy is to wait, which no dead letter should say.
            await self._blame(Unreadable(Reason.FETCH_FAILED, cause))
        else:
            self._feed.tally.fetched_bytes += len(message.raw)
            await self._take_in(message)
        self._state.outage.end()

    async def _take_in(self, message: RawMessage) -> None:
        if reason := self._reason_to_skip(message.label_ids):
            await self._skip(reason, await self._heading(message))
            return
        if all(feed.label and feed.label.id in message.label_ids for feed in self._state.feeds.values()):
            self._state.fetched_with_both_labels.append(self._entry.gmail_id)
        source, sent = self._entry.source, "SENT" in message.label_ids
        (parsed,) = await self._parsers.parse([Job(message.raw, source, sent=sent)])
        identity = await asyncio.to_thread(fingerprint, message.raw)
        sent_from = self._mailbox.address if sent else None
        await self._store(Arrival(identity, source, message.raw, parsed, message.received_at, sent_from=sent_from))

    async def _heading(self, message: RawMessage) -> Arrival:
        """All that is kept of skipped mail, so that it can be found."""
        headers, source = message.raw[: split_message(message.raw)[1]] + b"\n\n", self._entry.source
        (parsed,) = await self._parsers.parse([Job(headers, source, pack=False)])
        return Arrival(b"", source, headers, parsed, message.received_at)

    def _reason_to_skip(self, label_ids: frozenset[str]) -> Skip | None:
        if not self._feed.label:
            raise Held
        if self._feed.label.id not in label_ids:
            return Skip.UNLABELLED
        return next((reason for label, reason in SKIPPING_LABELS.items() if label in label_ids), None)

    async def _share_with_other_feed(self) -> None:
        entry = self._entry
        assert entry.message_id is not None
        if self._is_label_in_doubt() and (reason := await self._reason_not_to_share()):
            await self._skip(reason)
            return
        if entry.has_text:
            async with self._database.reading() as connection:
                packed = await texts.packed(connection, entry.message_id)
            if packed:  # If it went this instant, the next turn fetches.
                await self._read_stored(await asyncio.to_thread(unpack, packed), pack=False)
            return
        async with self._database.reading() as connection:
            damaged = await dead_letters.payload(connection, entry.message_id)
        if damaged and damaged.raw and entry.source not in damaged.sources:  # Its sender may still be readable.
            await self._read_stored(damaged.raw, pack=True)
        else:
            async with self._database.writing() as connection:
                await ledger.settle(connection, entry, entry.message_id, clock.now())
            self._feed.tally.processed += 1

    def _is_label_in_doubt(self) -> bool:
        """It may have been a slip, or have been moved since. Asking costs as much quota as a fetch."""
        entry = self._entry
        if entry.priority == Priority.LABELLED:
            return True
        is_from_a_takeout = entry.imported and entry.priority >= Priority.BACKLOG
        return not is_from_a_takeout and entry.gmail_id not in self._state.fetched_with_both_labels

    async def _reason_not_to_share(self) -> Skip | None:
        """If Gmail withholds just this message, its label counts."""
        label_ids = None
        try:
            with suppress(NotFound):
                label_ids = await with_retries(partial(self._gmail.message_labels, self._entry.gmail_id))
        except (Transient, Rejected) as error:
            if not await self._is_its_own_failure(error):
                raise
        self._state.outage.end()
        return None if label_ids is None else self._reason_to_skip(label_ids)

    async def _read_stored(self, raw: bytes, *, pack: bool) -> None:
        source = self._entry.source
        (parsed,) = await self._parsers.parse([Job(raw, source, pack, sent=self._entry.sent)])
        identity = await asyncio.to_thread(fingerprint, raw)
        await self._store(Arrival(identity, source, raw, parsed, again=True, attempts=0))

    async def _blame(self, problem: Unreadable) -> None:
        attempts = self._entry.attempts + 1
        if attempts < self._settings.retry_max_attempts:
            await self._postpone(problem.detail, its_fault=True)
        else:
            await self._give_up(problem, attempts)

    async def _give_up(self, problem: Unreadable, attempts: int) -> None:
        placeholder = fingerprint(f"{self._mailbox.address} {self._entry.gmail_id}".encode())
        await self._store(Arrival(placeholder, self._entry.source, None, Parsed(problem=problem), attempts=attempts))

    async def _store(self, arrival: Arrival) -> None:
        async def settle(connection: Connection, outcome: Outcome) -> None:
            await ledger.settle(connection, self._entry, outcome.message_id, clock.now())
            if arrival.received_at and not await takeout_ids.compare(
                connection, self._mailbox.id, self._entry.gmail_id, outcome.message_id
            ):
                log.warning("takeout_ids_not_trusted", gmail_id=self._entry.gmail_id, action="fetching that mail")

        arrival.fetched_as = (self._mailbox.id, self._entry.gmail_id)
        (outcome,) = await store_arrivals(self._database, [arrival], settle, parsers=self._parsers)
        self._feed.tally.count(outcome, self._entry.gmail_id)
        log_quarantine(outcome, self._entry.source, gmail_id=self._entry.gmail_id)

    async def _skip(self, reason: Skip, fetched: Arrival | None = None) -> None:
        async with writing_screened(self._database, self._parsers, [fetched] if fetched else []) as connection:
            heading = SkippedHeading()
            if fetched:
                parsed = fetched.parsed
                heading = SkippedHeading(parsed.sender, parsed.sender_name, parsed.subject, fetched.received_at)
            sources = await ledger.skip(connection, self._entry, reason, heading, clock.now())
        for source in sources:
            self._state.feeds[source].tally.skipped += 1

    async def _postpone(self, error: str, *, its_fault: bool) -> None:
        entry = self._entry
        self._feed.tally.fail(entry.gmail_id, error)
        # In an outage the wait is the mailbox's, not the message's, so that all resume together when it ends.
        seconds = backoff_seconds(entry.attempts + 1 if its_fault else 1, self._settings.retry_max_delay_seconds)
        async with self._database.writing() as connection:
            await ledger.postpone(
                connection, entry, clock.now() + timedelta(seconds=seconds), error, its_fault=its_fault
            )

    async def _set_unfinished(self, times: int) -> None:
        async with self._database.writing() as connection:
            await ledger.set_unfinished(connection, self._entry, times)

    async def _is_its_own_failure(self, error: Exception) -> bool:
        """Asks for a message that came before. Only if that works is a failure this message's own."""
        if isinstance(error, Throttled):
            return False
        async with self._database.reading() as connection:
            earlier = await ledger.latest_fetched(connection, self._mailbox.id, besides=self._entry.gmail_id)
        if earlier is None:
            return False
        with suppress(NotFound):
            await self._gmail.message_labels(earlier)
        return True

    async def _is_large(self) -> bool:
        with suppress(NotFound, Rejected):
            return await self._gmail.message_size(self._entry.gmail_id) > _HARMLESS_BYTES
        return False
