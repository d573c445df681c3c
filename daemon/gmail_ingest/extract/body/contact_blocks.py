"""An address that stands in a block of short lines under a name, which is read as a signature is."""

from collections.abc import Sequence
from itertools import takewhile

from gmail_ingest.contacts.claims import Claim, Field
from gmail_ingest.extract.body.lines import is_prose, phrases_of
from gmail_ingest.extract.body.signatures import read_block
from gmail_ingest.extract.fields import names
from gmail_ingest.extract.fields.name_parsing import Name, read_name
from gmail_ingest.extract.fields.phones import HomeRegion
from gmail_ingest.extract.fields.titles import is_title
from gmail_ingest.extract.headers.mailboxes import is_role

_MAX_LINES_ABOVE = 16
_MAX_LINES_BELOW = 8
_FIELDS = (Field.NAME, Field.TITLE, Field.ORGANIZATION, Field.PHONE, Field.FAX)


def read_contact_block(before: str, email: str, after: str, region: HomeRegion, *, is_last: bool) -> list[Claim]:
    """`before` and `after` reach to the neighbouring addresses. Only the last entry owns the lines below it."""
    *above, left = (line.strip() for line in before.split("\n"))
    right, *below = (line.strip() for line in after.split("\n"))
    own_line = f"{left} {email} {right}".strip()
    if is_role(email) or is_prose(own_line) or not above:
        return []
    lines = list(takewhile(lambda line: not is_prose(line), reversed(above[-_MAX_LINES_ABOVE:])))[::-1]
    found = _name_line([*lines, own_line], email)
    if not found or found[0] == len(lines):
        return []
    anchor, name = found
    rest = takewhile(
        lambda line: not (is_prose(line) or "©" in line or _name_of(line)), below[:_MAX_LINES_BELOW] if is_last else ()
    )
    block = [*lines[anchor:], own_line, *_first_paragraph(list(rest))]
    return [fact for fact in read_block(block, name, email, region) if fact.field in _FIELDS]


def _name_line(lines: Sequence[str], email: str) -> tuple[int, Name] | None:
    """The nearest name that the address spells, or else the nearest if it stands above a title."""
    named = [(at, name) for at, line in enumerate(lines) if (name := _name_of(line, email))]
    for at, name in reversed(named):
        if names.spells(email, name.full) and not names.is_anothers(email, name.full):
            return at, name
    for at, name in named[-1:]:
        below = next((line for line in lines[at + 1 :] if line), "")
        is_anothers = names.names_another(email) or names.looks_personal(email) or names.names_a_topic(email)
        if not is_anothers and any(map(is_title, [name.affiliation, below.partition(",")[0]])):
            return at, name
    return None


def _name_of(line: str, email: str = "") -> Name | None:
    is_plain = 4 < len(line) < 100 and ":" not in line[:30] and " 20" not in line[:20]  # not an event and its year
    name = read_name(next(iter(phrases_of(line)), "")) if is_plain else None
    return name if name and names.is_person(name.full, email) else None


def _first_paragraph(lines: list[str]) -> list[str]:
    return lines[: lines.index("")] if "" in lines else lines
