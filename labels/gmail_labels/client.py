"""The Gmail calls that we need, as coroutines that stay within the quota."""

import asyncio
import http.client
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, partial
from ssl import SSLEOFError
from typing import Any, Generic, TypeVar

import httplib2
import orjson
from google.auth.credentials import Credentials
from google.auth.exceptions import TransportError
from googleapiclient.discovery import build
from googleapiclient.errors import HttpError
from httplib2.decode import DecodeLimitError

from gmail_labels import replies
from gmail_labels.access import Access
from gmail_labels.credentials import SignIn
from gmail_labels.errors import NeedsOperator, Transient
from gmail_labels.labels import Label
from gmail_labels.quota import Governor
from gmail_labels.refusals import classify, quote
from gmail_labels.replies import HistoryPage, ListingPage, Profile, RawMessage
from gmail_labels.transport import Http, watching_size
from gmail_labels.workers import Worker, Workers

__all__ = ["Gmail", "ListingPage", "Profile", "RawMessage"]

T = TypeVar("T")
PAGE_SIZE = 500
_CONNECTION_ERRORS = (OSError, http.client.HTTPException, httplib2.HttpLib2Error, DecodeLimitError, TransportError)


@dataclass
class _ApiCall(Generic[T]):
    method: str
    units: int
    parameters: dict[str, Any]
    parse: Callable[[replies.Reply], T]
    on_start: Callable[[], None] | None = None
    on_large: Callable[[], None] | None = None


