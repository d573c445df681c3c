"""An author's lines as sentences, and the wordings that are looked for in them."""

import re
from collections.abc import Iterator, Sequence

from gmail_ingest.extract.lexicon.words import read_toml

_WRAPPED_AT = 55  # A shorter line was ended by its writer.
_ABBREVIATIONS = (r"\b[A-Z]", r"\b[DM]r", r"\bMs", "Mrs", "Tel", "Prof", r"\b\d", r"\b\d\d")
# It begins with the space, because a search skips quickly to a literal.
_SENTENCE_END = re.compile(" (?<=[.!?] )" + "".join(rf"(?<!{short}\. )" for short in _ABBREVIATIONS) + " *+")
_MAX_SENTENCE_CHARACTERS = 500


def sentences_of(lines: Sequence[str], characters: int) -> Iterator[str]:
    """Those in about the first so many characters."""
    paragraph = above = ""
    for line in lines:
        if characters <= 0:
            break
        line = "" if line == ">" else line[:characters]
        characters -= len(line) + 1
        if line and above and (len(above) > _WRAPPED_AT or line[0].islower()):
            paragraph += f" {line}"
        else:
            yield from _split(paragraph)
            paragraph = line
        above = line
    yield from _split(paragraph)


def _split(paragraph: str) -> Iterator[str]:
    for sentence in _SENTENCE_END.split(paragraph):
        if sentence:
            yield " ".join(sentence[:_MAX_SENTENCE_CHARACTERS].split())


def read_wordings(name: str) -> dict[str, str]:
    """Each list of a TOML file as one regular expression."""
    return {key: f"(?:{'|'.join(entries)})" for key, entries in read_toml(name).items()}
