"""Recognising the author's name on a line, and choosing between it and the display name."""

import re
from collections.abc import Sequence
from functools import lru_cache

from gmail_ingest.base.folding import fold
from gmail_ingest.contacts.domains import host_of
from gmail_ingest.extract.body.lines import phrases_of
from gmail_ingest.extract.fields import names
from gmail_ingest.extract.fields.cues import SENDERS_REMEMBERED, Score, record, score
from gmail_ingest.extract.fields.name_parsing import HONORIFICS, Name, read_name
from gmail_ingest.extract.fields.phrases import is_legal_form
from gmail_ingest.extract.fields.titles import is_rank, is_title
from gmail_ingest.extract.headers.mailboxes import brands_of, is_role, local_words
from gmail_ingest.extract.lexicon.vocabulary import (
    COMMON_GIVEN_NAMES,
    FIELDS_OF_WORK,
    GIVEN_NAMES,
    SURNAMES,
    is_ordinary,
)
from gmail_ingest.extract.lexicon.words import squeeze, words_of

_MAX_UNMARKED_LINES = 25


class Signer:
    def __init__(self, email: str, shown: str) -> None:
        """`shown` is the person's name in the From header, if there is one."""
        self.email, self.shown = email, shown
        self._is_latin = names.is_latin(shown)
        self._is_handle = is_handle(shown, email)
        self._clues = set(names.name_words(shown)) if self._is_latin else {squeeze(shown)[:2]} - {""}
        self._is_doubtful = self._is_handle or not names.is_person(shown, email)
        self._initials = shown.lower() if 1 < len(shown) < 4 and shown.lower() not in COMMON_GIVEN_NAMES else ""
        if self._is_doubtful:
            self._clues |= {clue for word in local_words(email) if len(word) > 2 for clue in (word[:4], word[-4:])}
            self._clues |= {word[1:] for word in local_words(email) if len(word) == 4}
        self._unspaced = (
            None
            if self._is_latin or len(shown) < 2
            else re.compile(r"\s?".join(map(re.escape, shown.replace(" ", ""))))
        )

    def likely_lines(self, lines: Sequence[str], first: int) -> set[int]:
        """Those from `first` on that hold a part of the name, or of the address where the name is not known."""
        text = fold("\n".join([line[:80] for line in lines[first:]]))
        likely = set()
        for clue in self._clues:
            at, number = 0, first
            while (found := text.find(clue, at)) >= 0:
                number += text.count("\n", at, found)
                likely.add(number)
                at = found + len(clue)
        if self._initials:
            likely.update(range(max(len(lines) - _MAX_UNMARKED_LINES, first), len(lines)))
        return likely

    def name_in(self, line: str, *, after_sign_off: bool, signed_as: str = "") -> Name | None:
        """`signed_as` is a given name with which the author has signed just above."""
        if not (self._is_doubtful or any(clue[:3] in fold(line[:100]) for clue in self._clues)):
            return None
        for phrase in self.phrases_in(line)[: 2 if self._is_latin else 4]:
            name = read_name(phrase)
            if name is None or ":" in phrase or not (name.full == self.shown or names.could_be_person(name.full)):
                continue
            if phrase.startswith(("I am ", "I'm ", "This is ")):
                continue
            if name.affiliation and is_legal_form(name.affiliation.split()[0]):
                continue  # Brightwater Kayaks, Inc.
            is_lone = not names.is_full(name.full)
            if is_lone and (name.affiliation or (line.endswith((",", ":")) and not after_sign_off)):
                continue  # a greeting
            candidate = self._score(name.full, after_sign_off and (phrase[0].isupper() or not is_lone))
            words = words_of(name.full)
            candidate = candidate.plus(
                has_the_initials=len(words) > 1
                and self._initials in ("".join(word[0] for word in words), words[0][0] + words[-1][0]),
                repeats_the_signed_name=self._is_doubtful and len(words) > 1 and words[0] == squeeze(signed_as),
            )
            record(f"name of {self.email} in the text", [candidate], candidate if candidate.passes else None)
            if candidate.passes:
                return name._replace(office=name.office or self._rank_in(line))
        return None

    def phrases_in(self, line: str) -> list[str]:
        """A line may run from the name straight into the title, or from the title into the name."""
        if self._unspaced and (found := self._unspaced.search(line)):
            return [*phrases_of(line[: found.start()]), found[0], *phrases_of(line[found.end() :])]
        label, _, named = line.partition(": ")
        if named and named == self.shown and is_title(label):
            return [named, label]
        plain = line.strip("*")
        rest = plain.removeprefix(self.shown).lstrip(" -/_丨")
        if " " in self.shown and plain.startswith(self.shown) and rest[:1].isupper() and rest[:2] != "I ":
            opening = rest.split()[:3]
            if is_title(" ".join(opening)) or squeeze(opening[0]) in FIELDS_OF_WORK:
                return [self.shown, *phrases_of(rest)]
        return [self.shown] if self._rank_in(line) else phrases_of(line)

    def _rank_in(self, line: str) -> str:
        """Sergeant, from "Sergeant Kim Lee"."""
        rank, name, rest = line.strip("*").rpartition(f" {self.shown}")
        is_plain = " " in self.shown and name and not rest and rank.istitle() and rank[-1].isalpha()
        return rank if is_plain and squeeze(rank) not in HONORIFICS and is_rank(rank) else ""

    def _score(self, name: str, after_sign_off: bool) -> Score:
        email, shown = self.email, self.shown
        is_shown = squeeze(name) == squeeze(shown) or (
            names.same_person(name, shown) and len(name.split()) <= len(shown.split()) + 2
        )
        if is_shown:
            return score("signer", name, is_the_display_name=True)
        ours, theirs = names.name_words(name), names.name_words(shown)
        is_owned = names.owns(email, name)
        shares_given_name = bool(ours) and ours[:1] == theirs[:1]
        is_other_given_name = bool(theirs) and theirs[0] in COMMON_GIVEN_NAMES and not shares_given_name
        is_nickname = (len(ours) == 1 or names.share_a_surname(name, shown)) and names.is_nickname(name, shown)
        is_comparable = self._is_latin and names.is_latin(name)
        return score(
            "signer",
            name,
            nickname=is_nickname,
            shares_surname=names.share_a_surname(name, shown),
            shares_given_name=shares_given_name,
            address_is_the_name=is_owned,
            address_has_part=not is_owned and names.spells(email, name),
            after_sign_off=after_sign_off,
            looks_like_a_name=names.is_person(name),
            no_name_displayed=not self._is_latin
            and ((name.istitle() and len(ours) < 3) or names.is_person(name, email)),
            handle_displayed=self._is_latin and self._is_handle and len(ours) > 1 and not is_other_given_name,
            another_name_displayed=is_comparable and not is_nickname and (is_other_given_name or not self._is_doubtful),
            brand=names.is_brand(email, name),
            shared_mailbox=is_role(email) and not shares_given_name,
        )


