"""Signatures name past jobs too. Whoever has left an employer must not be listed among its people."""

import re
from collections.abc import Iterator

from gmail_ingest.base import clock
from gmail_ingest.extract.fields.organizations import repeats_brand
from gmail_ingest.extract.fields.phrases import names_a_body
from gmail_ingest.extract.fields.pieces import Piece
from gmail_ingest.extract.fields.titles import is_bare_title, is_rank, is_title

_IN_FRONT = re.compile(r"(?i)(?:former|retired|ehemaliger?|ancien(?:ne)?|antigu[oa]) ")
_TWO_PARTS = re.compile(r" (?:&|and|Volunteer|Members?) ")  # Programmes for the retired have staff.
_BEHIND = re.compile(r"(?i)(?:^|\()(?:retired|ret\.?|former)\)?$| a\. ?D\.?$")
_TERM = re.compile(r"(?:, | \()(?:19|20)\d\d ?[-–] ?((?:19|20)\d\d)\)?$")


def is_a_past_term(line: str) -> bool:
    """As in "Mayor of Eastfold, 1998-2010"."""
    term = _TERM.search(line) if line[-2:-1].isdigit() else None
    return bool(term and int(term[1]) < clock.now().year and is_title(line[: term.start()].partition(",")[0]))


def without_ended_jobs(pieces: list[Piece], brands: tuple[str, ...]) -> list[Piece]:
    """A title that says it has ended, such as "Retired Teacher", stays if there is no other."""
    ended = set(_ended(pieces, brands))
    if not ended:
        return pieces
    if not any(is_title(piece.text) for index, piece in enumerate(pieces) if index not in ended):
        ended -= {index for index in ended if _is_ended_title(pieces[index].text)}
    return [piece for index, piece in enumerate(pieces) if index not in ended]


def _ended(pieces: list[Piece], brands: tuple[str, ...]) -> Iterator[int]:
    for index, piece in enumerate(pieces):
        if _is_ended_title(piece.text):
            yield index
            # Whoever writes from its domain has not quite left.
            yield from (at for at in _employer_of(pieces, index) if not repeats_brand(pieces[at].text, brands))
        elif piece.text.startswith("ex-"):
            yield index
        elif _BEHIND.search(piece.text):  # Editor, Harbor Gazette (retired)
            yield index
            if not is_rank(_BEHIND.sub("", piece.text)):  # "Colonel (Ret.)" says nothing of the job before it.
                yield from (at for at in range(index) if pieces[at].at == piece.at)


def _employer_of(pieces: list[Piece], title_at: int) -> list[int]:
    """The rest of the title's phrase, or else what follows it."""
    following = range(title_at + 1, len(pieces))
    rest = [at for at in following if pieces[at].at == pieces[title_at].at]
    return rest or [at for at in following[:1] if not is_title(pieces[at].text)]


def _is_ended_title(text: str) -> bool:
    """Not "Retired Teachers Association", "Retired Teacher & Owner" or "Ex-Offender Program Manager"."""
    if text[:3].lower() == "ex-":
        return is_bare_title(text[3:])
    is_marked = (_IN_FRONT.match(text) and not _TWO_PARTS.search(text)) or _BEHIND.search(text)
    return bool(is_marked) and is_title(text) and not names_a_body(text.split()[-1])
