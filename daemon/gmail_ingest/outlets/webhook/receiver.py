"""The receiver that the settings name, and posts to it signed as Standard Webhooks describes."""

import secrets
from dataclasses import dataclass, field
from datetime import datetime

import orjson

from gmail_ingest.base import clock
from gmail_ingest.base.errors import Conflict
from gmail_ingest.base.http_client import CallFailed, Endpoint
from gmail_ingest.settings.model import Settings
from gmail_ingest.store.contacts import saved_lists
from gmail_ingest.store.webhook.progress import short_hash

ANSWER_SECONDS = 15


@dataclass(frozen=True)
class WebhookReceiver:
    url: str = field(repr=False)
    secret: str = field(repr=False)
    list_name: str | None

    @property
    def id(self) -> int:
        return short_hash(self.url)

    @property
    def list_hash(self) -> int | None:
        return short_hash(saved_lists.key_of(self.list_name)) if self.list_name else None

    def endpoint(self) -> Endpoint:
        return Endpoint(self.url, ANSWER_SECONDS)

    async def post(self, endpoint: Endpoint, event_id: str, event_type: str, at: datetime, data: object) -> None:
        from standardwebhooks import Webhook

        body, now = orjson.dumps({"type": event_type, "timestamp": at, "data": data}), clock.now()
        headers = {
            "webhook-id": event_id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": Webhook(self.secret).sign(event_id, now, body.decode()),
        }
        await endpoint.call(body, headers)

    async def send_test(self) -> None:
        endpoint = self.endpoint()
        try:
            await self.post(endpoint, f"msg_{secrets.token_hex(16)}", "webhook.test", clock.now(), {})
        except CallFailed as error:
            cause = str(error).replace(self.secret.removeprefix("whsec_").rstrip("="), "…")
            raise Conflict(f"The receiver did not take the test event ({cause}); {remedy_for(error.status)}.") from None
        finally:
            endpoint.close()


def receiver_of(settings: Settings) -> WebhookReceiver | None:
    url, secret = settings.contact_webhook_url, settings.contact_webhook_secret
    return WebhookReceiver(url, secret, settings.contact_webhook_list) if url and secret else None


def remedy_for(status: int | None) -> str:
    if status in (400, 401, 403):
        return "check that it has the same CONTACT_WEBHOOK_SECRET, and read its log"
    if status and 300 <= status < 400:
        return "redirects are not followed, so put the final address in CONTACT_WEBHOOK_URL"
    if status in (None, 404, 405, 410):
        return "check CONTACT_WEBHOOK_URL, and that the receiver is running"
    return "read the receiver's log"
