"""Messages."""

from fastapi import APIRouter, Request
from starlette.responses import Response

from gmail_ingest.base.folding import fold
from gmail_ingest.base.gmail_links import gmail_search_url
from gmail_ingest.base.users import Role
from gmail_ingest.store.messages import message_lists, publications
from gmail_ingest.web.access import needs
from gmail_ingest.web.api import messages
from gmail_ingest.web.api.messages import FeedFilter, Reference, StateFilter
from gmail_ingest.web.api.parameters import Cursor, Search
from gmail_ingest.web.backend import Daemon
from gmail_ingest.web.pages.evidence_line import split_at_line
from gmail_ingest.web.pages.rendering import render

router = APIRouter(prefix="/messages", include_in_schema=False)


@router.get("")
@needs(Role.EDITOR)
async def listing(
    request: Request,
    daemon: Daemon,
    q: Search = "",
    state: StateFilter = None,
    feed: FeedFilter = None,
    cursor: Cursor = "",
) -> Response:
    page = await messages.list_messages(daemon, q, state, feed, cursor)
    waiting = await daemon.read(message_lists.waiting_count)
    gmail_search = gmail_search_url(daemon.mailbox, q)
    return render(request, "messages.html", page=page, waiting=waiting, gmail_search=gmail_search)


@router.get("/{reference}")
@needs(Role.EDITOR)
async def message(request: Request, daemon: Daemon, reference: Reference, line: Search = "") -> Response:
    """`line` is the evidence to mark."""
    opened = await messages.get_message(daemon, reference)
    found, parts = opened.message, split_at_line(opened.body.text if opened.body else "", line)
    marks_sender = not parts[1] and any(part and fold(part) in fold(line) for part in (found.sender, found.sender_name))
    gmail_search = None
    if found.sender and not found.gmail_url and daemon.mailbox:  # Imported mail may or may not be there.
        subject = " ".join((found.subject or "").replace('"', " ").split())
        gmail_search = gmail_search_url(daemon.mailbox, f"from:{found.sender}" + (subject and f' subject:"{subject}"'))
    return render(
        request,
        "message.html",
        opened=opened,
        parts=parts,
        marks_sender=marks_sender,
        gmail_search=gmail_search,
        publication=await daemon.read(lambda db: publications.with_key(db, found.publication)),
    )
