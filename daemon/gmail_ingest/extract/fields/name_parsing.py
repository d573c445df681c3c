"""Parting a name from its honorifics, degrees and asides, and putting it in natural order and case."""

import re
from functools import lru_cache
from typing import NamedTuple

from gmail_ingest.base.folding import fold
from gmail_ingest.extract.fields.phrases import is_legal_form, names_a_body
from gmail_ingest.extract.fields.titles import is_title
from gmail_ingest.extract.lexicon.vocabulary import COMMON_GIVEN_NAMES, GIVEN_NAMES, SURNAMES
from gmail_ingest.extract.lexicon.words import read_entries, squeeze, words_of

ALSO_NAMES = frozenset(read_entries("also_names"))
HONORIFICS = frozenset(read_entries("honorifics"))
_OFFICES = frozenset(map(words_of, read_entries("offices")))
DEGREES = frozenset(read_entries("degrees"))
PARTICLES = frozenset(read_entries("name_particles"))
GENERATIONS = frozenset(["jr", "sr", "ii", "iii", "iv"])
# In another case, some of these are surnames.
_SHORT_DEGREES = frozenset(["MA", "MS", "BA", "BS", "PE", "MP", "KC", "QC", "PEng", "MEng", "BEng", "CEng"])
_OFFICE_PREFIXES = frozenset(read_entries("office_prefixes"))
_OFFICE_OPENINGS = frozenset(office[0] for office in _OFFICES)
_SPECIAL_WORDS = HONORIFICS.union(
    _OFFICE_OPENINGS, _OFFICE_PREFIXES, DEGREES, GENERATIONS, ("via", "through", "member", "the")
)

_PLAIN = re.compile(r"[A-Z][a-z]{1,30}(?: [A-Z][a-z]{1,30}){0,2}")
_VIA_WORD = r"(?i:via|über|ueber|on behalf of|through)\s"
_VIA = re.compile(rf"(?:---)?(?:\s|\s?[(\[]){_VIA_WORD}.*")
IS_VIA = re.compile(rf"[\s(\[]{_VIA_WORD}")
_ASIDE = re.compile(r"\([^()]*\)?|\[[^\[\]]*\]?|（[^（）]*）|<[^<>]*>?|\{[^{}]*\}|(?<=\s)[\"“'‘]\w+[\"”'’](?=\s)")
_AFFILIATION = re.compile(r" (?:from|at|with|of|von|vom|bei|[|@•·–—/-]+) |\s?[|•⎥│｜¦]\s?| @|(?<=[a-z])@(?=[A-Z]+$)")
_LABEL_IN_FRONT = re.compile(r"^[^\W\d]+(?: [^\W\d]+)?: +(?=\S+ \S)")  # Press: Kim Lee
# The rank or status that military and company directories put after the name, with the unit behind it.
_SERVICE_CODES = re.compile(
    r" (?:CIV|CTR|MIL|NAF|[12](?:LT|st Lt|d Lt)|CPT|MAJ|LTC|COL|CAPT|L?CDR|LT|SGT|SSG|SFC|MSG|CW\d|[STM]Sgt|Capt|Maj|"
    r"(?:Lt )?Col|GS-\d+|-X) (?:US|\().*"
)
_NAME_WORD = re.compile(r"[^\W\d_](?:[^\W\d_]|[\u0300-\u036f\u0591-\u0e4e'’`´.・·-])*")
_NUMBERED_NAME = re.compile(r"\d(?<=[a-z].)\d?$")  # Directories tell namesakes apart: Kim Lee2.
_CODE = re.compile(r"[A-Z]{1,3}\d[A-Z\d]*")
_DOTTED_LOGIN = re.compile(r"[._](?<=\w\w.)(?!(?i:com|org|net)$)(?=\w\w)")
_DOTTED_NAME = re.compile(r"[._](?<=[a-z]{3}.)(?=[A-Z][a-z])")
_ROMANIZED = re.compile(r"[\u2e80-\ud7a3 ]{2,9}[(（/] ?([A-Za-z. -]+ [A-Za-z-]+)[)）]?")  # 山田 太郎 (Taro Yamada)
_DOTTED_DEGREE = re.compile(r"[BDM]\.[A-Z][a-z]+\.?")
_GLUED = re.compile(r"([A-Z][a-z]{2,})([A-Z][a-z]+)")  # KimLee
_GLUED_HONORIFIC = re.compile(r"(?i)^(?:mrs?|ms|dr|prof)\.(?=[^\W\d]{2,}+ )")  # Dr.Kim Lee
_TWO_WORD_OFFICE = re.compile(r"^(Council|Assembly|Congress) [Mm]ember ")
LATIN = re.compile("[A-Za-zÀ-ÖØ-öø-ɏ]")
_QUOTES = " \"'“”‘’*_~-–—"


