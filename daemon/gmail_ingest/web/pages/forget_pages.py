"""Forgetting a message."""

from fastapi import APIRouter, Request
from starlette.responses import Response

from gmail_ingest.base.users import Role
from gmail_ingest.store.messages import message_search
from gmail_ingest.web.access import needs
from gmail_ingest.web.api import forgetting
from gmail_ingest.web.api.messages import Reference
from gmail_ingest.web.backend import Daemon
from gmail_ingest.web.pages.rendering import act, render

router = APIRouter(prefix="/messages", include_in_schema=False)


@router.get("/{reference}/forget")
@needs(Role.ADMIN)
async def ask_to_forget(request: Request, daemon: Daemon, reference: Reference) -> Response:
    return render(request, "forget.html", message=await daemon.read(lambda db: message_search.get(db, reference)))


@router.post("/{reference}/forget")
@needs(Role.ADMIN)
async def forget(request: Request, daemon: Daemon, reference: Reference) -> Response:
    return await act(
        request,
        forgetting.forget_message(daemon, reference),
        router.prefix,
        lambda done: f"The message is forgotten. Contacts known from it alone, and removed: {done.contacts_removed:,}.",
    )
