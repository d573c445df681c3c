"""A vCard file's cards, as the cells of rows."""

import re
from collections.abc import Iterator

from gmail_ingest.contact_import.report import ColumnUse
from gmail_ingest.contact_import.rows import Cells, RawRow, joined_address, phone_use
from gmail_ingest.contacts.claims import ORGANIZATION
from gmail_ingest.mail.vcard import VCardProperty, parse_vcards
from gmail_ingest.outlets.formats.vcard import UID_PREFIX

CARD_START = re.compile(r"(?im)^[ \t\ufeff]*BEGIN: ?VCARD[ \t]*\r?$")

_EMAIL_LINE = re.compile(r"(?i)\n(?:[\w-]+\.)?EMAIL[;:].*(?:(?:\n[ \t]|(?<==)\n).*)*")
_PLAIN = {
    "EMAIL": ColumnUse.EMAIL,
    "FN": ColumnUse.NAME,
    "TITLE": ColumnUse.TITLE,
    "ORG": ColumnUse.ORGANIZATION,
    "URL": ColumnUse.WEBSITE,
    "NOTE": ColumnUse.NOTE,
}
_NAME_PARTS = (ColumnUse.LAST_NAME, ColumnUse.FIRST_NAME, ColumnUse.MIDDLE_NAME, None, ColumnUse.NAME_SUFFIX)


def vcard_rows(text: str, *, addresses_only: bool = False) -> Iterator[RawRow]:
    """A row's line is that of its BEGIN."""
    text = re.sub(r"\r+\n?", "\n", text) if "\r\r" in text else text.replace("\r\n", "\n").replace("\r", "\n")
    starts = list(CARD_START.finditer(text))
    line, counted_to = 1, 0
    for start, end in zip(starts, [*(start.start() for start in starts[1:]), len(text)], strict=True):
        line, counted_to = line + text.count("\n", counted_to, start.start()), start.start()
        body = "".join(_EMAIL_LINE.findall(text, start.end(), end)) if addresses_only else text[start.end() : end]
        card = next(parse_vcards("BEGIN:VCARD" + body), [])
        yield RawRow(line, _cells(card), any(p.name == "UID" and p.value.startswith(UID_PREFIX) for p in card))


def _cells(card: list[VCardProperty]) -> Cells:
    cells: Cells = {}

    def put(use: ColumnUse | None, value: str) -> None:
        if use and value:
            cells.setdefault(use, []).append(value)

    labels = {found.group: found.value for found in card if found.name == "X-ABLABEL" and found.group}
    for found in sorted(card, key=lambda p: not ("pref" in p.types or (p.name == "ADR" and "work" in p.types))):
        match found.name:
            case name if name in _PLAIN:
                put(_PLAIN[name], found.parts[0])
            case "N":
                for use, part in zip(_NAME_PARTS, found.parts, strict=False):
                    put(use, part)
            case "TEL":
                put(phone_use(" ".join([*found.types, labels.get(found.group, "")])), found.value)
            case "ADR":
                box, extended, street, *rest = (*found.parts, *[""] * 7)[:7]
                put(ColumnUse.ADDRESS, joined_address(", ".join(filter(None, (street, extended, box))), *rest))
            case "CATEGORIES":
                put(ColumnUse.TAGS, "".join(f"{part} ::: " for part in found.parts))
            case "X-SOCIALPROFILE" | "SOCIALPROFILE" if "://" in found.value:
                put(ColumnUse.SOCIAL, found.value)
            case "KIND" | "X-ABSHOWAS" if found.value.lower() in ("org", "company"):
                put(ColumnUse.KIND, ORGANIZATION)
    # A card must have an FN, so one without a name shows something else there.
    stand_ins = (*cells.get(ColumnUse.EMAIL, ()), *cells.get(ColumnUse.ORGANIZATION, ()))
    if ColumnUse.FIRST_NAME not in cells and cells.get(ColumnUse.NAME, [""])[0] in stand_ins:
        del cells[ColumnUse.NAME]
    return cells
