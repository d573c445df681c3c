"""How the webhook stands, and what an admin can ask of it. All goes through the database, so any process can."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

import structlog

from gmail_ingest.base.errors import Invalid
from gmail_ingest.base.wording import counted, printable
from gmail_ingest.outlets.webhook.backlog import audience_of
from gmail_ingest.outlets.webhook.receiver import WebhookReceiver
from gmail_ingest.store.postgres.connection import Connection
from gmail_ingest.store.webhook import progress as stored
from gmail_ingest.store.webhook import sent_events

log = structlog.get_logger()

MOST_COUNTED = 10_000
_MOST_UNKNOWN_IDS = 1_000_000

WebhookState = Literal["off", "not_started", "list_missing", "failing", "stopped", "sending", "up_to_date"]


@dataclass(frozen=True)
class WebhookStatus:
    state: WebhookState
    sentence: str
    list_name: str | None = None
    sender: str | None = None  # host:pid of the daemon whose turn it is
    list_overruled: bool = False  # That daemon has another CONTACT_WEBHOOK_LIST.
    waiting: int = 0  # counted up to 10,000
    lag_seconds: float = 0
    refused: int = 0
    delivered_at: datetime | None = None
    failing_since: datetime | None = None
    failing_contact_id: int | None = None


OFF = WebhookStatus("off", "The contact webhook is off; set CONTACT_WEBHOOK_URL and CONTACT_WEBHOOK_SECRET.")


def missing_list(receiver: WebhookReceiver) -> str:
    return (
        f"There is no saved list “{printable(receiver.list_name)}”, so no contact is sent; "
        "save a list of that name, or correct CONTACT_WEBHOOK_LIST."
    )


async def status_of(connection: Connection, receiver: WebhookReceiver, now: datetime) -> WebhookStatus:
    audience = await audience_of(connection, receiver)
    if not (progress := await stored.get(connection, receiver.id)):
        if not audience.wanted:
            return WebhookStatus("list_missing", missing_list(receiver), receiver.list_name)
        return WebhookStatus("not_started", "Nothing has been sent to this address yet.", receiver.list_name)
    sender = await stored.sender(connection, receiver.id)
    is_overruled = bool(sender) and progress.list_hash != receiver.list_hash
    ahead, oldest, behind = 0, None, progress.waiting_behind
    if audience.wanted and not is_overruled:
        ahead, oldest = await sent_events.due_ahead(connection, progress, audience.wanted, MOST_COUNTED)
        if not sender:  # Nobody keeps the stored figure true.
            behind = len(await sent_events.due_behind(connection, progress, audience.wanted, MOST_COUNTED))
    waiting = min(ahead + behind, MOST_COUNTED)
    behind_since = min(filter(None, (oldest and max(oldest, progress.rewound_at), progress.failing_since)), default=now)
    refused = await sent_events.count_refused(connection, receiver.id)

    left = f"{counted(waiting, 'change')}{' or more' * (waiting == MOST_COUNTED)}"
    state: WebhookState
    if not audience.wanted:
        state, sentence = "list_missing", missing_list(receiver)
    elif progress.error:
        state, sentence = "failing", progress.error
    elif waiting and not sender:
        state, sentence = "stopped", f"No daemon is sending, with {left} waiting."
    elif waiting:
        state, sentence = "sending", f"Sending, with {left} to go."
    else:
        state, sentence = "up_to_date", f"The receiver has every {'other ' * bool(refused)}change."
    if refused:
        sentence = f"{counted(refused, 'refused change')} {'is' if refused == 1 else 'are'} set aside. {sentence}"
    if is_overruled:
        sentence += f" The daemon {sender} sends to this address with another CONTACT_WEBHOOK_LIST; give both the same."
    return WebhookStatus(
        state=state,
        sentence=sentence,
        list_name=receiver.list_name,
        sender=sender,
        list_overruled=is_overruled,
        waiting=waiting,
        lag_seconds=round(max((now - behind_since).total_seconds(), 0), 3),
        refused=refused,
        delivered_at=progress.delivered_at,
        failing_since=progress.failing_since,
        failing_contact_id=progress.failing_contact_id,
    )


async def retry(connection: Connection, receiver: WebhookReceiver, contact_ids: Collection[int] | None) -> int:
    """Sends refused changes again, these or all, and ends any wait for a failing receiver. Returns how many."""
    count = await sent_events.make_due(connection, receiver.id, contact_ids)
    await stored.wake_senders(connection)
    log.info("contact_webhook_retry_asked", changes=count)
    return count


async def resend(connection: Connection, receiver: WebhookReceiver, now: datetime, up_to_id: int = 0) -> None:
    """Needs a writing transaction."""
    if up_to_id > (last_id := await stored.last_contact_id(connection)) + _MOST_UNKNOWN_IDS:
        raise Invalid(f"That is over a million past the last contact id here ({last_id}); check the receiver's.")
    await stored.start_again(connection, receiver.id, now, up_to_id)
    log.info("contact_webhook_resend_asked", up_to_id=up_to_id)
