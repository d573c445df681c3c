"""A block of headers, decoded only where it is read. One bad header costs nothing else."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message
from email.utils import collapse_rfc2231_value, parsedate_to_datetime
from functools import lru_cache

import stringzilla

from gmail_ingest.mail.mime.charsets import decode

_NAME = re.compile(rb"\n([!-9;-~]++)[ \t]*+:")
ENCODED_WORD = re.compile(r"=\?[^?\s]{1,60}\?[bBqQ]\?[^?]*+\?=")
# The library gets short runs alone: it is quadratic on long headers, and garbles raw UTF-8 between the words.
_ENCODED_RUN = re.compile(rf"{ENCODED_WORD.pattern}(?>\s*+{ENCODED_WORD.pattern}){{0,200}}+")
_BEYOND_LATIN_1 = re.compile(r"[^\0-\xff]+")
_FIRST_WORD = re.compile(r"\s*+([^\s;]*+);?")  # Some senders forget the semicolon.
_MAX_PARAMETER_BYTES = 4000
_MAX_PARAMETERS = 30  # The library is quadratic in their number.


class Headers:
    """Few headers are ever asked for, so each is looked up in the block. The standard library's parser adds 10% to a
    message's time, and stops at a line that is no header."""

    def __init__(self, block: bytes) -> None:
        self.block = block
        self.likely_charset = ""  # of bytes that are not UTF-8
        self._lowered = b"\n" + block.lower()

    def __contains__(self, name: str) -> bool:
        return self._find(name) is not None

    def names_with(self, piece: str) -> list[str]:
        names, at = {}, 0
        while (at := stringzilla.find(self._lowered, piece, at)) >= 0:
            if name := _NAME.match(self._lowered, self._lowered.rfind(b"\n", 0, at)):
                names[name[1].decode()] = True
            if (at := self._lowered.find(b"\n", at)) < 0:
                break
        return [name for name in names if piece in name]

    def raw(self, name: str) -> bytes:
        """The topmost header of this lower-case name, untouched."""
        found = self._find(name)
        return self.block[found.start(1) - 1 : found.end() - 1] if found else b""

    def get(self, name: str) -> str:
        """On one line, with encoded words left as they are: they may hide commas and brackets."""
        value = self.raw(name)
        return " ".join(decode(value, likely=self.likely_charset).split()) if value else ""

    def text(self, name: str) -> str:
        return decode_words(self.get(name))

    def every(self, *names: str) -> list[str]:
        values = []
        for name in names:
            end = 0
            while found := self._find(name, end):
                end = found.end()
                values.append(decode(self.block[found.start(1) - 1 : end - 1]))
        return values

    def _find(self, name: str, start: int = 0) -> re.Match[bytes] | None:
        """Its places are one further on than in `block`."""
        at = stringzilla.find(self._lowered, "\n" + name, start)
        return _field(name).search(self._lowered, at) if at >= 0 else None


@lru_cache(maxsize=128)
def _field(name: str) -> re.Pattern[bytes]:
    return re.compile(rb"\n%s[ \t]*+:(.*+(?>\n[ \t].*+)*+)" % re.escape(name.encode()))


def decode_words(text: str) -> str:
    return " ".join(_ENCODED_RUN.sub(_decode_run, text).split()) if "=?" in text else text


def _decode_run(run: re.Match[str]) -> str:
    escaped = " ".join(run[0].split())
    if not escaped.isascii():
        escaped = _BEYOND_LATIN_1.sub(lambda raw: "=" + raw[0].encode().hex("="), escaped)
    try:
        words = decode_header(escaped)
    except HeaderParseError:  # A damaged word is left out.
        return "" if ENCODED_WORD.fullmatch(run[0]) else ENCODED_WORD.sub(_decode_run, run[0])
    return "".join(decode(data, (charset or "").partition("*")[0]) for data, charset in words)


def parameters(value: bytes) -> tuple[str, Mapping[str, str]]:
    """`text/plain; charset=x` as its lower-case first word and its parameters, byte for byte as Latin-1."""
    text = value[:_MAX_PARAMETER_BYTES].decode("latin-1").replace("\r", "").replace("\n", "")
    first, rest = _FIRST_WORD.split(text, 1)[1:]
    return first.lower(), _parameters(rest)


@lru_cache(maxsize=64)
def _parameters(text: str) -> Mapping[str, str]:
    header = Message()
    header["content-type"] = ";".join(["_", *text.split(";")[:_MAX_PARAMETERS]])
    try:
        return {name.lower(): collapse_rfc2231_value(value) for name, value in reversed(header.get_params([])[1:])}
    except (TypeError, ValueError):  # damaged RFC 2231 continuations
        return {}


def parse_date(text: str) -> datetime | None:
    try:
        date = parsedate_to_datetime(text[:200])
        date = date.replace(tzinfo=UTC) if date.tzinfo is None else date.astimezone(UTC)
    except (ValueError, TypeError, OverflowError, IndexError):
        return None
    return date if 1971 <= date.year <= 2200 else None
