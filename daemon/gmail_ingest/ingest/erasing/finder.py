"""Where a text holds an erased person's address, number or full name."""

import re
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from enum import Enum, auto
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from gmail_ingest.base.folding import fold
from gmail_ingest.contacts.erasure_marks import WORD, Marks, hint
from gmail_ingest.contacts.hashing import covering_hashes, text_hash
from gmail_ingest.mail.mime.addresses import find_addresses

_AT_IN_DISGUISE = re.compile(r"(?:%40|=)(?=[\w-]++\.[a-zA-Z][\w.-]*+(?!=))")  # in a link, or a list's return address
_ANY_SCRIPT_ADDRESS = re.compile(r"""(?<![^\s<>"(),;:])[^\s<>"(),;:@]{1,64}+@[\w.-]{1,200}\w""")
_RUN_IN = re.compile(r"--+|__+|%[0-9a-fA-F]{2}|[='*#&$]")  # Kim Lee--kim@acme.example, ?to=kim@acme.example
_RETURN_ADDRESS_JOINT = re.compile(r"[-+]")
_NUMBER = re.compile(r"\d(?>(?>[ .\-()/\xa0\u2009\u202f\u2010-\u2015·•]|\r?\n[> ]*+){0,4}+\d){6,}+")
_DIGITS = re.compile(r"\d+")
_BEFORE_NUMBER = "+("
_NATIONAL_DIGITS = range(7, 13)
_MOST_PREFIX_DIGITS = 7  # 011 and a country's code, and a bracketed 0
_WITHIN_A_NAME = re.compile(r"""(?:[\s>*_]*+|[.+'’-]|",?"|,|[^\x00-\x7f]{1,2})""")
_AFTER_AN_INITIAL = re.compile(r"\.[\s>]*+")
_AFTER_A_FAMILY_NAME = re.compile(r",[\s>]*+|;")
_NAME_GOES_ON = re.compile(r"-[^\W\d_a-z]")  # Kim Lee-Park
_LIST_GOES_ON = re.compile(r" [A-Z][a-z]")
_LIST_BEGAN = re.compile(r"[A-Z][a-z]+ $")
_IN_A_LINK = re.compile(r"(?:[/@]|www\.)[^\s@]*+$")
_LONGEST_NAME = 80
_MOST_NAME_WORDS = 10
_MOST_REMEMBERED = 50_000
_PIECE_CHARACTERS = 1_000_000
_SPACE = re.compile(r"[ \n]")
_ASCII_WORDS = bytes(ord(letter.lower()) if letter.isalnum() else 32 for letter in map(chr, range(128))) + bytes(
    range(128, 256)
)


class Kind(Enum):
    ADDRESS = auto()
    MOBILE = auto()
    PHONE = auto()
    NAME = auto()
    NAMESAKES_ADDRESS = auto()


class Hit(NamedTuple):
    start: int
    end: int
    kind: Kind
    person: Marks
    value: str = ""  # the address, or the number's national digits


