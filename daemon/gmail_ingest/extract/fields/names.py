"""People's names: reading them from a display name, and recognising them in text."""

import re
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

from gmail_ingest.base.folding import fold
from gmail_ingest.contacts.domains import (
    host_of,
)
from gmail_ingest.extract.fields.cues import Score, score
from gmail_ingest.extract.fields.phrases import JOBS, has_legal_form, is_legal_form, names_a_body
from gmail_ingest.extract.fields.titles import is_title
from gmail_ingest.extract.headers.mailboxes import brands_of, is_role, local_words
from gmail_ingest.extract.lexicon.vocabulary import COMMON_GIVEN_NAMES, GIVEN_NAMES, SURNAMES, VERBS, is_ordinary
from gmail_ingest.extract.lexicon.words import WordList, read_entries, squeeze, words_of

if TYPE_CHECKING:
    from nicknames import NickNamer

_JOBS_AND_BODIES = WordList("titles", "institutions", "businesses", "departments")
_ALSO_NAMES = frozenset(read_entries("also_names"))
_HONORIFICS = frozenset(read_entries("honorifics"))
_OFFICES = frozenset(read_entries("offices"))
_DEGREES = frozenset(read_entries("degrees"))
_PARTICLES = frozenset(read_entries("name_particles"))
_COMMON_WORDS = frozenset(read_entries("common_words"))
_GENERATIONS = frozenset(["jr", "sr", "ii", "iii", "iv"])
# In another case, some of these are surnames.
_SHORT_DEGREES = frozenset(["MA", "MS", "BA", "BS", "PE", "MP", "KC", "QC", "PEng", "MEng", "BEng", "CEng"])
_OFFICE_PREFIXES = frozenset(["us", "state", "former", "lt", "vice", "united", "states"])

VIA = re.compile(r"(?:---)?(?:\s|\s?[(\[])(?:via|über|ueber|on behalf of|through)\s.*", re.IGNORECASE)
_ASIDE = re.compile(r"\([^()]*\)?|\[[^\[\]]*\]?|（[^（）]*）|<[^<>]*>?|\{[^{}]*\}|(?<=\s)[\"“'‘]\w+[\"”'’](?=\s)")
_AFFILIATION = re.compile(r" (?:from|at|with|of|von|vom|bei|[|@•·–—/-]+) |\s?[|•⎥│｜¦]\s?| @|(?<=[a-z])@(?=[A-Z]+$)")
_LABEL_IN_FRONT = re.compile(r"^[^\W\d]+(?: [^\W\d]+)?: +(?=\S+ \S)")  # Press: Kim Lee
# The rank or status that military directories put after the name, with the unit behind it.
_SERVICE_CODES = re.compile(
    r" (?:CIV|CTR|MIL|NAF|[12](?:LT|st Lt|d Lt)|CPT|MAJ|LTC|COL|CAPT|L?CDR|LT|SGT|SSG|SFC|MSG|CW\d|[STM]Sgt|Capt|Maj|"
    r"(?:Lt )?Col|GS-\d+) (?:US|\().*"
)
_NAME_WORD = re.compile(r"[^\W\d_](?:[^\W\d_]|[\u0300-\u036f\u0591-\u0e4e'’`´.・·-])*")
_NUMBERED_NAME = re.compile(r"(?<=[a-z])\d{1,2}$")  # Directories tell namesakes apart: Kim Lee2.
_CODE = re.compile(r"[A-Z]{1,3}\d[A-Z\d]*")
_DOTTED_LOGIN = re.compile(r"(?<=\w\w)[._](?!(?i:com|org|net)$)(?=\w\w)")
_DOTTED_NAME = re.compile(r"(?<=[a-z]{3})[._](?=[A-Z][a-z])")
_GLUED = re.compile(r"([A-Z][a-z]{2,})([A-Z][a-z]+)")  # KimLee
_DOUBLED = re.compile(r"(.)(?=\1)")
_TWO_WORD_OFFICE = re.compile(r"^(Council|Assembly|Congress) [Mm]ember ")
_POSSESSIVE = re.compile(r"\w\w['’]s\b")
_LATIN = re.compile("[A-Za-z]")
_QUOTES = " \"'“”‘’*_~-–—"


class Name(NamedTuple):
    full: str  # in natural order, without honorific or degree
    office: str = ""  # "Senator", where it stood in front
    affiliation: str = ""  # what followed, as in "Kim Lee, Acme"
    has_honorific: bool = False
    is_surname_first: bool = False  # It was written "Lee, Kim", so its order is certain.


