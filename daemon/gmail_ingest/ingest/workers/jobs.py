"""What goes to a worker and what comes back."""

import importlib
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any, NamedTuple

import zstandard

from gmail_ingest.base.sources import Source
from gmail_ingest.contacts.claims import Claim
from gmail_ingest.contacts.erasure_marks import Marks
from gmail_ingest.mail.problems import Unreadable

if TYPE_CHECKING:
    from gmail_ingest.mail.mime.readable import Readable

# A batch ends at either: enough to spread the cost of a transaction, and little enough for a small VM.
BATCH_MESSAGES = 250
BATCH_BYTES = 4_000_000

_compressor = zstandard.ZstdCompressor(level=1)


class TextRequest(NamedTuple):
    characters: int  # at most
    is_packed: bool = False  # The job's bytes are a stored text.
    is_cut: bool = False  # They are only the beginning of the message.


class Job(NamedTuple):
    raw: bytes
    source: Source
    pack: bool = True  # False where the text is stored already, or will not be
    text: TextRequest | None = None  # With this, the job is only to show the message.
    sent: bool = False  # The mailbox itself sent it, so its recipients are the contacts.
    erased: tuple[Marks, ...] = ()  # `Parsers` fills this in.


class WorkerCall(NamedTuple):
    """Any other work on mail. The function goes by name, so that only workers load what it needs."""

    module: str
    function: str
    arguments: tuple[object, ...]

    def run(self) -> Any:
        return getattr(importlib.import_module(self.module), self.function)(*self.arguments)


@dataclass(slots=True)
class Parsed:
    sender: str | None = None
    sender_name: str | None = None
    subject: str | None = None
    publication: str | None = None
    date: datetime | None = None
    claims: dict[str, list[Claim]] | None = None  # by identity key; None where extraction did not finish
    packed: bytes | None = None
    problem: Unreadable | None = None  # Set means quarantine, whatever else could be read.
    readable: "Readable | None" = None  # for a job that asks for the text, if there is any
    erasures: int = 0  # how many it has been screened for
    is_blanked: bool = False  # It held an erased person, so its original bytes must not be kept.


def pack(text: bytes) -> bytes:
    return _compressor.compress(text)


def unpack(packed: bytes) -> bytes:
    return zstandard.decompress(packed)
