"""CSV in which no cell becomes a formula, whichever separator the reader's Excel expects."""

import csv
import io
import re
from collections.abc import Iterable

_SIGN = r"[=+\-@＝＋－＠]"
_CELL_START = "\0"  # No stored text has one, so a row can be searched as one string.
# The file's own separator is safe inside a cell, since the cell is then quoted.
_BEFORE_FORMULA = {
    separator: re.compile(rf"""[\0{other}\t\r\n](?=[\s"]*{_SIGN})""") for separator, other in (",;", ";,")
}
_GUARD = re.compile(rf"""(?:^|(?<=[,;\t\r\n]))'(?=[\s"]*{_SIGN})""")
# Another program would keep an apostrophe, so phones, handles and dashes in running text go without.
_BEFORE_CALCULATION = re.compile(
    rf"""(?:\0(?=[\s"]*{_SIGN})|;(?="*{_SIGN}))(?!(?:\+\d{{6}}[\d+ :ext]*|@[^\0(|!=]*)(?:\0|$))"""
    rf"""|[;\t\r\n](?=[\s"]*(?:[=＝]|{_SIGN}[^\0\n]*(?:\w\(|\|\S)))"""
)


def csv_text(rows: Iterable[Iterable[str]], separator: str = ",") -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    return text.getvalue()


def guarded_for_excel(row: list[str], separator: str) -> list[str]:
    """An apostrophe keeps a spreadsheet from evaluating a cell, or making a number of a phone."""
    return _guarded(row, _BEFORE_FORMULA[separator])


def guarded_for_programs(row: list[str]) -> list[str]:
    return _guarded(row, _BEFORE_CALCULATION)


def unguarded(cell: str) -> str:
    return _GUARD.sub("", cell) if "'" in cell else cell


def _guarded(row: list[str], before: re.Pattern[str]) -> list[str]:
    text, guards = before.subn(_with_apostrophe, _CELL_START + _CELL_START.join(row))
    return text.split(_CELL_START)[1:] if guards else row


def _with_apostrophe(separator: re.Match[str]) -> str:
    return separator[0] + "'"
