"""People's names: reading them from a display name, and recognising them in text."""

import re
from functools import lru_cache
from typing import NamedTuple

from gmail_ingest.base.folding import fold
from gmail_ingest.contacts.domains import (
    host_of,
)
from gmail_ingest.extract.fields.affiliations import is_title, names_a_body
from gmail_ingest.extract.headers.mailboxes import brands_of, is_role, local_words
from gmail_ingest.extract.lexicon.words import read_entries, squeeze, words_of

GIVEN_NAMES = frozenset(read_entries("given_names"))
_HONORIFICS = frozenset(read_entries("honorifics"))
_OFFICES = frozenset(read_entries("offices"))
_DEGREES = frozenset(read_entries("degrees"))
_PARTICLES = frozenset(read_entries("name_particles"))
_COMMON_WORDS = frozenset(read_entries("common_words"))
_GENERATIONS = frozenset(["jr", "sr", "ii", "iii", "iv"])
# In another case, some of these are surnames.
_SHORT_DEGREES = frozenset(["MA", "MS", "BA", "BS", "PE", "MP", "KC", "QC", "PEng", "MEng", "BEng", "CEng"])
_NICKNAMES = frozenset(
    ["bob", "bobby", "bill", "billy", "dick", "ted", "tony", "liz", "beth", "becky", "peggy", "drew"]
)
_OFFICE_PREFIXES = frozenset(["us", "state", "former", "lt", "vice"])

VIA = re.compile(r"(?:---)?(?:\s|\s?[(\[])(?:via|über|ueber|on behalf of|through)\s.*", re.IGNORECASE)
_ASIDE = re.compile(r"\([^()]*\)?|\[[^\[\]]*\]?|（[^（）]*）|<[^<>]*>?|\{[^{}]*\}|(?<=\s)[\"“'‘]\w+[\"”'’](?=\s)")
_AFFILIATION = re.compile(r" (?:from|at|with|of|von|vom|bei|[|@•·–—/-]+) |\s?[|•]\s?| @")
_NAME_WORD = re.compile(r"[^\W\d_](?:[^\W\d_]|[\u0300-\u036f\u0591-\u0e4e'’`´.・·-])*")
_NUMBERED_NAME = re.compile(r"(?<=[a-z])\d{1,2}$")  # Directories tell namesakes apart: Kim Lee2.
_CODE = re.compile(r"[A-Z]{1,3}\d[A-Z\d]*")
_DOTTED_LOGIN = re.compile(r"(?<=\w\w)[._](?!(?i:com|org|net)$)(?=\w\w)")
_DOTTED_NAME = re.compile(r"(?<=[a-z]{3})[._](?=[A-Z][a-z])")
_POSSESSIVE = re.compile(r"\w\w['’]s\b")
_LATIN = re.compile("[A-Za-z]")
_QUOTES = " \"'“”‘’*_~-–—"


class Name(NamedTuple):
    full: str  # in natural order, without honorific or degree
    office: str = ""  # "Senator", where it stood in front
    affiliation: str = ""  # what followed, as in "Kim Lee, Acme"


@lru_cache(maxsize=1024)
def read_name(display: str) -> Name | None:
    """The name in a display name or a line, if it has the shape of one. Whether it is a person's is left open."""
    text = _ASIDE.sub(" ", VIA.sub("", display[:200])).strip(_QUOTES)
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
    if len(pieces) > 1:
        if _is_surname_first(words, pieces[1]):
            words = _without_honorifics(pieces[1])[1] + words
        else:
            affiliation = ", ".join(map(" ".join, pieces[1:])) + mark + affiliation
    if len(words) > 1:
        words = [_NUMBERED_NAME.sub("", word) for word in words if not _CODE.fullmatch(word)]
    while len(words) > 2 and _is_staff_code(words):
        words = words[:-1]
    latin = [word for word in words if _LATIN.search(word)]
    words = latin if len(latin) > 1 else words
    if not 0 < len(words) <= 6 or not all(_NAME_WORD.fullmatch(word) for word in words):
        return None
    if len("".join(words).strip(".")) < 2:
        return None
    return Name(" ".join(_in_natural_form(words) + generation), office, affiliation.strip(_QUOTES))


