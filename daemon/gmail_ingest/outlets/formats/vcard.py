"""A contact as a vCard 3.0, for files and for CardDAV."""

import re
from zlib import crc32

from gmail_ingest.contacts.card import Contact
from gmail_ingest.contacts.claims import ORGANIZATION
from gmail_ingest.outlets.formats import parts

UID_PREFIX = "gmail-ingest-"

_PHONE_TYPES = {"mobile": "CELL", "work": "WORK,VOICE", "home": "HOME,VOICE", "": "VOICE"}
_LINE_BREAKS = "\n\v\f\x85\u2028\u2029"  # Text pasted from other programs has the rarer ones.
_ESCAPES = {"\\": "\\\\", ",": "\\,", ";": "\\;", "\t": " ", **dict.fromkeys(_LINE_BREAKS, "\\n")}
_SPECIAL = re.compile(r"[\\,;\x00-\x1f\x7f\x85\u2028\u2029\ufffe\uffff]")
_LINE_BYTES = 75


def uid_of(contact: Contact) -> str:
    return uid_for(contact["id"], contact["createdAt"])


def uid_for(contact_id: int, created_at: str) -> str:
    """Steady for life. The time of its creation tells it from the same id in another database."""
    return f"{UID_PREFIX}{contact_id}-{crc32(created_at.encode()):08x}"


def vcard_of(contact: Contact) -> str:
    """It changes only when the contact's `updatedAt` does, and holds no character that XML forbids."""
    first, last = parts.shown_first_and_last(contact)
    lines = [
        "BEGIN:VCARD",
        "VERSION:3.0",
        f"UID:{uid_of(contact)}",
        f"FN:{_text(contact['name'] or contact['organization'] or contact['email'])}",
        f"N:{_text(last)};{_text(first)};;;",
    ]
    if contact["kind"] == ORGANIZATION:
        lines.append("X-ABSHOWAS:COMPANY")
    if contact["organization"]:
        lines.append(f"ORG:{_text(contact['organization'])}")
    if contact["title"]:
        lines.append(f"TITLE:{_text(contact['title'])}")
    lines += [f"EMAIL;TYPE=INTERNET:{_text(email)}" for email in contact["emails"]]
    for phone in contact["phones"]:
        # After a comma a phone pauses, and then dials the extension.
        pause = f"\\,{extension}" if (extension := contact["phoneExtensions"].get(phone)) else ""
        lines.append(f"TEL;TYPE={_PHONE_TYPES[contact['phoneTypes'].get(phone, '')]}:{phone}{pause}")
    lines += [f"TEL;TYPE=FAX:{fax}" for fax in contact["faxes"]]
    for address in parts.postal_addresses(contact):
        lines.append(f"ADR;TYPE=WORK:;;{';'.join(map(_text, parts.split_address(address)))}")
    lines += [f"URL:{''.join(filter(str.isprintable, link.split()))}" for link in parts.links(contact)]
    if labels := parts.labels(contact):
        lines.append(f"CATEGORIES:{','.join(map(_text, labels))}")
    if note := parts.note_with_other_jobs(contact):
        lines.append(f"NOTE:{_text(note)}")
    lines.append("END:VCARD\r\n")
    return "\r\n".join([line if len(line) <= _LINE_BYTES and line.isascii() else _folded(line) for line in lines])


def _text(value: str) -> str:
    return _SPECIAL.sub(_escaped, value)


def _escaped(special: re.Match[str]) -> str:
    return _ESCAPES.get(special[0], "")


def _folded(line: str) -> str:
    pieces = []
    while len(encoded := line.encode()) > _LINE_BYTES:
        pieces.append(encoded[:_LINE_BYTES].decode(errors="ignore"))  # never in mid-character
        line = " " + line[len(pieces[-1]) :]
    return "\r\n".join([*pieces, line])
