"""Forgetting a message."""

from typing import Annotated

from fastapi import APIRouter, Form, Request
from starlette.responses import Response

from gmail_ingest.base.users import Role
from gmail_ingest.ingest.erasing import wording
from gmail_ingest.ingest.erasing.previews import PreviewOutdated
from gmail_ingest.store.messages import message_search
from gmail_ingest.web.access import CurrentUser, needs
from gmail_ingest.web.api import forgetting
from gmail_ingest.web.api.messages import Reference
from gmail_ingest.web.backend import Daemon
from gmail_ingest.web.pages.rendering import go_to, render

router = APIRouter(prefix="/messages", include_in_schema=False)

_ALREADY = "The message is forgotten already."


@router.get("/{reference}/forget")
@needs(Role.ADMIN)
async def ask_to_forget(request: Request, daemon: Daemon, reference: Reference) -> Response:
    preview = await forgetting.preview_forgetting(daemon, reference)
    if preview.is_forgotten:
        return go_to(request, router.prefix, _ALREADY)
    message = await daemon.read(lambda db: message_search.get(db, reference))
    return render(request, "forget.html", message=message, preview=preview)


@router.post("/{reference}/forget")
@needs(Role.ADMIN)
async def forget(
    request: Request, daemon: Daemon, user: CurrentUser, reference: Reference, token: Annotated[str, Form()] = ""
) -> Response:
    try:
        done = await forgetting.forget(daemon, user.name, reference, token)
    except PreviewOutdated as outdated:
        return go_to(request, request.url.path, str(outdated), tone="warn")
    notice = _ALREADY if done.is_forgotten else f"The message is forgotten, with {wording.forgotten(done)}."
    return go_to(request, router.prefix, notice)
