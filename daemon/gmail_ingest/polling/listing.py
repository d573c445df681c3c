"""Full listings of a label, which find whatever history did not name. They run beside the cycles."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Sequence
from datetime import UTC, datetime
from functools import partial

from gmail_ingest.base import clock
from gmail_ingest.base.sources import Source
from gmail_ingest.polling.feed import Feed
from gmail_ingest.polling.gmail_access import with_retries
from gmail_ingest.polling.problems import Held, Problem
from gmail_ingest.polling.resources import Resources
from gmail_ingest.polling.state import Mailbox, PollingState
from gmail_ingest.store.ledger import ledger, mailboxes
from gmail_ingest.store.ledger.ledger import Priority, Skip
from gmail_labels.client import ListingPage
from gmail_labels.errors import NeedsOperator, Throttled

# Up to this many at once were labelled by hand and are wanted soon. More are backlog.
FEW = 50

SKIPPING_LABELS = {"SPAM": Skip.SPAM, "DRAFT": Skip.DRAFT}
_TRIES_PER_PAGE = 4


class Listings:
    def __init__(self, resources: Resources, state: PollingState, on_queued: Callable[[], None]) -> None:
        self._settings = resources.settings
        self._database = resources.database
        self._gmail = resources.gmail
        self._state = state
        self._control = state.control
        self._on_queued = on_queued
        self._running: dict[Source, asyncio.Task[None]] = {}

    def running(self, feed: Feed) -> bool:
        return feed.source in self._running

    def start_due(self, mailbox: Mailbox) -> None:
        for feed in self._state.enabled_feeds:
            if feed.label and feed.listing_due and not self.running(feed):
                feed.listing_due = False
                task = self._running[feed.source] = asyncio.create_task(self._run(mailbox, feed, feed.label.id))
                task.add_done_callback(partial(self._ended, feed))

    async def abandon(self, feed: Feed) -> None:
        if task := self._running.get(feed.source):
            task.cancel()
            await asyncio.wait([task])

    def _ended(self, feed: Feed, _task: object) -> None:
        del self._running[feed.source]
        self._state.wakeup.notify()

    async def _run(self, mailbox: Mailbox, feed: Feed, label_id: str) -> None:
        try:
            await self._list(mailbox, feed, label_id)
            feed.listing_problem = None
        except Exception as error:
            feed.listing_problem, feed.listing_due = Problem.of(error), True
            if isinstance(error, NeedsOperator) and error.code == "label_missing":
                feed.label = feed.listing_problem = None  # The next poll looks into it.
                self._control.request_poll()

    async def _list(self, mailbox: Mailbox, feed: Feed, label_id: str) -> None:
        database = self._database
        started = clock.now()
        async with database.reading() as connection:
            stored = await mailboxes.feed(connection, mailbox.id, feed.source)
        expected_complete = bool(stored and stored.listed_at)
        since = self._settings.backfill_since
        after = datetime(since.year, since.month, since.day, tzinfo=UTC) if since else None
        async for listed in self._pages([label_id], after):
            async with database.reading() as connection:
                missing = await ledger.not_accounted_for(connection, mailbox.id, feed.source, listed)
            priority = Priority.LABELLED if expected_complete and len(missing) <= FEW else Priority.BACKLOG
            revived = (Skip.GONE, Skip.UNLABELLED)
            await self._queue(mailbox, feed, missing, priority, revived, started if expected_complete else None)
        # Spam and drafts appear in every listing, so only their absence from a narrower one shows a rescue.
        for system_label, reason in SKIPPING_LABELS.items():
            async with database.reading() as connection:
                rescued = await ledger.skipped_as(connection, mailbox.id, feed.source, reason)
            if rescued:
                async for listed in self._pages([label_id, system_label], None):
                    rescued.difference_update(listed)
                await self._queue(mailbox, feed, sorted(rescued), Priority.BACKLOG, [reason], None)
        async with database.reading() as connection:
            await mailboxes.set_listed(connection, mailbox.id, [feed.source], started)

    async def _queue(
        self,
        mailbox: Mailbox,
        feed: Feed,
        gmail_ids: Sequence[str],
        priority: Priority,
        revived: Sequence[Skip],
        unannounced_in: datetime | None,
    ) -> None:
        if not gmail_ids:
            return
        async with self._database.writing() as connection:
            found = await ledger.queue(
                connection,
                mailbox.id,
                feed.source,
                dict.fromkeys(gmail_ids, priority),
                clock.now(),
                revived=revived,
                unannounced_in=unannounced_in,
            )
        feed.tally.found += found
        self._on_queued()

    async def _pages(self, label_ids: Sequence[str], after: datetime | None) -> AsyncIterator[list[str]]:
        token = None
        while True:
            page = await self._page(label_ids, after, token)
            yield page.ids
            if not (token := page.next_token):
                return

    async def _page(self, label_ids: Sequence[str], after: datetime | None, token: str | None) -> ListingPage:
        """Patient, so that a long listing need not start over after a pause or a stray failure."""
        call = partial(self._gmail.list_messages, label_ids, page_token=token, after=after)
        while True:
            try:
                return await with_retries(call, tries=_TRIES_PER_PAGE)
            except Throttled as error:
                self._state.outage.record(error)
                self._state.wakeup.notify()
            except Held:
                await self._state.wakeup.until(lambda: not self._control.halted)
                await asyncio.sleep(self._state.outage.throttled_until - time.monotonic())
