"""Finding the author's own signature, and reading it."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from gmail_ingest.base.folding import fold
from gmail_ingest.contacts.claims import Claim, Field, Strength
from gmail_ingest.contacts.domains import (
    host_of,
)
from gmail_ingest.extract.body.lines import is_prose, phrases_of
from gmail_ingest.extract.fields import names
from gmail_ingest.extract.fields.affiliations import (
    AffiliationCues,
    is_phrase,
    is_title,
    names_a_body,
    read_affiliation,
    repeats_brand,
    weigh,
)
from gmail_ingest.extract.fields.links import read_links
from gmail_ingest.extract.fields.phones import LABELLED_NUMBER, Locale, read_phones
from gmail_ingest.extract.fields.places import postal_addresses
from gmail_ingest.extract.headers.mailboxes import brands_of, is_role, local_words
from gmail_ingest.extract.lexicon.words import WordList, read_entries, words_of
from gmail_ingest.mail.mime.addresses import find_addresses

_SIGN_OFFS = frozenset(read_entries("sign_offs"))
_SIGN_OFF_INITIALS = frozenset(sign_off[0] for sign_off in _SIGN_OFFS)
_OTHER_PEOPLE = frozenset(read_entries("other_people"))
_DISCLAIMERS = WordList("disclaimers")

_LOGO = re.compile(r"\[image: (?:logo (?:of |for )?)?([^\]]+?)(?:[ _-]logo)?\]", re.IGNORECASE)
_RULE = re.compile(r"[-_=—–*~#+.─ ]{2,}|[—–]")
_SIGNED = re.compile(r"([^,.!]{2,35})[,.!]+ *(?:- ?)?(.{2,60})")
_NOT_A_LOGO = frozenset(["icon", "banner", "image", "signature", "website", "facebook", "twitter", "linkedin", "on"])
_LISTED = re.compile(r"\W{0,4}([^\d,(<|:]{5,40})[,(<]")
_UNFINISHED_TITLE = (" &", " and", " of", " for")
_MAX_BLOCK = 22
_MAX_SEARCHED = 120
_LAST_RUNS = 3  # Further up, only the author's name marks a signature.


class Signature(NamedTuple):
    facts: list[Claim]
    start: int
    end: int


def find_signature(lines: Sequence[str], email: str, name: str, region: str) -> Signature | None:
    """Looks from the end for short lines under the author's name, a sign-off or a signature mark."""
    fallback = None
    words = names.name_words(name) or [word[-4:] for word in local_words(email)]
    first = max(len(lines) - _MAX_SEARCHED, 0)
    openings = fold("\n".join([line[:80] for line in lines[first:]])).split("\n")
    naming = sorted({at for word in words for at, opening in enumerate(openings, first) if word in opening})
    for at, run in enumerate(_runs(lines)):
        if at >= _LAST_RUNS and (not naming or naming[0] >= run.stop):
            break
        if at >= _LAST_RUNS and not any(map(run.__contains__, naming)):
            continue
        found = _Run(lines, run, email, name).signature(region, is_last=at < _LAST_RUNS)
        if found is None:
            continue
        signature, is_signed = found
        if is_signed and any(fact.field is not Field.NAME for fact in signature.facts):
            return signature
        if fallback is None or (len(signature.facts) > len(fallback.facts) and is_signed):
            fallback = signature
    return fallback


def _runs(lines: Sequence[str]) -> Iterator[range]:
    """Stretches of lines that are not prose, the last first."""
    end = len(lines)
    first = max(end - _MAX_SEARCHED, 0)
    for at in range(end - 1, first - 2, -1):
        if at < first or is_prose(lines[at]):
            if any(lines[at + 1 : end]):
                yield range(at + 1, end)
            end = at


