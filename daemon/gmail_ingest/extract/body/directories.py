"""A long list of addresses, one to a row. Its rows are read by their cells, which is several times quicker."""

import re
from functools import lru_cache

from gmail_ingest.contacts.claims import Claim, Field, Strength
from gmail_ingest.extract.fields import names
from gmail_ingest.extract.fields.organizations import score_organization
from gmail_ingest.extract.fields.phones import NUMBER, Locale, read_phones
from gmail_ingest.extract.fields.phrases import INSTITUTIONS, is_legal_form
from gmail_ingest.extract.fields.titles import is_title
from gmail_ingest.extract.headers.mailboxes import is_role

MIN_ENTRIES = 40

_CELL_BORDER = re.compile(r"[,;|\t<>()• ](?:(?<! )|[-–] | )")
_PLAIN_NAME = re.compile(r"([A-Z][a-z]+) (?:[A-Z]\.? )?([A-Z][a-z]+)")
_PLAIN_WORDS = re.compile(r"(?:[A-Z][a-z]+ ){1,3}([A-Z][a-z]+)")
_DIGIT = re.compile(r"\d")


def read_entry(before: str, after: str, email: str, line: str, locale: Locale) -> list[Claim] | None:
    """`before` and `after` reach to the neighbouring addresses. None where the entry is more than a plain row."""
    above, _, left = before.rpartition("\n")
    right, has_end, below = after.partition("\n")
    if "\n" in above.strip() or "\n" in below.strip() or ":" in left:
        return None
    cells = [cell for text in _CELL_BORDER.split(left) if (cell := text.strip(" *-\"'"))]
    if not cells:
        return None if right.strip(" >),;") else []
    if not _is_their_name(cells[0], email) or (right.strip(" >),;") and not has_end and _DIGIT.search(right)):
        return None
    facts = [Claim(Field.NAME, cells[0], strength=Strength.FAIR, line=line, rule="directory_row")]
    for cell in cells[1:]:
        if field := _field_of(cell):
            facts.append(Claim(field, cell, strength=Strength.FAIR, line=line, rule="directory_row"))
        elif not NUMBER.search(cell):
            return None
    for text in (left, right) if has_end else (left,):
        if text and _DIGIT.search(text):
            facts += [fact._replace(strength=Strength.FAIR, line=line) for fact in read_phones(text, locale)]
    return facts


def _is_their_name(cell: str, email: str) -> bool:
    plain = _PLAIN_NAME.fullmatch(cell)
    if not plain or is_role(email) or not (names.is_name_word(plain[1]) and names.is_name_word(plain[2])):
        return False
    return plain[2].lower() in email.partition("@")[0] or names.is_person(cell, email)


@lru_cache(maxsize=512)
def _field_of(cell: str) -> Field | None:
    if is_legal_form(cell) or _DIGIT.search(cell):
        return None
    plain = _PLAIN_WORDS.fullmatch(cell)
    if plain and plain[1].lower() in INSTITUTIONS:
        return Field.ORGANIZATION
    return Field.TITLE if is_title(cell) else Field.ORGANIZATION if score_organization(cell).passes else None
