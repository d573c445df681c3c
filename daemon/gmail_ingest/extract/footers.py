"""What the foot of a newsletter says of its publisher."""

import re
from collections.abc import Sequence

from gmail_ingest.contacts.claims import Field, Strength
from gmail_ingest.extract.affiliations import Evidence, is_phrase, weigh
from gmail_ingest.extract.cards import Fact
from gmail_ingest.extract.links import read_links
from gmail_ingest.extract.mailboxes import brands_of, domain_of
from gmail_ingest.extract.phones import NUMBER, Locale, read_phones
from gmail_ingest.extract.places import has_postcode, postal_addresses
from gmail_ingest.extract.signatures import is_prose, phrases_of

_OWNER = re.compile(
    r"(?:(?i:paid for (?:and authorized )?by) (?:the )?|(?:©|\([cC]\)|Copyright)[ ©\d,–-]{1,25}+(?:by )?)"
    r"((?:[^\s,.|·•(<]|\.(?=\S)|(?<=\b\w)\.|,? (?=Inc|LLC|Ltd)| (?![Aa]ll [Rr]ights|ALL RIGHTS|Alle Rechte|and not|AND NOT|P\.?O\.? |\d{3}|[-–|] ))++)"
)
_OUR_NUMBER = re.compile(
    r"(?:call|contact|reach|phone)(?: out to)? (?:us|me|(?:my|our)(?: [\w.,]+){0,3} (?:office|staff|team))\b[^.\n\d]{0,30}[\d(+][\d ().-]{9,16}"
)
_LABELLED = re.compile(r"\W*(?:Phone|Tel|Telefon|Telephone|Téléphone|Teléfono|Fon|T|P|Ph|Main|Office)\b", re.IGNORECASE)
_MAX_LINES = 70
_MAX_PROSE = 7


def read_footer(lines: Sequence[str], email: str, region: str) -> list[Fact]:
    footer = _footer(lines)
    brands = brands_of(domain_of(email))
    locale = Locale("\n".join(line[:200] for line in footer[-30:]), [email], region)
    addresses = list(postal_addresses(footer))
    facts = [Fact(Field.ADDRESS, address, footer[at]) for address, at in addresses][:1]
    for at, line in enumerate(footer):
        if len(line) > 400:
            continue
        if NUMBER.search(line):
            if any(map(has_postcode, footer[max(at - 3, 0) : at + 2])) or _LABELLED.match(line):
                if not is_prose(line) or has_postcode(line):
                    facts += read_phones(line, locale, footer[at - 1])
            elif ours := _OUR_NUMBER.search(line):
                facts += read_phones(ours[0], locale)
        if "http" in line or "www." in line:
            facts += read_links(line, brands, any_site=False)
    if owner := _owner(footer, [at for _, at in addresses], brands):
        facts.append(owner)
    return [fact._replace(strength=min(fact.strength, Strength.FAIR)) for fact in facts]


def _footer(lines: Sequence[str]) -> list[str]:
    """The last lines, back through the small print to where the articles end."""
    footer: list[str] = []
    prose = 0
    has_address = False
    for line in reversed(lines[-3 * _MAX_LINES :]):
        if not line:
            continue
        if len(line) > 90 and is_prose(line):
            prose += 3 if has_address else 1
        elif not has_address:
            has_address = has_postcode(line[:250])
        footer.append(line)
        if prose >= _MAX_PROSE or len(footer) >= _MAX_LINES:
            break
    return footer[::-1]


def _owner(footer: Sequence[str], address_lines: Sequence[int], brands: Sequence[str]) -> Fact | None:
    for line in reversed(footer):
        if ("©" in line or "aid for" in line or "AID FOR" in line or "opyright" in line) and (
            found := _OWNER.search(line[:400])
        ):
            owner = found[1].strip(" *")
            if is_phrase(owner) and len(owner) > 2 and not owner.islower() and not owner.lower().startswith("all "):
                return Fact(Field.ORGANIZATION, owner, line, strength=Strength.WEAK)
    for at in address_lines[-1:]:
        for line in reversed(footer[max(at - 2, 0) : at + 1]):
            for phrase in phrases_of(line[:250])[:1]:
                if weigh(phrase, brands) is Evidence.CERTAIN:
                    return Fact(Field.ORGANIZATION, phrase, line, strength=Strength.WEAK)
    return None
