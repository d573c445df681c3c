"""Finding the author's own signature, and where it ends."""

import re
from collections.abc import Container, Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from gmail_ingest.contacts.claims import Claim, Field
from gmail_ingest.contacts.domains import host_of
from gmail_ingest.extract.body.lines import is_prose, is_sign_off, may_sign_off, phrases_of
from gmail_ingest.extract.body.signature_blocks import RULE, SignatureBlock, read_signature_block
from gmail_ingest.extract.body.signers import Signer, signer_of
from gmail_ingest.extract.fields import names
from gmail_ingest.extract.fields.name_parsing import Name, read_name
from gmail_ingest.extract.fields.organizations import repeats_brand
from gmail_ingest.extract.fields.phones import (
    LABELLED_NUMBER,
    HomeRegion,
    is_number_line,
)
from gmail_ingest.extract.fields.phrases import has_legal_form, names_a_body
from gmail_ingest.extract.fields.titles import is_title
from gmail_ingest.extract.headers.mailboxes import brands_of, is_role
from gmail_ingest.extract.lexicon.words import WordList, read_entries, words_of
from gmail_ingest.mail.mime.addresses import find_addresses

_OTHER_PEOPLE = frozenset(read_entries("other_people"))
_DISCLAIMERS = WordList("disclaimers")

_SIGNED = re.compile(r"([^,.!]{2,35})[,.!]+ *(?:- ?)?(.{2,60})")
_LISTED = re.compile(r"\W{0,4}([^\d,(<|:]{5,40})[,(<]")
_GREETINGS = ("Dear ", "Sehr geehrte")
_FOR_ANOTHER = ("on behalf of", "on behalf of:", "for", "im auftrag von")
_MAX_BLOCK = 22
_MAX_LINE = 1000
_MAX_SEARCHED = 120
_LAST_RUNS = 3  # Further up, only the author's name marks a signature.


class Signature(NamedTuple):
    facts: Sequence[Claim]
    start: int


def find_signature(lines: Sequence[str], email: str, name: str, region: HomeRegion) -> Signature | None:
    """Looks from the end for short lines under the author's name, a sign-off or a signature mark."""
    fallback = None
    signer = signer_of(email, name)
    naming = signer.likely_lines(lines, max(len(lines) - _MAX_SEARCHED, 0))
    at = -1
    for run in _runs(lines):
        at += len(run) > 2 or at < 0 or len(lines) - run.stop > 25  # Scraps of a disclaimer do not count.
        if at >= _LAST_RUNS and (not naming or min(naming) >= run.stop):
            break
        if at >= _LAST_RUNS and naming.isdisjoint(run):
            continue
        found = _Run(lines, run, signer, naming).signature(region, is_last=at < _LAST_RUNS)
        if found is None:
            continue
        signature, is_signed = found
        if is_signed and any(fact.field is not Field.NAME for fact in signature.facts):
            return signature
        if fallback is None or (len(signature.facts) > len(fallback.facts) and is_signed):
            fallback = signature
    return fallback


