"""The contact webhook."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from gmail_ingest.base import clock
from gmail_ingest.base.errors import Conflict
from gmail_ingest.base.users import Role
from gmail_ingest.outlets.webhook import status
from gmail_ingest.outlets.webhook.receiver import WebhookReceiver, receiver_of
from gmail_ingest.outlets.webhook.status import WebhookStatus
from gmail_ingest.store.webhook import sent_events
from gmail_ingest.store.webhook.sent_events import RefusedEvent
from gmail_ingest.web.access import needs
from gmail_ingest.web.api.parameters import LARGEST_ID, PAGE_SIZE, Cursor, Limit, Page, RequestBody, id_in, page_of
from gmail_ingest.web.api.routing import api_router
from gmail_ingest.web.backend import Backend, Daemon

router = api_router("/api/webhook", "webhook")

_ContactId = Annotated[int, Field(ge=1, le=LARGEST_ID)]


class WebhookRetry(RequestBody):
    contact_ids: list[_ContactId] | None = None


class WebhookResend(RequestBody):
    up_to_id: _ContactId | None = None


@dataclass(frozen=True)
class WebhookRetried:
    retried: int


@router.get("")
@needs(Role.ADMIN)
async def get_webhook(daemon: Daemon) -> WebhookStatus:
    """How far the receiver has got. Its address is never shown."""
    receiver = receiver_of(daemon.settings)
    return await daemon.read(lambda db: status.status_of(db, receiver, clock.now())) if receiver else status.OFF


@router.get("/refused")
@needs(Role.ADMIN)
async def list_refused_events(daemon: Daemon, cursor: Cursor = "", limit: Limit = PAGE_SIZE) -> Page[RefusedEvent]:
    """Changes that the receiver refused while it took others."""
    if not (receiver := receiver_of(daemon.settings)):
        return Page([], None)
    before = id_in(cursor)
    found = await daemon.read(lambda db: sent_events.refused(db, receiver.id, before, limit + 1))
    return page_of(found, limit, lambda event: (event.contact_id,))


@router.post("/test")
@needs(Role.ADMIN)
async def send_test_event(daemon: Daemon) -> WebhookStatus:
    """409 with the cause, unless the receiver takes it."""
    await _receiver(daemon).send_test()
    return await get_webhook(daemon)


@router.post("/retry", status_code=202)
@needs(Role.ADMIN)
async def retry_webhook(daemon: Daemon, asked: WebhookRetry | None = None) -> WebhookRetried:
    """Sends refused changes again, all or those of `contactIds`, and ends any wait for a failing receiver."""
    receiver = _receiver(daemon)
    return WebhookRetried(
        await daemon.read(lambda db: status.retry(db, receiver, asked.contact_ids if asked else None))
    )


@router.post("/resend", status_code=202)
@needs(Role.ADMIN)
async def resend_webhook(daemon: Daemon, asked: WebhookResend | None = None) -> WebhookStatus:
    """Sends every contact again, with new event ids."""
    receiver = _receiver(daemon)
    await daemon.write(lambda db: status.resend(db, receiver, clock.now(), (asked.up_to_id or 0) if asked else 0))
    return await get_webhook(daemon)


def _receiver(daemon: Backend) -> WebhookReceiver:
    if not (receiver := receiver_of(daemon.settings)):
        raise Conflict(status.OFF.sentence)
    return receiver
