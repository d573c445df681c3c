"""Whether words are a person's name, and whether an address or another name agrees with it."""

import re
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from gmail_ingest.base.folding import fold
from gmail_ingest.contacts.domains import host_of
from gmail_ingest.extract.fields.cues import Score, score
from gmail_ingest.extract.fields.name_parsing import ALSO_NAMES, DEGREES, GENERATIONS, HONORIFICS, LATIN, PARTICLES
from gmail_ingest.extract.fields.phrases import JOBS, has_legal_form
from gmail_ingest.extract.fields.places import PLACES
from gmail_ingest.extract.headers.mailboxes import brands_of, is_free_mail, is_hosted, is_role, local_words
from gmail_ingest.extract.lexicon.vocabulary import (
    COMMON_GIVEN_NAMES,
    GIVEN_NAMES,
    SURNAMES,
    VERBS,
    is_in_dictionary,
    is_ordinary,
)
from gmail_ingest.extract.lexicon.words import WordList, read_entries, squeeze, words_of

if TYPE_CHECKING:
    from nicknames import NickNamer

_JOBS_AND_BODIES = WordList("titles", "institutions", "businesses", "departments")
_COMMON_WORDS = frozenset(read_entries("common_words"))
UNSPACED_NAME = re.compile("[\u4e00-\u9fff\uac00-\ud7a3]{2,3}(?<![部课課处科网網报報社])")
_JAPANESE_NAME = re.compile("[\u4e00-\u9fff]{1,3} [\u3040-\u30ff\u4e00-\u9fff]{1,3}")
_DOUBLED = re.compile(r"(.)(?=\1)")
_MIDDLE_INITIAL = re.compile(r"[a-z]{2,}[._][a-z][._][a-z]{2,}\d*@")
_POSSESSIVE = re.compile(r"\w\w['’]s\b")


@lru_cache(maxsize=1024)
def name_words(name: str) -> list[str]:
    """Folded, without initials, particles or Jr."""
    return [word for word in words_of(name) if len(word) > 1 and word not in PARTICLES and word not in GENERATIONS]