def _is_staff_code(words: list[str]) -> bool:
    """Directories append a site or a number: Kim Lee NYC, Kim Lee 4B."""
    last = words[-1]
    is_initialism = last.isupper() and last.isalpha() and 1 < len(last) < 4 and last.lower() not in _GENERATIONS
    return any(map(str.isdigit, last)) or (is_initialism and all(w.istitle() and len(w) > 2 for w in words[:-1]))


def _split_affiliation(text: str) -> tuple[str, str, str]:
    for mark in _AFFILIATION.finditer(text):
        before = text[: mark.start()].split()
        is_given = len(before) < 2 or fold(before[-1]) in GIVEN_NAMES or fold(before[-2]).rstrip(".") in _HONORIFICS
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
    for at, word in enumerate(words[:-1]):
        key = squeeze(word)
        if key in _OFFICES:
            office = " ".join([*(w for w in words[:at] if squeeze(w) in _OFFICE_PREFIXES), word])
        elif not _is_honorific(word) and not (key in _OFFICE_PREFIXES and squeeze(words[at + 1]) in _OFFICES):
            return office, words[at:]
    return office, words[-1:]


def _is_honorific(word: str) -> bool:
    key = squeeze(word)
    if "." in word:
        return key in _HONORIFICS or (key in _DEGREES and len(key) > 2) or _HONORIFICS.issuperset(words_of(word))
    return key in _HONORIFICS and key not in GIVEN_NAMES  # Dr. phil., but Phil Lee


def _is_surname_first(before: list[str], after: list[str]) -> bool:
    rest = " ".join(after)
    if len(after) > 4 or (is_title(rest) and len(_without_honorifics(after)[1]) == len(after)) or names_a_body(rest):
        return False
    if len([word for word in before if fold(word) not in _PARTICLES | _GENERATIONS]) == 1:
        return True
    return fold(before[0]) not in GIVEN_NAMES and (
        fold(after[0]) in GIVEN_NAMES or (not rest.isupper() and len(after) == 1)
    )


def _in_natural_form(words: list[str]) -> list[str]:
    first, last = words[0], words[-1]
    leads_with_surname = _is_shouted(first) and len(first) > 3 and last.istitle() and len(last) > 2  # DUPONT Marie
    if leads_with_surname and (fold(first) not in GIVEN_NAMES or fold(last) in GIVEN_NAMES):
        words = sorted(words, key=str.isupper)
    if len(words[-1]) > 3:
        words = [*words[:-1], words[-1].rstrip(".")]
    return [word.title() if _is_miscased(word) else word for word in words]


def _is_miscased(word: str) -> bool:
    if word.islower():
        return word not in _PARTICLES and word[1:2] not in ("'", "’")
    return _is_shouted(word) or (word.isupper() and fold(word) in GIVEN_NAMES)


def _is_shouted(word: str) -> bool:
    return word.isupper() and len(word) > 2 and "." not in word and fold(word) not in _GENERATIONS


def name_words(name: str) -> list[str]:
    """Folded, without initials, particles or Jr."""
    return [word for word in words_of(name) if len(word) > 1 and word not in _PARTICLES and word not in _GENERATIONS]


def is_full(name: str) -> bool:
    return " " in name or not (name.isupper() or name.islower() or name.istitle() or _LATIN.search(name))


@lru_cache(maxsize=1024)
def could_be_person(name: str) -> bool:
    words = words_of(name)
    if words[-1:] in (("com",), ("org",)) or ("s" in words and _POSSESSIVE.search(name)):
        return False
    if len(words) == 2 and words[0] in GIVEN_NAMES:
        return words[1] not in _COMMON_WORDS - {"best", "house", "street"} and (
            words[1] in ("head", "dean", "church", "clerk") or not (names_a_body(name) or is_title(name))
        )
    return _COMMON_WORDS.isdisjoint(words) and not names_a_body(name) and not is_title(name)


