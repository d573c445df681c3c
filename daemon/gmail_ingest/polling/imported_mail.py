"""Accounts for imported mail by its Takeout ids, without fetching it.

Google documents nothing about those ids, so each import's are trusted only once a sample has been fetched and
has proved to be the same messages. Otherwise all its mail is fetched like any other.
"""

from gmail_ingest.base import clock
from gmail_ingest.polling.state import Mailbox, PollingState
from gmail_ingest.store.ledger import takeout_ids
from gmail_ingest.store.postgres.database import Database

_SAMPLE = 10  # shared by the imports that are checked together
_LEAST_SAMPLE = 3
_BATCH = 1000  # New mail gets its turn between two.


class ImportedMail:
    def __init__(self, database: Database, state: PollingState) -> None:
        self._database = database
        self._state = state
        self.may_be_waiting = True

    async def advance(self, mailbox: Mailbox) -> bool:
        """Takes the next step, if one is due. True if another may follow at once."""
        feeds = self._state.fetching_feeds
        sources = [feed.source for feed in feeds]
        if not self.may_be_waiting or any(feed.listing_runs for feed in feeds):  # A sample is drawn from all of it.
            return False
        self.may_be_waiting = False
        async with self._database.reading() as connection:
            if not await takeout_ids.any_set_aside(connection, mailbox.id, sources):
                return False
            self.may_be_waiting = True
            if await takeout_ids.any_sample_waiting(connection, mailbox.id, sources):
                return False
        async with self._database.writing() as connection:
            if not (released := await takeout_ids.release(connection, mailbox.id, sources, _BATCH, clock.now())):
                imports = await takeout_ids.unchecked_imports(connection, mailbox.id, sources)
                for imported_at in imports:
                    sample = max(_SAMPLE // len(imports), _LEAST_SAMPLE)
                    await takeout_ids.queue_samples(connection, mailbox.id, sources, imported_at, sample)
        for source, state in released:
            feed = self._state.feeds[source]
            feed.tally.processed += state in ("processed", "quarantined")  # recognised as stored already
            feed.tally.skipped += state == "skipped"
            feed.note_work()
        return bool(released)
