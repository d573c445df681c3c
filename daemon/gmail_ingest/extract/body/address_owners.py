"""Whose address is it? Finds the owner's name in the running text around an address."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate

from gmail_ingest.base.folding import fold
from gmail_ingest.contacts.domains import host_of
from gmail_ingest.extract.body.lines import phrases_of
from gmail_ingest.extract.fields import names
from gmail_ingest.extract.fields.name_parsing import Name, read_name
from gmail_ingest.extract.fields.organizations import score_organization
from gmail_ingest.extract.fields.phones import NUMBER
from gmail_ingest.extract.fields.phrases import names_a_body
from gmail_ingest.extract.fields.titles import is_title
from gmail_ingest.extract.headers.mailboxes import brands_of, is_role, local_words
from gmail_ingest.extract.lexicon.vocabulary import COMMON_GIVEN_NAMES, GIVEN_NAMES, SURNAMES, is_in_dictionary
from gmail_ingest.mail.mime.addresses import Found

_CAPITAL = r"[A-ZÀ-ÖØ-ÞĀ-ŽА-ЯΑ-Ω]"
_CAPITALISED = re.compile(
    rf"\b{_CAPITAL}(?>[^\W\d_]|['’-](?=\w))*+\.?(?>[ \n](?:(?:van|von|de|der|den|del|da|di|la|le) ){{0,2}}"
    rf"{_CAPITAL}(?>[^\W\d_]|['’-](?=\w))*+\.?){{1,7}}+"
)
_LEADS_TO_ADDRESS = re.compile(
    r"(?>[\s,:;(<\[|*–—-]|\b(?:at|on|via|by|under|unter|à|en|or|e-?mail|mailto|mail)\b)*+", re.IGNORECASE
)
_CONTACT_A_BODY = re.compile(
    r"(?:[Cc]ontact|[Ee]-?mail|[Cc]all|[Ww]rite to) (?:the )?"
    r"([A-Z][\w&'’.-]*(?>,? (?:of |for |& )?[A-Z][\w&'’.-]*){1,6}+)"
    rf"(?i:{_LEADS_TO_ADDRESS.pattern})$"
)
_PHONE = re.compile(rf"{NUMBER.pattern}(?: ?(?:x|ext\.?) ?\d+)?")
_SURNAME_FIRST = re.compile(rf"\b({_CAPITAL}[\w'’-]++), ({_CAPITAL}\w++)(?! {_CAPITAL})")
_LONE_WORD = re.compile(r"(?<= )[A-Z][a-z]+")
_BY = re.compile(r"^(?:(?:Written|Edited) by|[Bb]y) ")
_BYLINE = re.compile(r"\w+ (?:\w\. )?[\w'’-]+")
_HAN_NAME = "[\u4e00-\u9fff\uac00-\ud7a3]{1,2} ?[\u4e00-\u9fff\uac00-\ud7a3]{1,2}?"
_POLITE = "先生|小姐|女士|老师|老師|经理|經理"
_MARKED_NAME = re.compile(
    rf"(?:联 ?系 ?人|聯[系絡繫]人|担当者?|담당자) ?[:：] ?(?!.(?:{_POLITE}))"
    rf"(?P<labelled>{_HAN_NAME})(?:{_POLITE})?(?!\w)"
    rf"|^(?P<addressed>{_HAN_NAME}) ?(?:先生|小姐|女士)$|^(?P<titled>{_HAN_NAME}) (?P<title>\w{{2,8}})$",
    re.MULTILINE,
)
_Name = tuple[Name, int, int]  # with its start and end
ANY_ADDRESS = " x@x.xx"  # stands for the address, so that a label before it is cut off


def names_in(text: str) -> Iterator[_Name]:
    """Runs of capitalised words, cut down to what may be a name."""
    for run in _CAPITALISED.finditer(text):
        for start, end in _stretches(run[0]):
            start, end = run.start() + start, run.start() + end
            first, _, rest = text[start:end].partition("\n")
            if " " in rest and " " not in first and start - text.rfind("\n", 0, start) <= 30:
                start += len(first) + 1  # The first word ends a heading.
            name = read_name(text[start:end].replace("\n", " ").removesuffix("'s").removesuffix("’s"))
            is_wrapped = "\n" in text[start:end] and start - text.rfind("\n", 0, start) <= 30
            is_wrapped = is_wrapped and not text.endswith((" or ", " and ", "contact "), 0, start)
            if name and 1 < len(name.full.split()) < 5 and not is_wrapped:
                yield name, start, end


@lru_cache(maxsize=512)
def _stretches(run: str) -> list[tuple[int, int]]:
    """Where a run has two or more words of a name. One that is also a noun counts only to complete a name: Dean Orr."""
    words = run.replace("\n", " ").split(" ")
    starts = list(accumulate((len(word) + 1 for word in words), initial=0))
    stretches = []
    at = 0
    while at < len(words):
        if not names.is_name_word(words[at]) or words[at].islower() or words[at][-2:] in ("'s", "’s"):
            at += 1
            continue
        first, end = at, at + 1
        while end < len(words) and names.is_name_word(words[end]):
            ends_sentence = words[end - 1][-1] == "." and len(words[end - 1]) > 3
            is_possessive = words[end - 1].endswith(("'s", "’s"))  # Tide Watch's Kim Lee
            if ends_sentence or is_possessive or (run[starts[end] - 1] == "\n" and end - first > 1):
                break
            end += 1
        if end - first == 1 and words[first][-1] != ".":
            if end < len(words) and names.could_be_person(" ".join(words[first : end + 1])):
                end += 1
            elif first and fold(words[first - 1]) in COMMON_GIVEN_NAMES:
                first -= 1
        if end - first > 1:
            stretches.append((starts[first], starts[end] - 1))
        at = end
    return stretches


def name_before(before: str, after: str, email: str) -> _Name | None:
    for listed in _SURNAME_FIRST.finditer(before, before.rfind("\n") + 1):
        if names.owns(email, full := f"{listed[2]} {listed[1]}"):
            return Name(full), *listed.span()
    if not before.isascii() and not is_role(email) and (unspaced := _unspaced_name_before(before)):
        return unspaced
    candidates = [_without_tail(_without_lead(found, before, email), before, email) for found in names_in(before)][::-1]
    if is_role(email):
        return next((c for c in candidates if names.is_person(c[0].full) and names.owns(email, c[0].full)), None)
    for name, start, end in candidates:
        is_likely = before.count("\n", end) < 2 or names.is_person(name.full, email)
        if is_likely and _is_spelled(email, name.full) and not _begins_a_body(name.full, _next_word(before, end)):
            return name, start, end
    if (
        candidates
        and not name_after(after, email)
        and not (names.names_another(email) or names.names_a_topic(email))
        and not _is_last_of_two(candidates, before)
    ):
        name, _, end = candidates[0]
        between = before[end:]
        phrases = [phrase for line in (between + ANY_ADDRESS).split("\n") for phrase in phrases_of(line)]
        has_title = len(between) < 120 and bool(phrases) and is_title(phrases[0].partition(",")[0])
        is_bracketed = between.strip() in ("(", "<") and names.could_be_person(name.full)
        if is_bracketed and names.score_person(name.full).plus(address_in_brackets=True).passes:
            return candidates[0]
        if (
            names.is_person(name.full)
            and "\n\n" not in between
            and not ("\n" in between and names.looks_personal(email))
            and (has_title or _LEADS_TO_ADDRESS.fullmatch(_PHONE.sub("", between)))
        ):
            return candidates[0]
    return None


def _begins_a_body(name: str, next_word: str) -> bool:
    """Eastfold Rowing, before "Club"."""
    return names_a_body(next_word) and fold(name.split()[0]) not in GIVEN_NAMES


def _is_last_of_two(candidates: Sequence[_Name], text: str) -> bool:
    """An address on the line below "Kim Lee and Sam Pike" is as much the one's as the other's."""
    if len(candidates) < 2 or "\n" not in text[candidates[0][2] :]:
        return False
    (_, start, _), (other, _, end) = candidates[:2]
    return text[end:start] in (", ", " and ", ", and ", " & ") and names.is_person(other.full)


def _next_word(text: str, end: int) -> str:
    return text[end : end + 30].split(" ", 2)[1] if text[end : end + 1] == " " else ""


def _without_lead(candidate: _Name, text: str, email: str) -> _Name:
    """A sentence's first word has a capital too: "Reach Kim Lee at"."""
    name, start, end = candidate
    first, _, rest = name.full.partition(" ")
    is_name = fold(first) in COMMON_GIVEN_NAMES or fold(first)[:4] in email or email[0] == fold(first)[:1]
    is_name = is_name or (fold(first) in SURNAMES and not is_in_dictionary(fold(first)))
    if is_name or not text.startswith(first, start) or not names.is_person(rest):
        return candidate
    return name._replace(full=rest), start + len(first) + 1, end


