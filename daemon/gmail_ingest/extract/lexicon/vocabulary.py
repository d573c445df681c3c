"""What kind of word a folded word is."""

from gmail_ingest.extract.lexicon.words import LongWordList, read_entries, read_generated

COMMON_GIVEN_NAMES = frozenset(read_entries("given_names"))
GIVEN_NAMES = LongWordList([*read_generated("given_names"), *COMMON_GIVEN_NAMES])
SURNAMES = LongWordList(read_generated("surnames"))
JOINING_WORDS = frozenset(read_entries("joining_words"))
FIELDS_OF_WORK = frozenset(read_entries("fields_of_work"))
SENTENCE_WORDS = frozenset(read_entries("sentence_words"))
VERBS = frozenset(read_entries("verbs"))

_DICTIONARY = LongWordList(read_generated("dictionary"))
_ORDINARY = FIELDS_OF_WORK.union(read_generated("ordinary_words"), JOINING_WORDS, SENTENCE_WORDS, VERBS)
_ORDINARY_ENDINGS = (
    "tion",
    "sion",
    "ment",
    "ness",
    "ship",
    "ity",
    "ical",
    "ional",
    "ative",
    "ology",
    "onomy",
    "able",
    "ating",
    "izing",
)


def is_ordinary(word: str) -> bool:
    """Whether it is everyday English, as a coined brand or most names are not."""
    stem = word.removesuffix("s")
    return (
        word in _ORDINARY
        or stem in _ORDINARY
        or (len(stem) > 6 and stem.endswith(_ORDINARY_ENDINGS))
        or (len(word) > 6 and word.endswith("ing") and (word[:-3] in _ORDINARY or f"{word[:-3]}e" in _ORDINARY))
        or (len(word) > 5 and word.endswith("ed") and (word[:-1] in _ORDINARY or word[:-2] in _ORDINARY))
    )


def is_in_dictionary(word: str) -> bool:
    """Whether it is English at all. Many such words are brands too, so this shows less than `is_ordinary`."""
    return is_ordinary(word) or word in _DICTIONARY or word.removesuffix("s") in _DICTIONARY
