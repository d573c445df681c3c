"""Where a message's headers begin and end. Cheap enough to run before any parsing."""

import re

BLANK_LINE = re.compile(rb"\n\r?\n")
_PREAMBLE = re.compile(rb"(?:\xef\xbb\xbf)?\s*")


def preamble_length(raw: bytes) -> int:
    """Editors and exports put a byte order mark or blank lines before the first header."""
    preamble = _PREAMBLE.match(raw)
    return preamble.end() if preamble else 0


def split_message(raw: bytes) -> tuple[bytes, int]:
    """The headers, each behind a line end, and where they end."""
    start = preamble_length(raw)
    end = found.start() if (found := BLANK_LINE.search(raw, start)) else len(raw)
    return b"\n" + raw[start:end], end
