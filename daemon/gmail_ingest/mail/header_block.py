"""Where a message's headers begin and end. Cheap enough to run before any parsing."""

import re

import stringzilla

_PREAMBLE = re.compile(rb"(?:\xef\xbb\xbf)?\s*")


def preamble_length(raw: bytes) -> int:
    """Editors and exports put a byte order mark or blank lines before the first header."""
    preamble = _PREAMBLE.match(raw)
    return preamble.end() if preamble else 0


def find_blank_line(raw: bytes, start: int, end: int) -> tuple[int, int] | None:
    """From the line end before it to its own."""
    bare = stringzilla.find(raw, b"\n\n", start, end)
    with_return = stringzilla.find(raw, b"\n\r\n", start, end if bare < 0 else bare + 1)
    if with_return >= 0:
        return with_return, with_return + 3
    return (bare, bare + 2) if bare >= 0 else None


def split_message(raw: bytes) -> tuple[bytes, int]:
    """The headers, each behind a line end, and where they end."""
    start = preamble_length(raw)
    end = blank[0] if (blank := find_blank_line(raw, start, len(raw))) else len(raw)
    return b"\n" + raw[start:end], end
