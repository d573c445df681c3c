"""What makes two copies the same message, whether Gmail, Takeout or a mail program delivered them."""

import hashlib
import re

from gmail_ingest.mail.header_block import split_message

# Not Message-ID alone, which senders reuse, and no header that an export adds.
_IDENTIFYING_HEADER = re.compile(
    rb"\n((?:message-id|from|reply-to|to|cc|date|subject):[^\n]*(?:\n[ \t][^\n]*)*)", re.IGNORECASE
)


def fingerprint(raw: bytes) -> bytes:
    """Stored with every message, so a change here would make old mail look new."""
    head, body_start = split_message(raw)
    headers = b"\n".join(sorted(_IDENTIFYING_HEADER.findall(head))) or head
    digest = hashlib.sha256(b"".join(headers.split()) + b"\0")
    # Line ends and the ">" that an mbox puts before "From " differ between copies.
    digest.update(raw[body_start:].translate(None, b"\r>").strip())
    return digest.digest()[:16]
