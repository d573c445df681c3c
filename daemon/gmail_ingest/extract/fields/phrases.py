"""What the words of a short phrase say of it, whatever it may turn out to be."""

import re
from functools import lru_cache

from cleanco.termdata import terms_by_type

from gmail_ingest.extract.lexicon.vocabulary import (
    COMMON_GIVEN_NAMES,
    GIVEN_NAMES,
    JOINING_WORDS,
    SENTENCE_WORDS,
    SURNAMES,
    is_ordinary,
)
from gmail_ingest.extract.lexicon.words import WordList, read_entries, squeeze, words_of

JOBS = WordList("titles")
INSTITUTIONS = WordList("institutions")
BUSINESSES = WordList("businesses")
DEPARTMENTS = WordList("departments")
LEGAL_FORMS = frozenset(read_entries("legal_forms"))
ORNAMENT = re.compile("[\u2190-\u23a0\u23b0-\u24ff\u2503-\u2bff\ufe0f\U0001f000-\U0001faff]")

_BODIES = WordList("institutions", "businesses", "departments")
# Without their dots, many of the world's forms are ordinary words or initials.
_DOTTED_FORMS = tuple(
    f" {form}" for forms in terms_by_type.values() for form in forms if form.count(".") > 1 or " bhd" in form
)
_LEADING_FORMS = ("ООО ", "АО ", "ПАО ", "ЗАО ", "ОАО ", "ТОВ ", "PT ", "PT. ", "UAB ", "(株)", "（株）", "㈱", "(주)")
_UNSPACED_FORMS = re.compile("有限公司|有限责任公司|株式会社|有限会社|合同会社|주식회사")
_CODE_OR_SENTENCE = re.compile(
    r"[:：=;?!{}<>\[\]\\$%#_@`]|\d{5}|[a-z]{5}\. [A-Z]|\.\.|\(\)|\w\.(?:com|org|net|edu|gov)/|www\.|^[\"“]|[，。！]"
)
_PORTUGUESE_OF = re.compile(r" do (?=[A-ZÀ-Þ])")
_SPEAKER = re.compile(r"\bI(?:['’]| [a-z])")
_PART = re.compile(r"[^\s,，]+")
_OFFICE = (
    r"(?:U\.? ?S\.? |United States |(?:[A-Z][a-z]+ ){0,2}State )?"
    r"(?:Rep\.?|Sen\.?|Gov\.|Representative|Senator|Congress(?:wo)?man|"
    r"Congressmember|Governor|Mayor|Delegate|Alder(?:wo)?man|Speaker|(?:Assembly|Council) ?(?:[Mm]ember|(?:wo)?man)|"
    r"(?:(?:Senate|House|Assembly) )?(?:Majority|Minority|Democratic|Republican) (?:Leader|Whip)|Attorney General|"
    r"Lt\. Gov(?:\.|ernor))"
)
_OFFICEHOLDER = re.compile(rf"{_OFFICE} ((?:[A-ZÀ-Þ][\w.'’-]* ?){{1,4}})")
_PARLIAMENTARIAN = re.compile(r"(?:[A-ZÀ-Þ][\w.'’-]+ ){2,4}(?:MP|MSP|MEP|MLA|TD)")
OFFICE_OF = re.compile(r"^(?:The )?Office of (?:the )?")


def has_legal_form(phrase: str) -> bool:
    if not phrase.isascii() and _UNSPACED_FORMS.search(phrase):
        return len(phrase) > 5
    if phrase.startswith(_LEADING_FORMS) or (phrase[-1:] == "." and phrase.lower().endswith(_DOTTED_FORMS)):
        return True
    return any(is_legal_form(part) for part in _PART.findall(phrase)[1:][-3:])


@lru_cache(maxsize=2048)
def is_legal_form(part: str) -> bool:
    key = squeeze(part)
    return (
        key == "coltd"
        or part == "A/S"
        or (key in LEGAL_FORMS and (len(part) > 2 or part.isupper() or part in ("Oy", "Co")))
    )


def names_a_body(phrase: str) -> bool:
    words = words_of(phrase)
    return _BODIES.occurs_in(words) or (len(words) > 1 and words[-1] in LEGAL_FORMS and has_legal_form(phrase))


def names_an_officeholder(phrase: str) -> bool:
    """Legislative staff name their employer so: Rep. Dana Orr, or Dana Orr MP."""
    if _PARLIAMENTARIAN.fullmatch(phrase):
        return not JOBS.occurs_in(words_of(phrase))
    found = _OFFICEHOLDER.match(phrase)
    return bool(found and not all(is_ordinary(word) and word not in SURNAMES for word in words_of(found[1])[:2]))


def names_an_office(phrase: str) -> bool:
    return names_an_officeholder(OFFICE_OF.sub("", phrase))


def sentence_words(phrase: str) -> list[str]:
    """As they are written, and without acronyms."""
    if SENTENCE_WORDS.isdisjoint(words_of(phrase)):
        return []
    parts = [
        part for part in re.findall(r"[^\W_]+", _PORTUGUESE_OF.sub(" ", phrase)) if squeeze(part) in SENTENCE_WORDS
    ]
    return [
        part for part in parts if not part.isupper() or (phrase.isupper() and part != "US") or _SPEAKER.search(phrase)
    ]


def is_garble(phrase: str) -> bool:
    """Too long for a name, or punctuated as a sentence or as code."""
    return not 0 < len(words_of(phrase)) <= 14 or bool(_CODE_OR_SENTENCE.search(phrase))


def is_phrase(text: str) -> bool:
    """Short, and neither a sentence nor code."""
    return not is_garble(text) and not any(word.islower() for word in sentence_words(text))


def lower_case_words(phrase: str) -> int:
    return sum(part.islower() and part[0].isalpha() and squeeze(part) not in JOINING_WORDS for part in phrase.split())


def is_given_and_surname(words: tuple[str, ...]) -> bool:
    if not 1 < len(words) < 4 or words[1] == "s" or words[0] not in GIVEN_NAMES:
        return False
    return words[-1] in SURNAMES or (words[0] in COMMON_GIVEN_NAMES and not is_ordinary(words[-1]))
