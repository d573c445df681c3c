"""One poll: hold the lock, know the labels, and queue what Gmail's history names."""

import math
import time
from collections import Counter
from collections.abc import Callable

import structlog

from gmail_ingest.base import clock
from gmail_ingest.base.errors import DatabaseAway
from gmail_ingest.base.sources import Source
from gmail_ingest.polling.feed import Feed, WholeRun
from gmail_ingest.polling.listing import FEW, Listings
from gmail_ingest.polling.own_mailbox import require_own_mailbox
from gmail_ingest.polling.problems import Problem
from gmail_ingest.polling.resources import Resources
from gmail_ingest.polling.state import Mailbox, PollingState
from gmail_ingest.settings.state_folder import StateFolder
from gmail_ingest.store.contacts import hiding
from gmail_ingest.store.ledger import ledger, mailboxes
from gmail_ingest.store.ledger.ledger import Priority
from gmail_labels.changes import Change, ChangesPage, read_changes
from gmail_labels.errors import HistoryExpired, NeedsOperator
from gmail_labels.labels import Label, resolve_label

log = structlog.get_logger()

# More arrivals than this in one poll are an upload or a long absence, and must not hold up what comes next.
_FLOOD = 200
_LATEST_OF_A_FLOOD = 10


class UnknownLabel(NeedsOperator):
    """A label setting that has never fitted this mailbox: a mistake, not a label deleted since."""


