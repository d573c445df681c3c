"""The pieces of a contact that other programs ask for, and that we keep whole or elsewhere."""

import re
from typing import NamedTuple

from gmail_ingest.contacts.card import Contact
from gmail_ingest.contacts.claims import PERSON
from gmail_ingest.extract.lexicon.words import read_generated, words_of

DO_NOT_MAIL_LABEL = "Do not mail"
OTHER_JOB = "Also at "  # begins the line of a note that tells of a merged contact's other address

_PARTICLES = "van|von|vom|zu|de|del|della|der|den|di|da|das|dos|du|la|le|ten|ter|al|el|bin|ibn|st\\."
_SAFE_TO_SPLIT = re.compile(
    rf"(?!(?i:dr|mrs?|ms|prof|rep|sen|rev|hon)\.? )([^\s,]+(?: [A-Z]\.?)*) "
    rf"((?:(?i:{_PARTICLES}) )*[^\s,]+(?:,? (?:Jr\.?|Sr\.?|II|III|IV))?)"
)
# East Asian names put the family name first, and one that begins with a particle is a family name alone.
_NO_GIVEN_NAME_FIRST = re.compile(rf"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]|(?:{_PARTICLES}) ")
_COUNTRY = r"(?:,? (?P<country>[^\d,]{2,40}))?"
_CITY = r"(?P<city>[^\d,]{2,40}?)"
_BRITISH_TOWN = (
    rf"{_CITY}(?:, (?P<region>[^\d,]{{2,20}}shire|(?:County|Co\.?) [^\d,]+|(?:East |West )?(?:Sussex|Midlands|Lothian)"
    r"|Greater (?:London|Manchester)|Berks|Bucks|Cornwall|Cumbria|Devon|Dorset|Essex|Fife|Hants|Herts|Kent|Merseyside"
    r"|Middlesex|Norfolk|Northumberland|Oxon|Rutland|Somerset|Suffolk|Surrey|Tyne (?:and|&) Wear))?"
)
_BRITISH_CODE = r"(?P<postal_code>[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2})"
_BRITAIN = r"(?P<country>UK|U\.K\.|United Kingdom|England|Scotland|Wales|Northern Ireland)"
_LAST_LINES = tuple(
    re.compile(rf"(?P<street>.+?), {line}")
    for line in (
        rf"{_CITY},? (?P<region>[A-Z]{{2,3}}|D\.C\.),? "
        rf"(?P<postal_code>\d{{4,5}}(?:-\d{{4}})?|[A-Z]\d[A-Z] ?\d[A-Z]\d){_COUNTRY}",
        rf"{_CITY}, (?P<region>[^\d,]{{4,20}}) (?P<postal_code>\d{{5}}(?:-\d{{4}})?){_COUNTRY}",
        rf"{_BRITISH_TOWN}, {_BRITAIN},? {_BRITISH_CODE}",
        rf"{_BRITISH_TOWN},? {_BRITISH_CODE}{_COUNTRY}",
        rf"(?P<postal_code>(?:[A-Z]{{1,2}}-)?\d{{4,5}}(?: [A-Z]{{2}})?) {_CITY}(?:, (?P<country>[^\d,]{{2,40}}))?",
    )
)
_POSTAL_CODE = re.compile(r", .*(?:\d{4}|\d[A-Z])")
_A_STREET = re.compile(
    r"(?i)\b(?:street|st|avenue|ave|road|rd|boulevard|blvd|drive|lane|way|broadway|building|suite(?: \w)?|floor|box)"
    r"\.?(?: [NS][EW])?$"
)
_COUNTRIES = {entry[:-3] for entry in read_generated("countries")} | {
    *("uk", "u k", "england", "scotland", "wales", "northern ireland", "great britain", "us", "u s", "usa", "u s a"),
    *("united states of america", "deutschland", "osterreich", "schweiz", "suisse", "svizzera", "espana", "italia"),
    *("nederland", "the netherlands", "belgique", "belgie", "danmark", "norge", "sverige", "suomi"),
}


class PostalParts(NamedTuple):
    street: str = ""
    city: str = ""
    region: str = ""
    postal_code: str = ""
    country: str = ""


def split_name(name: str) -> tuple[str, str]:
    """Only where that is safe. Otherwise the whole name stands first, and is shown as written."""
    if _NO_GIVEN_NAME_FIRST.match(name):
        return name, ""
    first, _, last = name.partition(" ")
    if len(first) > 4 and first.isalpha() and last.isalpha():  # most names, and too long for "Prof"
        return first, last
    match = _SAFE_TO_SPLIT.fullmatch(name)
    return (match[1], match[2]) if match else (name, "")


def first_and_last(contact: Contact) -> tuple[str, str]:
    """A shared mailbox has neither, so that no letter begins "Dear Acme Weekly"."""
    return split_name(contact["name"]) if contact["name"] and contact["kind"] == PERSON else ("", "")


def shown_first_and_last(contact: Contact) -> tuple[str, str]:
    """For address books, which have no other place for a shared mailbox's name."""
    return first_and_last(contact) if contact["kind"] == PERSON else (contact["name"] or "", "")


def split_address(address: str) -> PostalParts:
    """One whose last line has no known shape stands whole as the street."""
    for pattern in _LAST_LINES if "," in address and _POSTAL_CODE.search(address) else ():
        if (match := pattern.fullmatch(address)) and _is_plausible(found := PostalParts(**match.groupdict(""))):
            return found
    return PostalParts(address)


def _is_plausible(found: PostalParts) -> bool:
    """A house number can pass for a postal code, and a province for a country."""
    if _A_STREET.search(found.city) or _A_STREET.search(found.region):
        return False
    return not found.country or " ".join(words_of(found.country)) in _COUNTRIES


def postal_addresses(contact: Contact) -> list[str]:
    found = (contact["address"], *[details["address"] for details in contact["details"]])
    return list(dict.fromkeys(filter(None, found)))


def links(contact: Contact) -> list[str]:
    found = (contact["website"], *[details["website"] for details in contact["details"]], *contact["socials"])
    return list(dict.fromkeys(filter(None, found)))


def labels(contact: Contact) -> list[str]:
    return [*contact["feeds"], *contact["tags"], *[DO_NOT_MAIL_LABEL] * contact["doNotMail"]]


def other_jobs(contact: Contact) -> list[str]:
    """What each address of a merged contact says that the contact itself does not show."""
    lines = []
    for details in contact["details"]:
        theirs = (details["title"], details["organization"], details["address"], details["website"])
        shown = (contact["title"], contact["organization"], contact["address"], contact["website"])
        if any(value and value not in shown for value in theirs):
            lines.append(f"{details['email']}: {', '.join(filter(None, theirs))}")
    return lines


def note_with_other_jobs(contact: Contact) -> str:
    """Address books show one employer and one title."""
    if not contact["details"]:
        return contact["note"] or ""
    return "\n".join(filter(None, (contact["note"], *(OTHER_JOB + line for line in other_jobs(contact)))))