def is_person(name: str, email: str = "") -> bool:
    """A name's shape, and evidence: a known given name, a middle initial or an address that spells it."""
    parts = name.split()
    if not 2 <= len(parts) <= 5 or not could_be_person(name):
        return False
    if any(part.islower() and fold(part) not in _PARTICLES for part in parts):
        return False
    has_initial = len(parts) == 3 and len(parts[1]) == 2 and parts[1][1] == "."
    return words_of(name)[0] in GIVEN_NAMES or has_initial or (bool(email) and spells(email, name))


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
    if len(shared) >= min(2, len(ours), len(theirs)):
        return True
    return _plain(ours[-1]) == _plain(theirs[-1]) and (ours[0][0] == theirs[0][0] or len(ours[-1]) > 4)


def share_a_surname(name: str, other: str) -> bool:
    ours, theirs = name_words(name), name_words(other)
    return len(ours) > 1 and len(theirs) > 1 and ours[-1] == theirs[-1]


def is_nickname(name: str) -> bool:
    """Whether it begins with a short form that has another initial than the full one."""
    return not _NICKNAMES.isdisjoint(words_of(name)[:1])


def _plain(word: str) -> str:
    return word.replace("ae", "a").replace("oe", "o").replace("ue", "u")


@lru_cache(maxsize=2048)
def is_name_word(word: str) -> bool:
    """Whether a word of running text may belong to a name."""
    key = squeeze(word)
    if key in GIVEN_NAMES or len(key) == 1 or word.endswith(("'s", "’s")):
        return True
    return key not in _HONORIFICS and key not in _DEGREES and fold(word) != "e-mail" and could_be_person(word)


def owns(email: str, name: str) -> bool:
    """Stricter than `spells`: the address holds both the surname and the given name or its initial."""
    words, local = [_plain(word) for word in name_words(name)], _plain("".join(local_words(email)))
    if len(words) < 2 or not could_be_person(name):
        return False
    first, last = words[0], words[-1]
    return local in (first + last, last + first, first[0] + last, last + first[0], "".join(words)) or (
        local == last and first in GIVEN_NAMES
    )


def is_brand(email: str, name: str) -> bool:
    """Whether words that an address spells are more likely a product's or a project's than a person's."""
    words = name_words(name)
    if not words or words[0] in GIVEN_NAMES:
        return False
    return name.isupper() or any(brand in (*words, "".join(words)) for brand in brands_of(host_of(email)))


def looks_personal(email: str) -> bool:
    """For an address that comes without a name."""
    words = local_words(email)
    if is_role(email) or not could_be_person(" ".join(words)):
        return False
    return not GIVEN_NAMES.isdisjoint(words) or (len(words) > 1 and "." in email.partition("@")[0])


def names_another(email: str) -> bool:
    """Whether the address is plainly made from some name, so that a name it does not spell is not its owner's."""
    words = local_words(email)
    return len(words) > 1 or not GIVEN_NAMES.isdisjoint(words)


def improves(signed: str, shown: str) -> bool:
    """Whether the name in a signature is better than the display name: fuller, accented or in natural order."""
    if not is_full(signed):
        return False
    ours, theirs = name_words(signed), name_words(shown)
    if not is_latin(shown):
        return bool(_LATIN.search(signed))
    if len(theirs) < 2:
        return len(ours) > len(theirs)
    if ours == theirs[::-1]:
        return theirs[0] not in GIVEN_NAMES
    return list(map(_plain, ours)) == list(map(_plain, theirs)) and shown.isascii() and not signed.isascii()


def is_latin(name: str) -> bool:
    return bool(_LATIN.search(name))
