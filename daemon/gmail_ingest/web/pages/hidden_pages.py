"""What is hidden, and why."""

from typing import Annotated

from fastapi import APIRouter, Form, Request
from starlette.responses import Response

from gmail_ingest.base.users import Role
from gmail_ingest.contacts.identity import identity_key, patterns_for
from gmail_ingest.store.contacts import addresses
from gmail_ingest.web.access import CurrentUser, needs
from gmail_ingest.web.api import hiding
from gmail_ingest.web.api.parameters import Cursor, Search
from gmail_ingest.web.backend import Daemon
from gmail_ingest.web.pages.notices import Undo
from gmail_ingest.web.pages.rendering import go_to, render
from gmail_ingest.web.pages.undo_pages import undo_of

router = APIRouter(prefix="/contacts/hidden", include_in_schema=False)


@router.get("")
@needs(Role.VIEWER)
async def hidden(request: Request, daemon: Daemon, q: Search = "", cursor: Cursor = "") -> Response:
    page = await hiding.list_hidden(daemon, q, cursor)
    typed = identity_key(q)
    keys = [typed, *(item.pattern for item in page.items)]
    contact_ids = await daemon.read(lambda db: addresses.contacts_at(db, keys))
    return render(request, "hidden.html", page=page, contact_ids=contact_ids, typed=typed, covering=patterns_for(typed))


@router.post("")
@needs(Role.EDITOR)
async def hide(request: Request, daemon: Daemon, user: CurrentUser, pattern: Annotated[str, Form()] = "") -> Response:
    done = await hiding.hide(daemon, user, hiding.PatternToHide(pattern=pattern))
    said = f"{pattern.strip()} {'is hidden' if done.change_id else 'was hidden already'}. "
    said += f"Addresses that it covers so far: {done.addresses:,}."
    return go_to(request, router.prefix, said, undo=undo_of(done.change_id))


@router.post("/unhide")
@needs(Role.EDITOR)
async def unhide(request: Request, daemon: Daemon, user: CurrentUser, pattern: Annotated[str, Form()]) -> Response:
    done = await hiding.unhide(daemon, user, pattern)
    said = f"You no longer hide {pattern}. Addresses that this brings back: {done.addresses:,}."
    return go_to(request, router.prefix, said, undo=Undo(router.prefix, {"pattern": pattern}))
