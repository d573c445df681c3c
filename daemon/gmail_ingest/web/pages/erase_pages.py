"""Erasing a contact."""

from fastapi import APIRouter, Request
from starlette.responses import Response

from gmail_ingest.base.users import Role
from gmail_ingest.store.contacts import contacts as stored
from gmail_ingest.web.access import needs
from gmail_ingest.web.api import erasure
from gmail_ingest.web.api.parameters import Id
from gmail_ingest.web.backend import Daemon
from gmail_ingest.web.pages.rendering import act, render

router = APIRouter(prefix="/contacts", include_in_schema=False)


@router.get("/{contact_id}/erase")
@needs(Role.ADMIN)
async def ask_to_erase(request: Request, daemon: Daemon, contact_id: Id) -> Response:
    return render(request, "erase.html", contact=await daemon.read(lambda db: stored.get(db, contact_id)))


@router.post("/{contact_id}/erase")
@needs(Role.ADMIN)
async def erase(request: Request, daemon: Daemon, contact_id: Id) -> Response:
    return await act(
        request,
        erasure.erase_contact(daemon, contact_id),
        router.prefix,
        lambda done: f"The contact is erased. Messages that lost their text: {done.messages:,}.",
    )
