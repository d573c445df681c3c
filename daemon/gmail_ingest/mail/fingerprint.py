"""What makes two copies the same message, whether Gmail, Takeout or a mail program delivered them."""

import hashlib
import re

_END_OF_HEADERS = re.compile(rb"\n\r?\n")
# Not Message-ID alone, which senders reuse, and no header that an export adds.
_IDENTIFYING_HEADER = re.compile(
    rb"\n((?:message-id|from|reply-to|to|cc|date|subject):[^\n]*(?:\n[ \t][^\n]*)*)", re.IGNORECASE
)
_PREAMBLE = re.compile(rb"(?:\xef\xbb\xbf)?\s*")


def split_message(raw: bytes) -> tuple[bytes, int]:
    """The headers, each behind a line end, and where the body starts. Cheap enough to run before any parsing."""
    preamble = _PREAMBLE.match(raw)
    start = preamble.end() if preamble else 0
    end = found.start() if (found := _END_OF_HEADERS.search(raw, start)) else len(raw)
    return b"\n" + raw[start:end], end


def fingerprint(raw: bytes) -> bytes:
    """Stored with every message, so a change here would make old mail look new."""
    head, body_start = split_message(raw)
    headers = b"\n".join(sorted(_IDENTIFYING_HEADER.findall(head))) or head
    digest = hashlib.sha256(b"".join(headers.split()) + b"\0")
    # Line ends and the ">" that an mbox puts before "From " differ between copies.
    digest.update(raw[body_start:].translate(None, b"\r>").strip())
    return digest.digest()[:16]
