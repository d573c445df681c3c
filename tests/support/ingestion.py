"""The daemon's cycles in the test's own process, which is quicker than starting the program."""

import asyncio
from contextlib import asynccontextmanager, closing

from gmail_ingest.health.watch import Watch
from gmail_ingest.ingest.workers.pool import Parsers
from gmail_ingest.polling.poller import Poller
from gmail_ingest.settings.loading import load_settings
from gmail_ingest.settings.state_folder import StateFolder
from gmail_ingest.store.postgres.database import open_database


@asynccontextmanager
async def poller_for(environment, delay_ms=1, poll_seconds=None, **settings):
    """The delay and the poll interval may be shorter than an operator can set."""
    loaded = load_settings(environment | settings)
    pace = {"newsletter_rate_limit_ms": delay_ms, "poll_interval_seconds": poll_seconds or loaded.poll_interval_seconds}
    loaded = loaded.model_copy(update=pace)
    StateFolder(loaded).create()
    async with open_database(loaded, create=True, statement_seconds=60) as database:
        with Parsers(loaded.phone_region, processes=1) as parsers, closing(Poller(loaded, database, parsers)) as poller:
            yield poller


def watch_over(poller):
    return Watch(poller.settings, poller.database, poller.state, poller.quota_units_used)


async def run_once(environment, **settings):
    async with poller_for(environment, **settings) as poller:
        return await poller.run_once()


@asynccontextmanager
async def running(environment, **settings):
    async with poller_for(environment, **settings) as poller:
        task = asyncio.create_task(poller.run_forever())
        try:
            yield poller
        finally:
            poller.control.stop()
            await task


def fetches(gmail):
    """The ids of the messages that were downloaded, in order."""
    calls = sorted(gmail.calls, key=lambda call: call.at)
    return [call.message_id for call in calls if call.format == "raw" and call.status == 200]


async def emails(sql):
    if not await sql.fetchval("SELECT to_regclass('contacts')"):
        return set()
    return {row["email"] for row in await sql.fetch("SELECT email FROM contacts")}


async def has_contacts(sql, number):
    return len(await emails(sql)) == number


async def fates(sql):
    """(feed, Gmail id) to the state, or to the reason for skipping."""
    rows = await sql.fetch("SELECT source_id, gmail_id, coalesce(skip_reason, state) FROM ledger")
    return {(source, gmail_id): fate for source, gmail_id, fate in rows}


async def totals(sql, *figures):
    return tuple(await sql.fetchrow(f"SELECT {', '.join(f'sum({name})' for name in figures)} FROM ingestion_runs"))
