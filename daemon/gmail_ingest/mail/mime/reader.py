"""Bytes to a message."""

import re
from dataclasses import dataclass
from datetime import datetime

from propcache.api import cached_property

from gmail_ingest.mail.header_block import preamble_length
from gmail_ingest.mail.limits import MAX_MESSAGE_BYTES, MAX_TEXT_CHARACTERS
from gmail_ingest.mail.mime.addresses import NamedAddress, parse_mailboxes, unspell
from gmail_ingest.mail.mime.headers import Headers, parse_date
from gmail_ingest.mail.mime.markup import html_to_text
from gmail_ingest.mail.mime.parts import MESSAGE_TYPES, Part, TreeReader, read_head
from gmail_ingest.mail.problems import Reason, Unreadable

_MBOX_SEPARATOR = re.compile(rb">?From (?![ \t]*+:).*+\n")
_NOT_BLANK = re.compile(rb"\S")
_CONTROL = re.compile("[\x01-\x08\x0e-\x1a\ufffd]")
_CHARSET = re.compile(rb'(?i)charset="?([\w-]{1,40})')
_TAKES_NO_ROOM = bytes(range(0x80, 0xA0)).decode("latin-1") + (
    "\xad\u034f\u200b\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2060\ufeff"
)


@dataclass
class Mail:
    root: Part
    sender: NamedAddress  # the From header's own
    damage: Unreadable | None = None  # why none of the body could be read

    @property
    def headers(self) -> Headers:
        return self.root.headers

    @cached_property
    def subject(self) -> str:
        return self.headers.text("subject")[:1000]

    @cached_property
    def date(self) -> datetime | None:
        """When it arrived, in UTC. The last server's clock is more trustworthy than the sender's."""
        return parse_date(self.headers.get("received").rpartition(";")[2]) or parse_date(self.headers.get("date"))

    @cached_property
    def text(self) -> str:
        return body_text(self.root)

    @cached_property
    def unspelled_text(self) -> str:
        """The text with addresses such as `kim [at] acme.example` restored."""
        return unspell(self.text)

    def mailboxes(self, header: str) -> list[NamedAddress]:
        return parse_mailboxes(self.headers.get(header)) if header in self.headers else []

    def parts(self, *content_types: str) -> list[Part]:
        """The message's own parts of these types, leaving out those of attached messages."""
        return [part for part in self.root.walk(into_messages=False) if part.content_type in content_types]

    @cached_property
    def attached(self) -> list["Mail"]:
        roots = [root for part in self.parts(*MESSAGE_TYPES) for root in part.children]
        return [Mail(root, sender) for root in roots if (sender := sender_of(root.headers))]


def read_mail(raw: bytes) -> Mail:
    """Raises Unreadable if there is no sender to keep. Any lesser fault is the result's `damage`."""
    root = read_root(raw)
    sender = sender_of(root.headers)
    if sender is None:
        detail = "The From header holds no address." if "from" in root.headers else "There is no From header."
        raise Unreadable(Reason.NO_SENDER, detail)
    try:
        TreeReader().expand(root)
        check_body(root)
    except Unreadable as damage:
        return Mail(Part(root.headers, root.raw, 0, 0, 0, "text/plain", {}), sender, damage.with_traceback(None))
    return Mail(root, sender)


def read_root(raw: bytes) -> Part:
    """The message's own headers, without its parts."""
    if len(raw) > MAX_MESSAGE_BYTES:
        raise Unreadable(Reason.TOO_LARGE, f"{len(raw):,} bytes exceed the limit of {MAX_MESSAGE_BYTES:,}.")
    if b"\n" not in raw:
        raw = raw.replace(b"\r", b"\n")
    start = preamble_length(raw)
    separator = _MBOX_SEPARATOR.match(raw, start)
    root = read_head(raw, separator.end() if separator else start, len(raw))
    if not root.headers.block.isascii():
        first = _CHARSET.search(raw, root.start, root.start + 2000)
        root.headers.likely_charset = root.parameters.get("charset") or (first[1].decode() if first else "")
    return root


def sender_of(headers: Headers) -> NamedAddress | None:
    return next(iter(parse_mailboxes(headers.get("from"))), None)


def check_body(root: Part) -> None:
    texts = [
        part
        for part in root.walk(into_messages=False)
        if part.is_body and _NOT_BLANK.search(part.raw, part.start, part.end)
    ]
    if texts and not any(_is_legible(part.text) for part in reversed(texts)):
        raise Unreadable(Reason.UNREADABLE_BODY, "No text part decodes to text.")


def body_text(root: Part, *, for_display: bool = False) -> str:
    """What a reader sees, from HTML where there is a choice."""
    text = _shown(root, for_display)
    if not text or text.isspace():
        fallbacks = (part for part in root.walk(into_messages=False) if part.is_body and part.is_fallback)
        text = next((_render(part, for_display) for part in fallbacks), "")
    text = _abridge(text).strip("\n")
    if text.isascii():
        return text
    for mark in filter(text.__contains__, _TAKES_NO_ROOM):  # quicker than a pattern
        text = text.replace(mark, "")
    return text.replace("\xa0", " ")


def _is_legible(text: str) -> bool:
    sample = text[:600]
    return len(_CONTROL.findall(sample)) * 20 < len(sample)


def _shown(part: Part, for_display: bool) -> str:
    if part.is_body:
        return "" if part.is_fallback else _render(part, for_display)
    if part.content_type in MESSAGE_TYPES:
        return ""
    if part.content_type == "multipart/alternative":
        choices = (_shown(child, for_display) for child in reversed(part.children))
        return next((text for text in choices if _is_legible(text.strip())), "")
    return "\n\n".join(filter(None, (_shown(child, for_display) for child in part.children)))


def _render(part: Part, for_display: bool) -> str:
    text = _abridge(part.text)
    if part.content_type == "text/html":
        return (for_display and html_to_text(text, for_display=True)) or html_to_text(text)
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _abridge(text: str) -> str:
    half = MAX_TEXT_CHARACTERS // 2
    return text if len(text) <= MAX_TEXT_CHARACTERS else f"{text[:half]}\n[…]\n{text[-half:]}"