def _without_tail(candidate: _Name, text: str, email: str) -> _Name:
    """A name may run into its employer's: "Kim Lee Eastfold University"."""
    name, start, end = candidate
    shorter = name.full.rpartition(" ")[0]
    runs_on = " " in shorter and names_a_body(_next_word(text, end))
    if runs_on and names.owns(email, shorter) and text.startswith(shorter, start):
        return name._replace(full=shorter), start, start + len(shorter)
    return candidate


def _is_spelled(email: str, name: str) -> bool:
    is_a_thing = names.is_brand(email, name) or names.is_plain_english(name)
    return names.spells(email, name) and not is_a_thing and not names.is_anothers(email, name)


def body_before(before: str, email: str) -> str | None:
    """As in "Write to the Eastfold Food Bank at help@efb.example"."""
    if not (found := _CONTACT_A_BODY.search(_PHONE.sub("", before[-150:]))):
        return None
    body = score_organization(found[1], brands_of(host_of(email)))
    is_named = not {"is_the_domain", "legal_form"}.isdisjoint(body.cues) and " " in body.text
    return body.text if is_named and body.passes and not names.is_person(body.text) else None


def name_after(after: str, email: str) -> str | None:
    found = (name.full for name, start, _ in names_in(after.partition("\n")[0][:80]) if start < 6)
    return next((name for name in found if _is_spelled(email, name)), None)


