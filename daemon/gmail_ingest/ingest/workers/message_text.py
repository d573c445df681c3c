"""A stored message as text for a person to read."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass

import zstandard

from gmail_ingest.base.sources import Source
from gmail_ingest.base.text import clean
from gmail_ingest.ingest.workers.jobs import Job, TextRequest
from gmail_ingest.ingest.workers.pool import Parsers, ParserUnavailable
from gmail_ingest.mail.mime.attachments import Attachment

BYTES_READ = 4_000_000  # of a dead letter, whose text comes before its attachments
CHARACTERS_SHOWN = 100_000
_SECONDS = 5  # Ingestion waits for the same worker.


@dataclass(frozen=True)
class Shown:
    text: str
    raw: bool  # It could not be read as mail, so these are its bytes.
    truncated: bool
    attachments: tuple[Attachment, ...] = ()


async def show_stored(parsers: Parsers, packed: bytes) -> Shown:
    if shown := await _read(parsers, packed, TextRequest(CHARACTERS_SHOWN + 1, is_packed=True)):
        return shown
    with zstandard.ZstdDecompressor().stream_reader(packed) as reader:
        return show_bytes(reader.read(CHARACTERS_SHOWN + 1))


async def show(parsers: Parsers, raw: bytes) -> Shown:
    """`raw` is at most the first `BYTES_READ` of the message."""
    request = TextRequest(CHARACTERS_SHOWN + 1, is_cut=len(raw) >= BYTES_READ)
    return await _read(parsers, raw, request) or show_bytes(raw)


def show_bytes(raw: bytes) -> Shown:
    return Shown(clean(raw[:CHARACTERS_SHOWN].decode(errors="replace")), True, len(raw) > CHARACTERS_SHOWN)


async def _read(parsers: Parsers, data: bytes, request: TextRequest) -> Shown | None:
    with suppress(TimeoutError, ParserUnavailable):
        async with asyncio.timeout(_SECONDS):
            (parsed,) = await parsers.parse([Job(data, Source.REP, text=request)])
        if found := parsed.readable:
            truncated = found.is_cut or len(found.text) > CHARACTERS_SHOWN
            return Shown(clean(found.text[:CHARACTERS_SHOWN]), False, truncated, found.attachments)
    return None