@lru_cache(maxsize=1024)
def read_name(display: str) -> Name | None:
    """The name in a display name or a line, if it has the shape of one. Whether it is a person's is left open."""
    text = _SERVICE_CODES.sub("", _LABEL_IN_FRONT.sub("", VIA.sub("", display[:200])))
    text = _TWO_WORD_OFFICE.sub(r"\1member ", _ASIDE.sub(" ", text).strip(_QUOTES))
    text, mark, affiliation = _split_affiliation(text)
    text = text.partition("/")[0]  # Kim Lee/Sales/Acme, from Lotus Notes
    if "@" not in text:
        text = (_DOTTED_NAME if " " in text else _DOTTED_LOGIN).sub(" ", text)
    pieces = [words for piece in text.split(",") if (words := _without_degrees(piece.split()))]
    generation = [
        pieces.pop(at)[0] for at in range(len(pieces) - 1, 0, -1) if squeeze(" ".join(pieces[at])) in _GENERATIONS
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
    latin = [word for word in words if _LATIN.search(word) or word == "&"]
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
    is_initialism = last.isupper() and last.isalpha() and 1 < len(last) < 7 and last.lower() not in _GENERATIONS
    if is_initialism and (fold(last) in SURNAMES or fold(last) in _ALSO_NAMES or _is_double_name(words[:-1], last)):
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
            len(before) < 2 or fold(before[-1]) in COMMON_GIVEN_NAMES or fold(before[-2]).rstrip(".") in _HONORIFICS
        )
        if not (is_given and mark[0] in (" von ", " vom ", " of ")):
            return text[: mark.start()], mark[0], text[mark.end() :]
    return text, "", ""


def _without_degrees(words: list[str]) -> list[str]:
    while words:
        last = words[-1]
        is_short = last.replace(".", "") in _SHORT_DEGREES and (len(words) != 2 or "." in last or not last.isupper())
        if not is_short and squeeze(last) not in _DEGREES and any(map(str.isalnum, last)):
            break
        words = words[:-1]
    return words


def _without_honorifics(words: list[str]) -> tuple[str, list[str]]:
    office = ""
    if len(words) > 2 and words[0].lower() == "the" and (_is_honorific(words[1]) or words[1] == "Right"):
        words = words[2:]
    for at, word in enumerate(words[:-1]):
        key = squeeze(word)
        if key in _OFFICES:
            office = " ".join([*(w for w in words[:at] if squeeze(w) in _OFFICE_PREFIXES), word])
        elif not _is_honorific(word) and not _leads_to_office(words[at:]):
            return office, words[at:]
    return office, words[-1:]


def _leads_to_office(words: list[str]) -> bool:
    return next((key for word in words if (key := squeeze(word)) not in _OFFICE_PREFIXES), "") in _OFFICES


def _is_honorific(word: str) -> bool:
    key = squeeze(word)
    if "." in word:
        return key in _HONORIFICS or (key in _DEGREES and len(key) > 2) or _HONORIFICS.issuperset(words_of(word))
    return key in _HONORIFICS and key not in COMMON_GIVEN_NAMES  # Dr. phil., but Phil Lee


def _is_surname_first(before: list[str], after: list[str]) -> bool:
    rest = " ".join(after)
    if is_legal_form(after[0]) and fold(after[0]) not in GIVEN_NAMES:
        return False
    if len(after) > 4 or (is_title(rest) and len(_without_honorifics(after)[1]) == len(after)) or names_a_body(rest):
        return False
    if len([word for word in before if fold(word) not in _PARTICLES | _GENERATIONS]) == 1:
        return True
    return fold(before[0]) not in COMMON_GIVEN_NAMES and (
        fold(after[0]) in COMMON_GIVEN_NAMES or (not rest.isupper() and len(after) == 1)
    )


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
    if is_shouted and is_inner and word.lower() in _PARTICLES and len(word) > 1:
        return word.lower()
    is_short_name = word.isupper() and (fold(word) in SURNAMES or fold(word) in _ALSO_NAMES) and not is_inner
    if not (_is_miscased(word) or is_short_name):
        return word
    return f"Mc{word[2:].title()}" if word[:2].lower() == "mc" and len(word) > 4 else word.title()


def _is_miscased(word: str) -> bool:
    if word.islower():
        return word not in _PARTICLES and word[1:2] not in ("'", "’")
    return _is_shouted(word) or (word.isupper() and fold(word) in COMMON_GIVEN_NAMES)


