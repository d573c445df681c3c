"""What somebody means by what they type into a search. Patterns suit both Python and PostgreSQL."""

import re
from typing import NamedTuple

from gmail_ingest.base.errors import Invalid
from gmail_ingest.contacts.search_keys import SearchLine, searchable, stored_form

MOST_SEARCH_TERMS = 32

_OR = re.compile(r"(?<=\S)\s+(?:OR|\|)\s+(?=\S)")
_OR_IN_TITLES = re.compile(r"(?i)\bor\b|[,;|]")
_PHONE = re.compile(r"(?<!\S)(?:tel:)?[(+]{0,2}[0-9][0-9\s().\-‐-―/]*[0-9](?!\S)")
_AREA_CODE = re.compile(r"\((0?)([1-9][0-9]{0,4})\)([0-9]*)")
_COUNTRY_CODE = r"\+([17]|2[07]|3[0-469]|4[013-9]|5[1-8]|6[0-6]|8[1246]|9[0-58]|(2[1-69]|3[578]|42|5[09]|6[7-9]|8[0578]|9[679])[0-9])"  # noqa: E501
_LEAST_PHONE_DIGITS = 5
_WHOLE_PHONE_DIGITS = 8
_LONGEST_ABBREVIATION = 3


class SearchTerm(NamedTuple):
    text: str  # stands in the search text of every contact that matches
    pattern: str = ""  # a regular expression that must match too
    line: SearchLine | None = None  # where the pattern must match
    ends_word: bool = False  # No letter from a to z follows the text.

    def is_in(self, text: str) -> bool:
        return self.text in text and bool(re.search(self.pattern, text))


Alternatives = list[list[SearchTerm]]  # All the terms of any one must match.


def search_terms(typed: str) -> Alternatives:
    return _checked([_terms(searchable(part)) for part in _OR.split(typed)])


def search_words(typed: str) -> list[str]:
    """For the lists that hold only names, addresses and domains. All must match."""
    words = (word.strip('<>"“”,;').removeprefix("mailto:").lstrip("@") for word in searchable(typed).split())
    return [term.text for terms in _checked([[SearchTerm(word) for word in words]]) for term in terms]


def title_terms(typed: str) -> Alternatives:
    """ "press" finds Pressesprecher and not Express, and "PR" does not find President."""
    parts = (re.findall(r"[^\s\"“”()/]+", searchable(part)) for part in _OR_IN_TITLES.split(typed))
    return _checked([[_title_word(stored_form(word)) for word in words] for words in parts])


def domain_term(domain: str) -> SearchTerm:
    """An address there, or at one of its subdomains."""
    return SearchTerm(domain := searchable(domain), _at(domain) + r"(\t|$)", SearchLine.EMAILS, ends_word=True)


def _checked(alternatives: Alternatives) -> Alternatives:
    if sum(map(len, alternatives)) > MOST_SEARCH_TERMS:
        raise Invalid(f"That search has too many words; give {MOST_SEARCH_TERMS} at most.")
    return [terms for terms in alternatives if terms]


def _terms(text: str) -> list[SearchTerm]:
    words = map(stored_form, _PHONE.sub(_as_stored, text).split())
    return list(map(_term, dict.fromkeys(word.strip('<>"“”,;').removeprefix("mailto:") or word for word in words)))


def _term(word: str) -> SearchTerm:
    if word.startswith("@") and len(word) > 1:
        return SearchTerm(word[1:], _at(word[1:]))
    if area := _AREA_CODE.fullmatch(word):
        trunk, code, rest = area.groups()
        country = r"\+[17]" if len(code) == 3 and not trunk else _COUNTRY_CODE + "0?"  # Italy keeps its zero.
        return SearchTerm(code + rest, f"{country}{code}{rest}|{re.escape(word)}")
    return SearchTerm(word)


def _at(domain: str) -> str:
    return rf"@(\S*\.)?{re.escape(domain)}"


def _title_word(word: str) -> SearchTerm:
    start = "(^|[^a-z0-9])" if word[0].isascii() else ""
    end = "([^a-z]|$)" if word.isascii() and len(word) <= _LONGEST_ABBREVIATION else ""
    return SearchTerm(word, start + re.escape(word) + end, SearchLine.TITLES, ends_word=bool(end))


def _as_stored(phone: re.Match[str]) -> str:
    """Phones are stored in E.164, which has no punctuation and none of the zeros that are dialled first."""
    digits = re.sub(r"\(0\)|[^0-9]", "", phone[0])
    if len(digits) >= _WHOLE_PHONE_DIGITS:
        return digits.lstrip("0") or digits
    if _AREA_CODE.fullmatch(begun := re.sub(r"[^0-9()]", "", phone[0])):
        return begun
    return digits if len(digits) >= _LEAST_PHONE_DIGITS else phone[0]
