"""Brings the stored contacts in line with OWN_ADDRESSES."""

from gmail_ingest import clock
from gmail_ingest.settings.model import Settings
from gmail_ingest.state import StateFolder
from gmail_ingest.store import own
from gmail_ingest.store.database import Database


async def apply_own_addresses(settings: Settings, database: Database) -> str:
    """Returns the mailbox that these settings belong to, or '' if no daemon has run with them yet."""
    mailbox = StateFolder(settings).recall("mailbox") or ""
    async with database.writing() as connection:
        await own.configure(connection, mailbox, settings.own_addresses, clock.now())
    return mailbox
