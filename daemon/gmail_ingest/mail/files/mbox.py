"""Splits an mbox into messages, in constant memory."""

import re
from collections.abc import Iterator
from typing import IO

import stringzilla

from gmail_ingest.mail.limits import MAX_MESSAGE_BYTES

# Writers disagree on escaping and on blank lines, so only a whole separator counts: "From", a sender and a date.
# Thunderbird may write "From " alone.
_DATED = re.compile(
    rb"\nFrom (?:(?=[^\n]{0,400}\d{4})[^\n]{0,300}? (?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),?"
    rb" +(?:\w{3} +\d\d?|\d\d? \w{3} \d{4}) +\d\d?:\d\d(?::\d\d)?(?: +[A-Z\d+:-]{1,12}){1,3} *\r?\n"
    rb"|-? ?\r?\n(?=[\w-]{1,80}: ))"
)
# For a file whose first separator has no date.
_UNDATED = re.compile(rb"\n\r?\nFrom [^\n]{0,300}\n(?=[\w-]{1,80}:)")
_ESCAPED_FROM = re.compile(rb"\n>(?=>*From )")
_CHUNK_BYTES = 100_000  # Larger ones are mapped afresh for each read, which takes longer than the reading.
_SEPARATOR_BYTES = 1000  # at most


def starts_with_separator(head: bytes) -> bool:
    return bool(_DATED.match(b"\n" + head))


def split_mbox(stream: IO[bytes], head: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Each message's "From " line, and the message. `head` is read from the stream already, and starts with "From ".

    Of a message past the size limit just enough is kept to show that.
    """
    separator = _DATED if starts_with_separator(head) else _UNDATED
    from_line, _, rest = head.partition(b"\n")
    buffer = bytearray(rest)
    searched = 0
    while True:
        chunk = stream.read(_CHUNK_BYTES)
        buffer += chunk
        start = 0
        while found := _search(separator, buffer, max(searched, start - 1)):
            yield from _message(from_line, buffer, start, found.start())
            from_line, start = bytes(found[0]).strip(), found.end()
        if not chunk:
            yield from _message(from_line, buffer, start, len(buffer))
            return
        del buffer[:start]
        del buffer[MAX_MESSAGE_BYTES + 1 : -_SEPARATOR_BYTES]
        searched = max(0, len(buffer) - _SEPARATOR_BYTES)


def _search(separator: re.Pattern[bytes], buffer: bytearray, start: int) -> re.Match[bytes] | None:
    """Skips to the next "From " line first, which is several times faster than the pattern's own search."""
    line = stringzilla.find(buffer, b"\nFrom ", start)
    return separator.search(buffer, max(line - len(b"\n\r"), start)) if line >= 0 else None


def _message(from_line: bytes, buffer: bytearray, start: int, end: int) -> Iterator[tuple[bytes, bytes]]:
    with memoryview(buffer) as view:
        raw = bytes(view[start:end])
    if raw and not raw.isspace():
        yield from_line, _ESCAPED_FROM.sub(b"\n", raw) if stringzilla.contains(raw, b">From ") else raw
