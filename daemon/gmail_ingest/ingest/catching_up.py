"""Derives afresh what bulk work left marked as stale, so that a prolific sender is derived once and not per batch."""

from gmail_ingest.base import clock
from gmail_ingest.store.contacts import claims, unclaimed
from gmail_ingest.store.messages import publications
from gmail_ingest.store.postgres.database import Database


async def catch_up(database: Database, most: int) -> None:
    """`most` in each transaction. Addresses come first, since a publication may be named after its sender."""
    while True:
        async with database.writing() as connection:
            if address_ids := await claims.stale(connection, most):
                await unclaimed.rebuild(connection, address_ids, clock.now())
            elif keys := await publications.take_stale(connection, most):
                await publications.refresh(connection, keys)
            else:
                return
