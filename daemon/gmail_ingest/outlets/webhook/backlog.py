"""Finds the events that a receiver is due, oldest first."""

import math
import time
from dataclasses import dataclass
from typing import NamedTuple

from gmail_ingest.base import clock
from gmail_ingest.base.errors import Unknown
from gmail_ingest.outlets.webhook.events import ContactEvent, event_for
from gmail_ingest.outlets.webhook.receiver import WebhookReceiver
from gmail_ingest.store.contacts import contacts, listing, saved_lists
from gmail_ingest.store.contacts.contact_filter import ContactFilter
from gmail_ingest.store.contacts.saved_lists import SavedList
from gmail_ingest.store.postgres.connection import Connection
from gmail_ingest.store.webhook import sent_events
from gmail_ingest.store.webhook.progress import FeedPosition, WebhookProgress

_MOST_BEHIND = 10_000
_REST_PER_SECOND_COMPARED = 20


class DueItem(NamedTuple):
    contact_id: int
    event: ContactEvent | None  # None if the receiver needs to hear nothing of it
    position: FeedPosition | None  # None behind the checkpoint


@dataclass(frozen=True)
class Audience:
    """Whom the receiver is to hold."""

    wanted: ContactFilter | None  # None while the list is missing
    saved: SavedList | None = None


async def audience_of(connection: Connection, receiver: WebhookReceiver) -> Audience:
    if not receiver.list_name:
        return Audience(ContactFilter())
    try:
        saved = await saved_lists.get(connection, receiver.list_name)
    except Unknown:
        return Audience(None)
    return Audience(saved.filter, saved)


class WebhookBacklog:
    """The feed has most of what is due. The rest is found by comparing the list with what was sent: contacts that
    joined or left it without changing, those that a restore took away, and refused events that are to go again."""

    def __init__(self) -> None:
        self.behind: list[int] = []
        self.compare_at = 0.0  # on the monotonic clock
        self._rested_at = 0.0
        self._audience: Audience | None = None
        self._has_more_behind = False

    def compare_now(self) -> None:
        self.compare_at = 0

    def compare_soon(self) -> None:
        self.compare_at = min(self.compare_at, self._rested_at)

    def done(self, items: list[DueItem]) -> None:
        del self.behind[: sum(item.position is None for item in items)]
        if self._has_more_behind and not self.behind:
            self.compare_now()

    async def next(
        self, connection: Connection, progress: WebhookProgress, audience: Audience, most: int
    ) -> list[DueItem]:
        if audience != self._audience:  # The notice of its change may have been spent on the list as it was before.
            self._audience = audience
            self.compare_now()
        if (began := time.monotonic()) >= self.compare_at:
            self.compare_at = math.inf
            if audience.wanted:
                self.behind = await sent_events.due_behind(connection, progress, audience.wanted, _MOST_BEHIND)
            else:  # A list that is misspelt or gone must not empty the receiver, but erasures are still told.
                self.behind = await sent_events.due_erasures(connection, progress.id, _MOST_BEHIND)
            self._has_more_behind = len(self.behind) == _MOST_BEHIND
            ended = time.monotonic()
            self._rested_at = ended + max(0.5, (ended - began) * _REST_PER_SECOND_COMPARED)
        behind = self.behind[:most]
        earlier = {change.id: change for change in await contacts.changes_of(connection, behind)} if behind else {}
        later = await contacts.changes(connection, progress.checkpoint, most - len(behind))
        changes = [*earlier.values(), *later]
        if not (ids := {*behind, *(change.id for change in later)}):
            return []
        members: set[int] | None = None if audience.wanted else set()
        if audience.saved:
            targets = filter(None, (change.merged_into for change in changes))
            members = await listing.matching(connection, audience.saved.filter, {*ids, *targets})
        sent, now = await sent_events.last_of(connection, progress.id, ids), clock.now()

        def item(contact_id: int, change: contacts.ContactChange | None, *, in_feed: bool) -> DueItem:
            position = (change.updated_at, change.id) if change else None
            if not in_feed and position and position > progress.checkpoint:
                return DueItem(contact_id, None, None)  # It has changed since, and has its place in the feed.
            event = event_for(change, sent.get(contact_id), members, progress.round, now)
            if event and not audience.wanted and event.record.type != "contact.erased":
                event = None
            return DueItem(contact_id, event, position if in_feed else None)

        return [
            *(item(contact_id, earlier.get(contact_id), in_feed=False) for contact_id in behind),
            *(item(change.id, change, in_feed=True) for change in later),
        ]
