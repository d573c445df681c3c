"""The MIME tree, as offsets into the raw bytes.

No library fits. The standard library's adds 39% to a message's time and takes 0.6 s for a 30 MB attachment.
fast-mail-parser gives no raw headers, so a name can pass for the address, and splits at `--b2` for the boundary `b`.
"""

import binascii
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

import stringzilla
from propcache.api import cached_property

from gmail_ingest.mail.header_block import find_blank_line
from gmail_ingest.mail.limits import MAX_HEADER_BYTES, MAX_NESTING, MAX_PART_HEADER_BYTES, MAX_PARTS
from gmail_ingest.mail.mime.charsets import decode
from gmail_ingest.mail.mime.headers import Headers, decode_words, parameters
from gmail_ingest.mail.mime.wrappers import FALLBACK, OMITTED_HEADER, SIGNED, WINMAIL, WRAPPER_TYPES, unwrap
from gmail_ingest.mail.problems import Reason, Unreadable

_STARTS_WITH_HEADER = re.compile(rb"[!-9;-~]{1,200}+[ \t]*+:|>?From ")
_LEADING_HEADERS = re.compile(rb"(?>(?:[!-9;-~]++[ \t]*+:|[ \t]).*+\n?)*+")
_DELIMITER_END = re.compile(rb"(--)|[ \t]*+(?:\r?\n|\r?\Z)")
_ANY_BOUNDARY = re.compile(rb"\n--([!-~]{1,200}+)[ \t]*+\r?\n(?i:content-)")
_NOT_BASE64 = bytes(set(range(256)) - set(b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"))
_USUAL_TYPES = {
    "text/x-vcard": "text/vcard",
    "text/directory": "text/vcard",
    "application/x-pkcs7-mime": SIGNED,
    "application/vnd.ms-tnef": WINMAIL,
}
_TYPES_BY_ENDING = {".vcf": "text/vcard", ".eml": "message/rfc822", ".p7m": SIGNED}

BODY_TYPES = ("text/plain", "text/html", "text/enriched", "text/markdown")
MESSAGE_TYPES = ("message/rfc822", "message/global")
REPORT_TYPES = ("message/delivery-status", "message/global-delivery-status")


@dataclass
class Part:
    headers: Headers
    raw: bytes
    head_start: int
    start: int  # of the body
    end: int
    content_type: str
    parameters: Mapping[str, str]
    children: list["Part"] = field(default_factory=list)  # An attached message or a wrapper has one.

    @cached_property
    def disposition(self) -> str:
        return self.headers.raw("content-disposition").lstrip()[:20].lower().decode("latin-1")

    @property
    def is_body(self) -> bool:
        return self.content_type in BODY_TYPES and not self.disposition.startswith("attachment")

    @property
    def is_fallback(self) -> bool:
        return self.disposition == FALLBACK

    @property
    def is_read(self) -> bool:
        """Whether extraction looks at its bytes. Stored mail keeps no others."""
        return self.is_body or self.content_type == "text/vcard" or self.content_type in REPORT_TYPES

    @property
    def file_name(self) -> str:
        name = parameters(self.headers.raw("content-disposition"))[1].get("filename") or self.parameters.get("name", "")
        with suppress(UnicodeError):  # Parameters come byte for byte, and some senders write raw UTF-8.
            name = name.encode("latin-1").decode()
        return decode_words(name)

    @property
    def size(self) -> int:
        """Of the decoded bytes, which need not be there any more."""
        if (omitted := self.headers.raw(OMITTED_HEADER).strip()[:12]).isdigit():
            return int(omitted)
        if self.encoding == b"base64":
            filler = sum(self.raw.count(mark, self.start, self.end) for mark in b"\r\n= ")
            return (self.end - self.start - filler) * 3 // 4
        return len(self.data()) if self.encoding.startswith(b"quoted") else self.end - self.start

    @property
    def is_text(self) -> bool:
        return not self.children and self.content_type.startswith(("text/", "message/"))

    @cached_property
    def encoding(self) -> bytes:
        return self.headers.raw("content-transfer-encoding").strip(b' \t\r\n";').lower()

    def data(self) -> bytes:
        body = memoryview(self.raw)[self.start : self.end]
        if self.encoding == b"base64":
            return _from_base64(body)
        return binascii.a2b_qp(body) if self.encoding.startswith(b"quoted") else bytes(body)

    @cached_property
    def text(self) -> str:
        return decode(self.data(), self.parameters.get("charset", ""))

    def walk(self, *, into_messages: bool) -> Iterator["Part"]:
        pending = [self]
        while pending:
            yield (part := pending.pop())
            if into_messages or part.content_type not in MESSAGE_TYPES:
                pending += reversed(part.children)


def _from_base64(data: memoryview) -> bytes:
    """Keeps all that is whole of data that was cut short."""
    try:
        return binascii.a2b_base64(data)
    except binascii.Error:
        digits = bytes(data).translate(None, _NOT_BASE64)
        return binascii.a2b_base64((digits[:-1] if len(digits) % 4 == 1 else digits) + b"==")


def read_head(raw: bytes, start: int, end: int, default_type: str = "text/plain") -> Part:
    """One part's headers, without its children."""
    header_end = body = start
    if _STARTS_WITH_HEADER.match(raw, start, end):
        if blank := find_blank_line(raw, start, end):
            header_end, body = blank
        elif leading := _LEADING_HEADERS.match(raw, start, end):
            header_end = body = leading.end()
    elif raw.startswith((b"\n", b"\r\n"), start, end):  # no headers, as in a digest
        body = raw.index(b"\n", start) + 1
    if header_end - start > MAX_HEADER_BYTES:
        raise Unreadable(Reason.HEADERS_TOO_LARGE, f"The headers exceed the limit of {MAX_HEADER_BYTES:,} bytes.")
    headers = Headers(raw[start:header_end])
    content_type, found = parameters(headers.raw("content-type"))
    content_type = _USUAL_TYPES.get(content_type, content_type) if "/" in content_type else default_type
    part = Part(headers, raw, start, body, end, content_type, found)
    if content_type == "application/octet-stream":
        name = part.file_name.lower()
        part.content_type = WINMAIL if name == "winmail.dat" else _TYPES_BY_ENDING.get(name[-4:], content_type)
    return part


class TreeReader:
    """Fills in the children of one message, within the limits."""

    def __init__(self) -> None:
        self._parts = 0
        self._near_misses = 0
        self._header_bytes = 0

    def expand(self, part: Part, depth: int = 0) -> None:
        if depth > MAX_NESTING:
            raise Unreadable(Reason.TOO_DEEPLY_NESTED, f"Parts are nested beyond the limit of {MAX_NESTING} levels.")
        if part.content_type.startswith("multipart/"):
            default = "message/rfc822" if part.content_type == "multipart/digest" else "text/plain"
            spans = self._split(part, part.parameters.get("boundary", "").rstrip().encode("latin-1", "replace"))
            if not spans and (actual := _ANY_BOUNDARY.search(part.raw, max(part.start - 1, 0), part.end)):
                spans = self._split(part, actual[1])
            part.children = [self._child(part.raw, start, end, default) for start, end in spans]
            if not spans:
                part.content_type = "text/plain"
        elif part.content_type in MESSAGE_TYPES:
            if part.encoding in (b"base64", b"quoted-printable"):
                inner = part.data()
                part.children = [self._child(inner, 0, len(inner))]
                depth += MAX_NESTING // 5  # Each such level is a copy in memory.
            else:
                part.children = [self._child(part.raw, part.start, part.end)]
        elif part.content_type in WRAPPER_TYPES and (content := unwrap(part.content_type, part.data())):
            part.children = [self._child(content, 0, len(content))]
            depth += MAX_NESTING // 5
        for child in part.children:
            self.expand(child, depth + 1)

    def _child(self, raw: bytes, start: int, end: int, default_type: str = "text/plain") -> Part:
        child = read_head(raw, start, end, default_type)
        self._header_bytes += len(child.headers.block)
        if self._header_bytes > MAX_PART_HEADER_BYTES:
            raise Unreadable(Reason.HEADERS_TOO_LARGE, f"The parts' headers exceed {MAX_PART_HEADER_BYTES:,} bytes.")
        return child

    def _split(self, part: Part, boundary: bytes) -> list[tuple[int, int]]:
        raw, delimiter = part.raw, b"\n--" + boundary
        spans: list[tuple[int, int]] = []
        opened: int | None = None
        position = max(part.start - 1, 0)
        while boundary and (found := stringzilla.find(raw, delimiter, position, part.end)) >= 0:
            position = found + len(delimiter)
            ending = _DELIMITER_END.match(raw, position, part.end)
            self._near_misses += ending is None
            self._parts += ending is not None and not ending[1]
            if self._parts > MAX_PARTS or self._near_misses > 10 * MAX_PARTS:
                raise Unreadable(Reason.TOO_MANY_PARTS, f"There are more parts than the limit of {MAX_PARTS:,}.")
            if ending is None:
                continue
            if opened is not None:
                spans.append((opened, max(opened, found - (raw[found - 1] == ord("\r")))))
            if ending[1]:
                return spans
            opened = ending.end()
        return spans if opened is None else [*spans, (opened, part.end)]
