"""The Gmail methods that the stand-in serves."""

import base64
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice, takewhile
from typing import Any, TypeVar

from gmail_labels.standin.faults import Fault, fault_response, invalid_argument, present
from gmail_labels.standin.mailbox import SYSTEM_LABELS, Record, StandInMailbox
from gmail_labels.standin.server import Request, Response

T = TypeVar("T")

_PATH = re.compile(r"/gmail/v1/users/[^/]+/(profile|labels|messages|history)(?:/([^/]+))?")
_METHODS = {
    ("profile", False): "getProfile",
    ("labels", False): "labels.list",
    ("labels", True): "labels.get",
    ("history", False): "history.list",
    ("messages", False): "messages.list",
    ("messages", True): "messages.get",
}
PRICES = {"getProfile": 1, "labels.list": 1, "labels.get": 1, "history.list": 2, "messages.list": 5, "messages.get": 60}
_PRICE_WITHOUT_BODY = 20
_HISTORY_KEYS = {
    "messageAdded": "messagesAdded",
    "messageDeleted": "messagesDeleted",
    "labelAdded": "labelsAdded",
    "labelRemoved": "labelsRemoved",
}
_AFTER_EMPTY_PAGE = "~"


@dataclass
class Quirks:
    """What Gmail is allowed to do, and does only now and then."""

    bare_history: bool = False  # Messages in history records come without their labelIds.
    empty_pages: bool = False  # An empty page, with a token, comes before each follow-on page.
    largest_page: int = 500
    unpadded: bool = False  # Base64 comes without its padding.
    compressed: bool = False  # Replies are gzipped. Gmail always does so, but here it would only add delay.


def route(request: Request) -> tuple[str, str] | None:
    """The method's name, and the id in its path if it has one."""
    match = _PATH.fullmatch(request.path)
    method = _METHODS.get((match[1], bool(match[2]))) if match else None
    return (method, match[2] or "") if match and method else None


def price(method: str, message_format: str | None) -> int:
    return _PRICE_WITHOUT_BODY if message_format in ("minimal", "metadata") else PRICES[method]


