"""The contact webhook."""

from typing import Annotated

from fastapi import APIRouter, Form, Request
from starlette.responses import Response

from gmail_ingest.base.users import Role
from gmail_ingest.base.wording import counted
from gmail_ingest.web.access import needs
from gmail_ingest.web.api import webhook
from gmail_ingest.web.api.parameters import LARGEST_ID, Cursor
from gmail_ingest.web.backend import Daemon
from gmail_ingest.web.pages.rendering import act, render

router = APIRouter(prefix="/admin/webhook", include_in_schema=False)


@router.get("")
@needs(Role.ADMIN)
async def overview(request: Request, daemon: Daemon, cursor: Cursor = "") -> Response:
    status, refused = await webhook.get_webhook(daemon), await webhook.list_refused_events(daemon, cursor)
    return render(request, "webhook.html", webhook=status, refused=refused)


@router.post("/test")
@needs(Role.ADMIN)
async def send_test(request: Request, daemon: Daemon) -> Response:
    return await act(
        request, webhook.send_test_event(daemon), router.prefix, lambda _: "The receiver took the test event."
    )


@router.post("/retry")
@needs(Role.ADMIN)
async def retry(
    request: Request, daemon: Daemon, contact: Annotated[int | None, Form(ge=1, le=LARGEST_ID)] = None
) -> Response:
    asked = webhook.WebhookRetry.model_validate({"contactIds": [contact] if contact else None})

    def say(answer: webhook.WebhookRetried) -> str:
        return (
            f"Asked to send {counted(answer.retried, 'change')} again." if answer.retried else "Asked for another try."
        )

    return await act(request, webhook.retry_webhook(daemon, asked), router.prefix, say)


@router.get("/resend")
@needs(Role.ADMIN)
async def ask_to_resend(request: Request, daemon: Daemon) -> Response:
    return render(request, "webhook_resend.html", webhook=await webhook.get_webhook(daemon))


@router.post("/resend")
@needs(Role.ADMIN)
async def resend(request: Request, daemon: Daemon) -> Response:
    return await act(
        request, webhook.resend_webhook(daemon), router.prefix, lambda _: "Asked to send everything again."
    )