class Gmail:
    """One mailbox. Every failure is a GmailError, except what `gate` raises to hold a request back."""

    def __init__(
        self,
        sign_in: SignIn,
        *,
        api_url: str | None = None,
        units_per_minute: int = 6000,
        fetch_units: int = 60,
        concurrency: int = 4,
        gate: Callable[[], None] = lambda: None,
        timeout: float = 60,
    ) -> None:
        self._access = Access(sign_in)
        self._api_url = api_url
        self._fetch_units = fetch_units
        self._gate = gate
        self._governor = Governor(units_per_minute, fetch_units)
        self._fetches = asyncio.Semaphore(concurrency)
        self._workers = Workers(concurrency + 1, timeout)  # The spare one keeps discovery going beside slow fetches.
        self._refreshing = asyncio.Lock()
        self._address: str | None = None
        self._known_to_open_address: Credentials | None = None

    def close(self) -> None:
        """Returns at once. Calls in flight end as Transient."""
        self._workers.close()

    def units_used(self) -> int:
        """Quota units spent in the last 60 seconds."""
        return self._governor.units_used()

    async def profile(self) -> Profile:
        return await self._call(self._profile_call())

    def stay_with(self, address: str) -> None:
        """After `profile`: from now on, credentials for another mailbox are NeedsOperator."""
        self._address = address

    async def labels(self) -> list[Label]:
        return await self._call(_ApiCall("labels.list", 1, {}, replies.labels))

    async def label_count(self, label_id: str) -> int:
        return await self._call(_ApiCall("labels.get", 1, {"id": label_id}, replies.label_count))

    async def list_messages(
        self, label_ids: Sequence[str], *, page_token: str | None = None, after: datetime | None = None
    ) -> ListingPage:
        """A page of the messages that carry all these labels, newest first. Only a page without a token is the last."""
        parameters = {
            "labelIds": list(label_ids),
            "includeSpamTrash": True,
            "maxResults": PAGE_SIZE,
            "pageToken": page_token,
            # Seconds, because Gmail reads a date in Pacific time; one less, so that `after` itself is included.
            "q": f"after:{int(after.timestamp()) - 1}" if after and after.timestamp() > 1 else None,
        }
        return await self._call(_ApiCall("messages.list", 5, parameters, replies.listing_page))

    async def history(self, cursor: str, *, page_token: str | None = None) -> HistoryPage:
        parameters = {
            "startHistoryId": cursor,
            "historyTypes": ["messageAdded", "labelAdded", "labelRemoved"],
            "maxResults": PAGE_SIZE,
            "pageToken": page_token,
        }
        return await self._call(_ApiCall("history.list", 2, parameters, replies.history_page))

    async def message_labels(self, message_id: str) -> frozenset[str]:
        """The labels of a message, without a word of its content."""
        parameters = {"id": message_id, "format": "minimal", "fields": "id,labelIds"}
        return await self._call(_ApiCall("messages.get", 20, parameters, partial(replies.message_labels, message_id)))

    async def message_size(self, message_id: str) -> int:
        """Gmail's estimate in bytes, without downloading the message."""
        parameters = {"id": message_id, "format": "minimal", "fields": "id,sizeEstimate"}
        return await self._call(_ApiCall("messages.get", 20, parameters, partial(replies.message_size, message_id)))

    async def fetch(
        self, message_id: str, *, on_start: Callable[[], None] | None = None, on_large: Callable[[], None] | None = None
    ) -> RawMessage:
        """Downloads a message. `on_start` is called at most once, as the request goes out.

        `on_large` is called in another thread once the reply proves large. The download waits until it returns.
        """
        parameters = {"id": message_id, "format": "raw", "fields": "id,labelIds,internalDate,raw"}
        parse = partial(replies.raw_message, message_id)
        self._gate()
        async with self._fetches:
            return await self._call(_ApiCall("messages.get", self._fetch_units, parameters, parse, on_start, on_large))

    def _profile_call(self) -> _ApiCall[Profile]:
        return _ApiCall("getProfile", 1, {}, replies.profile)

    async def _call(self, call: _ApiCall[T]) -> T:
        self._gate()
        # A worker first and the quota last: requests that were paid for and then queued could leave in a burst.
        async with self._workers.lease() as worker:
            try:
                return await self._attempt(worker, call, last=False)
            except _SendAgain:
                pass
            return await self._attempt(worker, call, last=True)

    async def _attempt(self, worker: Worker, call: _ApiCall[T], *, last: bool) -> T:
        credentials = self._access.credentials()
        try:
            if not credentials.valid:
                await self._refresh(worker, credentials)
            if self._address and credentials is not self._known_to_open_address and call.method != "getProfile":
                await self._send(worker, credentials, self._profile_call(), last=last)
            return await self._send(worker, credentials, call, last=last)
        except _ConnectionFailed as failure:
            # Gmail closes connections that have been idle, which shows only when one is used again.
            if failure.dropped and not last:
                raise _SendAgain from None
            raise Transient(
                f"The connection to Google failed ({failure}); "
                "this usually passes by itself, and if not, check this machine's network."
            ) from None

    async def _refresh(self, worker: Worker, credentials: Credentials) -> None:
        async with self._refreshing:
            if not credentials.valid:
                self._gate()
                await worker.run(partial(_connected, partial(self._access.refresh, credentials)))

    async def _send(self, worker: Worker, credentials: Credentials, call: _ApiCall[T], *, last: bool) -> T:
        request = self._methods[call.method](userId="me", **call.parameters)
        token = credentials.token
        credentials.apply(request.headers)  # type: ignore[no-untyped-call]
        units = min(call.units, self._fetch_units)  # Under Gmail's older prices nothing costs more than a fetch.

        await self._governor.acquire(units)
        self._gate()
        if on_start := call.on_start:
            call.on_start = None
            on_start()
        self._governor.record(units)
        try:
            result = await worker.run(partial(_connected, partial(_execute, request, call)))
        except HttpError as error:
            if error.resp.status == 401:
                if credentials.token == token:
                    credentials.expiry = datetime(2000, 1, 1)  # noqa: DTZ001 (the library's times are naive)
                if not last:
                    raise _SendAgain from None
            raise classify(call.method, error.resp.status, error.resp, error.content) from None
        if isinstance(result, Profile):
            self._stay_with_mailbox(credentials, result.address)
        return result

    def _stay_with_mailbox(self, credentials: Credentials, address: str) -> None:
        # In another mailbox every waiting message would look deleted, and the cursor would mean nothing.
        if self._address and address.lower() != self._address.lower():
            raise NeedsOperator(
                f"The new sign-in is for {address}, not {self._address}; "
                f"run `gmail-ingest auth` as {self._address} or, to change mailbox on purpose, "
                f"stop the daemon and run `gmail-ingest mailboxes switch {address}`.",
                "wrong_mailbox",
            )
        self._known_to_open_address = credentials

    @cached_property
    def _methods(self) -> dict[str, Callable[..., Any]]:
        options = {"api_endpoint": self._api_url.rstrip("/") + "/"} if self._api_url else None
        # This `http` is never used, but without one the library would search the machine for credentials.
        users = build("gmail", "v1", http=httplib2.Http(), client_options=options, static_discovery=True).users()
        labels, messages = users.labels(), users.messages()
        return {
            "getProfile": users.getProfile,
            "labels.list": labels.list,
            "labels.get": labels.get,
            "history.list": users.history().list,
            "messages.list": messages.list,
            "messages.get": messages.get,
        }


class _SendAgain(Exception):
    """The request met a stale connection or access token, and gets one more try, metered like the first."""


class _ConnectionFailed(Exception):
    def __init__(self, cause: Exception) -> None:
        super().__init__(quote(str(cause)) or type(cause).__name__)
        self.dropped = isinstance(cause, ConnectionResetError | BrokenPipeError | SSLEOFError)


def _connected(job: Callable[[Http], T], connection: Http) -> T:
    try:
        return job(connection)
    except _CONNECTION_ERRORS as error:
        raise _ConnectionFailed(error) from None


def _execute(request: Any, call: _ApiCall[T], connection: Http) -> T:
    request.postproc = lambda _, content: orjson.loads(content)
    try:
        with watching_size(call.on_large):
            return call.parse(request.execute(http=connection))
    except _CONNECTION_ERRORS:
        raise  # A bad certificate is a ValueError too.
    except replies.ODD_REPLY:
        raise Transient("Gmail's reply was not what its API describes; this usually passes by itself.") from None
