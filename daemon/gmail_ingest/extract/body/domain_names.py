"""The name that a text uses for the body behind a domain. The domain confirms words; it never supplies them."""

import re
from collections.abc import Iterator
from itertools import islice

from gmail_ingest.contacts.claims import Claim, Field, Strength
from gmail_ingest.extract.fields.cues import Score, record
from gmail_ingest.extract.fields.organizations import score_organization
from gmail_ingest.extract.fields.phrases import INSTITUTIONS, is_legal_form
from gmail_ingest.extract.fields.places import is_place
from gmail_ingest.extract.headers.mailboxes import brands_of, is_role, local_words
from gmail_ingest.extract.lexicon.vocabulary import JOINING_WORDS, is_ordinary
from gmail_ingest.extract.lexicon.words import squeeze, words_of

_WORD = r"[A-ZÀ-Þ](?>[\w&-]|['’](?!s\b)|\.(?=com\b|org\b))*+"
_RUN = re.compile(
    rf"(?<![\w@./=-]){_WORD}(?>(?: (?:of|for|de|di|&))? {_WORD}|, (?:Inc|LLC|Ltd)\b){{0,6}}+(?![@/]|\.(?:COM|ORG|NET))"
)
_ACADEMIC = re.compile(r"\.edu$|\.(?:edu|ac)\.\w\w$|(?:^|\.)uni")
_EVENT = re.compile(r"([A-Z](?<!\w.)[A-Za-z]*[A-Z]\w*?)(?:[ -]?20\d\d| ?['’]\d\d)\b")
_DATED_MAILBOX = re.compile(r"([a-z]{3,})[_.-]?(?:20)?(\d\d)(?!\d)")
_ACRONYM = re.compile(r"\b[A-Z]{3,}\b")
_TITLE = re.compile(r"\b[A-Z][a-z]++(?>[ -](?:(?:and|of|on|for|in) )?[A-Z][a-z]++){3,8}+")
_FORMAL = frozenset(["legal_form", "university", "institution", "public_office"])
_MAX_PLACES = 12
_MAX_TEXT = 60_000


def name_of_domain(text: str, host: str) -> Claim | None:
    brands = brands_of(host)
    if not brands:
        return None
    opening = max(brands, key=len)[:3]
    clues = (
        opening.title(),
        opening.upper(),
        *(f"{opening[0].upper()}{mark}{opening[1:].title()}" for mark in "'’" if opening[0] in "dlo"),
        *(["Universi"] if _ACADEMIC.search(host) else []),
    )
    lines = dict.fromkeys(line for clue in clues for line in islice(_lines_with(text[:_MAX_TEXT], clue), _MAX_PLACES))
    candidates = {candidate: line for line in lines for candidate in _candidates(line, brands, clues)}
    best = max(candidates, key=_preference, default=None)
    record(f"name of {host} in the text", candidates, best)
    if best is None:
        return None
    return Claim(Field.ORGANIZATION, best.text, strength=Strength.WEAK, line=candidates[best], rule="name_of_domain")


def _preference(candidate: Score) -> tuple[bool, bool, int]:
    """The fullest form."""
    is_formal = not _FORMAL.isdisjoint(candidate.cues)
    return is_formal, "coined_word" in candidate.cues, len(candidate.text)


def _lines_with(text: str, clue: str) -> Iterator[str]:
    at = text.find(clue)
    while at >= 0:
        yield text[max(at - 70, 0) : at].rpartition("\n")[2] + text[at : at + 70].partition("\n")[0]
        at = text.find(clue, at + 40)


def _candidates(line: str, brands: tuple[str, ...], clues: tuple[str, ...]) -> Iterator[Score]:
    label = max(brands, key=len)
    for run in _RUN.findall(line):
        if not any(map(run.__contains__, clues)):
            continue
        parts = run.split()
        for start, first in enumerate(parts):
            if squeeze(first)[:1] != label[0] and not first.startswith("Universi"):
                continue
            for end in range(start + 1, len(parts) + 1):
                name = " ".join(parts[start:end]).rstrip(",'’")
                if _is_whole(parts[start:end]) and "is_the_domain" in (found := score_organization(name, brands)).cues:
                    yield found


def _is_whole(parts: list[str]) -> bool:
    words = words_of(" ".join(parts))
    if len(words) == 1:
        return not is_ordinary(words[0])
    if words[-1] in JOINING_WORDS or parts[-1] == "&" or words[0] in ("in", "at", "on", "of", "for", "to"):
        return False
    return not is_ordinary(words[-1]) or len(parts) == 2 or is_legal_form(parts[-1]) or INSTITUTIONS.occurs_in(words)


def name_of_event(subject: str, text: str, email: str) -> Claim | None:
    """An event's mailbox bears its short name: expo2025@ for "EXPO 2025". Each year's is the same body."""
    pieces = local_words(email)
    for found in islice(_EVENT.finditer(f"{subject}\n{text[:2000]}"), 8):
        short = found[1].lower()
        if any(piece == short or (len(short) > 2 and piece.startswith(short)) for piece in pieces):
            return _event(found[1], found[0])
    if (dated := _DATED_MAILBOX.match(email)) and not is_ordinary(dated[1]):
        written = f"{dated[1].title()} 20{dated[2]}"
        return _event(dated[1].title(), subject) if written in subject else None
    return None


def name_of_project(subject: str, text: str, email: str) -> Claim | None:
    """Without a year: the acronym in the subject or before the address, or the title whose initials it is."""
    pieces = local_words(email)
    label = text[max((at := text.find(email)) - 30, 0) : max(at, 0)].rpartition("\n")[2]
    for line in (label, "" if subject.isupper() else subject):
        for short in _ACRONYM.findall(line):
            if (key := short.lower()) in pieces and not (is_ordinary(key) or is_role(f"{key}@") or is_place(short)):
                return _event(short, line)
    for title in _TITLE.findall(subject[:200]):
        if "".join(word[0] for word in words_of(title) if word not in JOINING_WORDS) in pieces:
            return _event(title, subject)
    return None


def _event(name: str, line: str) -> Claim:
    return Claim(Field.ORGANIZATION, name, strength=Strength.WEAK, line=line, rule="name_of_event")
