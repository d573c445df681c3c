"""A block of headers, decoded only where it is read. One bad header costs nothing else."""

import binascii
import re
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from itertools import groupby

from gmail_ingest.mail.charsets import decode

_FIELD = re.compile(rb"^([!-9;-~]++)[ \t]*+:(.*+(?:\n[ \t].*+)*+)", re.MULTILINE)
ENCODED_WORD = r"=\?([^?\s]{1,60})\?([bBqQ])\?([^?]*+)\?="
_ENCODED_WORD = re.compile(ENCODED_WORD)
_ENCODED_RUN = re.compile(rf"{ENCODED_WORD}(?:\s*+{ENCODED_WORD})*+")
_PARAMETER = re.compile(r'(?<![\w*-])([\w*-]++)\s*+=\s*+(?:"([^"]*+)"|([^\s;]*+))')
_NOT_BASE64 = bytes(set(range(256)) - set(b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"))


class Headers:
    def __init__(self, block: bytes) -> None:
        self.block = block
        self._values: dict[bytes, list[bytes]] = {}
        for name, value in _FIELD.findall(block):
            self._values.setdefault(name.lower(), []).append(value)

    def __contains__(self, name: str) -> bool:
        return name.encode() in self._values

    def raw(self, name: str) -> bytes:
        """The topmost header of this lower-case name, untouched."""
        return self._values.get(name.encode(), (b"",))[0]

    def get(self, name: str) -> str:
        """On one line, with encoded words left as they are: they may hide commas and brackets."""
        value = self.raw(name)
        return " ".join(decode(value).split()) if value else ""

    def text(self, name: str) -> str:
        return decode_words(self.get(name))

    def every(self, *names: str) -> list[str]:
        return [decode(value) for name in names for value in self._values.get(name.encode(), ())]


def decode_words(text: str) -> str:
    """Decodes RFC 2047 words. The standard library raises on damaged ones and is quadratic on many."""
    return " ".join(_ENCODED_RUN.sub(_decode_run, text).split()) if "=?" in text else text


def encoded_runs(text: str) -> list[str]:
    """Only what the encoded words in a text say."""
    return [_decode_run(run) for run in _ENCODED_RUN.finditer(text)]


def _decode_run(run: re.Match[str]) -> str:
    # Senders split characters across words, so neighbours are joined as bytes.
    words = groupby(_ENCODED_WORD.findall(run[0]), key=lambda word: word[0].lower().partition("*")[0])
    return "".join(
        decode(b"".join(_word_bytes(scheme, data.encode()) for _, scheme, data in same), charset)
        for charset, same in words
    )


def _word_bytes(scheme: str, data: bytes) -> bytes:
    return from_base64(data) if scheme in "bB" else binascii.a2b_qp(data, header=True)


def from_base64(data: bytes) -> bytes:
    """Keeps all that is whole of data that was cut short."""
    try:
        return binascii.a2b_base64(data)
    except binascii.Error:
        digits = data.translate(None, _NOT_BASE64)
        return binascii.a2b_base64((digits[:-1] if len(digits) % 4 == 1 else digits) + b"==")


def parameters(value: bytes) -> tuple[str, dict[str, str]]:
    """`text/plain; charset=x` as its lower-case first word and its parameters, byte for byte as Latin-1."""
    text = value.decode("latin-1").replace("\r", "").replace("\n", "")
    first = text.partition(";")[0].split(None, 1)
    found = {name.lower(): quoted or bare for name, quoted, bare in reversed(_PARAMETER.findall(text))}
    return first[0].lower() if first else "", found


def parse_date(text: str) -> datetime | None:
    try:
        date = parsedate_to_datetime(text[:200])
        date = date.replace(tzinfo=UTC) if date.tzinfo is None else date.astimezone(UTC)
    except (ValueError, TypeError, OverflowError, IndexError):
        return None
    return date if 1971 <= date.year <= 2200 else None
