"""Gmail's replies as values. A reply of the wrong shape raises one of ODD_REPLY."""

import base64
import io
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any

from gmail_labels.errors import Transient
from gmail_labels.labels import Label

ODD_REPLY = (AttributeError, KeyError, OverflowError, TypeError, ValueError)
Reply = dict[str, Any]

_EPOCH = datetime.fromtimestamp(0, UTC)
_BASE64_CHUNK = 1 << 20


@dataclass(frozen=True)
class Profile:
    address: str
    history_id: str


@dataclass(frozen=True)
class ListingPage:
    ids: list[str]
    next_token: str | None


@dataclass(frozen=True)
class RawMessage:
    id: str
    label_ids: frozenset[str]
    received_at: datetime
    raw: bytes = field(repr=False)


@dataclass(frozen=True)
class HistoryEvent:
    """One entry of a history record. A set of labels is None where Gmail left it out."""

    kind: str  # messagesAdded, labelsAdded or labelsRemoved
    message_id: str
    changed: frozenset[str] | None
    carried: frozenset[str] | None


@dataclass(frozen=True)
class HistoryPage:
    events: list[HistoryEvent]
    next_token: str | None
    history_id: str | None  # On the last page alone: earlier ones give the mailbox's position, not their own.


def profile(reply: Reply) -> Profile:
    return Profile(reply["emailAddress"].strip(), _history_id(reply))


def labels(reply: Reply) -> list[Label]:
    return [Label(label["id"], label["name"], label.get("type") == "system") for label in reply["labels"]]


def label_count(reply: Reply) -> int:
    if "id" not in reply:
        raise KeyError("id")
    return int(reply.get("messagesTotal", 0))


def listing_page(reply: Reply) -> ListingPage:
    return ListingPage([message["id"] for message in reply.get("messages") or ()], reply.get("nextPageToken") or None)


def history_page(reply: Reply) -> HistoryPage:
    events = [
        HistoryEvent(kind, entry["message"]["id"], _label_ids(entry), _label_ids(entry["message"]))
        for record in reply.get("history") or ()
        for kind in ("messagesAdded", "labelsAdded", "labelsRemoved")
        for entry in record.get(kind) or ()
    ]
    next_token = reply.get("nextPageToken") or None
    return HistoryPage(events, next_token, None if next_token else _history_id(reply))


def message_labels(message_id: str, reply: Reply) -> frozenset[str]:
    return _label_ids(_about(message_id, reply)) or frozenset()


def message_size(message_id: str, reply: Reply) -> int:
    return int(_about(message_id, reply).get("sizeEstimate", 0))


def raw_message(message_id: str, reply: Reply) -> RawMessage:
    label_ids = message_labels(message_id, reply)
    received_at = _EPOCH + timedelta(milliseconds=int(reply["internalDate"]))
    return RawMessage(message_id, label_ids, received_at, _decode(reply["raw"]))


def _about(message_id: str, reply: Reply) -> Reply:
    if reply["id"] != message_id:
        raise Transient("Gmail answered with another message than the one asked for; this usually passes by itself.")
    return reply


def _decode(text: str) -> bytes:
    # In pieces, which spares two copies of a large message and lets the event loop run in between.
    raw = io.BytesIO()
    for start in range(0, len(text), _BASE64_CHUNK):
        piece = text[start : start + _BASE64_CHUNK]
        raw.write(base64.b64decode(piece + "=" * (-len(piece) % 4), altchars=b"-_", validate=True))
    return raw.getvalue()


def _history_id(reply: Reply) -> str:
    return str(int(reply["historyId"]))


def _label_ids(holder: Reply) -> frozenset[str] | None:
    return None if holder.get("labelIds") is None else frozenset(holder["labelIds"])