def read_block(lines: Sequence[str], name: Name, email: str, region: HomeRegion) -> Sequence[Claim]:
    """Of lines that are known to be one person's, and open with their name."""
    return _Run(lines, range(len(lines)), signer_of(email, name.full), ()).read(0, 0, name, region).facts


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
    def __init__(self, lines: Sequence[str], span: range, signer: Signer, naming: Container[int]) -> None:
        self.lines, self.span, self.signer, self.naming = lines, span, signer, naming
        self.email, self.name = signer.email, signer.shown

    def signature(self, region: HomeRegion, *, is_last: bool) -> tuple[Signature, bool] | None:
        """The signature in this stretch, and whether it bears the author's name."""
        opened: int | None = None  # by a sign-off or a signature mark
        named: list[tuple[int, Name]] = []
        stranger = False
        for at in self.span:
            line = self.lines[at]
            if not line:
                continue
            follows_opening = opened is not None and not any(self.lines[opened + 1 : min(at, opened + 4)])
            follows_opening = follows_opening or (not self.name and _is_signed_alone(self.lines, at, self.email))
            may_open = line == "--" or may_sign_off(line)
            signed_as = named[-1][1].full if named and at - named[-1][0] < 8 else ""
            if not (may_open or follows_opening or at in self.naming or (signed_as and signed_as in line)):
                continue
            if line == "--" or is_sign_off(line):
                opened = at if opened is None or not named else opened
                continue
            if may_open and (signed := _SIGNED.fullmatch(line)) and is_sign_off(signed[1]):
                opened, line, follows_opening = at, signed[2], True
            if at and line[-1] == "." and _is_unfinished(self.lines[at - 1], is_known_prose=at == self.span.start):
                continue  # the end of a wrapped sentence
            if own := self.signer.name_in(line, after_sign_off=follows_opening, signed_as=signed_as):
                named.append((at, own))
            elif follows_opening and not named and names.is_latin(self.name) and not is_role(self.email):
                other = read_name(next(iter(phrases_of(line)), ""))
                stranger = stranger or bool(other and names.is_person(other.full))
        marks = [at for at, _ in named] + ([] if opened is None else [opened])
        readings = []
        for anchor, name in ([entry for entry in named if names.is_full(entry[1].full)] or named[:1])[:-4:-1]:
            start = min(at for at in marks if anchor - at < 10)
            if not names.is_latin(name.full):  # In Chinese and Japanese the employer and the title come first.
                start = min(start, max(anchor - 3, self.span.start))
            reading = self.read(start, anchor, name, region)
            if any(fact.field in (Field.TITLE, Field.ORGANIZATION) for fact in reading.facts):
                return reading, True
            readings.append(reading)
        if readings:
            return max(readings, key=lambda reading: len(reading.facts)), True
        if stranger or not is_last:
            return None
        opened = self._nameless_start() if opened is None else opened
        return None if opened is None else (self.read(opened, opened, None, region), False)

    def _nameless_start(self) -> int | None:
        """Without a name or a sign-off, the domain's company, or another beside the author's address or site."""
        site, brands = f"www.{host_of(self.email)}", brands_of(host_of(self.email))
        for at in self.span[::-1][:_MAX_BLOCK]:
            if self.email in (line := self.lines[at].lower()) or site in line:
                above = range(at, max(at - 10, self.span.start - 1), -1)
                start = min(takewhile(lambda at: self.lines[at] and not RULE.fullmatch(self.lines[at]), above))
                is_alone = sum("@" in line for line in self.lines[start : at + 4]) <= (self.email in line)
                return start if is_alone and any(map(has_legal_form, self.lines[start:at])) else None
            if len(line) < 60 and not self.name and has_legal_form(self.lines[at]) and repeats_brand(line, brands):
                return at
        return None

    def read(self, start: int, anchor: int, name: Name | None, region: HomeRegion) -> Signature:
        above = self.lines[start - 1][:_MAX_LINE] if start else ""
        lines = tuple(line[:_MAX_LINE] for line in self.lines[start : self._end(anchor)])
        block = SignatureBlock(above if "[image: " in above else "", lines, anchor - start, name)
        return Signature(read_signature_block(block, self.signer, region), start)

    def _end(self, anchor: int) -> int:
        count = own_address = 0
        stop = self._past_slogan() if self.span.stop - anchor > 1 else self.span.stop
        below = self.lines[anchor + 1 : stop]
        is_letterhead = any(line.startswith(_GREETINGS) for line in below)  # The addressee follows it.
        for at, line in enumerate(below, anchor + 1):
            count += bool(line)
            if (is_letterhead and not line and count) or self._signs_for_another(at):
                return at
            label = " ".join(words_of(line.partition(":")[0][:60]))
            is_other = label in _OTHER_PEOPLE and count > 2 and (":" in line or not is_title(line))
            if count > _MAX_BLOCK or is_other or line.startswith(("P.S", "PS:", "PS ", "diff -")):
                return at
            if line and (
                self._is_someone_else(line) or self._heads_another_entry(at) or self._starts_another_signature(at)
            ):
                return at
            if line.endswith(":") and count > 2 and len(line) > 15 and not self.lines[at - 1]:
                return at  # a heading of something else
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
        has_details = has_details or any(map(is_number_line, after[:1]))
        return slogan + 1 + len(after) if has_details else slogan

    def _starts_another_signature(self, at: int) -> bool:
        """After a gap, another person's name above a title."""
        line, below = self.lines[at], "".join(self.lines[at + 1 : at + 2])
        if not self.name or self.lines[at - 1] or len(line) > 40 or not names.is_person(line) or not is_title(below):
            return False
        is_ours = not set(names.name_words(line)).isdisjoint(names.name_words(self.name))
        return not is_ours and not repeats_brand(line, brands_of(host_of(self.email)))

    def _signs_for_another(self, at: int) -> bool:
        return self.lines[at].lower() in _FOR_ANOTHER and names.is_person("".join(self.lines[at + 1 : at + 2]))

    def _heads_another_entry(self, at: int) -> bool:
        """In a committee's list, a role stands above its holder."""
        below = "".join(self.lines[at + 1 : at + 2]).strip()
        return "@" in self.lines[at - 1] and is_title(self.lines[at]) and self._is_someone_else(below)

    def _is_someone_else(self, line: str) -> bool:
        """As in a list of a committee's members: a name, then an institution or an address."""
        entry = _LISTED.match(line)
        other = entry and read_name(entry[1])
        if not entry or not other or not names.could_be_person(other.full) or names.same_person(other.full, self.name):
            return False
        if len(other.full.split()) < 2 or repeats_brand(other.full, brands_of(host_of(self.email))):
            return False
        rest = line[entry.end() :]
        if "Member of " in rest:
            return False  # the legislator whom the author works for
        if not names.is_person(other.full):
            return names_a_body(rest) and "," in rest and not has_legal_form(line)
        return names_a_body(rest) or is_title(rest) or ("@" in rest and self.email not in rest)


def _is_signed_alone(lines: Sequence[str], at: int, email: str) -> bool:
    """A name needs no sign-off on the last line, nor above a title if the address opens with its initials."""
    if at < 2 or lines[at - 1] or len(lines) - at > _MAX_BLOCK:
        return False
    if not any(lines[at + 1 :]):
        return names.is_person(lines[at])
    return email.startswith("".join(word[0] for word in words_of(lines[at])[:3]).ljust(2)) and is_title(lines[at + 1])


def _is_unfinished(line: str, *, is_known_prose: bool) -> bool:
    return line[-1:].isalpha() and (is_known_prose or (len(line) > 50 and line.rpartition(" ")[2].islower()))
