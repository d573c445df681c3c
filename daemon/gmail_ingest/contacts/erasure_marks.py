"""All that is kept of an erased person: hashes by which they are recognised in mail. Stored, so none may change."""

import re
import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple, Self

from gmail_ingest.base.folding import fold
from gmail_ingest.contacts.hashing import address_hash, text_hash

UNSPACED = "\u0e01-\u0eff\u3005\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3"  # Thai, Lao, kana, Han and Hangul
# In those scripts nothing marks where a word ends, so each letter counts as one.
WORD = re.compile(rf"[{UNSPACED}]|(?>[^\W_{UNSPACED}]|[\u0300-\u036f])++")
LONGEST_DETAIL = 20  # words
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})


class Marks(NamedTuple):
    addresses: frozenset[int] = frozenset()
    shared_mailboxes: frozenset[int] = frozenset()  # those of the addresses that are no one person's
    names: frozenset[int] = frozenset()
    mobiles: frozenset[int] = frozenset()  # home numbers too
    phones: frozenset[int] = frozenset()  # Any of these may yet turn out to be a switchboard.
    details: frozenset[int] = frozenset()  # titles and the like, which are theirs only beside their name
    namesakes: frozenset[int] = frozenset()  # the addresses and hosts of others with the same name
    # Sixteen bits of one word of each, which spare hashing every run of words in every message.
    name_hints: frozenset[int] = frozenset()
    phone_hints: frozenset[int] = frozenset()
    detail_hints: frozenset[int] = frozenset()

    @classmethod
    def of(
        cls,
        addresses: Iterable[str],
        *,
        shared_mailboxes: Iterable[str] = (),
        names: Iterable[str] = (),
        mobiles: Collection[str] = (),
        phones: Collection[str] = (),
        details: Iterable[str] = (),
        namesakes: Iterable[str] = (),
    ) -> Self:
        """Numbers are digits, without the country's code."""
        spellings = [words for name in names for words in spellings_of(name)]
        phrases = [words[:LONGEST_DETAIL] for words in map(words_of, details) if words]
        return cls(
            addresses=frozenset(map(address_hash, addresses)),
            shared_mailboxes=frozenset(map(address_hash, shared_mailboxes)),
            names=frozenset(text_hash("".join(words)) for words in spellings),
            mobiles=frozenset(map(text_hash, mobiles)),
            phones=frozenset(map(text_hash, phones)),
            details=frozenset(text_hash("".join(words)) for words in phrases),
            namesakes=frozenset(map(address_hash, namesakes)),
            name_hints=frozenset(hint(word) for words in spellings for word in (words[-1], "".join(words))),
            phone_hints=frozenset(hint(number[-4:]) for number in (*mobiles, *phones)),
            detail_hints=frozenset(hint(words[0]) for words in phrases),
        )

    @classmethod
    def load(cls, stored: Mapping[str, Iterable[str]]) -> Self:
        return cls(**{name: frozenset(map(_number, values)) for name, values in stored.items()})

    def stored(self) -> dict[str, list[str]]:
        """As text, because many programs round large numbers in JSON."""
        return {name: list(map(str, sorted(values))) for name, values in self._asdict().items() if values}


def words_of(text: str) -> list[str]:
    return [fold(word) for word in WORD.findall(text)]


def hint(word: str) -> int:
    return zlib.crc32(word.encode(errors="replace")) & 0xFFFF


def spellings_of(name: str) -> Iterator[list[str]]:
    """The words of each way to write a full name. With the family name first, a comma leads. One word is no name."""
    for written in {name, name.lower().translate(_UMLAUTS)}:
        parts = [words for words in map(words_of, written.partition(",")[0].split()) if words]
        whole = [word for words in parts for word in words]
        if len(parts) > 1 and len(parts[-1][-1]) + len(parts[-1]) > 2:  # "Kim L." could be anybody.
            yield whole
            for family in (parts[-1], whole[len(parts[0]) :]):
                yield [*parts[0], *family]
                yield [",", *family, *parts[0]]
        elif len(whole) > 1 and re.match(f"[{UNSPACED}]", written):
            yield whole


def _number(text: str) -> int:
    if not -(1 << 63) <= (number := int(text)) < 1 << 63:
        raise ValueError(text)
    return number
