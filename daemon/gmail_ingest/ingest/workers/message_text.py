"""A stored message as text for a person to read."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass

import zstandard

from gmail_ingest.base.sources import Source
from gmail_ingest.base.text import clean
from gmail_ingest.ingest.workers.jobs import Job
from gmail_ingest.ingest.workers.pool import Parsers, ParserUnavailable
from gmail_ingest.mail.mime.attachments import Attachment

BYTES_READ = 4_000_000  # The text of a message comes before its attachments.
CHARACTERS_SHOWN = 100_000
_SECONDS = 5  # Ingestion waits for the same worker.


@dataclass(frozen=True)
class Shown:
    text: str
    raw: bool  # It could not be read as mail, so these are its bytes.
    truncated: bool
    attachments: tuple[Attachment, ...] = ()


def beginning(packed: bytes) -> bytes:
    with zstandard.ZstdDecompressor().stream_reader(packed) as reader:
        return reader.read(BYTES_READ)


async def show(parsers: Parsers, raw: bytes) -> Shown:
    with suppress(TimeoutError, ParserUnavailable):
        async with asyncio.timeout(_SECONDS):
            (parsed,) = await parsers.parse([Job(raw, Source.REP, text_characters=CHARACTERS_SHOWN + 1)])
        if parsed.text is not None:
            return Shown(clean(parsed.text[:CHARACTERS_SHOWN]), False, len(parsed.text) > CHARACTERS_SHOWN)
    return show_bytes(raw)


def show_bytes(raw: bytes) -> Shown:
    return Shown(clean(raw[:CHARACTERS_SHOWN].decode(errors="replace")), True, len(raw) > CHARACTERS_SHOWN)
