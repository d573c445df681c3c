"""Addresses that a text offers as contacts, with the name, title and phone that stand beside them."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from gmail_ingest.contacts.claims import Field, Strength
from gmail_ingest.extract import names
from gmail_ingest.extract.affiliations import Evidence, is_title, read_affiliation, repeats_brand, weigh
from gmail_ingest.extract.cards import Fact
from gmail_ingest.extract.mailboxes import brands_of, domain_of, is_placeholder, is_role, local_words
from gmail_ingest.extract.phones import NUMBER, Locale, read_phones
from gmail_ingest.extract.signatures import is_prose, phrases_of
from gmail_ingest.extract.words import WordList, fold, words_of
from gmail_ingest.mail.addresses import Found, find_addresses
from gmail_ingest.mail.limits import MAX_CONTACTS
from gmail_ingest.mail.problems import Reason, Unreadable

_SUBSCRIPTION = WordList("subscription_words")

_CAPITAL = r"[A-ZÀ-ÖØ-ÞĀ-ŽА-ЯΑ-Ω]"
_CAPITALISED = re.compile(
    rf"\b{_CAPITAL}(?:[^\W\d_]|['’-](?=\w))*+\.?(?:[ \n](?:(?:van|von|de|der|den|del|da|di|la|le) ){{0,2}}"
    rf"{_CAPITAL}(?:[^\W\d_]|['’-](?=\w))*+\.?){{1,7}}+"
)
_LEADS_TO_ADDRESS = re.compile(
    r"(?:[\s,:;(<\[|*–—-]|\b(?:at|on|via|by|under|unter|à|en|or|e-?mail|mailto|mail)\b)*+", re.IGNORECASE
)
_SENTENCE_END = re.compile(r"(?<=[a-zäöüß)]{4})[.!?]\s+(?=[A-Z])|\n\s*\n")
_ROLE_END = re.compile(r"\s(?:on|at|via|by|under|unter|or|for more|if|who|with)\s*(?:e-?mail|phone|$)|[(<]|\.\s|\.$")
_OFFERED = re.compile(
    r"(?:media|presse?)[ -]?(?:contacts?|inquiries|enquiries|kontakt)"
    r"|^[ *]*(?:contacts?|kontakt|contacto)(?: de prensa| presse)?[ *]*(?::|$)",
    re.IGNORECASE | re.MULTILINE,
)
_QUOTED_HEADER = re.compile(r"(?:^|\n)[> ]*(?:(?:From|To|Cc|Author): |On .*\d)[^\n]*$")
_ACADEMIC = re.compile(r"((?:(?:Associate|Assistant|Assoc\.?) )?Professor) $")
_REACH = 400
_MAX_OCCURRENCES = 3


class Mention(NamedTuple):
    email: str
    line: str
    facts: list[Fact]


def find_mentions(
    text: str, is_wanted: Callable[[str], bool], region: str, sender: str, *, headed: bool
) -> list[Mention]:
    """With `headed`, only addresses under a heading such as "Media contact" count."""
    occurrences: list[Found] = []
    counts: dict[str, int] = {}
    borders: dict[int, tuple[int, int]] = {}
    previous: Found | None = None
    for found in find_addresses(text):
        if previous and previous.email == found.email and found.start - previous.end < 15:
            continue  # kim@acme.example <mailto:kim@acme.example>
        if previous and previous.start in borders:
            borders[previous.start] = (borders[previous.start][0], found.start)
        if (
            counts.get(found.email, 0) < _MAX_OCCURRENCES
            and is_wanted(found.email)
            and _is_offered(text, found, headed)
        ):
            counts[found.email] = counts.get(found.email, 0) + 1
            occurrences.append(found)
            borders[found.start] = (previous.end if previous else 0, len(text))
            if len(counts) > MAX_CONTACTS:
                raise too_many_contacts()
        previous = found
    return [_read(text, found, *borders[found.start], region, sender) for found in occurrences]


def too_many_contacts() -> Unreadable:
    return Unreadable(Reason.TOO_MANY_CONTACTS, f"There are more contacts than the limit of {MAX_CONTACTS:,}.")


def _is_offered(text: str, found: Found, headed: bool) -> bool:
    before = text[max(found.start - 120, 0) : found.start]
    if headed and not _OFFERED.search(text[max(found.start - 300, 0) : found.start]):
        return False
    token = re.split(r"[\s<(]", before)[-1]
    if (
        is_placeholder(found.email)
        or token == "@"
        or ("/" in token and "http" in token)
        or text[found.end : found.end + 2] in (":~", ":/")
    ):
        return False
    if _QUOTED_HEADER.search(before) and not re.search(r"\b(?:at|to|email|contact) $", before):
        return False
    clause = _SENTENCE_END.split(before)[-1].rpartition("|")[2]
    above, _, own_line = clause.rpartition("\n")
    if len(own_line) > 25 or not (is_prose(above.rpartition("\n")[2]) or above.endswith(":")):
        clause = own_line
    return not _SUBSCRIPTION.occurs_in(words_of(clause)[-12:])


def _read(text: str, found: Found, floor: int, ceiling: int, region: str, sender: str) -> Mention:
    """`floor` and `ceiling` are where the neighbouring addresses stand."""
    before = text[max(found.start - _REACH, floor) : found.start]
    after = text[found.end : min(found.end + _REACH, ceiling)]
    line = (before.rpartition("\n")[2][-160:] + text[found.start : found.end] + after.partition("\n")[0]).strip()
    facts: list[Fact] = []
    between = None
    if named := _name_before(before, found.email):
        name, start, end = named
        between = before[end:]
        name_line = before[before.rfind("\n", 0, start) + 1 :].partition("\n")[0] if "\n" in between else line
        facts.append(Fact(Field.NAME, name.full, name_line, strength=Strength.FAIR))
        facts += _affiliation(before[:start], between, name, found.email, name_line)
    elif name_elsewhere := _name_nearby(text, found, after):
        facts.append(Fact(Field.NAME, name_elsewhere, line, strength=Strength.FAIR))
    if not named:
        facts += _heading(before, found.email)
    locale = Locale(before + after, [found.email, sender], region)
    lines = _lines_with_phones(before, between, after, is_last=ceiling > found.end + _REACH or ceiling == len(text))
    facts += [fact for text in lines for fact in read_phones(text, locale)]
    return Mention(found.email, line, [fact._replace(strength=Strength.FAIR) for fact in facts])


def _names_in(text: str) -> Iterator[tuple[names.Name, int, int]]:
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


def _name_before(before: str, email: str) -> tuple[names.Name, int, int] | None:
    candidates = list(_names_in(before))[::-1]
    if is_role(email):
        return next((c for c in candidates if names.is_person(c[0].full) and names.owns(email, c[0].full)), None)
    for candidate in candidates:
        full, is_close = candidate[0].full, before.count("\n", candidate[2]) < 2
        is_likely = is_close or names.is_person(full) or names.owns(email, full)
        if is_likely and names.spells(email, full) and not names.is_brand(email, full):
            return candidate
    for name, start, end in candidates[:1]:
        between = before[end:]
        if names.is_person(name.full) and "\n\n" not in between and not names.names_another(email):
            rest = [phrase for line in between.split("\n") for phrase in phrases_of(line + " x@x.xx")]
            if _LEADS_TO_ADDRESS.fullmatch(between) or (
                len(between) < 120 and rest and is_title(rest[0].partition(",")[0])
            ):
                return name, start, end
    return None


def _name_nearby(text: str, found: Found, after: str) -> str | None:
    """A name that the address spells out, given just after it or further away."""
    if is_role(found.email):
        return None
    for name, start, _ in _names_in(after.partition("\n")[0][:80]):
        if start < 6 and names.spells(found.email, name.full) and not names.is_brand(found.email, name.full):
            return name.full
    surname = max(local_words(found.email), key=len, default="")
    window = text[max(found.start - 4000, 0) : found.end + 4000]
    for stem in (surname, surname[1:]):
        position = -1
        for _ in range(3):
            if len(stem) < 4 or (position := window.find(stem.title(), position + 1)) < 0:
                break
            for name, _, _ in _names_in(window[max(position - 40, 0) : position + 50]):
                if stem in fold(name.full) and names.owns(found.email, name.full):
                    return name.full
    return None


def _affiliation(before: str, between: str, name: names.Name, email: str, line: str) -> Iterator[Fact]:
    phrases: list[tuple[str, str]] = []
    lead = before.rpartition("\n")[2]
    label = re.split(r"[.|;] |\b(?:our|the|contact|to|my) ", lead)[-1].strip(" :,*-–")
    if label and is_title(label) and len(label.split()) < 6 and not label.endswith("Professor"):
        phrases.append((label, line))
    if "\n\n" not in between.rstrip() or between.count("\n") < 8:
        first, *others = between.split("\n")
        if first.lstrip(" *")[:1] in (",", "|", "-", "–", "(", "•", "·", "/"):
            first = first.lstrip(" *,(")
            phrases += [
                (phrase, line) for phrase in phrases_of(_ROLE_END.split(first)[0] + (" " if others else " x@x.xx"))
            ]
        if not is_prose(lead + name.full + first):
            phrases += [(phrase, other) for other in others[:-1] for phrase in phrases_of(other)]
            phrases += [(phrase, last) for last in others[-1:] for phrase in phrases_of(last + "x@x.xx")]
    yield from read_affiliation(phrases[:6], brands_of(domain_of(email)), trusted=False)
    if academic := _ACADEMIC.search(lead[-40:]):
        yield Fact(Field.TITLE, academic[1], line)
    elif name.office:
        yield Fact(Field.TITLE, name.office, line)


def _heading(before: str, email: str) -> Iterator[Fact]:
    """The organization named just above an address, if the domain bears it out."""
    brands = brands_of(domain_of(email))
    for line in reversed((before + "x@x.xx").split("\n")[1:][-4:]):
        if not line:
            return
        for phrase in () if is_prose(line) else phrases_of(line.removesuffix(":")):
            is_named = weigh(phrase, brands) is Evidence.CERTAIN and repeats_brand(phrase, brands)
            if (
                is_named
                and not phrase.islower()
                and "," not in phrase[:-6]
                and " to " not in phrase.lower()
                and not is_title(phrase)
            ):
                yield Fact(Field.ORGANIZATION, phrase, line.removesuffix("x@x.xx"))
                return


def _lines_with_phones(before: str, between: str | None, after: str, *, is_last: bool) -> Sequence[str]:
    """The text around an address whose numbers are its owner's."""
    *above, start = (before if between is None else between).split("\n")
    rest, *below = after.split("\n")
    lines = [_SENTENCE_END.split(start)[-1][-120:]]
    if between is not None and len(above) < 9:
        lines += [line for line in above if not is_prose(line) or len(above) == 1]
    else:
        lines += _number_lines(above[1:][::-1])
    rest = _SENTENCE_END.split(rest)[0]
    runs_to_next = not below and not is_last
    if other := next((at for name, at, _ in _names_in(rest) if runs_to_next or names.is_person(name.full)), None):
        return [*lines, rest[:other]]
    lines.append(rest[:120])
    has_number = any(NUMBER.search(line) for line in lines)
    if below and not is_last and has_number:
        return lines
    return lines + _number_lines(below if is_last else below[:-1])


def _number_lines(lines: Sequence[str]) -> list[str]:
    """The leading lines that hold a number and little else."""
    taken = []
    for line in lines[:4]:
        if (
            not NUMBER.search(line)
            or len(words_of(NUMBER.sub("", line.partition("[image")[0]).replace("<tel:", ""))) > 3
        ):
            break
        if any(names.is_person(name.full) for name, _, _ in _names_in(line)):
            break
        taken.append(line)
    return taken
