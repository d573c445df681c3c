"""A ContactFilter as SQL, over `contact_index`. Every value is an argument."""

from typing import NamedTuple

from gmail_ingest.base.sources import Source
from gmail_ingest.contacts.claims import PERSON, Field
from gmail_ingest.contacts.search_keys import letters_in, stored_form
from gmail_ingest.contacts.search_terms import Alternatives, SearchTerm, domain_term, search_terms, title_terms
from gmail_ingest.contacts.typed_values import checked
from gmail_ingest.store.contacts.contact_filter import ContactFilter

LISTED = "profiles JOIN contact_index ON contact_id = id"

_FIRST_SEEN = "coalesce(first_seen, 'epoch')"
_LAST_SEEN = "coalesce(last_seen, 'epoch')"
# Each is what an index of 0003_1_search.sql holds.
_SORT_KEYS = {
    "name": r"left(split_part(search, E'\n', 1), 40)",
    "organization": r"coalesce(nullif(left(split_part(search, E'\n', 2), 40), ''), chr(1114111))",
    "firstSeen": _FIRST_SEEN,
    "lastSeen": _LAST_SEEN,
    "updatedAt": "changed_at",
    "createdAt": "contact_id",
}
# The bytes that a character of the search text can begin with.
_LETTERS = bytes(range(ord("a"), ord("z") + 1))
_NON_LETTERS = bytes([*b"\t\n", *range(0x20, ord("A")), *b"[\\]^_{|}~", *range(0xC2, 0xF5)])


class SortOrder(NamedTuple):
    key: str
    is_descending: bool

    @classmethod
    def named(cls, sort: str) -> "SortOrder":
        return cls(_SORT_KEYS[sort.removeprefix("-")], sort.startswith("-"))

    def by(self, *columns: str) -> str:
        return ", ".join(column + " DESC" * self.is_descending for column in dict.fromkeys(columns))


class FilterSql:
    def __init__(self, wanted: ContactFilter) -> None:
        self.arguments: list[object] = []
        self.conditions: list[str] = []  # the cheap ones
        self.searches: dict[str, Alternatives] = {}  # by their conditions
        self.members: list[str] = []  # queries for the ids of organizations' people
        for layer in wanted.layers:
            self._add_facets(layer)
            self._add_dates(layer)
            self._add_search(search_terms(layer.search))
            self._add_search(title_terms(layer.title))
            self._add_search([[domain_term(layer.domain)]] if layer.domain else [])
            if number := layer.organization_id:
                root = f"SELECT coalesce(joined_into, id) FROM organizations WHERE id = {self.of(number)}"
                self.members.append(f"SELECT contact_id FROM memberships WHERE organization_id = ({root})")

    def of(self, value: object) -> str:
        """The placeholder for one more argument."""
        self.arguments.append(value)
        return f"${len(self.arguments)}"

    @property
    def is_everybody(self) -> bool:
        return not (self.conditions or self.searches or self.members)

    @property
    def where(self) -> str:
        members = (f"contact_index.contact_id IN ({query})" for query in self.members)
        return " AND ".join([*self.conditions, *members, *self.searches]) or "true"

    def bounds(self, order: SortOrder) -> list[str]:
        """The conditions that say where a walk in this order begins and ends."""
        return [condition for condition in self.conditions if condition.startswith(order.key)]

    def matches(self, alternatives: Alternatives) -> str:
        return "(" + " OR ".join(" AND ".join(map(self._condition, terms)) for terms in alternatives) + ")"

    def _add_facets(self, wanted: ContactFilter) -> None:
        if wanted.feed:
            self.conditions.append(f"in_{Source(wanted.feed)}")
        if wanted.kind:
            self.conditions.append(f"is_person = {self.of(wanted.kind == PERSON)}")
        if wanted.has_phone is not None:
            self.conditions.append(f"has_phone = {self.of(wanted.has_phone)}")
        if wanted.tags:
            tags = [stored_form(checked(Field.TAG, typed, "").value) for typed in wanted.tags]
            self.conditions.append(f"tag_keys @> {self.of(tags)}")
        for column, inclusion in (("is_bounced", wanted.bounced), ("is_not_mailed", wanted.do_not_mail)):
            if inclusion in ("only", "exclude"):
                self.conditions.append(column if inclusion == "only" else f"NOT {column}")

    def _add_dates(self, wanted: ContactFilter) -> None:
        for comparison, moment in (
            ("changed_at >= {}", wanted.changed_since),
            ("added_at >= {}", wanted.created_since),
            (_FIRST_SEEN + " >= {} AND first_seen IS NOT NULL", wanted.first_seen_since),
            (f"{_FIRST_SEEN} < {{}} AND {_FIRST_SEEN} > 'epoch'", wanted.first_seen_before),
            (_LAST_SEEN + " >= {} AND last_seen IS NOT NULL", wanted.last_seen_since),
            (_LAST_SEEN + " < {}", wanted.last_seen_before),
        ):
            if moment:
                self.conditions.append(comparison.format(self.of(moment)))

    def _add_search(self, alternatives: Alternatives) -> None:
        if alternatives:
            self.searches[self.matches(alternatives)] = alternatives

    def _condition(self, term: SearchTerm) -> str:
        if len(term.text) == 1 and not term.pattern and (bit := letters_in(term.text)):
            return f"letters & {bit:d} <> 0"
        contains = f"strpos(search, {self.of(term.text)}) > 0"
        text = rf"split_part(search, E'\n', {term.line:d})" if term.line else "search"
        return f"{contains} AND {text} ~ {self.of(term.pattern)}" if term.pattern else contains


def by_trigrams(alternatives: Alternatives) -> str:
    """What the index `contact_index_trigrams` holds for every contact that matches. Empty if it is of no help."""
    each = list(map(_trigram_condition, alternatives))
    return "(" + " OR ".join(each) + ")" if all(each) else ""


def _trigram_condition(terms: list[SearchTerm]) -> str:
    texts = [(term.text.encode(), term.ends_word) for term in terms]
    whole = {int.from_bytes(text[start : start + 3]) for text, _ in texts for start in range(len(text) - 2)}
    conditions = [f"trigrams_of(search) @> ARRAY{sorted(whole)}"] if whole else []
    for text, ends_word in texts:
        if 2 <= len(text) <= 3 and (ends_word or not conditions):  # Short words need the byte after them.
            following = _NON_LETTERS if ends_word else _NON_LETTERS + _LETTERS
            conditions.append(f"trigrams_of(search) && ARRAY{[int.from_bytes(text[-2:]) << 8 | n for n in following]}")
    return " AND ".join(conditions)