def _is_shouted(word: str) -> bool:
    return word.isupper() and len(word) > 2 and "." not in word and fold(word) not in _GENERATIONS


@lru_cache(maxsize=1024)
def name_words(name: str) -> list[str]:
    """Folded, without initials, particles or Jr."""
    return [word for word in words_of(name) if len(word) > 1 and word not in _PARTICLES and word not in _GENERATIONS]


def is_full(name: str) -> bool:
    return " " in name or not (name.isupper() or name.islower() or name.istitle() or _LATIN.search(name))


@lru_cache(maxsize=4096)
def _is_listed(word: str) -> bool:
    return (
        word in _COMMON_WORDS
        or word in _JOBS_AND_BODIES
        or (word[:-1] in JOBS and word[-1] == "s" and word not in SURNAMES)
    )


@lru_cache(maxsize=2048)
def _score_words(name: str) -> Score:
    words = words_of(name)
    parts = name.split()
    listed = [word for word in words if _is_listed(word)]
    others = [word for word in words if word not in listed and len(word) > 1]
    is_also_name = (
        len(listed) == 1
        and (listed[0] in _ALSO_NAMES or (listed[0] in SURNAMES and listed[0] == words[-1]))
        and (listed[0] == words[-1] or (listed[0] == words[0] and (words[0] in GIVEN_NAMES or len(words[0]) < 3)))
        and bool(others)
        and all(word in GIVEN_NAMES or word in SURNAMES or not is_ordinary(word) for word in others)
    )
    first = words[0] if words else ""
    return score(
        "person",
        name,
        common_given_name=first in COMMON_GIVEN_NAMES,
        known_given_name=first in GIVEN_NAMES and first not in COMMON_GIVEN_NAMES,
        known_surname=len(words) > 1 and words[-1] in SURNAMES,
        middle_initial=len(parts) == 3 and len(parts[1].rstrip(".")) == 1 and parts[1] not in ("A", "I"),
        uncommon_words=(is_also_name or not listed)
        and not any(is_ordinary(word) for word in others if word not in COMMON_GIVEN_NAMES),
        ordinary_words=len(words) > 1
        and first not in GIVEN_NAMES
        and SURNAMES.isdisjoint(words)
        and all(map(is_ordinary, words)),
        single_word=len(parts) == 1,
        listed_word_also_a_name=is_also_name,
        listed_word=listed and not is_also_name,
        not_a_name=words[-1:] in (("com",), ("org",))
        or ("s" in words and _POSSESSIVE.search(name))
        or (len(words) > 1 and len(words[-1]) > 2 and has_legal_form(name)),
    )


def score_person(name: str, email: str = "") -> Score:
    """By its words, and by their agreement with the address."""
    person = _score_words(name)
    if not email:
        return person
    is_run_together = squeeze(name) in local_words(email)  # as brands are
    is_owned = not is_run_together and owns(email, name)
    return person.plus(
        address_is_the_name=is_owned,
        address_has_part=not is_owned and spells(email, name),
        names_the_domain=is_brand(email, name),
    )


def could_be_person(name: str) -> bool:
    cues = _score_words(name).cues
    return "listed_word" not in cues and "not_a_name" not in cues


def is_person(name: str, email: str = "") -> bool:
    """Whether it is a full name, by its own evidence or the address's."""
    parts = name.split()
    if not 2 <= len(parts) <= 5 or any(part.islower() and fold(part) not in _PARTICLES for part in parts):
        return False
    return could_be_person(name) and score_person(name, email).passes


@lru_cache(maxsize=512)
def spells(email: str, name: str) -> bool:
    """Whether the part before the @ is made from the name: klee, kim.lee, leek, kim, kal."""
    pieces = [_plain(word) for word in local_words(email)]
    local = "".join(pieces)
    words = [_plain(word) for word in name_words(name)]
    if not words or not local:
        return False
    first, last = words[0], words[-1]
    if any(word in pieces for word in words) or any(len(word) > 3 and word in local for word in words[1:] or words):
        return True
    if len(words) == 1:
        return False
    initials = "".join(word[0] for word in words_of(name))
    forms = (first + last, last + first, first[:2] + last, *(initial + last for initial in initials[:-1]))
    return (
        any(local == form or (len(local) > 3 and form.startswith(local)) for form in forms)
        or local.startswith((first + last[0], first + words[1][0]))
        or (len(local) > 4 and local[0] == first[0] and last.startswith(local[2:]))
        or (len(first) > 3 and local.startswith(first))
        or (len(first) > 4 and first in local)
        or (len(local) > 5 and first.startswith(local[:3]) and last.startswith(local[3:]))
        or local == initials
        or (len(local) == 3 and local[::2] == initials)
    )


