"""The word lists in data/, and the folding that makes text comparable with them."""

import re
import tomllib
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import Any

from gmail_ingest.base.folding import fold

_DATA = Path(__file__).with_name("data")
_WORD = re.compile(r"[^\W_]+")


@lru_cache(maxsize=2048)  # Each line of a signature is asked many questions.
def words_of(text: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(fold(text)))


def squeeze(text: str) -> str:
    """Folded letters and digits alone: "Ph.D." is "phd"."""
    return "".join(words_of(text))


def read_entries(name: str) -> list[str]:
    lines = (_DATA / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    entries = (entry.strip() for line in lines if not line.startswith("#") for entry in line.split(","))
    return [fold(entry) for entry in entries if entry]


def read_generated(name: str) -> list[str]:
    """A list that scripts/word-lists made. It is long, and folded already."""
    text = (_DATA / "generated" / f"{name}.txt").read_text(encoding="utf-8")
    return text.partition("\n")[2].rstrip().replace("\n", ", ").split(", ")


def read_toml(name: str) -> dict[str, Any]:
    return tomllib.loads((_DATA / f"{name}.toml").read_text(encoding="utf-8"))


def read_table(name: str) -> dict[str, str]:
    """Each word of a TOML file, with the key it stands under."""
    return {fold(word): key for key, words in read_toml(name).items() for word in words}


class LongWordList:
    """Tens of thousands of words in a tenth of a set's memory: one string for each two opening letters."""

    def __init__(self, words: Iterable[str]) -> None:
        groups = groupby(sorted(words), key=lambda word: word[:2])
        self._groups = {opening: f",{','.join(group)}," for opening, group in groups}

    def __contains__(self, word: str) -> bool:
        return f",{word}," in self._groups.get(word[:2], "")


class WordList:
    """Words and phrases. A star at either end of an entry stands for any further letters."""

    def __init__(self, *names: str) -> None:
        entries = [entry for name in names for entry in read_entries(name)]
        self._exact = frozenset(entry for entry in entries if "*" not in entry)
        self._endings = tuple(entry[1:] for entry in entries if entry[0] == "*" and entry[-1] != "*")
        self._beginnings = tuple(
            entry[:-1] for entry in entries if entry[0] != "*" and entry[-1] == "*" and " " not in entry
        )
        fragments = [re.escape(entry.strip("*")) for entry in entries if entry[0] == entry[-1] == "*"]
        self._fragments = re.compile("|".join(fragments)) if fragments else None
        self._phrases: dict[str, list[str]] = {}
        for entry in entries:
            if " " in entry:
                self._phrases.setdefault(entry.split()[0], []).append(f" {entry} ".replace("* ", ""))

    def __contains__(self, word: str) -> bool:
        return word in self._exact or word.endswith(self._endings) or word.startswith(self._beginnings)

    def occurs_in(self, words: Sequence[str]) -> bool:
        if not self._exact.isdisjoint(words):
            return True
        if self._endings or self._beginnings:
            for word in words:
                if word.endswith(self._endings) or word.startswith(self._beginnings):
                    return True
        if self._fragments and self._fragments.search("".join(words)):
            return True
        if self._phrases.keys().isdisjoint(words):
            return False
        spaced = f" {' '.join(words)} "
        return any(phrase in spaced for word in words for phrase in self._phrases.get(word, ()))