class Finder:
    """Nearly all text holds nobody, so each search first rules out what it can without a Python loop."""

    def __init__(self, people: Sequence[Marks]) -> None:
        self._marks: dict[Kind, dict[int, list[Marks]]] = {kind: defaultdict(list) for kind in Kind}
        for person in people:
            fields = (person.addresses, person.mobiles, person.phones, person.names, person.namesakes)
            for kind, hashes in zip(Kind, fields, strict=True):
                for value in hashes:
                    self._marks[kind][value].append(person)
        self._address_hashes = {*self._marks[Kind.ADDRESS], *self._marks[Kind.NAMESAKES_ADDRESS]}
        self._names_in = lru_cache(maxsize=2000)(self._names_ending)  # Quotes and newsletters repeat themselves.
        self._name_hints = {value for person in people for value in person.name_hints}
        self._phone_hints = {value for person in people for value in person.phone_hints}
        self._harmless: set[str] = set()  # tokens and runs of digits that have been looked at
        self._harmless_words: set[bytes] = set()

    def owners(self, email: str, kind: Kind = Kind.ADDRESS) -> list[Marks]:
        return [person for value in covering_hashes(email) for person in self._marks[kind].get(value, ())]

    def bearers(self, email: str, names: Iterable[str]) -> set[Marks]:
        """The erased people who had one of these names, unless the address was known as a namesake's."""
        named = {hit.person for name in names for hit in self._names(name)}
        return named and named.difference(self.owners(email, Kind.NAMESAKES_ADDRESS))

    def is_under_a_new_address(self, email: str, names: Iterable[str], numbers: Iterable[str]) -> bool:
        """A name alone may be a namesake's. With a number that was theirs alone, it is the erased person's."""
        named = self.bearers(email, names)
        return bool(named) and any(hit.person in named for number in numbers for hit in self._numbers(number))

    def hits(self, text: str) -> list[Hit]:
        return [*self.addresses(text), *self._numbers(text), *self._names(text)]

    def addresses(self, text: str, *, is_markup: bool = False) -> Iterator[Hit]:
        """In markup an equals sign is everywhere, and is not taken for an @."""
        equals = "@" if is_markup else "="
        if "@" not in text and "%40" not in text and equals not in text:
            return
        tokens = _tokens(text) - self._harmless
        likely = (token for token in tokens if "@" in token or equals in token or "%40" in token)
        suspects = {token: hits for token in likely if (hits := list(self._addresses_in(token)))}
        self._remember(tokens.difference(suspects))
        for token, hits in suspects.items():
            for at in _places(token, text):
                if not (text[at - 1 : at].strip() or text[at + len(token) : at + len(token) + 1].strip()):
                    yield from (Hit(at + hit.start, at + hit.end, *hit[2:]) for hit in hits)

    def _addresses_in(self, token: str) -> Iterator[Hit]:
        for start, end, email in _readings_of(token):
            for value in self._address_hashes.intersection(covering_hashes(email)):
                for kind in (Kind.ADDRESS, Kind.NAMESAKES_ADDRESS):
                    for person in self._marks[kind].get(value, ()):
                        yield Hit(start, end, kind, person, email)

    def _numbers(self, text: str) -> Iterator[Hit]:
        if not self._phone_hints:
            return
        runs = set(_NUMBER.findall(text)) - self._harmless
        suspects = {run: hits for run in runs if (hits := list(self._numbers_in(run)))}
        self._remember(runs.difference(suspects))
        for run, hits in suspects.items():
            for at in _places(run, text):
                for hit in hits:
                    start = at + hit.start
                    if text[start - 1 : start].isdigit() or text[at + hit.end : at + hit.end + 1].isdigit():
                        continue
                    while start and text[start - 1] in _BEFORE_NUMBER:
                        start -= 1
                    yield hit._replace(start=start, end=at + hit.end)

    def _numbers_in(self, run: str) -> Iterator[Hit]:
        """A run may hold two numbers, or a number and a postcode, so it may end after any group of digits."""
        digits = ""
        starts: dict[int, int] = {}  # for each group, by how many digits come before it
        for group in _DIGITS.finditer(run):
            starts[len(digits)] = group.start()
            digits += group[0] if group[0].isascii() else "".join(str(int(digit)) for digit in group[0])
            if hint(digits[-4:]) not in self._phone_hints:
                continue
            for first in (len(digits) - length for length in _NATIONAL_DIGITS if length <= len(digits)):
                begins = next((n for n in range(first, -1, -1) if n in starts), 0)
                if first - begins > _MOST_PREFIX_DIGITS:
                    continue
                start = 0 if first <= 4 else starts[begins]  # Those few are its country's code.
                for kind in (Kind.MOBILE, Kind.PHONE):
                    for person in self._marks[kind].get(text_hash(digits[first:]), ()):
                        yield Hit(start, group.end(), kind, person, digits[first:])

    def _names(self, text: str) -> Iterator[Hit]:
        if not self._name_hints:
            return
        words: set[bytes] = set()
        for piece in _pieces(text):
            words.update(piece.encode(errors="replace").translate(_ASCII_WORDS).split())
        words -= self._harmless_words
        hinted = {word for word in words if zlib.crc32(word) & 0xFFFF in self._name_hints}
        suspects = {word.decode() for word in hinted}
        for word in () if text.isascii() else (word for word in words if not word.isascii()):
            if found_words := {w for w in map(fold, WORD.findall(word.decode())) if hint(w) in self._name_hints}:
                suspects |= found_words
                hinted.add(word)
        if len(self._harmless_words) > _MOST_REMEMBERED:
            self._harmless_words.clear()
        self._harmless_words.update(word for word in words - hinted if len(word) < _LONGEST_NAME)
        for end in _ends_of(suspects, text):
            begin = max(end - _LONGEST_NAME, 0)
            for start, person in self._names_in(text[begin : end + 3], end - begin):
                yield Hit(begin + start, end, Kind.NAME, person)

    def _names_ending(self, text: str, end: int) -> list[tuple[int, Marks]]:
        """Where each begins, and whose it is."""
        if _NAME_GOES_ON.match(text, end):
            return []
        words = list(WORD.finditer(text, 0, end))[-_MOST_NAME_WORDS:]
        return [
            (words[first].start(), person)
            for first in range(len(words))
            for spelling in _spellings(text, words[first:])
            for person in self._marks[Kind.NAME].get(text_hash(spelling), ())
        ]

    def _remember(self, harmless: Iterable[str]) -> None:
        if len(self._harmless) > _MOST_REMEMBERED:
            self._harmless.clear()
        self._harmless.update(token for token in harmless if len(token) < _LONGEST_NAME)


