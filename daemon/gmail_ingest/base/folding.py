"""Text as search and the word lists compare it: without case or accents."""

import re
import unicodedata

_ACCENTS = re.compile("[\u0300-\u036f]")
# Letters whose stroke or ligature Unicode does not count as an accent.
_PLAIN = {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe", "’": "'"}
_WORD = re.compile(r"[^\W_]{1,64}")


def fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    text = unicodedata.normalize("NFKD", text).casefold()
    for letter in filter(text.__contains__, _PLAIN):
        text = text.replace(letter, _PLAIN[letter])
    return text if text.isascii() else _ACCENTS.sub("", text)


def folded_words(text: str) -> list[str]:
    return _WORD.findall(fold(text))
