"""The Undo button of notices and histories."""

import re
from typing import Annotated

from fastapi import APIRouter, Form, Request
from starlette.responses import Response

from gmail_ingest.base.users import Role
from gmail_ingest.store.contacts import contacts
from gmail_ingest.web.access import CurrentUser, needs
from gmail_ingest.web.api import history
from gmail_ingest.web.api.parameters import BodyId
from gmail_ingest.web.backend import Daemon
from gmail_ingest.web.pages.notices import Undo
from gmail_ingest.web.pages.rendering import came_from, go_to

router = APIRouter(include_in_schema=False)

_UNDONE = {
    "merge": "Undone. They are two contacts again.",
    "distinct": "Undone. They are suggested as duplicates again.",
}


def undo_of(change_id: int | None) -> Undo | None:
    return Undo("/contacts/undo", {"change": change_id}) if change_id else None


@router.post("/contacts/undo")
@needs(Role.EDITOR)
async def undo(request: Request, daemon: Daemon, user: CurrentUser, change: Annotated[BodyId, Form()]) -> Response:
    undone = await history.undo_change(daemon, user, change)
    address = came_from(request, "/contacts")
    shown = re.match(r"/contacts/(\d{1,18})\b", address)
    if shown and not await daemon.read(lambda db: contacts.with_ids(db, [int(shown[1])])):
        return go_to(request, "/contacts", "Undone. That contact is no longer listed.")
    return go_to(request, address, _UNDONE.get(undone.kind, "Undone."))
