"""Our columns as an Excel workbook, streamed. Spreadsheet libraries take several times as long, and hand over nothing
until the last row."""

import re
from collections.abc import AsyncGenerator, AsyncIterable
from contextlib import closing
from datetime import date
from string import ascii_uppercase

from gmail_ingest.base.errors import Conflict
from gmail_ingest.contacts.card import Contact
from gmail_ingest.outlets.formats.spreadsheet import COLUMNS, row_of
from gmail_ingest.outlets.formats.zip_stream import ZipStream

_MOST_ROWS = 1_048_576
_DAY_ZERO = date(1899, 12, 30).toordinal()
_LETTERS = [first + second for first in ("", "A") for second in ascii_uppercase][: len(COLUMNS)]
_TEXT, _HEADING, _DATE, _NUMBER = 1, 2, 3, 0  # places in the list of styles below
_STYLES = [{"first_seen": _DATE, "last_seen": _DATE, "id": _NUMBER}.get(name, _TEXT) for name in COLUMNS]
_WIDTHS = {
    **dict.fromkeys(("email", "organization", "title", "address", "website", "note"), 32),
    **dict.fromkeys(("kind", "feeds", "bounced", "first_seen", "last_seen", "id"), 13),
}
# Excel reads _x0041_ as a letter, and XML has no way to write most control characters.
_SPECIAL = re.compile(r"[&<>\x01-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}

_XML = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN = f'xmlns="{_SCHEMAS}/spreadsheetml/2006/main"'
_RELATION = f"{_SCHEMAS}/officeDocument/2006/relationships"
_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"
_FIXED_PARTS = {
    "[Content_Types].xml": f"""<Types xmlns="{_SCHEMAS}/package/2006/content-types">
<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>
<Default Extension="xml" ContentType="application/xml"/>
<Override PartName="/xl/workbook.xml" ContentType="{_TYPE}.sheet.main+xml"/>
<Override PartName="/xl/worksheets/sheet1.xml" ContentType="{_TYPE}.worksheet+xml"/>
<Override PartName="/xl/styles.xml" ContentType="{_TYPE}.styles+xml"/></Types>""",
    "_rels/.rels": f"""<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">
<Relationship Id="rId1" Type="{_RELATION}/officeDocument" Target="xl/workbook.xml"/></Relationships>""",
    "xl/_rels/workbook.xml.rels": f"""<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">
<Relationship Id="rId1" Type="{_RELATION}/worksheet" Target="worksheets/sheet1.xml"/>
<Relationship Id="rId2" Type="{_RELATION}/styles" Target="styles.xml"/></Relationships>""",
    "xl/styles.xml": f"""<styleSheet {_MAIN}>
<numFmts count="1"><numFmt numFmtId="164" formatCode="yyyy\\-mm\\-dd"/></numFmts>
<fonts count="2"><font><sz val="11"/><name val="Calibri"/></font><font><b/><sz val="11"/><name val="Calibri"/></font>
</fonts><fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill>
</fills><borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>
<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>
<cellXfs count="4"><xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/>
<xf numFmtId="49" fontId="0" fillId="0" borderId="0" xfId="0" applyNumberFormat="1"/>
<xf numFmtId="49" fontId="1" fillId="0" borderId="0" xfId="0" applyNumberFormat="1" applyFont="1"/>
<xf numFmtId="164" fontId="0" fillId="0" borderId="0" xfId="0" applyNumberFormat="1"/></cellXfs>
<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>""",
}


async def workbook(batches: AsyncIterable[list[Contact]]) -> AsyncGenerator[bytes, None]:
    with closing(archive := ZipStream()):
        for name, xml in _FIXED_PARTS.items():
            archive.begin(name)
            archive.write(_XML + xml)
        archive.begin("xl/worksheets/sheet1.xml")
        archive.write(_sheet_opening())
        rows = 1
        async for batch in batches:
            if rows + len(batch) > _MOST_ROWS:
                raise Conflict(f"A sheet holds {_MOST_ROWS - 1:,} contacts at most; narrow the export, or choose CSV.")
            archive.write("".join([_row(str(n), row_of(contact)) for n, contact in enumerate(batch, rows + 1)]))
            rows += len(batch)
            yield archive.take()
        whole = f"A1:{_LETTERS[-1]}{rows}"
        archive.write(
            f'</sheetData><autoFilter ref="{whole}"/>'
            f'<ignoredErrors><ignoredError sqref="{whole}" numberStoredAsText="1"/></ignoredErrors></worksheet>'
        )
        archive.begin("xl/workbook.xml")
        archive.write(
            f'{_XML}<workbook {_MAIN} xmlns:r="{_RELATION}"><bookViews><workbookView/></bookViews>'
            '<sheets><sheet name="Contacts" sheetId="1" r:id="rId1"/></sheets><definedNames>'
            '<definedName name="_xlnm._FilterDatabase" localSheetId="0" hidden="1">'
            f"Contacts!$A$1:${_LETTERS[-1]}${rows}</definedName></definedNames></workbook>"
        )
    yield archive.take()


def _sheet_opening() -> str:
    """Whole columns are text, so that a phone which is typed into an empty cell stays one too."""
    columns = "".join(
        f'<col min="{place}" max="{place}" width="{_WIDTHS.get(name, 20)}" style="{style}" customWidth="1"'
        + (' hidden="1"/>' if name == "row_check" else "/>")
        for place, (name, style) in enumerate(zip(COLUMNS, _STYLES, strict=True), 1)
    )
    heading = "".join(
        f'<c r="{letter}1" s="{_HEADING}" t="inlineStr"><is><t>{name}</t></is></c>'
        for letter, name in zip(_LETTERS, COLUMNS, strict=True)
    )
    return (
        f'{_XML}<worksheet {_MAIN}><sheetViews><sheetView workbookViewId="0">'
        '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>'
        f'<cols>{columns}</cols><sheetData><row r="1">{heading}</row>'
    )


def _row(number: str, row: list[str]) -> str:
    text, escapes = _SPECIAL.subn(_escaped, "\0".join(row))
    cells = [
        f'<c r="{letter}{number}" s="1" t="inlineStr"><is><t>{cell}</t></is></c>'
        if style == _TEXT
        else f'<c r="{letter}{number}" s="{style}"><v>{_day(cell) if style == _DATE else cell}</v></c>'
        for letter, style, cell in zip(_LETTERS, _STYLES, text.split("\0") if escapes else row, strict=True)
        if cell
    ]
    return f'<row r="{number}">{"".join(cells)}</row>'


def _day(iso_date: str) -> int:
    return date.fromisoformat(iso_date).toordinal() - _DAY_ZERO


def _escaped(special: re.Match[str]) -> str:
    return _ESCAPES.get(special[0]) or f"_x{ord(special[0]):04X}_"