def same_person(name: str, other: str) -> bool:
    """Allows for middle names, nicknames and either order."""
    ours, theirs = name_words(name), name_words(other)
    if not ours or not theirs:
        return False
    shared = set(map(_plain, ours)) & set(map(_plain, theirs))
    if len(shared) >= min(2, len(ours), len(theirs)) or "".join(ours) == "".join(theirs):
        return True
    return _plain(ours[-1]) == _plain(theirs[-1]) and (ours[0][0] == theirs[0][0] or len(ours[-1]) > 4)


def share_a_surname(name: str, other: str) -> bool:
    ours, theirs = name_words(name), name_words(other)
    return len(ours) > 1 and len(theirs) > 1 and _DOUBLED.sub("", ours[-1]) == _DOUBLED.sub("", theirs[-1])


def is_nickname(name: str, other: str) -> bool:
    """Whether the given name of either is a familiar form of the other's."""
    ours, theirs = name_words(name)[:1], name_words(other)[:1]
    if not ours or not theirs or ours == theirs:
        return False
    short, long = sorted((ours[0], theirs[0]), key=len)
    return long[:3] == short[:3] or short in _nicknames().nicknames_of(long) or long in _nicknames().nicknames_of(short)


@cache
def _nicknames() -> "NickNamer":
    from nicknames import NickNamer  # Few messages need it.

    return NickNamer()


@lru_cache(maxsize=1024)
def _plain(word: str) -> str:
    return word.replace("ae", "a").replace("oe", "o").replace("ue", "u")


@lru_cache(maxsize=2048)
def is_name_word(word: str) -> bool:
    """Whether a word of running text may belong to a name."""
    key = squeeze(word)
    if (key in COMMON_GIVEN_NAMES and key not in JOBS) or len(key) == 1 or word.endswith(("'s", "’s")):
        return True
    is_listed = any(map(_is_listed, words_of(word))) or (key.endswith("com") and "." in word)
    return key not in _HONORIFICS and key not in _DEGREES and key not in VERBS and not is_listed


@lru_cache(maxsize=512)
def owns(email: str, name: str) -> bool:
    """Stricter than `spells`: the address holds both the surname and the given name or its initial."""
    words, local = [_plain(word) for word in name_words(name)], _plain("".join(local_words(email)))
    if len(words) < 2 or not could_be_person(name):
        return False
    first, last = words[0], words[-1]
    return local in (first + last, last + first, first[0] + last, last + first[0], "".join(words)) or (
        local == last and first in COMMON_GIVEN_NAMES
    )


def is_brand(email: str, name: str) -> bool:
    """Whether words that an address spells are more likely a product's or a project's than a person's."""
    words = name_words(name)
    if not words or words[0] in COMMON_GIVEN_NAMES:
        return False
    if len(words) > 1 and words[0] in GIVEN_NAMES and (words[-1] in SURNAMES or not is_ordinary(words[-1])):
        return False
    return any(brand in (*words, "".join(words)) for brand in brands_of(host_of(email)))


def looks_personal(email: str) -> bool:
    """For an address that comes without a name."""
    words = local_words(email)
    if is_role(email) or not words or not could_be_person(" ".join(words)):
        return False
    if not COMMON_GIVEN_NAMES.isdisjoint(words) or (len(words) > 1 and "." in email.partition("@")[0]):
        return True
    word = max(words, key=len)
    if is_ordinary(word):
        return False
    splits = ((word[:at], word[at:]) for at in range(len(word) - 3))  # klee, kimlee
    return word in GIVEN_NAMES or any(
        last in SURNAMES and (len(first) < 3 or first in GIVEN_NAMES) for first, last in splits
    )


def names_another(email: str) -> bool:
    """Whether the address is plainly made from some name, so that a name it does not spell is not its owner's."""
    words = local_words(email)
    is_code = any(map(str.isdigit, email.partition("@")[0]))
    return (len(words) > 1 and not is_code) or not COMMON_GIVEN_NAMES.isdisjoint(words)


def is_latin(name: str) -> bool:
    return bool(_LATIN.search(name))


def same_spelling(words: list[str], others: list[str]) -> bool:
    """Brückner is also written Brueckner."""
    return list(map(_plain, words)) == list(map(_plain, others))
