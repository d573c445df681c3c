"""The stand-in's mail, labels and history. Safe to change from any thread while the server runs."""

import itertools
import threading
from bisect import bisect_left, bisect_right, insort
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime

SYSTEM_LABELS = ("INBOX", "SENT", "DRAFT", "SPAM", "TRASH", "UNREAD", "STARRED", "IMPORTANT")
Position = tuple[int, str]  # A message's place in listings: when it was received, then its id.


@dataclass(slots=True)
class StandInMessage:
    id: str
    thread_id: str
    received_ms: int
    label_ids: tuple[str, ...]
    content: bytes | Callable[[], bytes]
    history_id: int = 0

    @property
    def position(self) -> Position:
        return (self.received_ms, self.id)

    def raw(self) -> bytes:
        return self.content() if callable(self.content) else self.content


@dataclass(frozen=True, slots=True)
class Record:
    id: int
    kind: str  # As a request spells it: messageAdded, messageDeleted, labelAdded or labelRemoved.
    message_id: str
    thread_id: str
    carried: tuple[str, ...]
    changed: tuple[str, ...]


class StandInMailbox:
    """`record=False` makes a change that history omits."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.label_names = {label_id: label_id for label_id in SYSTEM_LABELS}
        self.messages: dict[str, StandInMessage] = {}
        self.history_id = self.oldest_cursor = 1000
        self._records: list[Record] = []
        self._everything: list[Position] = []
        self._by_label: dict[str, list[Position]] = {label_id: [] for label_id in SYSTEM_LABELS}
        self._label_numbers = itertools.count(1)
        self._message_numbers = itertools.count(0x19C0_0000_0000_0001)

    def create_label(self, name: str) -> str:
        with self.lock:
            label_id = f"Label_{next(self._label_numbers)}"
            self.label_names[label_id] = name
            self._by_label[label_id] = []
            return label_id

    def delete_label(self, label_id: str) -> None:
        with self.lock:
            for message_id in self.labelled(label_id):
                self.unlabel(message_id, label_id)
            del self.label_names[label_id], self._by_label[label_id]

    def add(
        self,
        raw: bytes | Callable[[], bytes],
        labels: Iterable[str] = (),
        received_at: datetime | None = None,
        record: bool = True,
        thread_id: str | None = None,
    ) -> str:
        """Delivers a message. A callable is asked for the bytes at each fetch, so a large backlog needs no memory."""
        received_ms = round((received_at or datetime.now(UTC)).timestamp() * 1000)
        with self.lock:
            message_id = f"{next(self._message_numbers):x}"
            message = StandInMessage(
                message_id, thread_id or message_id, received_ms, tuple(dict.fromkeys(labels)), raw
            )
            position = message.position
            for index in self._indexes(message):
                insort(index, position)
            self.messages[message_id] = message
            self._note("messageAdded", message, (), record)
            return message_id

    def label(self, message_id: str, *label_ids: str, record: bool = True) -> None:
        with self.lock:
            message = self.messages[message_id]
            if added := tuple(label for label in dict.fromkeys(label_ids) if label not in message.label_ids):
                for label_id in added:
                    insort(self._by_label[label_id], message.position)
                message.label_ids += added
                self._note("labelAdded", message, added, record)

    def unlabel(self, message_id: str, *label_ids: str, record: bool = True) -> None:
        with self.lock:
            message = self.messages[message_id]
            if removed := tuple(label for label in message.label_ids if label in label_ids):
                for index in (self._by_label[label_id] for label_id in removed):
                    del index[bisect_left(index, message.position)]
                message.label_ids = tuple(label for label in message.label_ids if label not in removed)
                self._note("labelRemoved", message, removed, record)

    def delete(self, message_id: str) -> None:
        """Deletes for good. The trash is a label."""
        with self.lock:
            message = self.messages.pop(message_id)
            for index in self._indexes(message):
                del index[bisect_left(index, message.position)]
            self._note("messageDeleted", message, (), record=True)

    def expire_history(self) -> None:
        """Makes every cursor given out so far too old."""
        with self.lock:
            self._records.clear()
            self.history_id = self.oldest_cursor = self.history_id + 1

    def labelled(self, label_id: str) -> list[str]:
        """The ids under a label, newest first."""
        with self.lock:
            return [message_id for _, message_id in reversed(self._by_label[label_id])]

    def count(self, label_id: str) -> int:
        return len(self._by_label[label_id])

    def newest_first(self, label_id: str | None, before: Position | None) -> Iterator[StandInMessage]:
        """Hold `lock` while reading this."""
        index = self._by_label[label_id] if label_id else self._everything
        end = bisect_left(index, before) if before else len(index)
        return (self.messages[index[place][1]] for place in reversed(range(end)))

    def records_after(self, history_id: int) -> Iterator[Record]:
        """Hold `lock` while reading this."""
        start = bisect_right(self._records, history_id, key=lambda record: record.id)
        return (self._records[place] for place in range(start, len(self._records)))

    def _indexes(self, message: StandInMessage) -> list[list[Position]]:
        return [self._everything, *(self._by_label[label_id] for label_id in message.label_ids)]

    def _note(self, kind: str, message: StandInMessage, changed: tuple[str, ...], record: bool) -> None:
        self.history_id += 2 + self.history_id % 5  # Gmail's ids rise with gaps.
        message.history_id = self.history_id
        if record:
            self._records.append(
                Record(self.history_id, kind, message.id, message.thread_id, message.label_ids, changed)
            )