def given_name_before(before: str, email: str) -> str | None:
    """As in "Write to Kim at kim@acme.example"."""
    for word in reversed(list(_LONE_WORD.finditer(before, max(len(before) - 60, 0)))):
        if word[0].lower() in COMMON_GIVEN_NAMES and _LEADS_TO_ADDRESS.fullmatch(before, word.end()):
            return word[0] if names.spells(email, word[0]) else None
    return None


def _unspaced_name_before(before: str) -> _Name | None:
    """Chinese, Japanese and Korean names have no capitals. A label, a form of address or a title marks them."""
    for found in reversed(list(_MARKED_NAME.finditer(before, max(len(before) - 150, 0)))):
        if name := found["labelled"] or found["addressed"] or (is_title(found["title"]) and found["titled"]):
            return Name(name, office=found["title"] or ""), *found.span()
    return None


def name_nearby(text: str, found: Found) -> str | None:
    """A name further away that the address spells in full."""
    longest, *others = sorted(local_words(found.email), key=len, reverse=True) or [""]
    window = text[max(found.start - 15_000, 0) : found.end + 15_000]
    for stem in (longest.title(), longest.upper(), longest[1:].title(), *map(str.title, others[:1])):
        position = -1
        for _ in range(3):
            if len(stem) < 3 or (position := window.find(stem, position + 1)) < 0:
                break
            nearby = window[max(position - 40, 0) : position + 50]
            for candidate in names_in(nearby):
                name = _without_lead(candidate, nearby, found.email)[0].full
                if stem.lower() in fold(name) and names.owns(found.email, name) and names.is_person(name, found.email):
                    return name
    line = text[max(found.start - 150, 0) : found.start].rpartition("\n")[2]  # Kim Lee or Sam Pike at kim@ and sam@
    called = {name.full for name, _, _ in names_in(line) if names.name_words(name.full)[:1] == local_words(found.email)}
    return next(filter(names.is_person, called), None) if len(called) == 1 else _name_on_its_own(window, found.email)


def _name_on_its_own(text: str, email: str) -> str | None:
    """A byline or a sign-off completes kim@, if only one Kim has one. A narrow column may break the name in two."""
    given, *others = [word.title() for word in local_words(email)] or [""]
    if given.lower() not in COMMON_GIVEN_NAMES or len(others) > 1:
        return None
    if others:
        return f"{given} {others[0]}" if f"\n{given}\n{others[0]}\n" in text else None
    lines = (line for opening in (f"\n{given} ", f"y {given} ") for line in _lines_at(text, opening))
    signed = {name for line in lines if names.is_person(name := _BY.sub("", line)) and _BYLINE.fullmatch(name)}
    return signed.pop() if len(signed) == 1 else None


def _lines_at(text: str, words: str) -> Iterator[str]:
    at = -1
    for _ in range(5):
        if (at := text.find(words, at + 1)) < 0:
            return
        yield text[text.rfind("\n", 0, at + 1) + 1 : at + 60].partition("\n")[0].strip()
