"""Cuts a phrase where a title ends and an employer begins, and takes off what belongs to neither."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from gmail_ingest.extract.fields.organizations import is_state_office, is_the_domain, score_organization
from gmail_ingest.extract.fields.phrases import (
    JOBS,
    ORNAMENT,
    has_legal_form,
    is_legal_form,
    names_a_body,
    names_an_officeholder,
)
from gmail_ingest.extract.fields.places import is_place, is_us_state
from gmail_ingest.extract.fields.titles import is_title, score_title
from gmail_ingest.extract.lexicon.vocabulary import FIELDS_OF_WORK, JOINING_WORDS
from gmail_ingest.extract.lexicon.words import squeeze, words_of

_COMMA_OR_AT = re.compile(r"(,\s*|\s(?:at|@|bei|chez|presso)\s(?:the\s)?|\s@|\s/\s)")
_EDGES = " *_-–—,;:~/®™"
_UNSPACED_COMPANY = re.compile(r"(\S*(?:公司|会社|大学|大學|研究所|研究院)\S*)\s+(.+)")
_OPEN_NAME = re.compile(r"(?:Department|Ministry|Committee|Office|Commission|Institute|Center) (?:of|on|for) ")
_BROKEN_OFF = re.compile(r" (?:in|of|at|for|to|with) (?:the|an?|Mrs?|Ms|Dr)$")  # by the end of a line
# A parent company, a register's number, or the rest of a copyright line
_ASIDE = re.compile(
    r"^(?:[Aa]n?|ISO|CMMI) .* [Cc]ompany$|(?<=\w) \([A-Z]+ ?\d{4,}\)$|^(?:Copyright |© ?|\([cC]\) )+[\d ,–-]*"
)
# A founding year, a former name, a ticker or a slogan
_TAIL = re.compile(r" ?\((?:Since|Est\b|NASDAQ|NYSE|[Ff]ormerly).*|(?<=[.®™]) [\"“].*")
_MANY_CAMPUSES = re.compile(
    r"(?:University of (?:California|Colorado|Illinois|Maryland|Massachusetts|Nevada|Texas|Wisconsin)"
    r"|California State University|Indian Institute of Technology)$"
)
# A membership, a degree, some other tie, an appeal, or the person for whom the author signs
_NO_PRESENT_JOB = re.compile(
    r"Member, .*(?:Association|Society|Guild)|.* (?:Club|Association|Society) Member$|Former [a-z]|📍"
    r"|Proud \w+ (?:Dad|Mom|Parent|Member)$"
    r"|who (?:\w+ly )?(?:was|worked|served|retired|left|studied|used to) "
    r"|(?:[BM]\.?[AS]\.?|MBA), |.* Class of 19\d\d$|Vote (?!Yes|No )\w+ \w+ for "
    r"|(?i:(?:proud )?(?:parent|mother|father|mom|dad|patient|subscriber|customer|donor|supporter|alumn\w+"
    r"|retired|retiree)(?:,| of | from )|(?:graduate|resident) of "
    r"|on behalf of (?:rep|sen|gov|congress|mayor|dr|mr|ms)\w*\.? )"
)
_CANDIDACY = re.compile(r"(?i)(?:candidate|nominee) for ")  # The office is not theirs yet.


class Piece(NamedTuple):
    text: str
    mark: str  # what parts it from the piece before, within a phrase
    at: int  # its phrase


def pieces_of(phrase: str, at: int, brands: tuple[str, ...]) -> Iterator[Piece]:
    if not phrase.isascii() and (unspaced := _UNSPACED_COMPANY.fullmatch(phrase)) and unspaced[2] >= "\u3040":
        yield from (Piece(text, "", at) for text in unspaced.groups())
        return
    if _NO_PRESENT_JOB.match(phrase):
        return
    split = _COMMA_OR_AT.split(_TAIL.sub("", phrase if phrase.isascii() else ORNAMENT.sub("", phrase)))
    pieces: list[tuple[str, str]] = []
    for mark, text in zip(["", *split[1::2]], split[::2], strict=True):
        if ": " in text.strip(_EDGES) or text.endswith(":"):
            break  # What follows a label is a list of something else: "Bylines: The Times, The Herald".
        text = _ASIDE.sub("", text).strip(_EDGES)
        if pieces and text and _continues(pieces[-1][1], mark, text):
            pieces[-1] = (pieces[-1][0], pieces[-1][1] + mark + text)
        elif text:
            pieces.append((mark if pieces else "", text))
    for mark, text in pieces:
        text = _without_stop(text.removeprefix("a ").removeprefix("an "))
        text = text[5:] if text.startswith("Your ") and not is_title(text[5:]) else text
        if run_on := _run_on(text, brands):
            yield Piece(run_on[0], mark, at)
            yield Piece(run_on[1], " of ", at)
        elif len(pieces) == 1 and (led := _led_by_employer(text, brands)):
            yield from (Piece(part, "", at) for part in led)
        elif text:
            yield Piece(text, mark, at)


def _led_by_employer(text: str, brands: tuple[str, ...]) -> tuple[str, str] | None:
    """The title and the employer in "Acme Sales Engineer" and "Harbor Gazette reporter"."""
    parts = text.split()
    for cut in range(1, min(len(parts), 4)) if is_title(text) and not is_state_office(text) else ():
        body, role = " ".join(parts[:cut]), " ".join(parts[cut:])
        is_paper = cut > 1 and role.islower() and body.istitle() and names_a_body(parts[cut - 1])
        is_domain = is_the_domain(words_of(body), brands) and not FIELDS_OF_WORK.issuperset(words_of(body))
        if (is_paper or is_domain) and is_title(role) and not is_title(body):
            return role, body
    return None


def _run_on(text: str, brands: tuple[str, ...]) -> tuple[str, str] | None:
    """Parts "Founder of Acme Inc." and "Lecturer Acme University", where no mark does."""
    if not score_title(text).cues or _CANDIDACY.search(text):
        return None
    role, mark, body = text.replace(" for ", " to ").partition(" to ")
    if mark and names_an_officeholder(body) and is_title(role):
        return role, text[-len(body) :]
    parts = text.split()
    for last in reversed([at for at, part in enumerate(parts[:6]) if squeeze(part) in JOBS]):
        rest = parts[last + 1 :]
        if rest[:1] in (["of"], ["for"], ["with"], ["to"], ["in"]):
            rest = rest[2:] if rest[1:2] == ["the"] else rest[1:]
        if rest and rest[0].lower() not in JOINING_WORDS and rest[0][0].isupper() and not is_legal_form(rest[0]):
            role, body = " ".join(parts[: last + 1]).rstrip("."), " ".join(rest)
            if is_title(role) and score_organization(body, brands).total > 3:
                return role, body
    return None


def _continues(before: str, mark: str, text: str) -> bool:
    """Whether the mark stands inside a name: "Acme, Inc.", "Lee, Park & Cho", "University of Texas at Austin"."""
    parts = text.split()
    if is_legal_form(parts[0]) and len(parts) < 3 and text not in ("CO", "SA", "AB") and not text[-1].isdigit():
        return True
    if text in ("Member of Congress", "Member of Parliament") and not is_title(before):
        return True
    if len(parts) == 1 and text.count(".") > 1 and has_legal_form(f"{before} {text}"):
        return True
    if is_title(before):
        return mark.strip() == "at" and text.lower() in ("law", "large")
    if mark.strip() == "at":
        return "University" in before
    if not mark.startswith(","):
        return False
    if _OPEN_NAME.search(before) and (
        text[:4] == "and " or FIELDS_OF_WORK.issuperset(set(words_of(text)) - JOINING_WORDS)
    ):
        return True  # Committee on Health, Education and Labor
    is_campus = bool(_MANY_CAMPUSES.search(before)) and is_place(text) and len(text) > 3 and not is_us_state(text)
    return is_campus or (" " not in before and " & " in text)


def _without_stop(text: str) -> str:
    if text[:1] == "(" and text[-1:] == ")":
        text = text[1:-1]
    if text.count("(") != text.count(")"):
        text = text.partition("(")[0].strip(" )") or text.strip("()")
    text = _BROKEN_OFF.sub("", text).rstrip(_EDGES)
    if not text.endswith("."):
        return text
    last = text.replace(",", " ").rpartition(" ")[2]
    return text if is_legal_form(last) or "." in last[:-1] else text.rstrip(".")