@lru_cache(maxsize=2)
def finder_for(people: tuple[Marks, ...]) -> Finder:
    return Finder(people)


def _pieces(text: str) -> Iterator[str]:
    """Cut between words, because a huge text split at once takes many times its size."""
    start = 0
    while cut := _SPACE.search(text, start + _PIECE_CHARACTERS):
        yield text[start : cut.start()]
        start = cut.start()
    yield text[start:]


def _tokens(text: str) -> set[str]:
    tokens: set[str] = set()
    for piece in _pieces(text):
        if "@" in piece or "=" in piece or "%40" in piece:
            tokens.update(piece.split())
    return tokens


def _readings_of(token: str) -> Iterator[tuple[int, int, str]]:
    """Each address that the token may hold, with its place."""
    if "@" in token:
        for email, start, end in find_addresses(token):
            yield start, end, email
            for joint in _RUN_IN.finditer(email, 0, email.index("@")):
                yield start + joint.end(), end, email[joint.end() :]
        yield from ((*found.span(), found[0]) for found in _ANY_SCRIPT_ADDRESS.finditer(token))
    for sign in _AT_IN_DISGUISE.finditer(token):
        begin, longer = max(sign.start() - 150, 0), len(sign[0]) - 1
        undisguised = f"{token[begin : sign.start()]}@{token[sign.end() : sign.end() + 250].partition('@')[0]}"
        for email, start, end in find_addresses(undisguised):
            at = email.index("@")
            joints = (*_RUN_IN.finditer(email, 0, at), *_RETURN_ADDRESS_JOINT.finditer(email, 0, at * (sign[0] == "=")))
            for skipped in (0, *(joint.end() for joint in joints)):
                yield begin + start + skipped, begin + end + longer, email[skipped:].replace("%2b", "+")


def _spellings(text: str, words: Sequence[re.Match[str]]) -> Iterator[str]:
    """The names that these words could be, as `erasure_marks.spellings_of` joins them."""
    start, end = words[0].start(), words[-1].end()
    folded = [fold(word[0]) for word in words]
    if len(words) == 1:  # "Ed Ward" is not in "Edward", but is in a link to /edward.
        if _IN_A_LINK.search(text, max(start - 60, 0), start):
            yield folded[0]
        return
    gaps = [text[left.end() : right.start()] for left, right in pairwise(words)]
    odd = [
        gap
        for word, gap in zip(words, gaps, strict=False)
        if not (_WITHIN_A_NAME.fullmatch(gap) or (len(word[0]) == 1 and _AFTER_AN_INITIAL.fullmatch(gap)))
    ]
    if not odd:
        yield "".join(folded)
        middle = words[1:-1]
        is_one_name = len(middle) == 1 and gaps == [" ", " "] and middle[0][0].istitle()
        if middle and (is_one_name or all(len(word[0]) == 1 and word[0].isupper() for word in middle)):
            yield folded[0] + folded[-1]
    if len(odd) > 1 or (odd and not _AFTER_A_FAMILY_NAME.fullmatch(odd[0])):
        return
    if odd and _LIST_GOES_ON.match(text, end) and _LIST_BEGAN.search(text, max(start - 30, 0), start):
        return  # Bo Lee, Kim Park
    if odd or words[0][0].isupper() or "," in "".join(gaps):
        yield "," + "".join(folded)


def _places(needle: str, text: str) -> Iterator[int]:
    at = text.find(needle)
    while at >= 0:
        yield at
        at = text.find(needle, at + len(needle))


def _ends_of(words: Collection[str], text: str) -> Iterator[int]:
    """Where these folded words end in the text. Folding keeps lines, but moves places unless they are ASCII."""
    if not words:
        return
    folded = fold(text)
    if text.isascii():
        for word in words:
            for at in _places(word, folded):
                if not (text[at - 1 : at].isalnum() or text[at + len(word) : at + len(word) + 1].isalnum()):
                    yield at + len(word)
        return
    position = 0
    for line, folded_line in zip(text.split("\n"), folded.split("\n"), strict=True):
        if any(word in folded_line for word in words):
            yield from (position + found.end() for found in WORD.finditer(line) if fold(found[0]) in words)
        position += len(line) + 1