class Discovery:
    def __init__(
        self, resources: Resources, state: PollingState, listings: Listings, on_queued: Callable[[], None]
    ) -> None:
        self._settings = resources.settings
        self._database = resources.database
        self._gmail = resources.gmail
        self._lock = resources.lock
        self._state = state
        self._listings = listings
        self._on_queued = on_queued
        self._next_reconcile = -math.inf

    async def poll(self) -> None:
        mailbox = self._state.mailbox or await self._register()
        async with self._database.reading() as connection:
            cursor = await mailboxes.cursor(connection, mailbox.id)
        if cursor is None:
            self._state.mailbox = None
            self._lock.release()
            raise DatabaseAway("The mailbox is no longer in the database; it will be taken in afresh.")
        if not await self._hold_lock(mailbox):
            return
        if reconcile := time.monotonic() >= self._next_reconcile:
            await self._apply_settings(mailbox)
        if unsure := [feed for feed in self._state.enabled_feeds if reconcile or feed.run_requested or not feed.label]:
            await self._check_labels(mailbox, unsure)
        if reconcile:
            self._next_reconcile = time.monotonic() + self._settings.reconcile_interval_seconds
        try:
            await self._read_history(mailbox, cursor)
        except HistoryExpired:
            await self._start_history_afresh(mailbox)
        finally:
            self._listings.start_due(mailbox)

    async def _register(self) -> Mailbox:
        profile = await self._gmail.profile()
        address = profile.address.lower()
        async with self._database.writing() as connection:
            require_own_mailbox(self._settings, address, await mailboxes.addresses(connection))
            # The cursor is taken before any listing, so that nothing falls between the two.
            mailbox_id = await mailboxes.register(connection, address, profile.history_id)
            await hiding.learn_own(connection, address, address, clock.now())
        StateFolder(self._settings).remember("mailbox", address)
        self._gmail.stay_with(address)
        self._state.mailbox = Mailbox(mailbox_id, address)
        return self._state.mailbox

    async def _hold_lock(self, mailbox: Mailbox) -> bool:
        if not self._lock.held:
            self._state.standing_by = not await self._lock.acquire(mailbox.id)
            self._next_reconcile = -math.inf
        return self._lock.held

    async def _apply_settings(self, mailbox: Mailbox) -> None:
        disabled = [source for source, feed in self._state.feeds.items() if not feed.settings.enabled]
        async with self._database.writing() as connection:
            await hiding.apply_setting(connection, mailbox.address, self._settings.own_addresses, clock.now())
            await mailboxes.set_listed(connection, mailbox.id, disabled, None)

    async def _check_labels(self, mailbox: Mailbox, feeds: list[Feed]) -> None:
        labels = await self._gmail.labels()
        unknown = []
        for feed in feeds:
            try:
                await self._check_label(mailbox, feed, labels)
            except NeedsOperator as error:
                if error.code != "label_missing":
                    raise
                feed.label = feed.last_listing = None
                feed.label_problem = Problem(error.code, f"{feed.settings.label_setting}: {error}", needs_operator=True)
                async with self._database.reading() as connection:
                    await mailboxes.set_listed(connection, mailbox.id, [feed.source], None)
                if isinstance(error, UnknownLabel):
                    unknown.append(feed.label_problem.text)
        if unknown and not any(feed.last_run for feed in feeds):
            raise UnknownLabel("\n".join(unknown), "label_missing")

    async def _check_label(self, mailbox: Mailbox, feed: Feed, labels: list[Label]) -> None:
        wanted = feed.settings.label or ""
        async with self._database.reading() as connection:
            stored = await mailboxes.feed(connection, mailbox.id, feed.source)
        if stored and stored.label_setting != wanted:
            stored = None
        try:
            label = resolve_label(wanted, labels)
        except NeedsOperator as error:
            if not stored:
                raise UnknownLabel(str(error), error.code) from None
            if not (renamed := [label for label in labels if label.id == stored.label_id]):
                raise
            label = renamed[0]
        feed.gmail_count, feed.counted_at = await self._gmail.label_count(label.id), clock.now()
        if not stored or stored.label_id != label.id:
            await self._listings.abandon(feed)
            async with self._database.writing() as connection:
                await mailboxes.set_label(connection, mailbox.id, feed.source, wanted, label.id, clock.now())
        if feed.run_requested:
            async with self._database.writing() as connection:
                await ledger.retry_now(connection, mailbox.id, feed.source, clock.now())
        feed.closed_at = stored.closed_at if stored else clock.now()
        if feed.between_runs and not feed.whole_run and stored and stored.last_run_at:
            feed.whole_run = WholeRun(stored.last_run_at, stored.last_run_ms or 0)
        feed.label, feed.label_problem, feed.listing_due = label, None, True

    async def _read_history(self, mailbox: Mailbox, cursor: str) -> None:
        watched = {feed.source: feed.label.id for feed in self._state.enabled_feeds if feed.label}
        so_far: Counter[tuple[str, bool]] = Counter()
        async for page in read_changes(self._gmail, cursor, watched.values()):
            so_far.update((change.label_id, change.arrived) for change in page.changes)
            if page.changes or page.cursor not in (None, cursor):
                await self._commit(mailbox, page, watched, so_far)

    async def _commit(
        self, mailbox: Mailbox, page: ChangesPage, watched: dict[Source, str], so_far: Counter[tuple[str, bool]]
    ) -> None:
        latest = [change for change in page.changes if change.arrived][-_LATEST_OF_A_FLOOD:] if page.cursor else []

        def priority(change: Change) -> Priority:
            alike = so_far[change.label_id, change.arrived]
            if change.arrived:
                return Priority.ARRIVED if alike <= _FLOOD or change in latest else Priority.BACKLOG
            return Priority.LABELLED if alike <= FEW else Priority.BACKLOG

        found = {}
        async with self._database.writing() as connection:
            for source, label_id in watched.items():
                if named := {c.message_id: priority(c) for c in page.changes if c.label_id == label_id}:
                    found[source] = await ledger.announce(connection, mailbox.id, source, named, clock.now())
            if page.cursor:
                await mailboxes.move_cursor(connection, mailbox.id, page.cursor)
        for source, number in found.items():
            self._state.feeds[source].tally.found += number
        self._on_queued()

    async def _start_history_afresh(self, mailbox: Mailbox) -> None:
        profile = await self._gmail.profile()
        for feed in self._state.enabled_feeds:
            await self._listings.abandon(feed)  # It began before the new cursor, and would leave a gap.
            feed.listing_due, feed.last_listing = True, None
        async with self._database.writing() as connection:
            await mailboxes.move_cursor(connection, mailbox.id, profile.history_id)
            await mailboxes.set_listed(connection, mailbox.id, list(Source), None)
        log.warning("history_expired", action="listing the labels in full")
