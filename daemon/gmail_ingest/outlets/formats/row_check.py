"""The last cell of an exported row: a checksum of each value, by which an import tells what was edited since.

It reads `r<id>-<origin>-<version>-<marks>`. A mark is a letter for the column and six hexadecimal digits.
"""

import re
from datetime import datetime
from typing import NamedTuple
from zlib import crc32

from gmail_ingest.contacts.card import Contact
from gmail_ingest.contacts.claims import Field, moment_of

MOBILE, EXTENSION, OTHER_EMAIL = "mobile", "extension", "other_email"
# In users' files, so never to be changed.
_LETTERS: dict[str, str] = {
    Field.EMAIL: "i",
    OTHER_EMAIL: "j",
    Field.NAME: "n",
    Field.ORGANIZATION: "o",
    Field.TITLE: "t",
    Field.KIND: "k",
    Field.PHONE: "p",
    MOBILE: "m",
    EXTENSION: "x",
    Field.FAX: "q",
    Field.ADDRESS: "r",
    Field.WEBSITE: "w",
    Field.SOCIAL: "s",
    Field.TAG: "g",
    Field.NOTE: "z",
    Field.DO_NOT_MAIL: "u",
}
_CHECK = re.compile(r"r([0-9]{1,18})-([0-9a-f]{6})-([0-9a-f]{1,15})-((?:[g-z][0-9a-f]{6})+)")
_BY_KEY = [(_LETTERS[name], name.value) for name in Field if name in Contact.__annotations__ and name in _LETTERS]


class RowCheck(NamedTuple):
    contact_id: int
    origin: str  # tells this database's contact from another's with the same id
    version: int  # the moment at which the contact had last changed
    marks: str

    def had(self, name: str, value: str) -> bool:
        return _LETTERS[name] + _checksum(value) in self.marks

    def count(self, name: str) -> int:
        return self.marks.count(_LETTERS[name])


def origin_of(created_at: datetime) -> str:
    return _checksum(str(moment_of(created_at)))


def check_of(contact: Contact) -> str:
    marks = [letter + _checksum(value) for letter, key in _BY_KEY if (value := contact[key])]  # type: ignore[literal-required]
    for name, values in (
        (Field.PHONE, contact["phones"]),
        (MOBILE, [phone for phone, kind in contact["phoneTypes"].items() if kind == "mobile"]),
        (EXTENSION, [f"{phone} x{extension}" for phone, extension in contact["phoneExtensions"].items()]),
        (OTHER_EMAIL, contact["emails"][1:]),
        (Field.FAX, contact["faxes"]),
        (Field.SOCIAL, contact["socials"]),
        (Field.TAG, contact["tags"]),
        (Field.DO_NOT_MAIL, ["yes"] * contact["doNotMail"]),
    ):
        for value in values:
            marks.append(_LETTERS[name] + _checksum(value))
    origin = origin_of(datetime.fromisoformat(contact["createdAt"]))
    return f"r{contact['id']}-{origin}-{moment_of(datetime.fromisoformat(contact['updatedAt'])):x}-{''.join(marks)}"


def read_check(cell: str) -> RowCheck | None:
    match = _CHECK.fullmatch(cell.strip().lower())
    return RowCheck(int(match[1]), match[2], int(match[3], 16), match[4]) if match else None


def _checksum(value: str) -> str:
    """Blind to what saving a file does to spaces and line ends."""
    return f"{crc32(' '.join(value.split()).encode()) & 0xFFFFFF:06x}"
