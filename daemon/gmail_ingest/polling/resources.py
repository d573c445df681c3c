"""What the steps of a poll work with."""

import asyncio
from typing import NamedTuple

from gmail_ingest.ingest.workers.pool import Parsers
from gmail_ingest.settings.model import Settings
from gmail_ingest.store.ledger.mailbox_lock import MailboxLock
from gmail_ingest.store.postgres.database import Database
from gmail_labels.client import Gmail


class Resources(NamedTuple):
    settings: Settings
    database: Database
    gmail: Gmail
    parsers: Parsers
    lock: MailboxLock
    large_message: asyncio.Lock