class _Run:
    def __init__(self, lines: Sequence[str], span: range, email: str, name: str) -> None:
        self.lines, self.span, self.email = lines, span, email
        # A display name in another script cannot be compared with a signature in Latin letters.
        self.name = name if names.is_latin(name) or any(name in lines[at] for at in span) else ""
        # A line that holds none of these beginnings or endings is not the author's name.
        self.clues = {word[:3] for word in names.name_words(self.name)} or {
            clue for word in local_words(email) for clue in (word[:3], word[-3:])
        }

    def signature(self, region: str, *, is_last: bool) -> tuple[Signature, bool] | None:
        """The signature in this stretch, and whether it bears the author's name."""
        opened: int | None = None  # by a sign-off or a signature mark
        named: list[tuple[int, names.Name]] = []
        stranger = False
        for at in self.span:
            line = self.lines[at]
            if not line:
                continue
            follows_opening = opened is not None and not any(self.lines[opened + 1 : at][:3])
            if line == "--" or _is_sign_off(line):
                opened = at if opened is None or not named else opened
                continue
            if len(line) < 70 and (signed := _SIGNED.fullmatch(line)) and _is_sign_off(signed[1]):
                opened, line, follows_opening = at, signed[2], True
            if at and line[-1] == "." and _is_unfinished(self.lines[at - 1], is_known_prose=at == self.span.start):
                continue  # the end of a wrapped sentence
            if own := self._own_name(line, follows_opening):
                named.append((at, own))
            elif follows_opening and not named and self.name:
                other = names.read_name(next(iter(phrases_of(line)), ""))
                stranger = stranger or bool(other and names.is_person(other.full))
        marks = [at for at, _ in named] + ([] if opened is None else [opened])
        readings = []
        for anchor, name in ([entry for entry in named if names.is_full(entry[1].full)] or named[:1])[:-4:-1]:
            start = min(at for at in marks if anchor - at < 10)
            if not names.is_latin(name.full):  # In Chinese and Japanese the employer and the title come first.
                start = min(start, max(anchor - 2, self.span.start))
            reading = self._read(start, anchor, name, region)
            if any(fact.field in (Field.TITLE, Field.ORGANIZATION) for fact in reading.facts):
                return reading, True
            readings.append(reading)
        if readings:
            return max(readings, key=lambda reading: len(reading.facts)), True
        if stranger or not is_last or opened is None:
            return None
        return self._read(opened, opened, None, region), False

    def _own_name(self, line: str, follows_opening: bool) -> names.Name | None:
        if not (follows_opening and not self.name) and not any(map(fold(line[:100]).__contains__, self.clues)):
            return None
        if self.name and self.clues.isdisjoint([word[:3] for word in words_of(line[:100])]):
            return None
        for phrase in self._phrases(line)[:2]:
            name = names.read_name(phrase)
            if name is None or ":" in phrase or not names.could_be_person(name.full):
                continue
            is_lone = not names.is_full(name.full)
            if is_lone and (name.affiliation or (line.endswith((",", ":")) and not follows_opening)):
                continue  # a greeting
            if self._is_author(name.full, is_signed=follows_opening and (phrase.istitle() or not is_lone)):
                return name
        return None

    def _phrases(self, line: str) -> list[str]:
        """A signature flattened to one line may run from the name straight into the title."""
        rest = line.removeprefix(f"{self.name} ")
        runs_on = " " in self.name and rest != line and rest[:1].isupper() and is_title(" ".join(rest.split()[:3]))
        return [self.name, *phrases_of(rest)] if runs_on else phrases_of(line)

    def _is_author(self, name: str, *, is_signed: bool) -> bool:
        if not self.name:
            if is_role(self.email):
                return False
            return names.spells(self.email, name) or (
                is_signed and not names.is_brand(self.email, name) and name.istitle()
            )
        if names.same_person(name, self.name):
            return len(name.split()) <= len(self.name.split()) + 2
        if names.share_a_surname(name, self.name):  # Bob Lee signs Robert Lee.
            return names.is_person(name) and (is_signed or names.owns(self.email, name) or names.is_nickname(self.name))
        return is_signed and " " not in name and name[:3].lower() == self.name[:3].lower()

    def _read(self, start: int, anchor: int, name: names.Name | None, region: str) -> Signature:
        end = self._end(anchor)
        block = [line for line in self.lines[start:end] if line]
        facts = _details(block, self.email, region)
        brands = brands_of(host_of(self.email))
        for fact in facts:
            if fact.field is Field.WEBSITE:
                brands += brands_of(fact.value.split("/")[2])
        phrases: list[tuple[str, str]] = []
        for at in (*range(anchor, end), *range(start, anchor)):
            line = self.lines[at]
            if _RULE.fullmatch(line) or _is_sign_off(line):
                continue
            for phrase in self._phrases(line):
                if phrases and phrases[-1][0].endswith(_UNFINISHED_TITLE) and is_title(phrases[-1][0]):
                    phrase = f"{phrases.pop()[0]} {phrase}"
                own = names.read_name(phrase) if name and at <= anchor else None
                is_first_name = own and at < anchor and " " not in own.full and not names_a_body(phrase)
                if own and name and (is_first_name or names.same_person(own.full, name.full)):
                    phrase = own.affiliation or phrase.partition("(")[2].rstrip(").")
                if phrase:
                    phrases.append((phrase, line))
        trusted = name is not None and names.is_full(name.full)
        if name or facts or self.lines[start] == "--":
            found = list(read_affiliation(phrases[:12], brands, trusted=trusted))
            if all(
                weigh(fact.value, brands) <= AffiliationCues.POSITION
                for fact in found
                if fact.field is Field.ORGANIZATION
            ):
                facts += _logos(self.lines[max(start - 1, 0) : end], brands)
            facts += found
            if self.email.endswith(".gov"):  # There a department is the employer, unless a better one came first.
                facts += [Claim(Field.ORGANIZATION, text, line=line) for text, line in phrases[:4] if _is_agency(text)]
        if name:
            facts += [Claim(Field.TITLE, name.office, line=self.lines[anchor])] if name.office else []
            strength = Strength.STRONG if trusted else Strength.WEAK
            facts.append(Claim(Field.NAME, name.full, line=self.lines[anchor], strength=strength))
        return Signature(facts, start, end)

    def _end(self, anchor: int) -> int:
        count = own_address = 0
        stop = self._past_slogan() if self.span.stop - anchor > 1 else self.span.stop
        for at in range(anchor + 1, stop):
            line = self.lines[at]
            count += bool(line)
            label = " ".join(words_of(line.partition(":")[0][:60]))
            is_other = label in _OTHER_PEOPLE and count > 2 and (":" in line or not is_title(line))
            if count > _MAX_BLOCK or is_other or line.startswith(("P.S", "PS:", "PS ", "diff -")):
                return at
            if line and (self._is_someone_else(line) or self._starts_another_signature(at)):
                return at
            if ":" in line and is_title(line.partition(":")[0]) and (count > 2 or line.rstrip("*").endswith(":")):
                return at
            if _DISCLAIMERS.occurs_in(words_of(line)) and not re.search(r"(?:Phone|Tel|Fax)\W", line):
                return at
            if "@" in line and (addresses := [found.email for found in find_addresses(line)]):
                if self.email in addresses:
                    own_address = at
                elif own_address and at - own_address > 2 and not names.spells(addresses[0], self.name):
                    return own_address + 1  # The lines between belong with this other address.
        return stop

    def _past_slogan(self) -> int:
        """One sentence does not end a signature if labelled details follow it."""
        slogan = self.span.stop
        if self.lines[slogan : slogan + 1] in ([], [">"]) or not self.lines[slogan - 1]:
            return slogan
        after = list(takewhile(lambda line: line and not is_prose(line), self.lines[slogan + 1 : slogan + 9]))
        has_details = any(self.email in line.lower() or LABELLED_NUMBER.match(line) for line in after[:4])
        return slogan + 1 + len(after) if has_details else slogan

    def _starts_another_signature(self, at: int) -> bool:
        """After a gap, another person's name above a title."""
        line, below = self.lines[at], "".join(self.lines[at + 1 : at + 2])
        if not self.name or self.lines[at - 1] or len(line) > 40 or not names.is_person(line) or not is_title(below):
            return False
        is_ours = not set(names.name_words(line)).isdisjoint(names.name_words(self.name))
        return not is_ours and not repeats_brand(line, brands_of(host_of(self.email)))

    def _is_someone_else(self, line: str) -> bool:
        """As in a list of a committee's members: a name, then an institution or an address."""
        entry = _LISTED.match(line)
        other = entry and names.read_name(entry[1])
        if not entry or not other or not names.could_be_person(other.full) or names.same_person(other.full, self.name):
            return False
        if len(other.full.split()) < 2 or repeats_brand(other.full, brands_of(host_of(self.email))):
            return False
        rest = line[entry.end() :]
        if "Member of " in rest:
            return False  # the legislator whom the author works for
        if not names.is_person(other.full):
            return names_a_body(rest) and "," in rest
        return names_a_body(rest) or is_title(rest) or ("@" in rest and self.email not in rest)


