"""Attached vCards."""

from collections.abc import Iterator
from typing import NamedTuple

from gmail_ingest.contacts.claims import Claim, Field
from gmail_ingest.extract.fields.links import read_links
from gmail_ingest.extract.fields.name_parsing import read_name
from gmail_ingest.extract.fields.phones import NUMBER, HomeRegion, Locale
from gmail_ingest.mail.limits import MAX_TEXT_CHARACTERS
from gmail_ingest.mail.mime.addresses import find_addresses
from gmail_ingest.mail.vcard import VCardProperty, parse_vcards

_PHONE_LABELS = {"cell": "mobile", "work": "work", "home": "home"}
_READ = frozenset({"FN", "N", "ORG", "TITLE", "TEL", "EMAIL", "ADR", "URL", "X-SOCIALPROFILE"})
_MAX_PROPERTIES = 60
_MAX_VALUE_CHARACTERS = 1000


class AttachedCard(NamedTuple):
    emails: list[str]
    facts: list[Claim]


def read_vcards(text: str, region: HomeRegion) -> Iterator[AttachedCard]:
    for card in parse_vcards(text[:MAX_TEXT_CHARACTERS]):
        properties = [entry for entry in card if entry.name in _READ][:_MAX_PROPERTIES]
        properties.sort(key=lambda entry: entry.name == "N")  # FN comes first, and so wins.
        emails = [found.email for entry in properties if entry.name == "EMAIL" for found in find_addresses(entry.value)]
        places = (" ".join(entry.parts)[:_MAX_VALUE_CHARACTERS] for entry in properties if entry.name in ("ADR", "TEL"))
        locale = Locale("\n".join(places), emails, region)
        facts = [fact._replace(rule="vcard") for entry in properties for fact in _facts(entry, locale)]
        yield AttachedCard(emails, facts)


def _facts(entry: VCardProperty, locale: Locale) -> Iterator[Claim]:
    name = entry.name
    parts = [", ".join(part[:_MAX_VALUE_CHARACTERS].splitlines()) for part in entry.parts[:10]]
    line = f"{name}:{';'.join(parts)}"
    if name in ("FN", "N"):
        if person := read_name(parts[0] if name == "FN" else " ".join([*parts[1:3], parts[0]])):
            yield Claim(Field.NAME, person.full, line=line)
    elif name in ("ORG", "TITLE"):
        yield Claim(Field.ORGANIZATION if name == "ORG" else Field.TITLE, parts[0], line=line)
    elif name == "ADR":
        yield Claim(Field.ADDRESS, ", ".join(filter(None, parts)), line=line)
    elif name == "TEL" and "pager" not in entry.types:
        if (number := NUMBER.search(parts[0])) and (full := locale.read(number[0], labelled=True)):
            label = next((label for kind, label in _PHONE_LABELS.items() if kind in entry.types), "")
            yield (
                Claim(Field.FAX, full, line=line)
                if "fax" in entry.types
                else Claim(Field.PHONE, full, line=line, label=label)
            )
    elif name in ("URL", "X-SOCIALPROFILE"):
        yield from read_links(f"URL: {parts[0]}", (), any_site=True)
