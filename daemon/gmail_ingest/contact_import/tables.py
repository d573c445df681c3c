"""The rows of a CSV file, a workbook or our JSON Lines, as text."""

import csv
import io
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple, cast

import orjson

from gmail_ingest.base.errors import Invalid
from gmail_ingest.base.text import clean
from gmail_ingest.contact_import.columns import ROWS_ABOVE_HEADINGS, known_headings
from gmail_ingest.contact_import.report import MOST_FILE_BYTES
from gmail_ingest.contacts.card import Contact
from gmail_ingest.outlets.formats import spreadsheet

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")

_MOST_UNPACKED_BYTES = 500_000_000
_SEPARATORS = ",;\t|"
_KEYS_SINCE_RELEASE: dict[str, object] = {
    "domain": None,
    "tags": [],
    "note": None,
    "doNotMail": False,
    "phoneExtensions": {},
    "details": [],
}

Rows = Iterator[tuple[int, list[str]]]  # Each has its line number, and none is empty.


class Table(NamedTuple):
    name: str
    rows: Callable[[], Rows]  # from the start, each time


def csv_table(name: str, text: str) -> Table:
    """The separator is the one that gives the best headings, which a title above them cannot mislead."""
    csv.field_size_limit(MOST_FILE_BYTES)

    def fit(separator: str) -> tuple[int, int]:
        lines = csv.reader(io.StringIO(text[:100_000], newline=""), delimiter=separator, skipinitialspace=True)
        rows = list(islice(lines, ROWS_ABOVE_HEADINGS))
        with_address = [row for row in rows if any("@" in cell for cell in row)]
        return max(map(known_headings, rows), default=0), min(map(len, with_address), default=0)

    return Table(name, partial(_csv_rows, name, text.encode(), max(_SEPARATORS, key=fit)))


def _csv_rows(name: str, data: bytes, separator: str) -> Rows:
    lines = io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line, width = 1, 0
    for row in reader:
        if reader.line_num > line and width and any(_holds_rows(cell, separator, width) for cell in row):
            raise Invalid(f"{name} has a quotation mark on line {line} that is never closed; close or remove it.")
        if any(cells := list(map(str.strip, row))):
            width = max(width, len(cells))
            yield line, cells
        line = reader.line_num + 1


def _holds_rows(cell: str, separator: str, width: int) -> bool:
    return any("@" in line and line.count(separator) == width - 1 for line in cell.splitlines()[1:])


def workbook_tables(name: str, data: bytes) -> list[Table]:
    """Its visible sheets."""
    from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

    try:
        if data.startswith(b"PK"):
            _check_archive(name, data)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = [
            book.get_sheet_by_name(sheet.name, load_merged_cells=False)
            for sheet in book.sheets_metadata
            if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
        ]
    except PasswordError:
        raise Invalid(f"{name} is protected by a password; save a copy without one.") from None
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        raise Invalid(
            f"{name} is damaged, too large or not a workbook; save it again as .xlsx or CSV, or unpack it if a ZIP."
        ) from None
    sheets = [sheet for sheet in sheets if sheet.start]
    return [
        Table(f"{name} ({sheet.name})" if len(sheets) > 1 else name, partial(_sheet_rows, sheet)) for sheet in sheets
    ]


def _check_archive(name: str, data: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        size = sum(member.file_size for member in archive.infolist())
        if size > min(_MOST_UNPACKED_BYTES, max(100 * len(data), 20_000_000)):
            raise Invalid(f"{name} unpacks to {size / 1e6:,.0f} MB, which is too much; save the contacts alone as CSV.")
        if archive.testzip():  # It is larger than it says, or damaged.
            raise zipfile.BadZipFile


def _sheet_rows(sheet: "CalamineSheet") -> Rows:
    margin = [""] * (sheet.start or (0, 0))[1]  # so that columns keep their letters
    for line, row in enumerate(sheet.iter_rows(), 1):
        if any(cells := [cell and clean(cell).strip() if isinstance(cell, str) else _as_typed(cell) for cell in row]):
            yield line, margin + cells


def _as_typed(value: object) -> str:
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def json_lines_table(name: str, text: str) -> Table:
    def rows() -> Rows:
        yield 0, list(spreadsheet.COLUMNS[:-1])  # A check that is made now could tell of no edit.
        for number, line in enumerate(io.BytesIO(data), 1):
            try:
                if line.strip():
                    row = spreadsheet.row_of(cast(Contact, _KEYS_SINCE_RELEASE | orjson.loads(line)))
                    yield number, [clean(cell) for cell in row[:-1]]
            except (ValueError, LookupError, TypeError, AttributeError):
                raise Invalid(
                    f"Line {number} of {name} is not a contact as `contacts export` writes it; "
                    "mend it, or import CSV, .xlsx or vCard."
                ) from None

    data = text.encode()
    return Table(name, rows)
