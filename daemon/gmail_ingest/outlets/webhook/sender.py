"""Posts what is due, one event at a time, on a database connection of its own."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field, replace

import structlog

from gmail_ingest.base import clock
from gmail_ingest.base.errors import Failure
from gmail_ingest.base.http_client import CallFailed
from gmail_ingest.outlets.webhook.backlog import Audience, DueItem, WebhookBacklog, audience_of
from gmail_ingest.outlets.webhook.backoff import ABOUT_THE_EVENT, Backoff
from gmail_ingest.outlets.webhook.events import ContactEvent
from gmail_ingest.outlets.webhook.high_water import HighWaterMark
from gmail_ingest.outlets.webhook.receiver import WebhookReceiver, remedy_for
from gmail_ingest.outlets.webhook.status import missing_list
from gmail_ingest.polling.wakeup import Wakeup
from gmail_ingest.settings.state_folder import StateFolder
from gmail_ingest.store.postgres.connection import OwnConnection
from gmail_ingest.store.postgres.database import Database
from gmail_ingest.store.webhook import progress as stored
from gmail_ingest.store.webhook import sent_events
from gmail_ingest.store.webhook.progress import WebhookProgress

log = structlog.get_logger()

_BATCH = 200
_BATCH_SECONDS = 2  # after which its progress is saved, however slow the receiver
_IDLE_SECONDS = 30  # shows the database that the turn is still wanted
_TURN_SECONDS = 2
_GATHER_SECONDS = 0.05  # A stream of commits is looked at together.
_ONCE_REFUSAL_SECONDS = 3


class _Outdated(Exception):
    """The batch in hand no longer says what the database does."""


@dataclass
class _BatchOutcome:
    done: int = 0  # items from its start
    accepted: bool = False
    failures: list[tuple[ContactEvent, CallFailed]] = field(default_factory=list)


class WebhookSender:
    def __init__(self, receiver: WebhookReceiver, database: Database, state: StateFolder) -> None:
        self._receiver = receiver
        self._database = database
        self._mark = HighWaterMark(state, receiver.id)
        self._endpoint = receiver.endpoint()
        self._backlog = WebhookBacklog()
        self._backoff = Backoff()
        self._wakeup = Wakeup()
        self._is_woken = self._is_requested = self._list_is_missing = False
        self._failure: CallFailed | None = None

    async def run(self) -> None:
        """Until it is cancelled."""
        problem = None
        while True:
            try:
                async with self._connection() as connection:
                    while not await self._take_turn(connection):
                        await asyncio.sleep(_TURN_SECONDS)
                    while True:
                        has_more, problem = await self._step(connection), None
                        if not has_more:
                            await self._rest()
            except Exception as error:
                if problem != (problem := type(error)):
                    detail = {"error": str(error)} if isinstance(error, Failure) else {"exc_info": error}
                    log.warning("contact_webhook_postponed", **detail)
            await asyncio.sleep(_TURN_SECONDS)

    async def run_once(self, seconds: float) -> None:
        """What the receiver has not taken by then waits for the next run."""
        try:
            async with asyncio.timeout(seconds), self._connection() as connection:
                if not await self._take_turn(connection):
                    return
                give_up_at = time.monotonic() + _ONCE_REFUSAL_SECONDS
                while await self._step(connection) or self._failure:
                    if not self._failure:
                        give_up_at = time.monotonic() + _ONCE_REFUSAL_SECONDS
                    elif self._failure.status in ABOUT_THE_EVENT and self._backoff.retry_at < give_up_at:
                        await asyncio.sleep(self._backoff.retry_at - time.monotonic())
                    else:
                        return
        except TimeoutError:
            log.warning("contact_webhook_postponed", error=f"The rest waits for the next run, after {seconds:g} s.")
        except Failure as error:
            log.warning("contact_webhook_postponed", error=str(error))

    @asynccontextmanager
    async def _connection(self) -> AsyncIterator[OwnConnection]:
        await self._database.ensure_ready()
        connection = await self._database.connect()
        try:
            with self._database.outages():
                yield connection
        finally:
            connection.terminate()
            self._endpoint.close()

    async def _take_turn(self, connection: OwnConnection) -> bool:
        receiver = self._receiver
        if not await stored.take_turn(connection, receiver.id):
            return False
        await stored.prepare_session(connection, self._wake)
        if (progress := await stored.get(connection, receiver.id)) and (lost := self._mark.lost_since(progress)):
            async with self._database.writing() as writer:
                await stored.start_again(writer, receiver.id, clock.now(), up_to_id=lost)
            log.warning("contact_webhook_rewound", note="The database went back in time, so everything is sent again.")
        await stored.follow(connection, receiver.id, clock.now(), receiver.list_hash)
        self._backlog.compare_now()
        log.info("contact_webhook_started")
        return True

    def _wake(self, reason: str) -> None:
        if reason == stored.REQUEST:
            self._is_requested = True
            self._backlog.compare_now()
        elif self._receiver.list_name and reason == "saved_lists":
            self._backlog.compare_now()
        elif self._receiver.list_name:
            self._backlog.compare_soon()
        self._is_woken = True
        self._wakeup.notify()

    async def _rest(self) -> None:
        backoff, latest = self._backoff, time.monotonic() + _IDLE_SECONDS

        def moment() -> float:
            if self._is_requested or self._is_woken:
                return 0 if self._is_requested else min(latest, backoff.early_at)
            return min(latest, backoff.retry_at if self._failure else self._backlog.compare_at)

        await self._wakeup.until_time(moment)
        await asyncio.sleep(_GATHER_SECONDS)

    async def _step(self, connection: OwnConnection) -> bool:
        """Works on one batch. Returns whether more can be done at once."""
        not_before = 0 if self._is_requested else self._backoff.early_at if self._is_woken else self._backoff.retry_at
        self._is_requested = self._is_woken = False
        progress, audience = await self._situation(connection)
        if time.monotonic() < not_before:
            return False
        items = await self._backlog.next(connection, progress, audience, max(_BATCH, self._backoff.reach + 1))
        await self._mark.note(progress.batches, max((item.contact_id for item in items if item.event), default=0))
        outcome = _BatchOutcome()
        with suppress(_Outdated):
            await self._send_batch(connection, progress, audience, items, outcome)
        self._backlog.done(items[: outcome.done])
        await self._save(connection, progress, items, outcome)
        return bool(items) and not self._failure

    async def _situation(self, connection: OwnConnection) -> tuple[WebhookProgress, Audience]:
        receiver = self._receiver
        audience = await audience_of(connection, receiver)
        if not audience.wanted and not self._list_is_missing:
            log.warning("contact_webhook_list_missing", error=missing_list(receiver))
        self._list_is_missing = not audience.wanted
        if not (progress := await stored.get(connection, receiver.id)):
            raise Failure("The webhook's checkpoint has gone from the database, so it starts afresh.")
        if bool(audience.saved) != progress.list_seen:
            await stored.note_list_seen(connection, receiver.id, clock.now(), seen=bool(audience.saved))
            return await self._situation(connection)
        return progress, audience

    async def _send_batch(
        self,
        connection: OwnConnection,
        progress: WebhookProgress,
        audience: Audience,
        items: list[DueItem],
        outcome: _BatchOutcome,
    ) -> None:
        failures, deadline = outcome.failures, time.monotonic() + _BATCH_SECONDS
        failing_seconds = (clock.now() - (progress.failing_since or clock.now())).total_seconds()
        for place, item in enumerate(items, 1):
            error = item.event and await self._send(connection, audience, item.event)
            if item.event and error and item.event.record.error == _cause(error):
                await self._note_refusal(connection, item.event, error)  # It was set aside for this before.
            elif item.event and error:
                failures.append((item.event, error))
                is_same = not outcome.accepted and failures[0][0].record.contact_id == progress.failing_contact_id
                may_pass = is_same and self._backoff.may_pass(error, failing_seconds, time.monotonic())
                if not may_pass or len(failures) > self._backoff.reach:
                    return
            elif item.event:
                outcome.accepted = True
                if not await self._set_aside(connection, audience, failures):
                    return
            if not failures:
                outcome.done = place
                if time.monotonic() > deadline:
                    return

    async def _set_aside(
        self, connection: OwnConnection, audience: Audience, failures: list[tuple[ContactEvent, CallFailed]]
    ) -> bool:
        """The receiver has just taken a later event, so these get a last try. False if it seems down after all."""
        while failures:
            event, earlier = failures[0]
            if error := await self._send(connection, audience, event):
                if error.status != earlier.status:
                    return False
                await self._note_refusal(connection, event, error)
            del failures[0]
        return True

    async def _note_refusal(self, connection: OwnConnection, event: ContactEvent, error: CallFailed) -> None:
        record = event.record
        await sent_events.settle(connection, self._receiver.id, record.contact_id, _cause(error))
        log.warning("contact_webhook_refused", contact_id=record.contact_id, type=record.type, error=_cause(error))

    async def _send(self, connection: OwnConnection, audience: Audience, event: ContactEvent) -> CallFailed | None:
        receiver, record = self._receiver, event.record
        try:
            # Connecting may take seconds, so it comes before the last look at the contact, who may have been erased.
            await self._endpoint.connect()
            if not await sent_events.begin(connection, receiver.id, record, event.read_at, audience.saved):
                raise _Outdated
            await receiver.post(self._endpoint, record.event_id, record.type, record.at, event.data)
        except CallFailed as error:
            return error
        await sent_events.settle(connection, receiver.id, record.contact_id)
        return None

    async def _save(
        self, connection: OwnConnection, before: WebhookProgress, items: list[DueItem], outcome: _BatchOutcome
    ) -> None:
        now = clock.now()
        after_time, after_id = max([before.checkpoint, *(i.position for i in items[: outcome.done] if i.position)])
        progress = replace(before, after_time=after_time, after_id=after_id, waiting_behind=len(self._backlog.behind))
        if outcome.accepted:
            progress = replace(progress, delivered_at=now, batches=before.batches + 1, failing_since=None)
        if outcome.accepted or not outcome.failures:
            self._backoff = Backoff()
        self._failure = None
        if outcome.failures:
            event, self._failure = outcome.failures[0]
            self._backoff.failed(outcome.failures[-1][1], len(outcome.failures) - 1, time.monotonic())
            progress = replace(
                progress,
                failing_since=progress.failing_since or now,
                failing_contact_id=event.record.contact_id,
                error=f"Delivery is failing ({_cause(self._failure)}); {remedy_for(self._failure.status)}.",
            )
        else:
            progress = replace(progress, failing_since=None, failing_contact_id=None, error=None)
        if progress.error and progress.error != before.error:
            log.warning("contact_webhook_failing", error=progress.error)
        elif before.error and not progress.error and outcome.accepted:
            log.info("contact_webhook_recovered")
        if progress != before and await stored.save(connection, progress):
            await self._mark.note(progress.batches)


def _cause(error: CallFailed) -> str:
    """Without the answer's text, which may quote the contact, and would then outlast an erasure."""
    return f"HTTP {error.status}" if error.status else str(error)
