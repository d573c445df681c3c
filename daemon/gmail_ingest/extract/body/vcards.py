"""Attached vCards, versions 2.1 to 4."""

import binascii
import re
from collections.abc import Iterator
from typing import NamedTuple

from gmail_ingest.contacts.claims import Claim, Field
from gmail_ingest.extract.fields.links import read_links
from gmail_ingest.extract.fields.names import read_name
from gmail_ingest.extract.fields.phones import NUMBER, Locale
from gmail_ingest.mail.mime.addresses import find_addresses
from gmail_ingest.mail.mime.charsets import decode

_CARD = re.compile(r"^BEGIN:VCARD", re.IGNORECASE | re.MULTILINE)
_PROPERTY = re.compile(
    r"^(?:\w{1,20}\.)?(FN|N|ORG|TITLE|TEL|EMAIL|ADR|URL|X-SOCIALPROFILE)(;[^:\n]{0,200})?:(.{0,1000})",
    re.IGNORECASE | re.MULTILINE,
)
_SOFT_BREAK = re.compile(r"=\n(?![A-Za-z-]{1,20}[:;])")
_COMPONENT = re.compile(r"(?<!\\);")
_PHONE_LABELS = {"cell": "mobile", "work": "work", "home": "home"}
_MAX_PROPERTIES = 60


class VCard(NamedTuple):
    emails: list[str]
    facts: list[Claim]


def read_vcards(text: str, region: str) -> Iterator[VCard]:
    text = _SOFT_BREAK.sub("", text.replace("\r", "")).replace("\n ", "").replace("\n\t", "")
    for card in _CARD.split(text)[1:]:
        properties = [
            (name.upper(), options.lower(), _decoded(value, options.lower()))
            for name, options, value in _PROPERTY.findall(card)[:_MAX_PROPERTIES]
        ]
        properties.sort(key=lambda entry: entry[0] == "N")  # FN comes first, and so wins.
        emails = [found.email for name, _, value in properties if name == "EMAIL" for found in find_addresses(value)]
        locale = Locale("\n".join(value for name, _, value in properties if name in ("ADR", "TEL")), emails, region)
        yield VCard(emails, [fact for entry in properties for fact in _facts(*entry, locale)])


def _decoded(value: str, options: str) -> str:
    if "quoted-printable" not in options:
        return value
    return decode(binascii.a2b_qp(value.encode()), options.partition("charset=")[2].partition(";")[0])


def _facts(name: str, options: str, value: str, locale: Locale) -> Iterator[Claim]:
    line = f"{name}:{value}"
    parts = [re.sub(r"\\(.)", r"\1", re.sub(r"\\[nN]|\r?\n", ", ", part)).strip() for part in _COMPONENT.split(value)]
    if name in ("FN", "N"):
        if person := read_name(parts[0] if name == "FN" else " ".join([*parts[1:3], parts[0]])):
            yield Claim(Field.NAME, person.full, line=line)
    elif name in ("ORG", "TITLE"):
        yield Claim(Field.ORGANIZATION if name == "ORG" else Field.TITLE, parts[0], line=line)
    elif name == "ADR":
        yield Claim(Field.ADDRESS, ", ".join(filter(None, parts)), line=line)
    elif name == "TEL" and "pager" not in options:
        if (number := NUMBER.search(value)) and (full := locale.read(number[0], labelled=True)):
            label = next((label for kind, label in _PHONE_LABELS.items() if kind in options), "")
            yield (
                Claim(Field.FAX, full, line=line)
                if "fax" in options
                else Claim(Field.PHONE, full, line=line, label=label)
            )
    elif name in ("URL", "X-SOCIALPROFILE"):
        yield from read_links(f"URL: {parts[0]}", (), any_site=True)
