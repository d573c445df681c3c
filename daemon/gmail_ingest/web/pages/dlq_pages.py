"""The dead letter queue."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, Request
from pydantic import BaseModel, Field
from starlette.responses import Response

from gmail_ingest.base.users import Role
from gmail_ingest.ingest.retry import Retried
from gmail_ingest.mail.problems import Reason
from gmail_ingest.web.access import needs
from gmail_ingest.web.api import dlq
from gmail_ingest.web.api.parameters import LARGEST_ID, Blank, Cursor, Id
from gmail_ingest.web.backend import Daemon
from gmail_ingest.web.pages.rendering import act, go_to, render

router = APIRouter(prefix="/admin/dlq", include_in_schema=False)


class Chosen(BaseModel):
    ids: list[Annotated[int, Field(ge=1, le=LARGEST_ID)]] = []
    reason: Reason | None = None
    confirmed: bool = False


@router.get("")
@needs(Role.ADMIN)
async def queue(
    request: Request, daemon: Daemon, reason: Annotated[Reason | None, Blank] = None, cursor: Cursor = ""
) -> Response:
    reasons = (await dlq.count_reasons(daemon)).items
    return render(request, "dlq.html", reasons=reasons, page=await dlq.list_dead_letters(daemon, reason, cursor))


@router.get("/{letter_id}")
@needs(Role.ADMIN)
async def letter(request: Request, daemon: Daemon, letter_id: Id) -> Response:
    return render(request, "dead_letter.html", opened=await dlq.get_dead_letter(daemon, letter_id))


@router.post("/{action}")
@needs(Role.ADMIN)
async def retry_or_discard(
    request: Request, daemon: Daemon, action: Literal["retry", "discard"], chosen: Annotated[Chosen, Form()]
) -> Response:
    if not (chosen.ids or chosen.reason):
        return go_to(request, router.prefix, "Nothing was selected; tick the dead letters first.", tone="bad")
    selection = dlq.DeadLetterSelection(ids=chosen.ids) if chosen.ids else dlq.DeadLetterSelection(reason=chosen.reason)
    if action == "retry":
        return await act(request, dlq.retry_selection(daemon, selection), router.prefix, _outcome)
    if not chosen.confirmed:
        return render(request, "discard.html", selection=selection)
    discarding = dlq.discard_selection(daemon, selection)
    return await act(request, discarding, router.prefix, lambda done: f"Discarded {done.discarded:,}.")


def _outcome(retried: Retried) -> str:
    parts = {"processed": retried.processed, "to be fetched again": retried.queued, "still quarantined": retried.failed}
    return f"Retried: {', '.join(f'{count:,} {fate}' for fate, count in parts.items() if count) or 'none was left'}."
