"""The dead letter queue."""

from collections.abc import AsyncGenerator
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Self

import structlog
from pydantic import Field, model_validator
from starlette.responses import Response

from gmail_ingest.base import clock
from gmail_ingest.base.errors import Unknown
from gmail_ingest.base.users import Role
from gmail_ingest.ingest.retry import Retried, retry_dead_letters
from gmail_ingest.ingest.workers.message_text import BYTES_READ, Shown, show, show_bytes
from gmail_ingest.mail.problems import Reason
from gmail_ingest.store.messages import dead_letters
from gmail_ingest.store.messages.dead_letters import DeadLetter
from gmail_ingest.web.access import needs
from gmail_ingest.web.api.downloads import A_FILE, Download
from gmail_ingest.web.api.parameters import (
    LARGEST_ID,
    PAGE_SIZE,
    Blank,
    Cursor,
    Id,
    Limit,
    Page,
    RequestBody,
    id_in,
    page_of,
)
from gmail_ingest.web.api.routing import api_router
from gmail_ingest.web.backend import Backend, Daemon

log = structlog.get_logger()
router = api_router("/api/dlq", "dead letters")

_IDS_LOGGED = 100


class DeadLetterSelection(RequestBody):
    ids: list[Annotated[int, Field(ge=1, le=LARGEST_ID)]] = Field(default_factory=list)
    reason: Annotated[Reason, Field(strict=False)] | None = None
    all: bool = False

    @model_validator(mode="after")
    def _not_by_accident(self) -> Self:
        if not (self.ids or self.reason or self.all) or ("ids" in self.model_fields_set and not self.ids):
            raise ValueError('say which dead letters: {"ids": [1, 2]}, {"reason": "no_sender"} or {"all": true}')
        return self


@dataclass(frozen=True)
class ReasonCount:
    reason_code: str
    count: int
    explanation: str


@dataclass(frozen=True)
class Reasons:
    items: list[ReasonCount]


@dataclass(frozen=True)
class Opened:
    envelope: DeadLetter
    explanation: str
    preview: Shown | None  # None where no bytes are stored


@dataclass(frozen=True)
class Discarded:
    discarded: int


@router.get("")
@needs(Role.ADMIN)
async def list_dead_letters(
    daemon: Daemon, reason: Annotated[Reason | None, Blank] = None, cursor: Cursor = "", limit: Limit = PAGE_SIZE
) -> Page[DeadLetter]:
    """Newest first."""
    before = id_in(cursor)
    letters = await daemon.read(lambda db: dead_letters.newest(db, reason=reason, before=before, most=limit + 1))
    return page_of(letters, limit, lambda letter: (letter.id,))


@router.get("/reasons")
@needs(Role.ADMIN)
async def count_reasons(daemon: Daemon) -> Reasons:
    groups = await daemon.read(dead_letters.by_reason)
    return Reasons([ReasonCount(group.reason, group.letters, group.reason.explanation) for group in groups])


@router.post("/retry")
@needs(Role.ADMIN)
async def retry_selection(daemon: Daemon, selection: DeadLetterSelection) -> Retried:
    """Reads them again. Those that Gmail never delivered go back in the queue."""
    ids = await daemon.read(lambda db: dead_letters.select(db, selection.ids, selection.reason))
    return await retry(daemon, ids, Retried())


@router.post("/discard")
@needs(Role.ADMIN)
async def discard_selection(daemon: Daemon, selection: DeadLetterSelection) -> Discarded:
    """They are never taken up again. Gmail and imported files are not changed."""
    ids = await daemon.read(lambda db: dead_letters.select(db, selection.ids, selection.reason))
    return Discarded(await discard(daemon, ids))


@router.get("/{letter_id}")
@needs(Role.ADMIN)
async def get_dead_letter(daemon: Daemon, letter_id: Id) -> Opened:
    letter = await daemon.read(lambda db: dead_letters.get(db, letter_id))
    return Opened(letter, Reason(letter.reason_code).explanation, await preview(daemon, letter))


@router.get("/{letter_id}/raw", response_class=Response, responses=A_FILE)
@needs(Role.ADMIN)
async def download_dead_letter(daemon: Daemon, letter_id: Id) -> Response:
    """The message's bytes, as an .eml file."""
    if not (await daemon.read(lambda db: dead_letters.get(db, letter_id))).has_payload:
        raise Unknown("No bytes are stored for this dead letter; retry it, which fetches it again.")

    async def parts() -> AsyncGenerator[bytes, None]:
        start = 0
        while part := await daemon.read(
            partial(dead_letters.raw_part, message_id=letter_id, start=start, most=BYTES_READ)
        ):
            start += len(part)
            yield part

    return Download(daemon, parts(), "application/octet-stream", f"dead-letter-{letter_id}.eml")


@router.post("/{letter_id}/retry")
@needs(Role.ADMIN)
async def retry_dead_letter(daemon: Daemon, letter_id: Id) -> Retried:
    return await retry_selection(daemon, DeadLetterSelection(ids=[letter_id]))


@router.post("/{letter_id}/discard")
@needs(Role.ADMIN)
async def discard_dead_letter(daemon: Daemon, letter_id: Id) -> Discarded:
    return await discard_selection(daemon, DeadLetterSelection(ids=[letter_id]))


async def retry(daemon: Backend, ids: list[int], retried: Retried) -> Retried:
    try:
        return await daemon.unless_away(retry_dead_letters(daemon.database, daemon.parsers, ids, retried))
    finally:
        daemon.poller.look_at_queue()
        log.info("dead_letters_retried", ids=ids[:_IDS_LOGGED], **vars(retried))


async def discard(daemon: Backend, ids: list[int]) -> int:
    discarded = await daemon.write(lambda db: dead_letters.discard(db, ids, clock.now()))
    log.info("dead_letters_discarded", ids=ids[:_IDS_LOGGED], discarded=discarded)
    return discarded


async def preview(daemon: Backend, letter: DeadLetter) -> Shown | None:
    if not (raw := await daemon.read(lambda db: dead_letters.raw_part(db, letter.id, 0, BYTES_READ))):
        return None
    if letter.reason_code in (Reason.PARSER_CRASHED, Reason.PARSER_TIMEOUT):
        return show_bytes(raw)  # It would do the same again.
    return await show(daemon.parsers, raw)
