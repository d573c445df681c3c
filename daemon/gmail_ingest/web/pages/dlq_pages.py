"""The dead letter queue."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Form, Request
from pydantic import BaseModel, Field
from starlette.responses import Response

from gmail_ingest.base.errors import Conflict, Unknown
from gmail_ingest.base.users import Role
from gmail_ingest.base.wording import counted
from gmail_ingest.mail.problems import Reason
from gmail_ingest.store.messages import dead_letters, message_search
from gmail_ingest.web.access import CurrentUser, needs
from gmail_ingest.web.api import dlq
from gmail_ingest.web.api.parameters import LARGEST_ID, Blank, Cursor, Id, Moment
from gmail_ingest.web.backend import Backend, Daemon
from gmail_ingest.web.pages.notices import Tone
from gmail_ingest.web.pages.rendering import came_from, go_to, render
from gmail_ingest.web.retries import BackgroundRetry

router = APIRouter(prefix="/admin/dlq", include_in_schema=False)

QUICK_RETRY_SECONDS = 1.0


class ChosenLetters(BaseModel):
    ids: list[Annotated[int, Field(ge=1, le=LARGEST_ID)]] = []
    reason: Reason | None = None
    until: Moment = None  # the last attempt among those that the page counted, so that later ones are left
    confirmed: bool = False


@router.get("")
@needs(Role.ADMIN)
async def queue(
    request: Request, daemon: Daemon, reason: Annotated[Reason | None, Blank] = None, cursor: Cursor = ""
) -> Response:
    groups = await daemon.read(dead_letters.by_reason)
    page = await dlq.list_dead_letters(daemon, reason, cursor)
    retry = daemon.retry if daemon.retry and daemon.retry.is_recent else None
    return render(request, "dlq.html", groups=groups, page=page, retry=retry, outcome=retry and _outcome(retry))


@router.get("/{letter_id}")
@needs(Role.ADMIN)
async def letter(request: Request, daemon: Daemon, letter_id: Id) -> Response:
    try:
        opened = await dlq.get_dead_letter(daemon, letter_id)
    except Unknown:
        message = await daemon.read(lambda db: message_search.get(db, str(letter_id)))
        return render(request, "former_dead_letter.html", letter_id=letter_id, message=message)
    message = await daemon.read(lambda db: message_search.get(db, str(letter_id)))
    return render(request, "dead_letter.html", opened=opened, message=message)


@router.post("/retry")
@needs(Role.ADMIN)
async def retry(
    request: Request, daemon: Daemon, user: CurrentUser, chosen: Annotated[ChosenLetters, Form()]
) -> Response:
    ids = await _still_there(daemon, chosen)
    if daemon.retry and daemon.retry.is_running:
        raise Conflict("Another retry is under way; wait until it has ended.")
    daemon.retry = started = BackgroundRetry(len(ids), user.name, partial(dlq.retry, daemon, ids))
    if not await started.ends_within(QUICK_RETRY_SECONDS):
        notice = f"Retrying {counted(len(ids), 'dead letter')}. You may leave this page."
        return go_to(request, router.prefix, notice, tone="busy", while_true=lambda: started.is_running)
    if daemon.retry is started:
        daemon.retry = None  # The notice says it all.
    text, tone = _outcome(started)
    return go_to(request, came_from(request, router.prefix), text + _stale(chosen, ids), tone=tone)


@router.post("/discard")
@needs(Role.ADMIN)
async def discard(request: Request, daemon: Daemon, chosen: Annotated[ChosenLetters, Form()]) -> Response:
    ids = await _still_there(daemon, chosen)
    if not chosen.confirmed:
        from_gmail = await daemon.read(lambda db: dead_letters.count_from_gmail(db, ids))
        back = came_from(request, router.prefix)
        return render(request, "discard.html", chosen=chosen, ids=ids, from_gmail=from_gmail, back=back)
    discarded = await dlq.discard(daemon, ids)
    return go_to(request, router.prefix, f"Discarded {counted(discarded, 'dead letter')}.{_stale(chosen, ids)}")


async def _still_there(daemon: Backend, chosen: ChosenLetters) -> list[int]:
    if not (chosen.ids or (chosen.reason and chosen.until)):
        raise Conflict("Nothing was selected; tick the dead letters first.")
    ids = await daemon.read(lambda db: dead_letters.matching(db, chosen.ids, chosen.reason, chosen.until))
    if not ids:
        raise Conflict("Nothing was done: that mail has been retried or discarded since the page was shown.")
    return ids


def _stale(chosen: ChosenLetters, ids: list[int]) -> str:
    stale = len(set(chosen.ids).difference(ids))
    return f" {stale:,} more had left the queue already." if stale else ""


def _outcome(retry: BackgroundRetry) -> tuple[str, Tone]:
    retried = retry.retried
    parts = {"processed": retried.processed, "queued to be fetched": retried.queued, "failed again": retried.failed}
    figures = ", ".join(f"{count:,} {fate}" for fate, count in parts.items() if count) or "none yet"
    if retry.error:
        return f"The retry stopped after {retry.done:,} of {retry.total:,} ({figures}). {retry.error}", "bad"
    if retry.is_running:
        return f"Retrying: {retry.done:,} of {retry.total:,} done ({figures}).", "busy"
    if not retry.done:
        return "That mail had left the queue already.", "warn"
    return f"Retried: {figures}.", "warn" if retried.failed else "busy" if retried.queued else "good"