def _is_agency(phrase: str) -> bool:
    return phrase.startswith("Department of ") and is_phrase(phrase)


def _logos(lines: Sequence[str], brands: Sequence[str]) -> Iterator[Claim]:
    """A logo's description, where it spells out the sender's domain."""
    for line in lines:
        for text in _LOGO.findall(line):
            is_name = is_phrase(text) and not text.islower() and "." not in text[:-1] and len(text.split()) < 5
            if is_name and repeats_brand(text, brands) and _NOT_A_LOGO.isdisjoint(words_of(text)):
                yield Claim(Field.ORGANIZATION, text, line=line)


def _details(block: Sequence[str], email: str, region: str) -> list[Claim]:
    """The phones, postal address and links in a few lines."""
    locale = Locale("\n".join(block), [email], region)
    brands = brands_of(host_of(email))
    facts: list[Claim] = []
    for above, line in zip(["", *block], block, strict=False):
        facts += read_phones(line, locale, above)
        facts += read_links(line, brands, any_site=True)
    facts += [Claim(Field.ADDRESS, address, line=block[at]) for address, at in postal_addresses(block)][:1]
    return facts


def _is_unfinished(line: str, *, is_known_prose: bool) -> bool:
    return line[-1:].isalpha() and (is_known_prose or (len(line) > 50 and line.rpartition(" ")[2].islower()))


def _is_sign_off(line: str) -> bool:
    is_likely = len(line) < 60 and fold(line.lstrip("*_- ")[:1]) in _SIGN_OFF_INITIALS
    return is_likely and " ".join(words_of(line)) in _SIGN_OFFS
