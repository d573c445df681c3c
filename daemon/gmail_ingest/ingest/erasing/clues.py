"""A quick test that rules out nearly all text, for a person whose details are still known in plain words.

It compares letters and digits alone, so it must pass all that the finder would find, and may pass more.
"""

import codecs
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from html import unescape
from typing import Any, NamedTuple, Self
from urllib.parse import unquote

from gmail_ingest.base.folding import fold
from gmail_ingest.contacts.erasure_marks import spellings_of
from gmail_ingest.contacts.identity import untagged_key
from gmail_ingest.mail.mime.addresses import unspell

_MOST_BETWEEN = 80  # middle names, or a plus tag
_LOWER_CASE = bytes(range(256)).lower()
_PUNCTUATION = bytes(code for code in range(128) if not chr(code).isalnum())
_TAG = re.compile(r"<[^>]*+>?")
_PERCENT_ENCODED = re.compile(r"%[0-9a-fA-F]{2}(?>%[0-9a-fA-F]{2})*+")
# Quicker than `unescape`, and a bracket that was text does not become a tag.
_COMMON_ENTITIES = (("&nbsp;", " "), ("&zwnj;", ""), ("&amp;", " "), ("&lt;", "("), ("&gt;", ")"), ("&#60;", "("))
_ROWS_AT_ONCE = 100

_unquoted = lru_cache(maxsize=200)(unquote)


class Clues(NamedTuple):
    pairs: frozenset[tuple[bytes, bytes]]  # The second closely follows the first.

    @classmethod
    def of(cls, addresses: Iterable[str], names: Iterable[str], numbers: Iterable[str]) -> Self:
        pairs = [(number[-7:], "") for number in numbers]
        for local, _, domain in (untagged_key(address).rpartition("@") for address in addresses):
            pairs.append((local, "mailcom" if domain == "gmail.com" else domain))  # googlemail.com is the same.
        for spelling in (spelling for name in names for spelling in spellings_of(name)):
            words = [word for word in spelling if word != ","]
            pairs.append((words[0], words[-1]))
        return cls(frozenset((_letters(first), _letters(second)) for first, second in pairs))

    def are_in(self, text: str) -> bool:
        letters = _letters(unspell(text))
        return any(_pattern(*pair).search(letters) for pair in self.pairs)

    def are_in_html(self, source: str) -> bool:
        """Without parsing it: as a reader sees it, and with its links and other attributes."""
        for entity, stand_in in _COMMON_ENTITIES:
            source = source.replace(entity, stand_in)
        source = unescape(source)
        as_written = _PERCENT_ENCODED.sub(lambda found: _unquoted(found[0]), source)
        return self.are_in(_TAG.sub("", source)) or self.are_in(as_written)

    def sift(self, rows: Sequence[tuple[Any, ...]]) -> Iterator[tuple[Any, ...]]:
        """The rows whose last value, a text or JSON, may hold the person."""
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            some = rows[start : start + _ROWS_AT_ONCE]
            if self._are_in_stored("\n".join([row[-1] for row in some])):
                yield from (row for row in some if self._are_in_stored(row[-1]))

    def _are_in_stored(self, text: str) -> bool:
        return self.are_in(text) or ("\\n" in text and self.are_in(text.replace("\\r", "").replace("\\n", "\n")))


@lru_cache(maxsize=200)
def _pattern(first: bytes, second: bytes) -> re.Pattern[bytes]:
    return re.compile(b"%s.{0,%d}?%s" % (first, _MOST_BETWEEN, second))


def _letters(text: str) -> bytes:
    """Folded. As an encoder's error handler, Python sees only what is not ASCII."""
    return text.encode("ascii", "folded_letters").translate(_LOWER_CASE, _PUNCTUATION)


@lru_cache(maxsize=5000)
def _folded(character: str) -> bytes:
    return "".join(str(int(c)) if c.isdecimal() else c for c in fold(character) if c.isalnum()).encode()


def _fold_run(error: UnicodeError) -> tuple[bytes, int]:
    assert isinstance(error, UnicodeEncodeError)
    return b"".join(map(_folded, error.object[error.start : error.end])), error.end


codecs.register_error("folded_letters", _fold_run)
