"""Turns one row's cells into checked values for a contact."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from gmail_ingest.base.errors import Invalid
from gmail_ingest.base.sources import Source
from gmail_ingest.contact_import.marks import MARK_COLUMNS, marks_in
from gmail_ingest.contact_import.report import ColumnUse
from gmail_ingest.contacts.claims import MANY_VALUED, NUMBERS, ORGANIZATION, Field
from gmail_ingest.contacts.edits import MOST_VALUES
from gmail_ingest.contacts.typed_values import TypedValue, checked, checked_address, name_beside_address
from gmail_ingest.outlets.formats.parts import DO_NOT_MAIL_LABEL, OTHER_JOB
from gmail_ingest.outlets.formats.row_check import RowCheck, read_check

Cells = dict[ColumnUse, list[str]]  # Only a row with a check has empty ones.
YES = TypedValue("yes")
PHONE_LABELS = {
    ColumnUse.MOBILE: "mobile",
    ColumnUse.WORK_PHONE: "work",
    ColumnUse.HOME_PHONE: "home",
    ColumnUse.PHONE: "",
}
ROUNDED_NUMBER = re.compile(r"\d(?:[.,]\d+)?[eE]\+?\d\d")

_NAME_PARTS = (ColumnUse.FIRST_NAME, ColumnUse.MIDDLE_NAME, ColumnUse.LAST_NAME, ColumnUse.NAME_SUFFIX)
_FIRST_CELL_ALONE = [(use, Field(use)) for use in (ColumnUse.ORGANIZATION, ColumnUse.TITLE, ColumnUse.KIND)]
_LISTS = [
    *((use, Field.PHONE, label) for use, label in PHONE_LABELS.items()),
    *((use, Field(use), "") for use in (ColumnUse.FAX, ColumnUse.WEBSITE, ColumnUse.SOCIAL)),
]
_LINKS = (Field.WEBSITE, Field.SOCIAL)
_LAST_LINE = (ColumnUse.CITY, ColumnUse.REGION, ColumnUse.POSTAL_CODE, ColumnUse.COUNTRY)
_LAST_NAME_FIRST = re.compile(
    r"((?:[a-z]+ )*[^\s,]+), (?!(?:Jr|Sr|Esq|Inc|Ltd|Ph\.?D|[A-Z.]+)\.?$)([^\s,]+(?: [A-Z]\.?)?)"
)
_ADDRESS_IN_TEXT = re.compile(r"<[^<>\s]*@[^<>\s]*>|(?i:mailto:)?[^\s,;|:/<>()\"]+@[^\s,;|:/<>()\"]+")
_BETWEEN_VALUES = re.compile(r"\s*(?::::|\||\n)\s*")
_BETWEEN_PHONES = re.compile(r"\s*(?:[,;/]|\bor\b)\s*")
_CONTROLS = re.compile(r"\x1b\[[0-9;]*m|[\x01-\x08\x0e-\x1f\x7f\u200b\u202a-\u202e\ufeff]")  # pasted along unseen
_PAUSE = re.compile(r"(?<=\d)[,;]+(?=\d{1,6}$)")
_WHOLE_PHONE = re.compile(r"(\+\d+) *(?:x|ext\.?) *(\d{1,8})")
_PROFILE = re.compile(
    r"(?i)https?://(?:[\w-]+\.)?(linkedin|twitter|x|facebook|instagram|youtube|tiktok|threads|bsky)\.(?:com|net|app)/."
)
_LABELS_OF_PROGRAMS = re.compile(r"\* .*|myContacts|starred|Imported on [\d/.]+(?: \d+)?")


class RawRow(NamedTuple):
    line: int
    cells: Cells
    ours: bool = False  # It is from one of our own exports.
    fault: str = ""  # why it cannot be used


@dataclass(slots=True)
class ContactRow:
    file: str
    line: int
    emails: list[str]
    values: dict[Field, list[TypedValue]] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)  # of cells that were left out
    shared_emails: list[str] = field(default_factory=list)  # that are in other rows too
    is_erased: bool = False  # by its name and number, whatever its address
    ours: bool = False
    check: RowCheck | None = None
    cells: Cells = field(default_factory=dict)  # kept only with a check


def addresses_in(cells: Cells, problems: list[str]) -> list[str]:
    found = []
    for cell in cells.get(ColumnUse.EMAIL, ()):
        # "kim lee@acme.example" is a slip, and must not become lee@acme.example.
        is_list = cell.count("@") > 1 or "<" in cell or "(" in cell
        for text in (is_list and _ADDRESS_IN_TEXT.findall(cell)) or [cell]:
            try:
                found.append(checked_address(text.strip("\"',;. \u200b\u200e\u200f\ufeff")))
            except Invalid as error:
                problems.append(str(error))
    return found


def read_row(file: str, row: RawRow, region: str) -> ContactRow:
    cells = row.cells
    listed = ContactRow(file, row.line, [], ours=row.ours)
    listed.emails = addresses_in(cells, listed.problems)
    if ColumnUse.ROW_CHECK in cells and (check := read_check(cells[ColumnUse.ROW_CHECK][0])):
        listed.check, listed.cells = check, cells
    for name, written, label in _texts(cells, listed):
        text = written if written.isprintable() else _CONTROLS.sub("", written)
        try:
            if name in NUMBERS:
                for number, typed_label, extension in phones_in(text, region):
                    add_value(listed, name, TypedValue(number, (typed_label or label) * (name == "phone"), extension))
            elif (value := checked(name, text, region)).value:
                if name in _LINKS and (profile := _PROFILE.match(value.value)):
                    name, value = Field.SOCIAL, TypedValue(value.value, profile[1].lower())
                add_value(listed, name, value)
        except Invalid as error:
            listed.problems.append(str(error))
    if extensions := cells.get(ColumnUse.EXTENSION):
        _apply_extensions(listed, extensions)
    return listed


def add_value(listed: ContactRow, name: Field, value: TypedValue) -> None:
    values = listed.values.setdefault(name, [])
    if not values:
        values.append(value)
    elif same := next((known for known in values if known.value.casefold() == value.value.casefold()), None):
        values[values.index(same)] = TypedValue(
            same.value, same.label or value.label, same.extension or value.extension
        )
    elif name in MANY_VALUED and len(values) < MOST_VALUES:
        values.append(value)
    elif name == Field.NOTE:
        values[0] = TypedValue(f"{values[0].value}\n\n{value.value}")
    elif not listed.ours:  # A merged contact's other website is with its other address.
        listed.problems.append(f"The {name} {value.value[:80]!r} was left out, since {values[0].value!r} came first.")


def _texts(cells: Cells, listed: ContactRow) -> Iterator[tuple[Field, str, str]]:
    """Each value as it is written, with its label."""
    is_organization = cells.get(ColumnUse.KIND, [""])[0].lower() == ORGANIZATION
    if name := _name(cells, turn=not (listed.ours or is_organization)):
        yield Field.NAME, name, ""
    for use, field_name in _FIRST_CELL_ALONE:
        if use in cells and cells[use][0]:
            yield field_name, cells[use][0].lower() if use == "kind" else cells[use][0], ""
    for use, field_name, label in _LISTS:
        if use in cells:
            yield from [(field_name, text, label) for cell in cells[use] for text in split_list(cell)]
    if address := _postal_address(cells):
        yield Field.ADDRESS, address, ""
    for cell in cells.get(ColumnUse.TWITTER, ()):
        yield Field.SOCIAL, cell if "/" in cell else f"https://x.com/{cell.lstrip('@')}", ""
    for cell in cells.get(ColumnUse.TAGS, ()):
        for tag in tags_in(cell, listed.check):
            if tag == DO_NOT_MAIL_LABEL:
                yield Field.DO_NOT_MAIL, YES.value, ""
            elif not (_LABELS_OF_PROGRAMS.fullmatch(tag) or (listed.ours and tag in tuple(Source))):
                yield Field.TAG, tag, ""
    for cell in cells.get(ColumnUse.NOTE, ()):
        yield Field.NOTE, re.sub(rf"(?m)^{OTHER_JOB}\S+@\S+: .*", "", cell) if listed.ours else cell, ""
    if not MARK_COLUMNS.isdisjoint(cells):
        yield from ((mark, YES.value, "") for mark in dict.fromkeys(marks_in(cells, listed.problems)))


def split_list(cell: str) -> list[str]:
    return [text for text in _BETWEEN_VALUES.split(cell) if text]


def tags_in(cell: str, check: RowCheck | None) -> list[str]:
    if cell.startswith('"') and (quoted := re.findall(r'"([^"]+)"', cell)):  # Mailchimp's
        return quoted
    tags = []
    # Where Google's mark parts them, as it does a card's categories, a bar is a part of its tag.
    for text in cell.split(":::") if ":::" in cell and not check else split_list(cell):
        is_whole = check.had(Field.TAG, text) if check else text != cell
        tags += [text] if is_whole else text.split(";" if ";" in text else ",")
    return [tag for text in tags if (tag := " ".join(text.split()))]


def phones_in(text: str, region: str) -> list[TypedValue]:
    try:
        return [_phone(text, region)]
    except Invalid:
        parts = _BETWEEN_PHONES.split(text)
        if len(parts) == 1 or not all(len(re.sub(r"\D", "", part)) >= 7 for part in parts):
            raise
        return [_phone(part, region) for part in parts]


@lru_cache(maxsize=4096)  # Colleagues share a switchboard.
def _phone(text: str, region: str) -> TypedValue:
    if ROUNDED_NUMBER.fullmatch(text):
        raise Invalid(f"A spreadsheet has rounded the phone {text!r}; format its column as text and enter it again.")
    text = _PAUSE.sub(" x", text.lstrip("'=").strip('"').removesuffix(".0"))
    try:
        return checked(Field.PHONE, text, region)
    except Invalid:
        if not (text.isdigit() and len(text) > 10):
            raise
        return checked(Field.PHONE, f"+{text}", region)  # A spreadsheet has made a number of it.


@lru_cache(maxsize=256)
def phone_use(label: str) -> ColumnUse:
    for words, use in (
        ("fax", ColumnUse.FAX),
        ("cell|mobil|iphone", ColumnUse.MOBILE),
        ("work|office|business", ColumnUse.WORK_PHONE),
        ("home", ColumnUse.HOME_PHONE),
    ):
        if re.search(words, label.lower()):
            return use
    return ColumnUse.PHONE


def _apply_extensions(listed: ContactRow, cells: list[str]) -> None:
    phones = listed.values.get(Field.PHONE, [])
    for text in [text for cell in cells for text in split_list(cell)]:
        whole = _WHOLE_PHONE.fullmatch(text)
        digits = whole[2] if whole else text.lstrip("extEXT#. ")
        places = (
            n for n, phone in enumerate(phones) if (phone.value == whole[1] if whole else phone.label != "mobile")
        )
        if (place := next(places, None)) is None or not re.fullmatch(r"\d{1,8}", digits):
            listed.problems.append(f"The extension {text[:80]!r} fits no phone in its row; write it after the number.")
        else:
            phones[place] = phones[place]._replace(extension=digits)


def _name(cells: Cells, *, turn: bool) -> str:
    whole = cells.get(ColumnUse.NAME, [""])[0]
    first = cells.get(ColumnUse.FIRST_NAME, [""])[0]
    if not whole and (parts := [cells[use][0] for use in _NAME_PARTS if use in cells]):
        return " ".join(parts)
    whole = whole or name_beside_address(cells.get(ColumnUse.EMAIL, [""])[0])
    if first and ColumnUse.LAST_NAME not in cells and first.casefold() not in whole.casefold() and " " not in whole:
        return f"{first} {whole}"  # "Vorname" and "Name"
    turned = _LAST_NAME_FIRST.fullmatch(whole) if turn and "," in whole else None
    return f"{turned[2]} {turned[1]}" if turned else whole


def _postal_address(cells: Cells) -> str:
    whole = cells.get(ColumnUse.ADDRESS, [""])[0].partition(":::")[0]
    street = ", ".join(cells.get(ColumnUse.STREET, ())).partition(":::")[0]
    rest = [cells[use][0].partition(":::")[0].strip() if use in cells else "" for use in _LAST_LINE]
    if whole and (street in whole if street else rest[0] and rest[0] in whole.partition(",")[2]):
        return joined_address(whole, "", "", "", "")
    street = ", ".join(filter(None, (whole, street)))
    return joined_address(street, *rest) if street or rest[0] else ""


def joined_address(street: str, city: str, region: str, postal_code: str, country: str) -> str:
    if region:
        last_line = [city, f"{region} {postal_code.zfill(5) if _lost_a_zero(region, postal_code) else postal_code}"]
    else:
        is_continental = postal_code[:1].isdigit() or "-" in postal_code
        last_line = [f"{postal_code} {city}" if is_continental else f"{city} {postal_code}"]
    return ", ".join([text for part in (*street.split("\n"), *last_line, country) if (text := part.strip(" ,\r"))])


def _lost_a_zero(region: str, postal_code: str) -> bool:
    """These states' ZIP codes begin with one, which a spreadsheet drops."""
    return postal_code.isdigit() and region in ("CT", "MA", "ME", "NH", "NJ", "PR", "RI", "VT")
