"""What makes two copies the same message, whether Gmail, Takeout or a mail program delivered them."""

import hashlib
import re
from collections.abc import Iterator

from gmail_ingest.mail.header_block import split_message

# Not Message-ID alone, which senders reuse, and no header that an export adds.
_IDENTIFYING_HEADER = re.compile(
    rb"\n((?:message-id|from|reply-to|to|cc|date|subject):[^\n]*(?:\n[ \t][^\n]*)*)", re.IGNORECASE
)
# Only as the first bytes, where no sender's header stands once a server has passed the message on.
_RECORDED = re.compile(rb"X-Gmail-Ingest-Fingerprint: ([0-9a-f]{32})\n")
_CONTENT = re.compile(rb"[^\s>]")
_PIECE_BYTES = 1 << 20


def fingerprint(raw: bytes) -> bytes:
    """Stored with every message, so a change here would make old mail look new."""
    if recorded := _RECORDED.match(raw):
        return bytes.fromhex(recorded[1].decode())
    head, body_start = split_message(raw)
    headers = b"\n".join(sorted(_IDENTIFYING_HEADER.findall(head))) or head
    digest = hashlib.sha256(b"".join(headers.split()) + b"\0")
    for piece in _body(raw, body_start):
        digest.update(piece)
    return digest.digest()[:16]


def fingerprint_header(identity: bytes) -> bytes:
    """Begins a stored text that lacks its attachments, so that it still counts as the whole message."""
    return b"X-Gmail-Ingest-Fingerprint: %s\n" % identity.hex().encode()


def _body(raw: bytes, start: int) -> Iterator[bytes]:
    """In pieces, without what differs between copies: blank ends, CRs, and the ">" that an mbox puts before "From "."""
    first = _CONTENT.search(raw, start)
    blank: list[bytes] = []
    for at in range(first.start() if first else len(raw), len(raw), _PIECE_BYTES):
        piece = raw[at : at + _PIECE_BYTES].replace(b"\r", b"").replace(b">", b"")
        if content := piece.rstrip():
            yield from blank
            yield content
            blank.clear()
        blank.append(piece[len(content) :])
