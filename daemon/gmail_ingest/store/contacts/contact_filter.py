"""Which contacts a list or an export holds."""

import re
from dataclasses import dataclass
from datetime import datetime

from gmail_ingest.base.folding import fold
from gmail_ingest.base.sources import Source
from gmail_ingest.store.postgres.searching import MOST_TERMS, lexeme

# Takes `ContactFilter.arguments`.
MATCHES = """
    status = 'active' AND search LIKE ALL($5::text[])
    AND ($1::text IS NULL OR card -> 'feeds' ? $1)
    AND ($2::text IS NULL OR card ->> 'kind' = $2)
    AND ($3::timestamptz IS NULL OR updated_at >= $3)
    AND ($4::boolean IS NULL OR card -> 'bounced' = to_jsonb($4))
"""

_PHONE = re.compile(r"(?<!\S)(?:tel:)?[(+]{0,2}[0-9][0-9\s().\-‐-―/]*[0-9](?!\S)")
_LEAST_PHONE_DIGITS = 5
_WHOLE_PHONE_DIGITS = 8


@dataclass(frozen=True)
class ContactFilter:
    feed: Source | None = None
    kind: str | None = None
    changed_since: datetime | None = None
    include_bounced: bool = False
    only_bounced: bool = False
    search: str = ""

    @property
    def bounced(self) -> bool | None:
        return True if self.only_bounced else None if self.include_bounced else False

    @property
    def terms(self) -> list[str]:
        """Each must stand somewhere in the name, organization, title, addresses or phones."""
        words = _PHONE.sub(_as_stored, fold(self.search)).split()
        terms = (word.strip('<>",;').removeprefix("mailto:") or word for word in words)
        return list(dict.fromkeys(terms))[:MOST_TERMS]

    @property
    def arguments(self) -> tuple[object, ...]:
        patterns = ["%" + re.sub(r"[\\%_]", r"\\\g<0>", term) + "%" for term in self.terms]
        return self.feed, self.kind, self.changed_since, self.bounced, patterns

    def lexemes(self, *, without: set[str]) -> list[str]:
        """What the index `profiles_terms` holds for every contact that matches."""
        facets = {"FEED": self.feed, "KIND": self.kind, "BOUNCED": "true" if self.only_bounced else None}
        found = [lexeme(f"{name} {value}") for name, value in facets.items() if value]
        for term in self.terms:
            found += [lexeme(term[start : start + 3]) for start in range(len(term) - 2)]
        short = [term for term in self.terms if len(term) < 3]
        rare = [term for term in short if term not in without]
        return found + [lexeme(term, prefix=True) for term in (rare if rare or found else short)]


def _as_stored(phone: re.Match[str]) -> str:
    """Phones are stored in E.164, which has no punctuation and none of the zeros that are dialled first."""
    digits = re.sub(r"\(0\)|[^0-9]", "", phone[0])
    if len(digits) < _LEAST_PHONE_DIGITS:
        return phone[0]
    return (digits.lstrip("0") or digits) if len(digits) >= _WHOLE_PHONE_DIGITS else digits
