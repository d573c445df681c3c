"""Messages, their fate and their text."""

from dataclasses import dataclass
from typing import Annotated

import structlog
from fastapi import Path

from gmail_ingest.base.sources import Source
from gmail_ingest.base.users import Role
from gmail_ingest.ingest.workers.message_text import Shown, show_stored
from gmail_ingest.store.messages import dead_letters, message_lists, message_search, texts
from gmail_ingest.store.messages.message_lists import ListedState, MessageFilter, MessagePosition
from gmail_ingest.store.messages.message_search import LedgerRow, MentionedContact, Message
from gmail_ingest.store.postgres.connection import Connection
from gmail_ingest.web.access import needs
from gmail_ingest.web.api import dlq
from gmail_ingest.web.api.parameters import PAGE_SIZE, Blank, Cursor, Limit, Page, Search, page_of, position_and_text_in
from gmail_ingest.web.api.routing import api_router
from gmail_ingest.web.backend import Daemon

log = structlog.get_logger()
router = api_router("/api/messages", "messages")

Reference = Annotated[str, Path(max_length=100, description="Gmail's id for the message, or ours.")]
StateFilter = Annotated[ListedState | None, Blank]
FeedFilter = Annotated[Source | None, Blank]


@dataclass(frozen=True)
class OpenedMessage:
    message: Message
    fates: list[LedgerRow]  # one for each mailbox and feed; none for imported mail
    contacts: list[MentionedContact]
    body: Shown | None  # None where no text is stored


@router.get("")
@needs(Role.EDITOR)
async def list_messages(
    daemon: Daemon,
    q: Search = "",
    state: StateFilter = None,
    feed: FeedFilter = None,
    cursor: Cursor = "",
    limit: Limit = PAGE_SIZE,
) -> Page[Message]:
    """Newest first. `q` is a Gmail id, or the beginnings of words in the subject, sender or publication.

    With no `state` it lists stored mail, and a search also finds skipped mail that was fetched.
    """
    before = MessagePosition(*position_and_text_in(cursor)) if cursor else None
    found = await daemon.read(lambda db: message_lists.newest(db, MessageFilter(q, state, feed), before, limit + 1))
    page = page_of(found, limit, lambda listed: listed.position)
    return Page([listed.message for listed in page.items], page.next_cursor)


@router.get("/{reference}")
@needs(Role.EDITOR)
async def get_message(daemon: Daemon, reference: Reference) -> OpenedMessage:
    async def read(db: Connection) -> tuple[Message, list[LedgerRow], list[MentionedContact], bytes | None]:
        message = await message_search.get(db, reference)
        fates = await message_search.fates(db, message)
        if message.id is None:
            return message, fates, [], None
        return message, fates, await message_search.mentions(db, message.id), await texts.packed(db, message.id)

    message, fates, mentions, packed = await daemon.read(read)
    body = await show_stored(daemon.parsers, packed) if packed else None
    if body is None and message.state == "quarantined" and (message_id := message.id):
        body = await dlq.preview(daemon, await daemon.read(lambda db: dead_letters.get(db, message_id)))
    return OpenedMessage(message, fates, mentions, body)
