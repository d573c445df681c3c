"""The last cell of an exported row: a checksum of each value, by which an import tells what was edited since.

It reads `r<id>-<origin>-<version>-<marks>`. A mark is a letter for the column and six hexadecimal digits.
"""

import re
from datetime import datetime
from typing import NamedTuple
from zlib import crc32

from gmail_ingest.contacts.card import Contact
from gmail_ingest.contacts.claims import Field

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


class RowCheck(NamedTuple):
    contact_id: int
    origin: str  # tells this database's contact from another's with the same id
    version: int  # the moment at which the contact had last changed
    marks: str

    def had(self, name: str, value: str) -> bool:
        """Blind to what saving a file does to spaces and line ends."""
        letter = _LETTERS[name]
        return letter + _checksum(value) in self.marks or letter + _checksum(" ".join(value.split())) in self.marks

    def count(self, name: str) -> int:
        return self.marks.count(_LETTERS[name])


def origin_of(created_at: str) -> str:
    return _checksum(created_at)


def check_of(contact: Contact) -> str:
    """Written out with the letters themselves, since this is a third of an export's time."""
    marked = [
        *(("i", contact["email"]), ("n", contact["name"]), ("o", contact["organization"]), ("t", contact["title"])),
        *(("k", contact["kind"]), ("r", contact["address"]), ("w", contact["website"])),
        *(("z", contact["note"] and " ".join(contact["note"].split())), ("u", "yes" * contact["doNotMail"])),
    ]
    for phone in contact["phones"]:
        marked.append(("p", phone))
        if contact["phoneTypes"].get(phone) == "mobile":
            marked.append(("m", phone))
        if phone in contact["phoneExtensions"]:
            marked.append(("x", f"{phone} x{contact['phoneExtensions'][phone]}"))
    for letter, values in (
        ("j", contact["emails"][1:]),
        ("q", contact["faxes"]),
        ("s", contact["socials"]),
        ("g", contact["tags"]),
    ):
        for value in values:
            marked.append((letter, value))
    marks = "".join([letter + crc32(value.encode()).to_bytes(4)[1:].hex() for letter, value in marked if value])
    version = round(datetime.fromisoformat(contact["updatedAt"]).timestamp() * 1e6)
    return f"r{contact['id']}-{_checksum(contact['createdAt'])}-{version:x}-{marks}"


def read_check(cell: str) -> RowCheck | None:
    match = _CHECK.fullmatch(cell.strip().lower())
    return RowCheck(int(match[1]), match[2], int(match[3], 16), match[4]) if match else None


def _checksum(value: str) -> str:
    return crc32(value.encode()).to_bytes(4)[1:].hex()