def is_full(name: str) -> bool:
    return " " in name or not (name.isupper() or name.islower() or name.istitle() or LATIN.search(name))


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
        and (
            listed[0] in ALSO_NAMES
            or (listed[0] in SURNAMES and listed[0] == words[-1])
            or (listed[0] in GIVEN_NAMES and len(words) == 2 and words[1] in SURNAMES)
        )
        and (listed[0] == words[-1] or (listed[0] == words[0] and (words[0] in GIVEN_NAMES or len(words[0]) < 3)))
        and bool(others)
        and all(word in GIVEN_NAMES or word in SURNAMES or not is_ordinary(word) for word in others)
    )
    first = words[0] if words else ""
    is_phrase = len(words) > 1 and first not in GIVEN_NAMES and all(map(is_in_dictionary, words))
    is_english = is_phrase and not any(word in SURNAMES for word in words)
    only_ends_as_a_name = is_phrase and not is_english and first not in SURNAMES and len(first) > 2
    return score(
        "person",
        name,
        common_given_name=first in COMMON_GIVEN_NAMES,
        known_given_name=first in GIVEN_NAMES and first not in COMMON_GIVEN_NAMES,
        known_surname=len(words) > 1 and words[-1] in SURNAMES,
        middle_initial=len(parts) == 3 and len(parts[1].rstrip(".")) == 1 and parts[1] not in ("A", "I"),
        uncommon_words=(is_also_name or not listed)
        and not (is_english or only_ends_as_a_name)
        and not any(is_ordinary(word) for word in others if word not in COMMON_GIVEN_NAMES),
        ordinary_words=is_english,
        only_ends_as_a_name=only_ends_as_a_name,
        unspaced_name=not listed and (UNSPACED_NAME.fullmatch(name) or _JAPANESE_NAME.fullmatch(name)),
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
    if not 2 <= len(parts) <= 5 or any(part.islower() and fold(part) not in PARTICLES for part in parts):
        return False
    return could_be_person(name) and score_person(name, email).passes


def is_surname(word: str) -> bool:
    """Whether a lone word may be one."""
    return fold(word) in SURNAMES or (could_be_person(word) and not is_in_dictionary(fold(word)))


@lru_cache(maxsize=512)
def spells(email: str, name: str) -> bool:
    """Whether the part before the @ is made from the name: klee, kim.lee, leek, kim, kal."""
    pieces = [_plain(word) for word in local_words(email)]
    local = "".join(pieces)
    words = [_plain(word) for word in _as_addressed(email, name)]
    if not words or not local:
        return False
    first, last = words[0], words[-1]
    if any(word in pieces for word in words) or any(len(word) > 3 and word in local for word in words[1:] or words):
        return True
    if len(words) == 1:
        return False
    initials = "".join(word[0] for word in words_of(name))
    forms = (
        first + last,
        last + first,
        last[0] + first,
        first[:2] + last,
        *(initial + last for initial in initials[:-1]),
        first[0] + _plain("".join(words_of(name)[1:])),  # with its particles: pdewit
    )
    return (
        any(local == form or (len(local) > 3 and form.startswith(local)) for form in forms)
        or local.startswith((first + last[0], first + words[1][0]))
        or (len(local) > 4 and local[0] == first[0] and last.startswith(local[2:]))
        or (len(first) > 3 and (local.startswith(first) or (local.endswith(first) and local[0] == last[0])))
        or (len(first) > 4 and first in local)
        or _is_abridged(max(pieces, key=len), first, last)
        or local == initials
        or (len(local) == len(last) + 2 and local[0] == first[0] and local[1] in first[2:] and local.endswith(last))
        or (len(local) == 3 and (local[::2] == initials or local == first[0] + last[:2]))
    )


def _as_addressed(email: str, name: str) -> list[str]:
    """The name's words, with the form of the given name that the address uses: Robert Orr writes from bob.orr@."""
    words, given = name_words(name), "".join(local_words(email)[:1])
    differs = words and given != words[0] and given in COMMON_GIVEN_NAMES and words[0] in COMMON_GIVEN_NAMES
    return [given, *words[1:]] if differs and _are_forms_of_one_name(given, words[0]) else words


def _is_abridged(login: str, first: str, last: str) -> bool:
    """The beginnings of both names: kimbanders for Kimberly Anderson."""
    cuts = range(1, len(login) - 2) if len(login) > 5 else ()
    return any(first.startswith(login[:at]) and last.startswith(login[at:]) for at in cuts)


def same_person(name: str, other: str) -> bool:
    """Allows for middle names, nicknames and either order."""
    ours, theirs = name_words(name), name_words(other)
    if not ours or not theirs:
        return False
    shared = set(map(_plain, ours)) & set(map(_plain, theirs))
    if len(shared) >= min(2, len(ours), len(theirs)) or "".join(ours) == "".join(theirs):
        return True
    is_distinct = len(ours[-1]) > 4 and not _is_listed(ours[-1])  # Sam Church is not Bethel Church.
    return _plain(ours[-1]) == _plain(theirs[-1]) and (ours[0][0] == theirs[0][0] or is_distinct)


def share_a_surname(name: str, other: str) -> bool:
    ours, theirs = name_words(name), name_words(other)
    return len(ours) > 1 and len(theirs) > 1 and _DOUBLED.sub("", ours[-1]) == _DOUBLED.sub("", theirs[-1])


def is_nickname(name: str, other: str) -> bool:
    """Whether the given name of either is a familiar form of the other's."""
    ours, theirs = name_words(name)[:1], name_words(other)[:1]
    if not ours or not theirs or ours == theirs:
        return False
    short, long = sorted((ours[0], theirs[0]), key=len)
    return long[:3] == short[:3] or _are_forms_of_one_name(short, long)


def _are_forms_of_one_name(given: str, other: str) -> bool:
    return given in _nicknames().nicknames_of(other) or other in _nicknames().nicknames_of(given)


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
    return key not in HONORIFICS and key not in DEGREES and key not in VERBS and not is_listed


@lru_cache(maxsize=512)
def owns(email: str, name: str) -> bool:
    """Stricter than `spells`: the address holds both the surname and the given name or its initial."""
    words, local = [_plain(word) for word in _as_addressed(email, name)], _plain("".join(local_words(email)))
    if len(words) < 2 or not could_be_person(name):
        return False
    first, last = words[0], words[-1]
    if _MIDDLE_INITIAL.match(email):
        local = _plain("".join(local_words(email)[::2]))
    return local in (first + last, last + first, first[0] + last, last + first[0], "".join(words)) or (
        local == last and first in COMMON_GIVEN_NAMES
    )


def is_anothers(email: str, name: str) -> bool:
    """kim.orr@ is not Kim Lee's."""
    long_words = [word for word in local_words(email) if len(word) > 2]
    parts = _as_addressed(email, name)
    shared = sum(any(word[:3] == part[:3] or part in word for part in parts) for word in long_words)
    return len(long_words) == 2 and shared < 2 and not owns(email, name)


def is_plain_english(name: str) -> bool:
    return "ordinary_words" in _score_words(name).cues


def is_brand(email: str, name: str) -> bool:
    """Whether words that an address spells are more likely a product's or a project's than a person's."""
    words = name_words(name)
    ends_in_a_noun = len(words) == 2 and words[1] not in SURNAMES and is_in_dictionary(words[1])
    if ends_in_a_noun and "".join(words) in brands_of(host_of(email)):
        return True  # Charlotte Ledger
    if ends_in_a_noun and is_hosted(email) and "".join(words) == "".join(local_words(email)):
        is_town_paper = words[0] in PLACES and words[1].endswith("s")  # Madison Minutes
        return is_town_paper or words[0] not in GIVEN_NAMES  # Writers put their own names there too.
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


def names_a_topic(email: str) -> bool:
    """Whether a body named the mailbox for one of its activities, as choir@ or foodpantry@."""
    local = "".join(local_words(email))
    if is_free_mail(email) or len(local) < 5 or looks_personal(email):
        return False
    splits = [[local], *([local[:at], local[at:]] for at in range(4, len(local) - 3))]
    return any(all(map(_is_english_alone, words)) for words in splits)


def _is_english_alone(word: str) -> bool:
    return is_in_dictionary(word) and word not in GIVEN_NAMES and word not in SURNAMES


def names_another(email: str) -> bool:
    """Whether the address is plainly made from some name, so that a name it does not spell is not its owner's."""
    words = local_words(email)
    is_code = any(map(str.isdigit, email.partition("@")[0]))
    return (len(words) > 1 and not is_code) or not COMMON_GIVEN_NAMES.isdisjoint(words)


def is_latin(name: str) -> bool:
    return bool(LATIN.search(name))


def same_spelling(words: list[str], others: list[str]) -> bool:
    """Brückner is also written Brueckner."""
    return list(map(_plain, words)) == list(map(_plain, others))
