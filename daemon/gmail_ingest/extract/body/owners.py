"""Whose address is it? Finds the owner's name in the running text around an address."""

import re
from collections.abc import Iterator

from gmail_ingest.base.folding import fold
from gmail_ingest.extract.body.lines import phrases_of
from gmail_ingest.extract.fields import names
from gmail_ingest.extract.fields.affiliations import is_title
from gmail_ingest.extract.headers.mailboxes import is_role, local_words
from gmail_ingest.mail.mime.addresses import Found

_CAPITAL = r"[A-ZÀ-ÖØ-ÞĀ-ŽА-ЯΑ-Ω]"
_CAPITALISED = re.compile(
    rf"\b{_CAPITAL}(?:[^\W\d_]|['’-](?=\w))*+\.?(?:[ \n](?:(?:van|von|de|der|den|del|da|di|la|le) ){{0,2}}"
    rf"{_CAPITAL}(?:[^\W\d_]|['’-](?=\w))*+\.?){{1,7}}+"
)
_LEADS_TO_ADDRESS = re.compile(
    r"(?:[\s,:;(<\[|*–—-]|\b(?:at|on|via|by|under|unter|à|en|or|e-?mail|mailto|mail)\b)*+", re.IGNORECASE
)
_Name = tuple[names.Name, int, int]  # with its start and end
ANY_ADDRESS = " x@x.xx"  # stands for the address, so that a label before it is cut off


def names_in(text: str) -> Iterator[_Name]:
    """Runs of capitalised words, cut down to what may be a name."""
    for run in _CAPITALISED.finditer(text):
        words = list(re.finditer(r"\S+", run[0]))
        kept: list[re.Match[str]] = []
        for word in [*words, None]:
            is_name = (
                word is not None and names.is_name_word(word[0]) and (bool(kept) or word[0][-2:] not in ("'s", "’s"))
            )
            breaks = bool(kept) and (word is None or (run[0][word.start() - 1] == "\n" and len(kept) > 1))
            if kept and (not is_name or breaks or (kept[-1][0].endswith(".") and len(kept[-1][0]) > 3)):
                start, end = run.start() + kept[0].start(), run.start() + kept[-1].end()
                name = names.read_name(text[start:end].replace("\n", " ").removesuffix("'s").removesuffix("’s"))
                if (
                    name
                    and 1 < len(name.full.split()) < 5
                    and ("\n" not in text[start:end] or start - text.rfind("\n", 0, start) > 30)
                ):
                    yield name, start, end
                kept = []
            if word is not None and is_name and (kept or not word[0].islower()):
                kept.append(word)


def name_before(before: str, after: str, email: str) -> _Name | None:
    candidates = [_without_lead(candidate, before, email) for candidate in names_in(before)][::-1]
    if is_role(email):
        return next((c for c in candidates if names.is_person(c[0].full) and names.owns(email, c[0].full)), None)
    for name, start, end in candidates:
        is_likely = before.count("\n", end) < 2 or names.is_person(name.full) or names.owns(email, name.full)
        if is_likely and _is_spelled(email, name.full):
            return name, start, end
    if candidates and not name_after(after, email) and not names.names_another(email):
        name, _, end = candidates[0]
        between = before[end:]
        phrases = [phrase for line in (between + ANY_ADDRESS).split("\n") for phrase in phrases_of(line)]
        has_title = len(between) < 120 and bool(phrases) and is_title(phrases[0].partition(",")[0])
        if names.is_person(name.full) and "\n\n" not in between and (has_title or _LEADS_TO_ADDRESS.fullmatch(between)):
            return candidates[0]
    return None


def _without_lead(candidate: _Name, text: str, email: str) -> _Name:
    """A sentence's first word has a capital too: "Reach Kim Lee at"."""
    name, start, end = candidate
    first, _, rest = name.full.partition(" ")
    is_name = fold(first) in names.GIVEN_NAMES or fold(first)[:4] in email or email[0] == fold(first)[:1]
    if is_name or not text.startswith(first, start) or not names.is_person(rest):
        return candidate
    return name._replace(full=rest), start + len(first) + 1, end


def _is_spelled(email: str, name: str) -> bool:
    """kim.orr@ is not Kim Lee's."""
    long_words = [word for word in local_words(email) if len(word) > 2]
    shared = sum(any(word[:3] == part[:3] or part in word for part in names.name_words(name)) for word in long_words)
    is_anothers = len(long_words) == 2 and shared < 2 and not names.owns(email, name)
    return names.spells(email, name) and not names.is_brand(email, name) and not is_anothers


def name_after(after: str, email: str) -> str | None:
    found = (name.full for name, start, _ in names_in(after.partition("\n")[0][:80]) if start < 6)
    return next((name for name in found if _is_spelled(email, name)), None)


def given_name_before(before: str, email: str) -> str | None:
    """As in "Write to Kim at kim@acme.example"."""
    given = "".join(local_words(email)[:1]).title()
    start = before.rfind(f" {given}") + len(given) + 1
    is_beside = start > len(given) and _LEADS_TO_ADDRESS.fullmatch(before, start)
    return given if is_beside and given.lower() in names.GIVEN_NAMES else None


def name_nearby(text: str, found: Found) -> str | None:
    """A name further away that the address spells in full."""
    surname = max(local_words(found.email), key=len, default="")
    window = text[max(found.start - 4000, 0) : found.end + 4000]
    for stem in (surname, surname[1:]):
        position = -1
        for _ in range(3):
            if len(stem) < 3 or (position := window.find(stem.title(), position + 1)) < 0:
                break
            nearby = window[max(position - 40, 0) : position + 50]
            for candidate in names_in(nearby):
                name = _without_lead(candidate, nearby, found.email)[0].full
                if stem in fold(name) and names.owns(found.email, name):
                    return name
    return None
