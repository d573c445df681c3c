"""A note outside the database of how far the webhook has got, which shows when the database has gone back in time."""

import asyncio
from contextlib import suppress

from gmail_ingest.settings.state_folder import StateFolder
from gmail_ingest.store.webhook.progress import WebhookProgress

_FILE = "webhook-sent"


class HighWaterMark:
    def __init__(self, state: StateFolder, webhook_id: int) -> None:
        self._state = state
        self._webhook_id = webhook_id
        self._batches = self._highest_id = 0
        with suppress(OSError, ValueError):
            noted_for, batches, highest_id = map(int, (state.recall(_FILE) or "").split())
            if noted_for == webhook_id:
                self._batches, self._highest_id = batches, highest_id

    def lost_since(self, progress: WebhookProgress) -> int:
        """If the database has forgotten some of what was sent, the highest contact id that may be among it."""
        return self._highest_id if progress.batches < self._batches else 0

    async def note(self, batches: int, contact_id: int = 0) -> None:
        if batches != self._batches or contact_id > self._highest_id:
            self._batches, self._highest_id = batches, max(contact_id, self._highest_id)
            with suppress(OSError):  # A full disk has its own monitor, and is no reason to stop sending.
                await asyncio.to_thread(self._state.remember, _FILE, f"{self._webhook_id} {batches} {self._highest_id}")
