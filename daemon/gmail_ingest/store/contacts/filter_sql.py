"""A ContactFilter as SQL, over `profiles` and `contact_dates`. Every value is an argument."""

import re
from typing import NamedTuple

from gmail_ingest.contacts.claims import Field
from gmail_ingest.contacts.search_keys import SearchLine, stored_form
from gmail_ingest.contacts.search_terms import Alternatives, SearchTerm, domain_term, search_terms, title_terms
from gmail_ingest.contacts.typed_values import checked
from gmail_ingest.store.contacts.contact_filter import ContactFilter
from gmail_ingest.store.postgres.searching import all_of, lexeme

FIRST_SEEN = "coalesce(first_seen, 'epoch')"
LAST_SEEN = "coalesce(last_seen, 'epoch')"
# Each is what an index of 0002_2_list.sql holds.
_SORT_KEYS = {
    "name": "left(split_part(search, E'\\n', 1), 40) COLLATE \"C\"",
    "organization": "coalesce(nullif(left(split_part(search, E'\\n', 2), 40), ''), chr(1114111)) COLLATE \"C\"",
    "firstSeen": FIRST_SEEN,
    "lastSeen": LAST_SEEN,
    "updatedAt": "updated_at",
    "createdAt": "id",
}


class SortOrder(NamedTuple):
    key: str
    is_descending: bool

    @classmethod
    def named(cls, sort: str) -> "SortOrder":
        return cls(_SORT_KEYS[sort.removeprefix("-")], sort.startswith("-"))

    @property
    def is_by_dates(self) -> bool:
        return self.key in (FIRST_SEEN, LAST_SEEN)

    def by(self, *columns: str) -> str:
        return ", ".join(column + " DESC" * self.is_descending for column in dict.fromkeys(columns))


class FilterSql:
    def __init__(self, wanted: ContactFilter) -> None:
        self.arguments: list[object] = []
        self.on_profiles: list[str] = []
        self.on_dates: list[str] = []
        self.on_id: list[str] = []
        self._facets: list[str] = []
        self._alternatives: list[Alternatives] = []
        for layer in wanted.layers:
            self._add_facets(layer)
            self._add_dates(layer)
            self._add_terms(search_terms(layer.search))
            self._add_terms(title_terms(layer.title))
            self._add_terms([[domain_term(layer.domain)]] if layer.domain else [])
            if layer.organization_id:
                root = (
                    f"SELECT coalesce(joined_into, id) FROM organizations WHERE id = {self.of(layer.organization_id)}"
                )
                self.on_id.append(f"id IN (SELECT contact_id FROM memberships WHERE organization_id = ({root}))")

    def of(self, value: object) -> str:
        """The placeholder for one more argument."""
        self.arguments.append(value)
        return f"${len(self.arguments)}"

    @property
    def is_everybody(self) -> bool:
        return not (self.on_profiles or self.on_dates or self.on_id)

    @property
    def where(self) -> str:
        return " AND ".join(["status = 'active'", *self.on_profiles, *self.on_dates, *self.on_id])

    @property
    def short_terms(self) -> list[str]:
        """Those that the index can serve only as prefixes, which is slow where they are common."""
        return [term.text for group in self._alternatives for terms in group for term in terms if len(term.text) < 3]

    def index_query(self, without: set[str]) -> str:
        """What the index `profiles_terms` holds for every contact that matches. Empty if it is of no help."""
        parts = list(map(lexeme, self._facets))
        for group in self._alternatives:
            parts.append("(" + " | ".join(f"({_lexemes(terms, without)})" for terms in group) + ")")
        return all_of(parts)

    def _add_facets(self, wanted: ContactFilter) -> None:
        if wanted.feed:
            self._facet(f"FEED {wanted.feed}", f"card -> 'feeds' ? {self.of(str(wanted.feed))}")
        if wanted.kind:
            self._facet(f"KIND {wanted.kind}", f"card ->> 'kind' = {self.of(wanted.kind)}")
        if wanted.has_phone is not None:
            condition = f"(card -> 'phones' <> '[]') = {self.of(wanted.has_phone)}"
            self._facet("PHONE true" if wanted.has_phone else "PHONE false", condition)
        for tag in (stored_form(checked(Field.TAG, typed, "").value) for typed in wanted.tags):
            tags = f"string_to_array({_line(SearchLine.TAGS)}, E'\\t')"
            self._facet(f"TAG {tag}", f"{self.of(tag)} = ANY({tags})")
        for key, inclusion in (("bounced", wanted.bounced), ("doNotMail", wanted.do_not_mail)):
            if inclusion == "only":
                self._facet(f"{key.upper()} true", f"card -> '{key}' = 'true'")
            elif inclusion == "exclude":
                self.on_profiles.append(f"card -> '{key}' <> 'true'")

    def _facet(self, indexed: str, condition: str) -> None:
        self._facets.append(indexed)
        self.on_profiles.append(condition)

    def _add_dates(self, wanted: ContactFilter) -> None:
        for conditions, comparison, moment in (
            (self.on_profiles, "updated_at >=", wanted.changed_since),
            (self.on_profiles, "created_at >=", wanted.created_since),
            (self.on_dates, f"first_seen IS NOT NULL AND {FIRST_SEEN} >=", wanted.first_seen_since),
            (self.on_dates, f"first_seen IS NOT NULL AND {FIRST_SEEN} <", wanted.first_seen_before),
            (self.on_dates, f"last_seen IS NOT NULL AND {LAST_SEEN} >=", wanted.last_seen_since),
            (self.on_dates, f"{LAST_SEEN} <", wanted.last_seen_before),
        ):
            if moment:
                conditions.append(f"{comparison} {self.of(moment)}")

    def _add_terms(self, alternatives: Alternatives) -> None:
        if alternatives:
            self._alternatives.append(alternatives)
            each = (" AND ".join(map(self._condition, terms)) for terms in alternatives)
            self.on_profiles.append("(" + " OR ".join(each) + ")")

    def _condition(self, term: SearchTerm) -> str:
        contains = "search LIKE " + self.of("%" + re.sub(r"[\\%_]", r"\\\g<0>", term.text) + "%")
        if not term.pattern:
            return contains
        return f'{contains} AND {_line(term.line) if term.line else "search"} COLLATE "C" ~ {self.of(term.pattern)}'


def _line(number: SearchLine) -> str:
    return f"split_part(search, E'\\n', {number:d})"


def _lexemes(terms: list[SearchTerm], without: set[str]) -> str:
    texts = [term.text for term in terms]
    found = [lexeme(text[start : start + 3]) for text in texts for start in range(len(text) - 2)]
    short = [text for text in texts if len(text) < 3]
    rare = [text for text in short if text not in without]
    return all_of(found + [lexeme(text, prefix=True) for text in (rare if rare or found else short)])
