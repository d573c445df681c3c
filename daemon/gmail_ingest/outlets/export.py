"""The export formats. Each turns contacts into text a batch at a time, so that any number streams."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import orjson

from gmail_ingest.contacts.card import Contact


class Format(NamedTuple):
    media_type: str
    extension: str
    opening: str
    render: Callable[[Iterable[Contact]], str]


# A cell starts at the start of a value, or after whichever separator the reader's Excel expects.
_BEFORE_FORMULA = re.compile(r"""[,;\t\r\n](?=[\s"]*[=+\-@＝＋－＠])""")
_SPREADSHEET_COLUMNS = (
    *("email", "name", "organization", "title", "kind", "phones", "mobile", "fax", "address", "website"),
    *("socials", "other_emails", "feeds", "bounced", "first_seen", "last_seen", "id"),
)
_GOOGLE_PHONE_TYPES = {"mobile": "Mobile", "work": "Work", "home": "Home", "": "Other"}
_GOOGLE_COLUMNS = (
    *("First Name", "Last Name", "Organization Name", "Organization Title", "Labels"),
    *("E-mail 1 - Label", "E-mail 1 - Value", "Address 1 - Label", "Address 1 - Formatted"),
    *("Website 1 - Label", "Website 1 - Value"),
    *(f"Phone {number} - {part}" for number in range(1, 6) for part in ("Label", "Value")),
)
_VCARD_PHONE_TYPES = {"mobile": "CELL", "work": "WORK,VOICE", "home": "HOME,VOICE", "": "VOICE"}
_VCARD_ESCAPES = str.maketrans({"\\": "\\\\", ",": "\\,", ";": "\\;", "\n": "\\n", "\r": ""})
_VCARD_LINE_BYTES = 75


def _as_text(value: str | None) -> str:
    """An apostrophe keeps a spreadsheet from evaluating a cell, or making a number of a phone."""
    return _BEFORE_FORMULA.sub(_with_apostrophe, "," + value)[1:] if value else ""


def _with_apostrophe(separator: re.Match[str]) -> str:
    return separator[0] + "'"


def _csv(rows: Iterable[Iterable[object]], delimiter: str = ",") -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue()


def _spreadsheet_row(contact: Contact) -> Iterable[object]:
    mobiles = [phone for phone, kind in contact["phoneTypes"].items() if kind == "mobile"]
    texts = (
        *(contact["email"], contact["name"], contact["organization"], contact["title"], contact["kind"]),
        *(" | ".join(contact["phones"]), " | ".join(mobiles), " | ".join(contact["faxes"])),
        *(contact["address"], contact["website"], " | ".join(contact["socials"]), " | ".join(contact["emails"][1:])),
    )
    dates = ((contact["firstSeen"] or "")[:10], (contact["lastSeen"] or "")[:10])
    return (
        *map(_as_text, texts),
        " | ".join(contact["feeds"]),
        "yes" if contact["bounced"] else "no",
        *dates,
        contact["id"],
    )


def _spreadsheet(delimiter: str) -> Format:
    # Without the byte-order mark Excel misreads accents.
    opening = "\ufeff" + _csv([_SPREADSHEET_COLUMNS], delimiter)
    return Format("text/csv", "csv", opening, lambda contacts: _csv(map(_spreadsheet_row, contacts), delimiter))


def _given_and_family(contact: Contact) -> tuple[str, str]:
    """Split only where that is safe. Otherwise the whole name stands first, and is shown as written."""
    name = contact["name"] or ""
    words = name.split()
    plain = len(words) == 2 or (len(words) == 3 and len(words[1].rstrip(".")) == 1 and words[1].isupper())
    return (" ".join(words[:-1]), words[-1]) if plain and contact["kind"] == "person" else (name, "")


def _links(contact: Contact) -> list[str]:
    return [link for link in (contact["website"], *contact["socials"]) if link]


def _google_row(contact: Contact) -> Iterable[object]:
    def cell(*values: str | None) -> str:
        return " ::: ".join(_as_text(value).replace(":::", ":") for value in values)  # Google's separator

    def labelled(label: str, value: str) -> tuple[str, str]:
        return (label, value) if value else ("", "")

    phones: dict[str, list[str]] = {}
    for phone in contact["phones"]:
        phones.setdefault(_GOOGLE_PHONE_TYPES[contact["phoneTypes"].get(phone, "")], []).append(phone)
    if contact["faxes"]:
        phones["Work Fax"] = contact["faxes"]
    row = [
        *map(cell, (*_given_and_family(contact), contact["organization"], contact["title"])),
        cell(*contact["feeds"]),
        *labelled("Work", cell(*contact["emails"])),
        *labelled("Work", cell(contact["address"])),
        *labelled("Work", cell(*_links(contact))),
        # Google would keep an apostrophe, and a plus with digits is harmless.
        *(part for label, numbers in phones.items() for part in (label, " ::: ".join(numbers))),
    ]
    return row + [""] * (len(_GOOGLE_COLUMNS) - len(row))


def _vcard_lines(contact: Contact) -> Iterator[str]:
    def text(value: str) -> str:
        return value.translate(_VCARD_ESCAPES)

    given, family = _given_and_family(contact)
    yield "BEGIN:VCARD"
    yield "VERSION:3.0"
    yield f"FN:{text(contact['name'] or contact['organization'] or contact['email'])}"
    yield f"N:{text(family)};{text(given)};;;"
    if contact["kind"] == "organization":
        yield "X-ABSHOWAS:COMPANY"
    if contact["organization"]:
        yield f"ORG:{text(contact['organization'])}"
    if contact["title"]:
        yield f"TITLE:{text(contact['title'])}"
    yield from (f"EMAIL;TYPE=INTERNET:{text(email)}" for email in contact["emails"])
    for phone in contact["phones"]:
        yield f"TEL;TYPE={_VCARD_PHONE_TYPES[contact['phoneTypes'].get(phone, '')]}:{phone}"
    yield from (f"TEL;TYPE=FAX:{fax}" for fax in contact["faxes"])
    if contact["address"]:
        yield f"ADR;TYPE=WORK:;;{text(contact['address'])};;;;"
    yield from (f"URL:{''.join(link.split())}" for link in _links(contact))
    if contact["feeds"]:
        yield f"CATEGORIES:{','.join(contact['feeds'])}"
    yield "END:VCARD"


def _folded(line: str) -> str:
    pieces = []
    while len(encoded := line.encode()) > _VCARD_LINE_BYTES:
        pieces.append(encoded[:_VCARD_LINE_BYTES].decode(errors="ignore"))  # never in mid-character
        line = " " + line[len(pieces[-1]) :]
    return "\r\n".join([*pieces, line, ""]) if pieces else line + "\r\n"


def _vcards(contacts: Iterable[Contact]) -> str:
    return "".join(_folded(line) for contact in contacts for line in _vcard_lines(contact))


def _json_lines(contacts: Iterable[Contact]) -> str:
    return b"".join(orjson.dumps(contact, option=orjson.OPT_APPEND_NEWLINE) for contact in contacts).decode()


FORMATS = {
    "csv": _spreadsheet(","),
    "csv-semicolon": _spreadsheet(";"),
    "google": Format("text/csv", "csv", _csv([_GOOGLE_COLUMNS]), lambda contacts: _csv(map(_google_row, contacts))),
    "vcard": Format("text/vcard", "vcf", "", _vcards),
    "jsonl": Format("application/x-ndjson", "jsonl", "", _json_lines),
}
