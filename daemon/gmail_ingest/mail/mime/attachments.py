"""The files that come with a message, and the message without their bytes."""

import base64
from collections.abc import Iterator
from dataclasses import dataclass

from gmail_ingest.base.wording import printable
from gmail_ingest.mail.fingerprint import fingerprint, fingerprint_header
from gmail_ingest.mail.mime.parts import MESSAGE_TYPES, Part
from gmail_ingest.mail.mime.wrappers import OMITTED_HEADER, UNWRAPPED, WRAPPER_TYPES

_MAX_NAME_CHARACTERS = 200


@dataclass(frozen=True)
class Attachment:
    name: str  # as the sender gave it; may be empty
    content_type: str
    size: int | None  # in bytes, decoded; None where only the beginning of the message was read


def attachments_of(root: Part, *, is_cut: bool = False) -> list[Attachment]:
    """Those of attached messages too."""

    def size(part: Part) -> int | None:
        return None if is_cut and part.raw is root.raw and part.end == root.end else part.size

    return [
        Attachment(printable(part.file_name[:_MAX_NAME_CHARACTERS]), printable(part.content_type[:100]), size(part))
        for part in root.walk(into_messages=True)
        if part.content_type in MESSAGE_TYPES or not (part.children or part.is_body)
    ]


def without_unread_parts(root: Part, raw: bytes) -> bytes:
    """The text to store: every header, and the bytes of the parts that extraction reads. It reads as `raw` does."""
    if not _can_be_reduced(root):
        return raw
    return b"".join([fingerprint_header(fingerprint(raw)), *_reduced(root)])


def _can_be_reduced(part: Part) -> bool:
    if part.children:
        is_packaging = part.content_type in WRAPPER_TYPES and part.content_type != UNWRAPPED
        return is_packaging or any(map(_can_be_reduced, part.children))
    return not part.is_read and part.start < part.end


def _reduced(part: Part) -> Iterator[bytes]:
    """Headers are added on top, where they outrank the part's own."""
    raw = part.raw
    if not _can_be_reduced(part):
        yield raw[part.head_start : part.end]
        return
    if not part.children or part.content_type in MESSAGE_TYPES:
        yield f"{OMITTED_HEADER}: {part.size}\n".encode()
    if not part.children:
        yield raw[part.head_start : part.start]
    elif part.children[0].raw is not raw:
        if part.content_type in WRAPPER_TYPES:
            yield f"Content-Type: {UNWRAPPED}\n".encode()
        yield b"Content-Transfer-Encoding: base64\n" + raw[part.head_start : part.start]
        yield base64.encodebytes(b"".join(_reduced(part.children[0])))
    else:
        position = part.head_start
        for child in part.children:
            yield raw[position : child.head_start]
            yield from _reduced(child)
            position = child.end
        yield raw[position : part.end]