class Api:
    def __init__(self, address: Callable[[], str], mailbox: StandInMailbox, quirks: Quirks) -> None:
        self._address = address
        self._mailbox = mailbox
        self._quirks = quirks

    def answer(self, method: str, item_id: str, request: Request) -> Response:
        if method == "messages.get":
            return self._get_message(item_id, request.get("format", "full"))
        methods: dict[str, Callable[[], Response]] = {
            "getProfile": self._profile,
            "labels.list": lambda: Response(200, {"labels": [self._label(id) for id in self._mailbox.label_names]}),
            "labels.get": lambda: self._get_label(item_id),
            "messages.list": lambda: self._list_messages(request),
            "history.list": lambda: self._list_history(request),
        }
        try:
            with self._mailbox.lock:
                return methods[method]()
        except ValueError:
            return invalid_argument("Request contains an invalid argument.")

    def _profile(self) -> Response:
        total, history_id = len(self._mailbox.messages), str(self._mailbox.history_id)
        return Response(200, {"emailAddress": self._address(), "messagesTotal": total, "historyId": history_id})

    def _label(self, label_id: str) -> dict[str, Any]:
        kind = "system" if label_id in SYSTEM_LABELS else "user"
        return {"id": label_id, "name": self._mailbox.label_names[label_id], "type": kind}

    def _get_label(self, label_id: str) -> Response:
        if label_id not in self._mailbox.label_names:
            return fault_response(Fault.NOT_FOUND)
        return Response(200, self._label(label_id) | {"messagesTotal": self._mailbox.count(label_id)})

    def _get_message(self, message_id: str, message_format: str) -> Response:
        if not (message := self._mailbox.messages.get(message_id)):
            return fault_response(Fault.NOT_FOUND)
        if message_format not in ("raw", "minimal"):
            return invalid_argument(f"The stand-in does not serve the format {message_format}.")
        raw = message.raw()
        body = present(
            id=message.id,
            threadId=message.thread_id,
            labelIds=list(message.label_ids),
            historyId=str(message.history_id),
            internalDate=str(message.received_ms),
            sizeEstimate=len(raw),
        )
        if message_format == "raw":
            encoded = base64.urlsafe_b64encode(raw).decode()
            body["raw"] = encoded.rstrip("=") if self._quirks.unpadded else encoded
        return Response(200, body)

    def _list_messages(self, request: Request) -> Response:
        wanted = request.parameters.get("labelIds", [])
        if unknown := [label_id for label_id in wanted if label_id not in self._mailbox.label_names]:
            return invalid_argument(f"Invalid label: {unknown[0]}")
        if token := self._empty_page_token(request):
            return Response(200, {"nextPageToken": token, "resultSizeEstimate": 0})
        received, _, last_id = request.get("pageToken").removeprefix(_AFTER_EMPTY_PAGE).partition(":")
        rarest = min(wanted, key=self._mailbox.count, default=None)
        messages = self._mailbox.newest_first(rarest, (int(received), last_id) if received else None)
        if query := request.get("q"):
            after_ms = int(query.removeprefix("after:")) * 1000
            messages = takewhile(lambda message: message.received_ms > after_ms, messages)
        required = set(wanted)
        hidden = set() if request.get("includeSpamTrash") == "true" else {"SPAM", "TRASH"} - required
        matching = (m for m in messages if required.issubset(m.label_ids) and hidden.isdisjoint(m.label_ids))
        page, more = self._page(matching, request)
        body = present(
            messages=[{"id": message.id, "threadId": message.thread_id} for message in page],
            nextPageToken=f"{page[-1].received_ms}:{page[-1].id}" if more else None,
            resultSizeEstimate=201 if more else len(page),  # Not a count, in Gmail either.
        )
        return Response(200, body)

    def _list_history(self, request: Request) -> Response:
        kinds = request.parameters.get("historyTypes", list(_HISTORY_KEYS))
        if not set(kinds) <= _HISTORY_KEYS.keys():
            return invalid_argument("Invalid value at 'history_types'")
        cursor, now = request.get("startHistoryId"), self._mailbox.history_id
        if not cursor.isdigit():
            return invalid_argument(f"Invalid value at 'start_history_id' (TYPE_UINT64), \"{cursor}\"")
        if not self._mailbox.oldest_cursor <= int(cursor) <= now:
            return fault_response(Fault.NOT_FOUND)
        if token := self._empty_page_token(request):
            return Response(200, {"nextPageToken": token, "historyId": str(now)})
        start = int(request.get("pageToken", cursor).removeprefix(_AFTER_EMPTY_PAGE))
        records = (record for record in self._mailbox.records_after(start) if record.kind in kinds)
        if label_id := request.get("labelId"):
            if label_id not in self._mailbox.label_names:
                return invalid_argument(f"Invalid label: {label_id}")
            threads = {message.thread_id for message in self._mailbox.newest_first(label_id, None)}
            records = (record for record in records if record.thread_id in threads)
        page, more = self._page(records, request)
        body = present(
            history=[self._record(record) for record in page],
            nextPageToken=str(page[-1].id) if more else None,
            historyId=str(now),
        )
        return Response(200, body)

    def _record(self, record: Record) -> dict[str, Any]:
        reference = {"id": record.message_id, "threadId": record.thread_id}
        message = present(**reference, labelIds=None if self._quirks.bare_history else list(record.carried))
        entry = present(message=message, labelIds=list(record.changed))
        return {"id": str(record.id), "messages": [reference], _HISTORY_KEYS[record.kind]: [entry]}

    def _page(self, items: Iterator[T], request: Request) -> tuple[list[T], bool]:
        size = min(int(request.get("maxResults", "100")), self._quirks.largest_page)
        page = list(islice(items, size + 1))
        return page[:size], len(page) > size

    def _empty_page_token(self, request: Request) -> str | None:
        token = request.get("pageToken")
        due = self._quirks.empty_pages and token and not token.startswith(_AFTER_EMPTY_PAGE)
        return _AFTER_EMPTY_PAGE + token if due else None
