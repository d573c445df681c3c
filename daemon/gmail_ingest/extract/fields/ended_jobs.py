"""Signatures name past jobs too. Whoever has left an employer must not be listed among its people."""

import re
from collections.abc import Iterator

from gmail_ingest.extract.fields.organizations import repeats_brand
from gmail_ingest.extract.fields.phrases import names_a_body
from gmail_ingest.extract.fields.pieces import Piece
from gmail_ingest.extract.fields.titles import is_bare_title, is_title

_IN_FRONT = re.compile(r"(?i)(?:former|retired|ehemaliger?|ancien(?:ne)?|antigu[oa]) ")
_BEHIND = re.compile(r"(?i)(?:^|\()(?:retired|ret\.?|former)\)?$| a\. ?D\.?$")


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
            for place, employer in enumerate(pieces[index + 1 : index + 2], index + 1):
                if not is_title(employer.text) and not repeats_brand(
                    employer.text, brands
                ):  # They still write from it.
                    yield place
        elif piece.text.startswith("ex-"):
            yield index
        elif _BEHIND.search(piece.text):  # Editor, Harbor Gazette (retired)
            yield from (place for place in range(index + 1) if pieces[place].at == piece.at)


def _is_ended_title(text: str) -> bool:
    """Not "Retired Teachers Association", nor "Ex-Offender Program Manager"."""
    if text[:3].lower() == "ex-":
        return is_bare_title(text[3:])
    return bool(_IN_FRONT.match(text) or _BEHIND.search(text)) and is_title(text) and not names_a_body(text.split()[-1])
