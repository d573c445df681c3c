"""A vCard text, versions 2.1 to 4, as plain values."""

import io
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

_WITHOUT_TEXT = re.compile(r"(?i)(?:[\w-]{1,40}\.)?(?:PHOTO|LOGO|SOUND|KEY)[;:]")
_PLAIN_LINE = re.compile(r"(?i)((?![^:]*(?:ENCODING|QUOTED))[\w.;=,-]{1,100}:)((?>[^\\]++|\\[,;])*+)")
_CONTINUED = re.compile(r"\n[ \t]|=\n")
_SEPARATORS = {"N": ";", "ADR": ";", "ORG": ";", "CATEGORIES": ",", "NICKNAME": ","}
_UNESCAPED = {separator: re.compile(rf"(?<!\\){separator}") for separator in ",;"}
_MAX_LINE_CHARACTERS = 100_000


class VCardProperty(NamedTuple):
    name: str  # in capitals: FN, EMAIL, TEL, X-ABLABEL
    parts: list[str]  # unescaped; several for N, ADR, ORG, CATEGORIES and NICKNAME, else one
    types: frozenset[str]  # in lower case: work, cell, fax, pref
    group: str  # "item1", by which Apple and Google tie a label to a value

    @property
    def value(self) -> str:
        return self.parts[0]


def parse_vcards(text: str) -> Iterator[list[VCardProperty]]:
    """Each card's properties in order. Read line by line, so that a damaged line or card costs nothing else."""
    card: list[VCardProperty] | None = None
    for line in _unfolded(io.StringIO(text.removeprefix("\ufeff"), newline=None)):
        if (mark := line[:20].strip().upper()) in ("BEGIN:VCARD", "END:VCARD"):
            if card is not None:
                yield card
            card = [] if mark == "BEGIN:VCARD" else None
        elif card is not None and (found := _property(line)):
            card.append(found)
    if card:
        yield card


def _unfolded(text: io.StringIO) -> Iterable[str]:
    if not _CONTINUED.search(whole := text.getvalue()):  # nearly every card
        return filter(str.strip, whole.split("\n"))
    from vobject.base import getLogicalLines  # It takes 0.1 s to load, and most mail has no card.

    return (line for line, _ in getLogicalLines(text, allowQP=True))


def _property(line: str) -> VCardProperty | None:
    """Most lines need no decoding, and an address book repeats a few beginnings."""
    if not (plain := _PLAIN_LINE.fullmatch(line)) or len(line) > _MAX_LINE_CHARACTERS:
        return _decoded_property(line)
    if not (beginning := _beginning(plain[1])):
        return None
    name, _, types, group = beginning
    if name not in _SEPARATORS:
        return VCardProperty(name, [plain[2].replace("\\", "").strip()], types, group)
    parts = _UNESCAPED[_SEPARATORS[name]].split(plain[2])
    parts = parts if parts[-1] or len(parts) == 1 else parts[:-1]
    return VCardProperty(name, [part.replace("\\", "").strip() for part in parts], types, group)


@lru_cache(maxsize=256)
def _beginning(text: str) -> VCardProperty | None:
    return _decoded_property(text)


def _decoded_property(line: str) -> VCardProperty | None:
    from vobject.base import VObjectError, textLineToContentLine
    from vobject.icalendar import stringToTextValues

    if len(line) > _MAX_LINE_CHARACTERS or _WITHOUT_TEXT.match(line):
        return None
    try:
        read = textLineToContentLine(line)
        parts = stringToTextValues(read.value, listSeparator=_SEPARATORS.get(read.name))
    except (VObjectError, ValueError, LookupError):
        return None
    listed = [*read.params.get("TYPE", ()), *read.singletonparams, *(["pref"] if "PREF" in read.params else ())]
    types = frozenset(kind.strip().lower() for entry in listed for kind in entry.split(","))
    return VCardProperty(read.name, [part.strip() for part in parts] or [""], types, (read.group or "").lower())
