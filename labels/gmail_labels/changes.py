"""Reads from Gmail's history which messages came under the watched labels."""

from collections.abc import AsyncIterator, Collection
from dataclasses import dataclass

from gmail_labels.client import Gmail
from gmail_labels.errors import NeedsOperator, NotFound, Rejected, Throttled, Transient
from gmail_labels.replies import HistoryEvent


@dataclass(frozen=True)
class Change:
    message_id: str
    label_id: str
    arrived: bool  # New mail, as opposed to old mail that was labelled or rescued from spam.


@dataclass(frozen=True)
class ChangesPage:
    changes: list[Change]
    cursor: str | None  # Where the next read starts; on the last page alone.


async def read_changes(gmail: Gmail, cursor: str, label_ids: Collection[str]) -> AsyncIterator[ChangesPage]:
    """Everything since `cursor`, oldest first. Raises HistoryExpired.

    Gmail's own label filter takes one label and matches whole threads, so the stream is filtered here.
    """
    watched = frozenset(label_ids)
    arrivals: set[str] = set()
    page_token = None
    while True:
        page = await gmail.history(cursor, page_token=page_token)
        arrivals.update(event.message_id for event in page.events if event.kind == "messagesAdded")
        gained = [(event.message_id, _labels_gained(event)) for event in page.events]
        unsure = list(dict.fromkeys(message_id for message_id, labels in gained if labels is None))
        checked = await _check_labels(gmail, unsure, watched) if watched else {}
        changes = dict.fromkeys(
            Change(message_id, label_id, message_id in arrivals)
            for message_id, labels in gained
            for label_id in sorted(watched.intersection(checked.get(message_id, ()) if labels is None else labels))
        )
        yield ChangesPage(list(changes), page.history_id)
        if not (page_token := page.next_token):
            return


def _labels_gained(event: HistoryEvent) -> frozenset[str] | None:
    """The labels under which the event makes its message worth a look, or None if the record does not say."""
    if event.kind == "labelsAdded":
        return event.changed
    if event.kind == "labelsRemoved" and event.changed is not None and "SPAM" not in event.changed:
        return frozenset()
    return event.carried


async def _check_labels(gmail: Gmail, message_ids: list[str], watched: frozenset[str]) -> dict[str, Collection[str]]:
    labels: dict[str, Collection[str]] = {}
    for position, message_id in enumerate(message_ids):
        try:
            labels[message_id] = await gmail.message_labels(message_id)
        except NotFound:
            continue
        except Throttled:
            raise
        except (Rejected, Transient):
            # Waiting for this message could hold the cursor for ever, and passing over it could lose it.
            # Listing answers the same question, and fails in its turn if the trouble is an outage.
            return labels | await _find_by_listing(gmail, set(message_ids[position:]), watched)
    return labels


async def _find_by_listing(gmail: Gmail, message_ids: set[str], watched: frozenset[str]) -> dict[str, list[str]]:
    labels: dict[str, list[str]] = {}
    for label_id in watched:
        page_token = None
        while True:
            try:
                page = await gmail.list_messages([label_id], page_token=page_token)
            except NeedsOperator as error:
                if error.code == "label_missing":
                    break  # A deleted label holds no mail, and must not stop the other one.
                raise
            for message_id in message_ids.intersection(page.ids):
                labels.setdefault(message_id, []).append(label_id)
            if not (page_token := page.next_token):
                break
    return labels
