"""Full listings of a label, which find whatever history did not name. They run beside the cycles."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Sequence
from datetime import UTC, date, datetime
from functools import partial

from gmail_ingest.base import clock
from gmail_ingest.base.sources import Source
from gmail_ingest.polling.feed import Feed, FullListing
from gmail_ingest.polling.gmail_access import with_retries
from gmail_ingest.polling.problems import Held, Problem
from gmail_ingest.polling.resources import Resources
from gmail_ingest.polling.state import Mailbox, PollingState
from gmail_ingest.store.ledger import ledger, mailboxes, takeout_ids
from gmail_ingest.store.ledger.ledger import Priority, Skip
from gmail_labels.client import ListingPage
from gmail_labels.errors import NeedsOperator, Throttled

# Up to this many at once were labelled by hand and are wanted soon. More are backlog.
FEW = 50

SKIPPING_LABELS = {"SPAM": Skip.SPAM, "DRAFT": Skip.DRAFT}
_TRIES_PER_PAGE = 4
_NO_DATE = clock.UNDATED.date()
_FOUND_AGAIN = (Skip.GONE, Skip.UNLABELLED)
_BATCH = 2000


class Listings:
    def __init__(self, resources: Resources, state: PollingState, on_queued: Callable[[], None]) -> None:
        self._settings = resources.settings
        self._database = resources.database
        self._gmail = resources.gmail
        self._state = state
        self._control = state.control
        self._on_queued = on_queued
        self._running: dict[Source, asyncio.Task[None]] = {}

    def start_due(self, mailbox: Mailbox) -> None:
        for feed in self._state.enabled_feeds:
            if feed.label and feed.listing_due and not feed.listing_runs:
                feed.listing_due, feed.listing_runs = False, True
                task = self._running[feed.source] = asyncio.create_task(self._run(mailbox, feed, feed.label.id))
                task.add_done_callback(partial(self._ended, feed))

    async def abandon(self, feed: Feed) -> None:
        if task := self._running.get(feed.source):
            task.cancel()
            await asyncio.wait([task])

    def _ended(self, feed: Feed, _task: object) -> None:
        del self._running[feed.source]
        feed.listing_runs = False
        feed.note_work()
        self._on_queued()

    async def _run(self, mailbox: Mailbox, feed: Feed, label_id: str) -> None:
        try:
            await self._list(mailbox, feed, label_id)
            feed.listing_problem = None
        except Exception as error:
            feed.listing_problem, feed.listing_due = Problem.of(error), True
            if isinstance(error, NeedsOperator) and error.code == "label_missing":
                feed.label = feed.listing_problem = feed.last_listing = None  # The next poll looks into it.
                self._control.request_poll()

    async def _list(self, mailbox: Mailbox, feed: Feed, label_id: str) -> None:
        started = clock.now()
        async with self._database.reading() as connection:
            stored = await mailboxes.feed(connection, mailbox.id, feed.source)
        since = self._settings.backfill_since or _NO_DATE
        applied = stored.backfill_since if stored else None
        if applied is None and since != _NO_DATE:
            listed = await self._list_first(mailbox, feed, label_id, since)
        else:
            listed = await self._list_all(mailbox, feed, label_id, started if stored and stored.listed_at else None)
            if applied and since < applied:
                await self._take_up_since(mailbox, feed, label_id, since)
        await self._take_up_rescued(mailbox, feed, label_id)
        async with self._database.reading() as connection:
            await mailboxes.set_backfilled(connection, mailbox.id, feed.source, min(since, applied or since))
            await mailboxes.set_listed(connection, mailbox.id, [feed.source], started)
            too_old = await ledger.count_skipped(connection, mailbox.id, feed.source, Skip.TOO_OLD)
            counts = (await ledger.counts(connection, mailbox.id))[feed.source]
        feed.last_listing = FullListing(started, listed, too_old, sum(counts.values()) - counts["retrying"])

    async def _list_all(self, mailbox: Mailbox, feed: Feed, label_id: str, unannounced_in: datetime | None) -> int:
        """Queues whatever is new to the ledger, however old. With `unannounced_in`, history should have named it."""
        listed = 0
        async for page in self._pages([label_id]):
            listed += len(page)
            missing = await self._missing(mailbox, feed, page, _FOUND_AGAIN)
            priority = Priority.LABELLED if unannounced_in and len(missing) <= FEW else Priority.BACKLOG
            await self._queue(mailbox, feed, missing, priority, _FOUND_AGAIN, unannounced_in)
        return listed

    async def _list_first(self, mailbox: Mailbox, feed: Feed, label_id: str, since: date) -> int:
        """BACKFILL_SINCE leaves out only what the label holds when it is first listed."""
        listed, imported = 0, set[str]()
        old: dict[str, None] = {}
        # The whole label comes first, so that mail which arrives between the two listings is not taken for old.
        async for page in self._pages([label_id]):
            listed += len(page)
            old.update(dict.fromkeys(await self._missing(mailbox, feed, page, ())))
            async with self._database.reading() as connection:
                imported |= await takeout_ids.known(connection, page)
        for gmail_id in await self._take_up_since(mailbox, feed, label_id, since):
            old.pop(gmail_id, None)
        # If a Takeout brought most of the old mail, then the date stands for that, and the rest was labelled since.
        all_wanted = 2 * len(imported.intersection(old)) >= len(old)
        gmail_ids = list(old)
        for start in range(0, len(gmail_ids), _BATCH):
            batch = gmail_ids[start : start + _BATCH]
            wanted = [gmail_id for gmail_id in batch if all_wanted or gmail_id in imported]
            await self._queue(mailbox, feed, wanted, Priority.BACKLOG, ())
            async with self._database.writing() as connection:
                left_out = await ledger.leave_out(connection, mailbox.id, feed.source, batch, clock.now())
            feed.tally.found += left_out
            feed.tally.skipped += left_out
        return listed

    async def _take_up_since(self, mailbox: Mailbox, feed: Feed, label_id: str, since: date) -> list[str]:
        """Returns the label's ids from that day on."""
        listed = []
        revived = (*_FOUND_AGAIN, Skip.TOO_OLD)
        async for page in self._pages([label_id], datetime(since.year, since.month, since.day, tzinfo=UTC)):
            listed += page
            missing = await self._missing(mailbox, feed, page, revived)
            await self._queue(mailbox, feed, missing, Priority.BACKLOG, revived)
        return listed

    async def _take_up_rescued(self, mailbox: Mailbox, feed: Feed, label_id: str) -> None:
        # Spam and drafts appear in every listing, so only their absence from a narrower one shows a rescue.
        for system_label, reason in SKIPPING_LABELS.items():
            async with self._database.reading() as connection:
                rescued = await ledger.skipped_as(connection, mailbox.id, feed.source, reason)
            if rescued:
                async for listed in self._pages([label_id, system_label]):
                    rescued.difference_update(listed)
                await self._queue(mailbox, feed, sorted(rescued), Priority.BACKLOG, [reason])

    async def _missing(self, mailbox: Mailbox, feed: Feed, listed: list[str], revived: Sequence[Skip]) -> list[str]:
        async with self._database.reading() as connection:
            return await ledger.not_accounted_for(connection, mailbox.id, feed.source, listed, revived)

    async def _queue(
        self,
        mailbox: Mailbox,
        feed: Feed,
        gmail_ids: Sequence[str],
        priority: Priority,
        revived: Sequence[Skip],
        unannounced_in: datetime | None = None,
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

    async def _pages(self, label_ids: Sequence[str], after: datetime | None = None) -> AsyncIterator[list[str]]:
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
