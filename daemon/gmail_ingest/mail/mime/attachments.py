"""The files that come with a message."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Attachment:
    name: str  # as the sender gave it; may be empty
    content_type: str
    size: int | None  # in bytes, decoded; None where only the beginning of the message was read
