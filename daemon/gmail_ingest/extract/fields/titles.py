"""The cues that a phrase is a job title."""

import re
from functools import lru_cache

from gmail_ingest.extract.fields.cues import Score, score
from gmail_ingest.extract.fields.phrases import (
    INSTITUTIONS,
    JOBS,
    has_legal_form,
    is_garble,
    is_given_and_surname,
    lower_case_words,
    names_a_body,
    names_an_officeholder,
    sentence_words,
)
from gmail_ingest.extract.lexicon.vocabulary import (
    COMMON_GIVEN_NAMES,
    FIELDS_OF_WORK,
    GIVEN_NAMES,
    JOINING_WORDS,
    SURNAMES,
    VERBS,
    is_in_dictionary,
    is_ordinary,
)
from gmail_ingest.extract.lexicon.words import LongWordList, read_entries, read_generated, words_of

_DESKS = frozenset(read_entries("desks"))
_TRADES = LongWordList(read_generated("trades"))
_DOUBTFUL_TRADES = frozenset(read_entries("trades"))
_FOREIGN_TRADES = LongWordList(read_generated("foreign_trades"))
_RANKS = frozenset(read_entries("ranks"))
_END_OF_MAIN_PART = re.compile(r" (?:of|for|in|at|to|on|de|du|für|I+|IV|Emerit\w+)\b|\s?[,(/–&]| - ")
_HONOUR = re.compile(
    r"\b(?:IEEE|ACM|AAAS|Royal \w+)\b.*\b(?:Fellow|Member)|(?:Fellow|Member)\b.*\b(?:IEEE|ACM|AAAS|Royal)"
    r"|(?:Gold|Silver|Certified|Trusted|Authori[sz]ed)\b.* Partner$|^Leaders? in |^\w+ Certified |^Contractor$"
)
_HEADING = re.compile(r"['’]s? (?:Corner|Message|Note|Report|Letter|Update|Picks?)$| Spotlight$")
_SOMEBODYS_OFFICE = re.compile(r"(\w+)['’]s (?:\w+ )?(?:Office|Department)$")
_ARTICLES = frozenset(["a", "an", "the"])


@lru_cache(maxsize=2048)
def score_title(phrase: str) -> Score:
    """By its words alone."""
    words = words_of(phrase)
    has_job = JOBS.occurs_in(words)
    is_desk = len(words) < 5 and " ".join(words[-2:]) in _DESKS and words[0] != "office"
    has_rank = len(words) > 1 and words[0] in _RANKS and words[1] in FIELDS_OF_WORK
    is_doer = len(words) > 1 and words[-2] in FIELDS_OF_WORK and _is_doer(words[-1])
    if not (has_job or is_desk or has_rank or is_doer):
        return score("title", phrase, trade=_names_a_trade(phrase, words))
    main_part = _END_OF_MAIN_PART.split(phrase, 1)[0]
    main = words_of(main_part) or words
    is_job = main[-1] in JOBS or " ".join(main[-2:]) in JOBS
    is_named = len(words) == 2 and (
        (words[0] in COMMON_GIVEN_NAMES and not is_ordinary(words[0]) and words[0] not in JOBS)
        or (words[0] == "dean" and not is_ordinary(words[1]))
    )
    return score(
        "title",
        phrase,
        is_a_job=is_job,
        has_a_job=has_job and not is_job,
        desk=is_desk and not has_job,
        rank=has_rank and not has_job,
        doer=is_doer and not has_job,
        opens_with_verb=words[0] in VERBS,
        honour=_HONOUR.search(phrase),
        long=len(words) > 9 or lower_case_words(phrase) > 4,
        a_persons_name=is_named,
        heading=_HEADING.search(phrase),
        ends_as_a_body=(" ".join(words[-2:]) in INSTITUTIONS or (not is_job and words[-1] in INSTITUTIONS))
        and not any(map(str.islower, phrase.split())),
        is_a_body=has_legal_form(phrase)
        or names_an_officeholder(phrase)
        or _is_an_officials_office(main_part)
        or words[:2] in (("office", "of"), ("head", "office"), ("executive", "office"))
        or words[0] == "the"
        or ", Member of " in phrase,
        sentence=is_garble(phrase)
        or sentence_words(phrase)
        or (len(words) > 2 and words[1] in _ARTICLES and " A. " not in phrase),
    )


def _is_an_officials_office(phrase: str) -> bool:
    found = _SOMEBODYS_OFFICE.search(phrase)
    return bool(found and (found[1].lower() in JOBS or found[1] == "General"))


def _names_a_trade(phrase: str, words: tuple[str, ...]) -> bool:
    """English puts the trade last, and most other languages first."""
    if not 0 < len(words) < 6:
        return False
    if words[-1] in _DOUBTFUL_TRADES or " ".join(words) in _DOUBTFUL_TRADES:  # Precinct Captain, but not Kim Bishop
        return phrase.istitle() and all(is_in_dictionary(word) and word not in GIVEN_NAMES for word in words[:-1])
    if not (words[-1] in _TRADES or words[0] in _FOREIGN_TRADES):
        return False
    return not (is_garble(phrase) or names_a_body(phrase) or is_given_and_surname(words) or phrase.endswith("."))


def _is_doer(word: str) -> bool:
    return word.endswith(("er", "or", "ist")) and not (is_ordinary(word) or word in SURNAMES or names_a_body(word))


def ends_in_a_job(phrase: str) -> bool:
    """Its main part does, as in "Senior Editor" and "Director of Research"."""
    return "is_a_job" in score_title(phrase).cues


def is_bare_title(phrase: str) -> bool:
    """A job with at most its rank and field: "freelance health reporter", but not "terrible writer"."""
    *others, _ = words_of(phrase) or [""]
    is_job = ends_in_a_job(phrase) and is_title(phrase)
    return is_job and all(word in _RANKS or word in FIELDS_OF_WORK or word in JOBS for word in others)


def is_rank(phrase: str) -> bool:
    """A job as it stands before a name: Captain, Police Chief. Dean may be a part of the name."""
    title, words = score_title(phrase).plus(under_the_name=True), words_of(phrase)
    is_whole = not {"is_a_job", "trade"}.isdisjoint(title.cues) and JOINING_WORDS.isdisjoint(words)
    return title.passes and is_whole and words[-1] not in COMMON_GIVEN_NAMES


def is_title(phrase: str) -> bool:
    return score_title(phrase).passes
