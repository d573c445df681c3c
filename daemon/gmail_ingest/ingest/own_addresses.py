"""Brings the stored contacts in line with OWN_ADDRESSES."""

from gmail_ingest.base import clock
from gmail_ingest.settings.model import Settings
from gmail_ingest.settings.state_folder import StateFolder
from gmail_ingest.store.contacts import hiding
from gmail_ingest.store.postgres.database import Database


def own_mailbox(settings: Settings) -> str:
    """The one that these settings belong to, or '' if no daemon has run with them yet."""
    return StateFolder(settings).recall("mailbox") or ""


async def apply_own_addresses(settings: Settings, database: Database) -> None:
    async with database.writing() as connection:
        await hiding.apply_setting(connection, own_mailbox(settings), settings.own_addresses, clock.now())
