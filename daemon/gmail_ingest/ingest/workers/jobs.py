"""What goes to a worker and what comes back."""

import re
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

import zstandard

from gmail_ingest.base.sources import Source
from gmail_ingest.contacts.claims import Claim
from gmail_ingest.mail.problems import Unreadable

if TYPE_CHECKING:
    from gmail_ingest.mail.mime.display import Readable

# A batch ends at either: enough to spread the cost of a transaction, and little enough for a small VM.
BATCH_MESSAGES = 250
BATCH_BYTES = 4_000_000

_ADDRESS = re.compile(rb"(?<![\w.+'-])[\w.+'-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,8}")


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


@dataclass(slots=True)
class Parsed:
    sender: str | None = None
    sender_name: str | None = None
    subject: str | None = None
    publication: str | None = None
    date: datetime | None = None
    named: set[str] = field(default_factory=set)  # every address in the message
    claims: dict[str, list[Claim]] | None = None  # by identity key; None where extraction did not finish
    packed: bytes | None = None
    problem: Unreadable | None = None  # Set means quarantine, whatever else could be read.
    readable: "Readable | None" = None  # for a job that asks for the text, if there is any


def unparsed(raw: bytes, problem: Unreadable) -> Parsed:
    """For a message that could not be read at all. Erasure must still find the addresses in it."""
    return Parsed(named={address.decode() for address in _ADDRESS.findall(raw)}, problem=problem)


def unpack(packed: bytes) -> bytes:
    return zstandard.decompress(packed)
