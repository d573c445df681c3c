"""Bytes to a message."""

import re
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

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
_BODY_TYPES = ("text/plain", "text/html", "text/enriched", "text/markdown")
# Windows punctuation in mail that calls itself Latin-1, and marks that take no room.
_MENDED = {chr(code): bytes([code]).decode("cp1252", "ignore") for code in range(0x80, 0xA0)} | {"\xa0": " "}
_TO_MEND = re.compile("[\x80-\xa0\xad\u034f\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]")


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
        """What a reader sees, from HTML where there is a choice."""
        text = _abridge(_shown(self.root)).strip("\n")
        return text if text.isascii() else _TO_MEND.sub(lambda found: _MENDED.get(found[0], ""), text)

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
        return [Mail(root, sender) for root in roots if (sender := _sender(root.headers))]


def read_mail(raw: bytes) -> Mail:
    """Raises Unreadable if there is no sender to keep. Any lesser fault is the result's `damage`."""
    if len(raw) > MAX_MESSAGE_BYTES:
        raise Unreadable(Reason.TOO_LARGE, f"{len(raw):,} bytes exceed the limit of {MAX_MESSAGE_BYTES:,}.")
    if b"\n" not in raw:
        raw = raw.replace(b"\r", b"\n")
    start = preamble_length(raw)
    separator = _MBOX_SEPARATOR.match(raw, start)
    root = read_head(raw, separator.end() if separator else start, len(raw))
    sender = _sender(root.headers)
    if sender is None:
        detail = "The From header holds no address." if "from" in root.headers else "There is no From header."
        raise Unreadable(Reason.NO_SENDER, detail)
    try:
        TreeReader().expand(root)
        _check_body(root)
    except Unreadable as damage:
        return Mail(Part(root.headers, raw, 0, 0, "text/plain", {}), sender, damage.with_traceback(None))
    return Mail(root, sender)


def _sender(headers: Headers) -> NamedAddress | None:
    return next(iter(parse_mailboxes(headers.get("from"))), None)


def _check_body(root: Part) -> None:
    texts = [
        part
        for part in root.walk(into_messages=False)
        if part.content_type in _BODY_TYPES and not part.is_attachment
        if _NOT_BLANK.search(part.raw, part.start, part.end)
    ]
    if texts and not any(_is_legible(part.text) for part in reversed(texts)):
        raise Unreadable(Reason.UNREADABLE_BODY, "No text part decodes to text.")


def _is_legible(text: str) -> bool:
    sample = text[:600]
    return len(_CONTROL.findall(sample)) * 20 < len(sample)


def _shown(part: Part) -> str:
    if part.content_type in _BODY_TYPES:
        return "" if part.is_attachment else _render(part)
    if part.content_type in MESSAGE_TYPES:
        return ""
    if part.content_type == "multipart/alternative":
        return next((text for text in map(_shown, reversed(part.children)) if _is_legible(text.strip())), "")
    return "\n\n".join(filter(None, map(_shown, part.children)))


def _render(part: Part) -> str:
    text = _abridge(part.text)
    if part.content_type == "text/html":
        return html_to_text(text)
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _abridge(text: str) -> str:
    half = MAX_TEXT_CHARACTERS // 2
    return text if len(text) <= MAX_TEXT_CHARACTERS else f"{text[:half]}\n[…]\n{text[-half:]}"
