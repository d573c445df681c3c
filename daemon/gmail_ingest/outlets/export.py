"""The export formats. Each turns contacts into bytes a batch at a time, so that any number streams."""

from collections.abc import AsyncGenerator, AsyncIterable, Callable
from contextlib import aclosing, closing
from typing import NamedTuple

import orjson

from gmail_ingest.contacts.card import Contact
from gmail_ingest.outlets.formats import spreadsheet
from gmail_ingest.outlets.formats.column_sets import COLUMN_SETS, ColumnSet
from gmail_ingest.outlets.formats.csv_text import csv_text, guarded_for_excel, guarded_for_programs
from gmail_ingest.outlets.formats.vcard import vcard_of
from gmail_ingest.outlets.formats.xlsx import workbook
from gmail_ingest.outlets.formats.zip_stream import ZipStream

Batches = AsyncIterable[list[Contact]]
Chunks = AsyncGenerator[bytes, None]

_BYTE_ORDER_MARK = "\ufeff"  # Without it Excel misreads accents.


class ExportFormat(NamedTuple):
    label: str
    media_type: str
    extension: str
    chunks: Callable[
        [Batches], Chunks
    ]  # One file. Nothing comes before the first batch, or the news that there is none.
    most_per_file: int | None = None  # that the program which it is for will take


async def in_files(layout: ExportFormat, batches: Batches) -> AsyncGenerator[tuple[bytes, bool], None]:
    """For a format with a limit: each whole file, and whether another follows."""
    assert layout.most_per_file

    async def file(contacts: list[Contact]) -> bytes:
        async def one_batch() -> AsyncGenerator[list[Contact], None]:
            yield contacts

        return b"".join([chunk async for chunk in layout.chunks(one_batch())])

    waiting: list[Contact] = []
    async for batch in batches:
        waiting += batch
        while len(waiting) > layout.most_per_file:
            yield await file(waiting[: layout.most_per_file]), True
            del waiting[: layout.most_per_file]
    yield await file(waiting), False


class ExportDownload:
    """One file, or a ZIP of several where the format has a limit. Which it is, is known after the first chunk."""

    def __init__(self, layout: ExportFormat, stem: str) -> None:
        self._layout, self._stem = layout, stem
        self.media_type, self.name = layout.media_type, f"{stem}.{layout.extension}"

    def chunks(self, batches: Batches) -> Chunks:
        return self._within_limit(batches) if self._layout.most_per_file else self._layout.chunks(batches)

    async def _within_limit(self, batches: Batches) -> Chunks:
        number = 0
        with closing(archive := ZipStream()):
            async with aclosing(in_files(self._layout, batches)) as files:
                async for file, more in files:
                    if not (more or number):
                        yield file
                        return
                    self.media_type, self.name = "application/zip", f"{self._stem}.zip"
                    archive.begin(f"{self._stem}-{(number := number + 1)}.{self._layout.extension}")
                    archive.write(file)
                    yield archive.take()
        yield archive.take()


def _text(opening: str, render: Callable[[list[Contact]], str]) -> Callable[[Batches], Chunks]:
    async def chunks(batches: Batches) -> Chunks:
        unsent = opening
        async for batch in batches:
            yield (unsent + render(batch)).encode()
            unsent = ""
        yield unsent.encode()

    return chunks


def _own_csv(label: str, separator: str) -> ExportFormat:
    def render(contacts: list[Contact]) -> str:
        return csv_text([guarded_for_excel(spreadsheet.row_of(contact), separator) for contact in contacts], separator)

    opening = _BYTE_ORDER_MARK + csv_text([spreadsheet.COLUMNS], separator)
    return ExportFormat(label, "text/csv", "csv", _text(opening, render))


def _csv_for(program: ColumnSet) -> ExportFormat:
    def render(contacts: list[Contact]) -> str:
        return csv_text([guarded_for_programs(program.row_of(contact)) for contact in contacts])

    opening = _BYTE_ORDER_MARK * program.byte_order_mark + csv_text([program.columns])
    return ExportFormat(program.label, "text/csv", "csv", _text(opening, render), program.most_per_file)


def _json_lines(contacts: list[Contact]) -> str:
    return b"".join([orjson.dumps(contact, option=orjson.OPT_APPEND_NEWLINE) for contact in contacts]).decode()


FORMATS = {
    "xlsx": ExportFormat(
        "Excel", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", "xlsx", workbook
    ),
    "csv": _own_csv("CSV", ","),
    "csv-semicolon": _own_csv("CSV with semicolons", ";"),
    **{name: _csv_for(program) for name, program in COLUMN_SETS.items()},
    "vcard": ExportFormat("vCard", "text/vcard", "vcf", _text("", lambda contacts: "".join(map(vcard_of, contacts)))),
    "jsonl": ExportFormat("JSON Lines", "application/x-ndjson", "jsonl", _text("", _json_lines)),
}
