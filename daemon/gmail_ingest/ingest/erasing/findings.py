"""What goes to a worker that looks through stored data, and what comes back."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import Any, NamedTuple

from gmail_ingest.contacts.erasure_marks import Marks
from gmail_ingest.ingest.erasing.clues import Clues


class Heading(NamedTuple):
    sender: str | None = None
    sender_name: str | None = None
    subject: str | None = None
    publication: str | None = None


class Finding(Enum):
    NOBODY = auto()
    NAMESAKE = auto()  # It has the name, but as somebody else's.
    MENTION = auto()
    OWN = auto()


class Screened(NamedTuple):
    finding: Finding
    heading: Heading
    packed: bytes | None = None  # the text to store in place of the original
    has_unread_files: bool = False


class Bystanders(NamedTuple):
    """What other contacts' claims show to be theirs."""

    numbers: frozenset[str] = frozenset()  # national digits
    namesakes: frozenset[str] = frozenset()  # keys of addresses

    def joined(self, other: "Bystanders") -> "Bystanders":
        return Bystanders(self.numbers | other.numbers, self.namesakes | other.namesakes)


NOBODY = Bystanders()


class Search(NamedTuple):
    people: tuple[Marks, ...]
    bystanders: Bystanders = NOBODY
    rewrite: bool = False  # The new text of each message is wanted.
    as_bytes: bool = False  # A worker died of reading this as mail.
    clues: Clues | None = None  # to all of the people


class PageResult(NamedTuple):
    rows: list[tuple[Any, ...]]
    bystanders: Bystanders = NOBODY
    with_unread_files: Sequence[int] = ()  # ids of messages that stay as they are