signer_of = lru_cache(maxsize=SENDERS_REMEMBERED)(Signer)


def is_handle(shown: str, email: str) -> bool:
    """Whether a display name leaves room for a better one: it is partial, initials, or runs into a brand."""
    words = names.name_words(shown)
    if len(words) < 2 or not names.is_latin(shown) or len(words_of(shown)[-1]) < 2:
        return True
    is_brand = any(brand.startswith(words[-1]) for brand in brands_of(host_of(email)))
    return is_brand and len(words[-1]) > 3 and words[-1] not in SURNAMES and words[0] in local_words(email)


def improves(signed: str, shown: str, email: str, *, order_is_known: bool) -> bool:
    """Whether the name in a signature is better than the display name: fuller, accented or in natural order."""
    if not names.is_full(signed):
        return False
    ours, theirs = names.name_words(signed), names.name_words(shown)
    if not names.is_latin(shown):
        return names.is_latin(signed)
    if not names.is_latin(signed):
        return False
    if not ours or is_handle(shown, email):
        return len(ours) > 1 and ours != theirs and set(ours) != set(theirs)
    if names.is_person(signed, email) and names.spells(email, signed) and not names.is_person(shown, email):
        return not names.same_person(signed, shown) or ours[0] in GIVEN_NAMES
    if ours[:1] == theirs[:1] and len(theirs) == 2 and not names.same_person(signed, shown):  # Kim Acme signs Kim Lee.
        return ours[-1] in SURNAMES and theirs[-1] not in SURNAMES and not names.share_a_surname(signed, shown)
    if len(ours) > len(theirs) and ours[: len(theirs)] == theirs:  # a second surname
        return names.is_person(signed) and not is_ordinary(ours[-1]) and ours[-1] not in brands_of(host_of(email))
    if ours[0] != theirs[0] and (set(ours) >= set(theirs) or (len(ours) > 1 and set(ours) < set(theirs))):
        is_given = theirs[0] in COMMON_GIVEN_NAMES or (theirs[0] in GIVEN_NAMES and ours[0] not in GIVEN_NAMES)
        return not order_is_known and not is_given
    return names.same_spelling(ours, theirs) and shown.isascii() and not signed.isascii()


def in_signed_order(shown: str, signed: str) -> str:
    """Whoever displays "Zhang Ruolan" and signs "Ruolan" put the surname first, unless they sign with a surname."""
    first, _, last = shown.partition(" ")
    is_given = fold(last) not in SURNAMES or (fold(first) in SURNAMES and fold(first) not in GIVEN_NAMES)
    is_turned = last and last == signed and " " not in last and is_given and fold(first) not in COMMON_GIVEN_NAMES
    return f"{last} {first}" if is_turned else ""
