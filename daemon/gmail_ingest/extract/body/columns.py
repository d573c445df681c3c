"""Contacts that a table or runs of spaces set side by side."""

import re
from collections.abc import Iterable
from itertools import takewhile

from gmail_ingest.mail.mime.addresses import Found

_BORDER = re.compile(r" \| |[ \t]{3,}+|\t++")
_FRAME = " \t*#|"
_REACH = 800


def column_around(text: str, found: Found) -> tuple[str, str] | None:
    """The cells above and below an address, if its row holds only addresses."""
    is_after_border = _BORDER.fullmatch(text, max(found.start - 3, 0), found.start)
    if not (is_after_border or _BORDER.fullmatch(text, found.end, found.end + 3)):
        return None
    *above, left = text[max(found.start - _REACH, 0) : found.start].split("\n")
    right, *below = text[found.end : found.end + _REACH].split("\n")
    cells = _cells(f"{left}@{right}")
    if len(cells) < 2 or not all("@" in cell for cell in cells):
        return None
    at = -len(_cells(f"@{right}"))
    upper, lower = _column(reversed(above), at, len(cells)), _column(below, at, len(cells))
    return ("\n".join([*reversed(upper), ""]), "\n".join(["", *lower])) if upper else None


def _cells(line: str) -> list[str]:
    return _BORDER.split(line.strip(_FRAME))


def _column(lines: Iterable[str], at: int, width: int) -> list[str]:
    """`at` counts from the right, since a label may stand at the left."""
    rows = takewhile(lambda row: len(row) >= width and "@" not in row[-1], map(_cells, lines))
    return [row[at] for row in rows]
