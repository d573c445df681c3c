"""Chores that keep the database up to date, and from growing without need."""

import asyncio
from datetime import timedelta

import structlog

from gmail_ingest.base import clock
from gmail_ingest.ingest.erasing import hash_file
from gmail_ingest.ingest.erasing.erasure import finish_erasures
from gmail_ingest.ingest.reprocess import finish_upgrade
from gmail_ingest.ingest.workers.pool import Parsers
from gmail_ingest.polling.problems import Problem
from gmail_ingest.settings.model import Settings
from gmail_ingest.store import user_record
from gmail_ingest.store.messages import texts
from gmail_ingest.store.postgres.database import Database
from gmail_ingest.store.postgres.upkeep import vacuum_what_is_owing
from gmail_ingest.store.runs.roll_up import roll_up

log = structlog.get_logger()

_BATCH = 2000
_RETRY_SECONDS = 60
_ERASURE_SECONDS = 600
_CATCH_UP_SECONDS = 600


async def keep_house(settings: Settings, database: Database) -> None:
    while True:
        try:
            await tidy(settings, database)
            await vacuum_what_is_owing(database)
        except Exception as error:
            log.warning("housekeeping_postponed", error=Problem.of(error).text)
        await asyncio.sleep(min(settings.reconcile_interval_seconds, 3600))


async def upgrade_stored_mail(database: Database, parsers: Parsers) -> None:
    """Again from time to time, for what an interrupted import or `reprocess` has left stale."""
    while True:
        try:
            await finish_upgrade(database, parsers, beside_polling=True)
            await asyncio.sleep(_CATCH_UP_SECONDS)
        except Exception as error:
            log.warning("stored_mail_rereading_postponed", error=Problem.of(error).text)
            await asyncio.sleep(_RETRY_SECONDS)


async def keep_erasures(settings: Settings, database: Database, parsers: Parsers) -> None:
    while True:
        try:
            await catch_up_on_erasures(settings, database, parsers)
        except Exception as error:
            log.warning("erasures_postponed", error=Problem.of(error).text)
        await asyncio.sleep(_ERASURE_SECONDS)


async def catch_up_on_erasures(settings: Settings, database: Database, parsers: Parsers) -> None:
    """Those that the state folder knows of and the database does not, and those that were interrupted."""
    await hash_file.catch_up(settings, database)
    if finished := await finish_erasures(database, parsers):
        log.info("erasures_finished", erasures=finished)


async def tidy(settings: Settings, database: Database) -> None:
    now = clock.now()
    await roll_up(database, now)
    async with database.reading() as connection:
        await user_record.keep(settings, connection)  # Another machine may have changed them.
    if settings.raw_retention_days is not None:
        before = now - timedelta(days=settings.raw_retention_days)
        while True:
            async with database.writing() as connection:
                if not (pruned := await texts.prune(connection, before, _BATCH)):
                    break
            log.info("stored_mail_pruned", messages=pruned)