class Name(NamedTuple):
    full: str  # in natural order, without honorific or degree
    office: str = ""  # "Senator", where it stood in front
    affiliation: str = ""  # what followed, as in "Kim Lee, Acme"
    has_honorific: bool = False
    is_surname_first: bool = False  # It was written "Lee, Kim", so its order is certain.


def without_via(shown: str) -> str:
    """Kim Lee, from "Kim Lee via Harbor List"."""
    return _VIA.sub("", shown) if IS_VIA.search(shown) else shown


@lru_cache(maxsize=1024)
def read_name(display: str) -> Name | None:
    """The name in a display name or a line, if it has the shape of one. Whether it is a person's is left open."""
    if _PLAIN.fullmatch(display) and _SPECIAL_WORDS.isdisjoint(display.lower().split()):
        return Name(display)  # Most are.
    text = _SERVICE_CODES.sub("", _LABEL_IN_FRONT.sub("", without_via(display[:200])))
    if not text.isascii() and (romanized := _ROMANIZED.fullmatch(text)):
        text = romanized[1]
    text = _TWO_WORD_OFFICE.sub(lambda office: f"{office[1]}member ", _ASIDE.sub(" ", text).strip(_QUOTES))
    text, mark, affiliation = _split_affiliation(_GLUED_HONORIFIC.sub(lambda honorific: f"{honorific[0]} ", text))
    text = text.partition("/")[0]  # Kim Lee/Sales/Acme, from Lotus Notes
    if "@" not in text:
        text = (_DOTTED_NAME if " " in text else _DOTTED_LOGIN).sub(" ", text)
    pieces = [words for piece in text.split(",") if (words := _without_degrees(piece.split()))]
    generation = [
        pieces.pop(at)[0] for at in range(len(pieces) - 1, 0, -1) if squeeze(" ".join(pieces[at])) in GENERATIONS
    ]
    if not pieces:
        return None
    office, words = _without_honorifics(pieces[0])
    has_honorific = len(words) < len(pieces[0])
    is_surname_first = len(pieces) > 1 and _is_surname_first(words, pieces[1])
    if is_surname_first:
        office, given = _without_honorifics(pieces[1])
        words = given + words
    elif len(pieces) > 1:
        affiliation = ", ".join(map(" ".join, pieces[1:])) + mark + affiliation
    if len(words) > 1:
        words = [_NUMBERED_NAME.sub("", word) for word in words if not _CODE.fullmatch(word)]
    elif words[0].isascii() and (glued := _GLUED.fullmatch(words[0])) and glued[1].lower() in COMMON_GIVEN_NAMES:
        words = list(glued.groups())
    while len(words) > 2 and _is_staff_code(words):
        words = words[:-1]
    is_couple = words[1:2] == ["&"] and len(words) > 3 and fold(words[0]) in GIVEN_NAMES
    latin = [word for word in words if LATIN.search(word) or word == "&"]
    words = latin if len(latin) > 1 else words
    if not 0 < len(words) <= 6 or not all(_NAME_WORD.fullmatch(word) for word in words[2 if is_couple else 0 :]):
        return None
    if len("".join(words).strip(".")) < 2:
        return None
    full = " ".join(_in_natural_form(words) + generation)
    return Name(full, office, affiliation.strip(_QUOTES), has_honorific, is_surname_first)


def _is_staff_code(words: list[str]) -> bool:
    """A site, a number or letters after the name: Kim Lee NYC, Kim Lee 4B, Kim Lee FRCS."""
    last = words[-1]
    is_initialism = last.isupper() and last.isalpha() and 1 < len(last) < 7 and last.lower() not in GENERATIONS
    if is_initialism and (fold(last) in SURNAMES or fold(last) in ALSO_NAMES or _is_double_name(words[:-1], last)):
        return False  # The French write surnames in capitals.
    return any(map(str.isdigit, last)) or (is_initialism and all(w.istitle() and len(w) > 2 for w in words[:-1]))


def _is_double_name(given: list[str], last: str) -> bool:
    """Whether all before `last` may be given names, which leaves it to be the surname."""
    is_pronounceable = len(last) > 3 and not re.match("[^AEIOUY]{3}|[MF][CIR][A-Z]{2,3}$", last)
    return is_pronounceable and (fold(given[-1]) in GIVEN_NAMES or fold(given[-1]) not in SURNAMES)


