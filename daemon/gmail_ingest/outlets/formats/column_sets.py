"""Rows for other programs, in the columns that column_sets.toml lists."""

import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from gmail_ingest.contacts.card import Contact
from gmail_ingest.outlets.formats import parts

_GROUP_LABELS = {"mobile": "Mobile", "work": "Work", "home": "Home", "": "Other"}

_Pieces = dict[str, list[str]]


@dataclass(frozen=True)
class ColumnSet:
    label: str
    joiner: str
    columns: dict[str, str]
    most_per_file: int | None = None
    byte_order_mark: bool = False

    def row_of(self, contact: Contact) -> list[str]:
        pieces: _Pieces = {}
        for source in self._sources:
            pieces |= source(contact, self.joiner)
        return [self.joiner.join(pieces[name][which]) for name, which in self._cells]

    @cached_property
    def _cells(self) -> list[tuple[str, slice]]:
        cells = []
        for name, _, number in (piece.partition(".") for piece in self.columns.values()):
            start = int(number.rstrip("+") or 1) - 1
            cells.append((name, slice(start, start + 1 if number.isdigit() else None)))
        return cells

    @cached_property
    def _sources(self) -> list[Callable[[Contact, str], _Pieces]]:
        """Those that this set needs, since every one costs time for each contact."""
        names = {name for name, _ in self._cells}
        return [
            _common,
            _for_address_books if "shown_first_name" in names else _for_mailings,
            _phones_by_label if "phone_groups" in names else _phones_by_use,
        ]


def _common(contact: Contact, _joiner: str) -> _Pieces:
    street, city, region, postal_code, country = parts.split_address(contact["address"] or "")
    return {
        "emails": contact["emails"],
        "organization": [contact["organization"] or ""],
        "title": [contact["title"] or ""],
        "website": [contact["website"] or ""],
        "address": [contact["address"] or ""],
        "street": [street],
        "city": [city],
        "region": [region],
        "postal_code": [postal_code],
        "country": [country],
    }


def _for_address_books(contact: Contact, joiner: str) -> _Pieces:
    first, last = parts.shown_first_and_last(contact)
    links = parts.links(contact)
    return {
        "shown_first_name": [first],
        "shown_last_name": [last],
        "labels": _apart(parts.labels(contact), joiner),
        "note": [parts.note_with_other_jobs(contact)],
        "links": _apart(links, joiner),
        "email_label": ["Work"],
        "address_label": ["Work"] if contact["address"] else [],
        "link_label": ["Work"] if links else [],
    }


def _for_mailings(contact: Contact, joiner: str) -> _Pieces:
    first, last = parts.first_and_last(contact)
    return {
        "first_name": [first],
        "last_name": [last],
        "tags": _apart(parts.labels(contact)[len(contact["feeds"]) :], joiner),
        "other_jobs": parts.other_jobs(contact),
    }


def _phones_by_use(contact: Contact, _joiner: str) -> _Pieces:
    phones = _phones(contact)
    business = [*phones.get("work", ()), *phones.get("", ())]
    mobiles, home = phones.get("mobile", []), phones.get("home", [])
    return {
        "phones": [*business, *mobiles, *home],
        "landlines": [*business, *home],
        "business_phones": business,
        "mobiles": mobiles,
        "home_phones": home,
        "faxes": contact["faxes"],
    }


def _phones_by_label(contact: Contact, joiner: str) -> _Pieces:
    groups = {_GROUP_LABELS[kind]: numbers for kind, numbers in _phones(contact).items()}
    if contact["faxes"]:
        groups["Work Fax"] = contact["faxes"]
    return {"phone_group_labels": list(groups), "phone_groups": [joiner.join(group) for group in groups.values()]}


def _phones(contact: Contact) -> dict[str, list[str]]:
    phones: dict[str, list[str]] = {}
    for phone in contact["phones"]:
        written = f"{phone} ext {extension}" if (extension := contact["phoneExtensions"].get(phone)) else phone
        phones.setdefault(contact["phoneTypes"].get(phone, ""), []).append(written)
    return phones


def _apart(values: list[str], joiner: str) -> list[str]:
    """So that one value is not read as two."""
    return [value.replace(joiner.strip(), " ") for value in values]


COLUMN_SETS = {
    name: ColumnSet(**table)
    for name, table in tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8")).items()
}