def _split_affiliation(text: str) -> tuple[str, str, str]:
    for mark in _AFFILIATION.finditer(text):
        before = text[: mark.start()].split()
        is_given = (
            len(before) < 2 or fold(before[-1]) in COMMON_GIVEN_NAMES or fold(before[-2]).rstrip(".") in HONORIFICS
        )
        if not (is_given and mark[0] in (" von ", " vom ", " of ")):
            return text[: mark.start()], mark[0], text[mark.end() :]
    return text, "", ""


def _without_degrees(words: list[str]) -> list[str]:
    while words:
        last = words[-1]
        is_short = last.replace(".", "") in _SHORT_DEGREES and (len(words) != 2 or "." in last or not last.isupper())
        if not is_short and squeeze(last) not in DEGREES and any(map(str.isalnum, last)):
            break
        words = words[:-1]
    return words


def _without_honorifics(words: list[str]) -> tuple[str, list[str]]:
    office = ""
    if len(words) > 2 and words[0].lower() == "the" and (_is_honorific(words[1]) or words[1] == "Right"):
        words = words[2:]
    while len(words) > 1:
        if length := _office_length(words[:-1]):
            office = " ".join(words[:length]).strip("()[]:;*")
        elif not _is_honorific(words[0]):
            break
        words = words[length or 1 :]
    return office, words


def _office_length(words: list[str]) -> int:
    """Of the office that they begin with: two words in "City Councilor", four in "Deputy Secretary of State"."""
    start = next((at for at, word in enumerate(words) if squeeze(word) not in _OFFICE_PREFIXES), len(words))
    if start == len(words) or _OFFICE_OPENINGS.isdisjoint(words_of(words[start])[:1]):
        return 0
    ends = range(min(start + 3, len(words)), start, -1)
    return next((end for end in ends if words_of(" ".join(words[start:end]).removesuffix("-elect")) in _OFFICES), 0)


def _is_honorific(word: str) -> bool:
    key = squeeze(word)
    if "." in word:
        return (
            key in HONORIFICS
            or key.startswith("dipl")
            or (key in DEGREES and len(key) > 2)
            or HONORIFICS.issuperset(words_of(word))
        )
    return key in HONORIFICS and key not in COMMON_GIVEN_NAMES  # Dr. phil., but Phil Lee


def _is_surname_first(before: list[str], after: list[str]) -> bool:
    rest = " ".join(after)
    if is_legal_form(after[0]) and fold(after[0]) not in GIVEN_NAMES:
        return False
    if len(after) > 4 or (is_title(rest) and len(_without_honorifics(after)[1]) == len(after)) or names_a_body(rest):
        return False
    if len([word for word in before if fold(word) not in PARTICLES | GENERATIONS]) == 1:
        return True
    if fold(before[0]) in COMMON_GIVEN_NAMES or _DOTTED_DEGREE.fullmatch(after[0]):
        return False
    is_in_order = fold(before[0]) in GIVEN_NAMES and fold(after[0]) not in GIVEN_NAMES
    return fold(after[0]) in COMMON_GIVEN_NAMES or (len(after) == 1 and not rest.isupper() and not is_in_order)


def _in_natural_form(words: list[str]) -> list[str]:
    first, last = words[0], words[-1]
    leads_with_surname = _is_shouted(first) and len(first) > 3 and last.istitle() and len(last) > 2  # DUPONT Marie
    if leads_with_surname and (fold(first) not in COMMON_GIVEN_NAMES or fold(last) in COMMON_GIVEN_NAMES):
        words = sorted(words, key=str.isupper)
    if len(words[-1]) > 3:
        words = [*words[:-1], words[-1].rstrip(".")]
    is_shouted = all(word.isupper() for word in words) and any(map(_is_shouted, words))
    return [_in_natural_case(word, is_shouted, is_inner=0 < at < len(words) - 1) for at, word in enumerate(words)]


def _in_natural_case(word: str, is_shouted: bool, *, is_inner: bool) -> str:
    if is_shouted and is_inner and word.lower() in PARTICLES and len(word) > 1:
        return word.lower()
    is_short_name = word.isupper() and (fold(word) in SURNAMES or fold(word) in ALSO_NAMES) and not is_inner
    if not (_is_miscased(word) or is_short_name):
        return word
    return f"Mc{word[2:].title()}" if word[:2].lower() == "mc" and len(word) > 4 else word.title()


def _is_miscased(word: str) -> bool:
    if word.islower():
        return word not in PARTICLES and word[1:2] not in ("'", "’")
    return _is_shouted(word) or (word.isupper() and fold(word) in COMMON_GIVEN_NAMES)


def _is_shouted(word: str) -> bool:
    return word.isupper() and len(word) > 2 and "." not in word and fold(word) not in GENERATIONS
