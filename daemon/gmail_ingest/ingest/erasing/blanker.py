"""Which of the places that look like an erased person are theirs, and the text without those.

A full name is the person's unless the message shows that it is a namesake's. docs/erasure.md states the rule.
"""

import re
from collections.abc import Collection, Iterable, Iterator
from functools import cache

from gmail_ingest.base.folding import fold
from gmail_ingest.contacts.domains import host_of
from gmail_ingest.contacts.erasure_marks import LONGEST_DETAIL, WORD, Marks, hint, words_of
from gmail_ingest.contacts.hashing import text_hash
from gmail_ingest.contacts.identity import identity_key
from gmail_ingest.extract.headers.mailboxes import is_machine, is_role
from gmail_ingest.ingest.erasing.finder import Finder, Hit, Kind
from gmail_ingest.ingest.erasing.findings import NOBODY, Bystanders
from gmail_ingest.mail.mime.addresses import find_addresses

BLANK = "[erased]"

_NEAR = 250  # characters: about a signature
_CONTACT_DETAILS = (Kind.ADDRESS, Kind.MOBILE, Kind.PHONE)
_OPENS_ITS_ADDRESS = re.compile(r"""["'*)]*+\s*+[<\[]\s*+(?:mailto:)?""")
_NAME_WORD = r"[^\W\d_a-z][\w'’-]*\w"
_NAME_BEFORE_ADDRESS = re.compile(
    rf"""(?P<one>{_NAME_WORD})(?P<comma>,)? (?:[A-Z]\.? )?(?P<two>{_NAME_WORD}?)["']?"""
    r"(?:\s*[<(\[]\s*(?:mailto:)?|\s*--|,? at |[,:] )$"
)
_CAPITALISED = re.compile(r"\b[^\W\d_a-z]")
_ALONE_BEFORE = re.compile(r"(?:^|\n)[\s>*_-]*+$")
_ALONE_AFTER = re.compile(r"[*_ ]*+(?:\([^()\n]{1,30}\)|,[^\n]{1,8})?[ \r]*+\n")
_WORDS_BETWEEN = 3
_WINDOW = 1_000_000

Span = tuple[int, int]


class Blanker:
    """For the texts of one message, or of one record."""

    def __init__(self, finder: Finder, texts: Iterable[str], author: str = "", bystanders: Bystanders = NOBODY) -> None:
        self._finder = finder
        self._kept_numbers = bystanders.numbers
        self._learnt: dict[tuple[re.Pattern[str], str], Marks] = {}
        self._owner_in = cache(self._owner_near)  # A thread quotes the same lines again and again.
        self._hits = {text: self._find(text) for text in texts if text}
        self._learn_names()
        hits = [(text, hit) for text, found in self._hits.items() for hit in found]
        named = {hit.person for _, hit in hits if hit.kind is Kind.NAME}
        self._identified = {hit.person for _, hit in hits if hit.kind in _CONTACT_DETAILS}
        self._with_namesake = {
            hit.person
            for text, hit in hits
            if hit.kind is Kind.NAMESAKES_ADDRESS or (hit.kind is Kind.NAME and self._other_owner(text, hit))
        }
        self._by_namesake = {person for person in named if author and self._is_by_namesake(author, person, bystanders)}
        # A namesake's colleague means the namesake, unless the message shows otherwise.
        self._with_namesake.update(person for person in named if text_hash(host_of(author)) in person.namesakes)
        self.finds_somebody = any(any(self._spans(text)) for text in self._hits)
        self.spares_a_namesake = bool(named) and not self.finds_somebody

    def blank(self, text: str) -> str:
        if not (spans := sorted(self._spans(text))):
            return text
        pieces, position = [], 0
        for start, end in spans:
            if start >= position:
                pieces += [text[position:start], BLANK]
            position = max(position, end)
        return "".join(pieces) + text[position:]

    def _find(self, text: str) -> list[Hit]:
        hits = [
            hit for hit in self._finder.hits(text) if hit.kind is not Kind.PHONE or hit.value not in self._kept_numbers
        ]
        return hits + list(self._learnt_names(text))

    def _learn_names(self) -> None:
        """An address may have been erased when its owner's name was not known, or was another."""
        for text, hits in self._hits.items():
            contexts = {(text[max(hit.start - 80, 0) : hit.start], *hit[2:]): hit for hit in hits}
            for (before, *_), hit in contexts.items():
                if hit.kind is not Kind.ADDRESS or is_shared_mailbox(hit.value, hit.person):
                    continue
                if found := _NAME_BEFORE_ADDRESS.search(before):
                    given, family = found.group("two", "one") if found["comma"] else found.group("one", "two")
                    is_known = text_hash("".join(words_of(given + " " + family))) in hit.person.names
                    if not is_known and _spells(hit.value, f"{given} {family}"):
                        word, given, family = family.lower(), re.escape(given), re.escape(family)
                        pattern = rf"(?i)\b(?:{given}[\s>]+(?:\w\.? )?{family}|{family}, {given})\b"
                        self._learnt[re.compile(pattern), word] = hit.person
        for text, hits in self._hits.items() if self._learnt else ():
            hits.extend(self._learnt_names(text))

    def _learnt_names(self, text: str) -> Iterator[Hit]:
        for (pattern, family), person in self._learnt.items():
            for start in range(0, len(text), _WINDOW):  # The pattern is slow, and most of a huge text lacks the name.
                end = start + _WINDOW + _NEAR
                if family in text[start:end].lower():
                    yield from (Hit(*found.span(), Kind.NAME, person) for found in pattern.finditer(text, start, end))

    def _is_by_namesake(self, author: str, person: Marks, bystanders: Bystanders) -> bool:
        if identity_key(author) in bystanders.namesakes or person in self._finder.owners(
            author, Kind.NAMESAKES_ADDRESS
        ):
            return True
        return any(
            hit.kind is Kind.NAME and hit.person is person and self._other_owner(text, hit) == author
            for text, hits in self._hits.items()
            for hit in hits
        )

    def _other_owner(self, text: str, name: Hit) -> str | None:
        """Another person's address, to which the text gives this name."""
        begin = max(name.start - _NEAR, 0)
        return self._owner_in(text[begin : name.end + _NEAR], name.start - begin, name.end - begin)

    def _owner_near(self, text: str, name_start: int, name_end: int) -> str | None:
        for email, start, end in find_addresses(text):
            if end <= name_start:
                continue
            if any(self._finder.addresses(text[start:end])) or is_role(email) or is_machine(email):
                return None
            is_its_own = _OPENS_ITS_ADDRESS.fullmatch(text, name_end, max(start, name_end))
            return email if is_its_own or _is_made_of(email, text[name_start:name_end]) else None
        return None

    def _spans(self, text: str) -> Iterator[Span]:
        if (hits := self._hits.get(text)) is None:
            hits = self._hits[text] = self._find(text)
        certain = [hit for hit in hits if hit.kind in _CONTACT_DETAILS]
        yield from ((hit.start, hit.end) for hit in certain)
        for hit in hits:
            if hit.kind is Kind.NAME and self._is_theirs(text, hit, certain):
                yield hit.start, hit.end
                yield from _details_beside(text, hit, certain)

    def _is_theirs(self, text: str, name: Hit, certain: Collection[Hit]) -> bool:
        if self._other_owner(text, name) or _is_within_an_address(text, name):
            return False
        person = name.person
        if person not in self._by_namesake and (person in self._identified or person not in self._with_namesake):
            return True
        return any(hit.person is person and _follows(text, name, hit) for hit in certain)


def is_shared_mailbox(email: str, person: Marks) -> bool:
    return text_hash(identity_key(email)) in person.shared_mailboxes or (not person.names and is_role(email))


def _spells(email: str, name: str) -> bool:
    local = fold(email.rpartition("@")[0])
    return any(len(word) > 1 and word in local for word in words_of(name))


def _is_made_of(email: str, name: str) -> bool:
    """Stricter than `_spells`: bo.lee@ and ashlee@ are not Kim Lee's."""
    local, words = "".join(filter(str.isalpha, fold(email.rpartition("@")[0]))), words_of(name)
    one, two = words[0], words[-1]
    short_forms = (one, two, one[0] + two, one + two[0], two + one[0], two[0] + one, one[0] + two[0])
    return local in short_forms or (one in local and two in local)


def _is_within_an_address(text: str, name: Hit) -> bool:
    begin = max(name.start - 100, 0)
    found = find_addresses(text[begin : name.end + 100])
    return any(start + begin <= name.start and name.end <= end + begin for _, start, end in found)


def _follows(text: str, name: Hit, detail: Hit) -> bool:
    """Whether it stands in the name's own line or signature."""
    return 0 <= detail.start - name.end < _NEAR and "\n\n" not in text[name.end : detail.start]


def _details_beside(text: str, name: Hit, certain: Collection[Hit]) -> Iterator[Span]:
    """A title is many people's. It is this person's in their signature, or with nothing else between it and them."""
    if not name.person.details:
        return
    before = list(WORD.finditer(text, max(name.start - 100, text.rfind("\n", 0, name.start), 0), name.start))
    for start, end, _ in _details_in(before, name.person):
        if not text[end : name.start].strip(" ,"):
            yield start, end
    is_signature = _ALONE_BEFORE.search(text, max(name.start - 20, 0), name.start) and _ALONE_AFTER.match(
        text, name.end
    )
    position, seen = name.end, set()
    for start, end, detail in _details_in(list(WORD.finditer(text, name.end, name.end + 2 * _NEAR)), name.person):
        position = max([position, *(hit.end for hit in certain if 0 <= hit.start - position < 5)])
        between = text[position:start]
        is_next = len(WORD.findall(between)) <= _WORDS_BETWEEN and not _CAPITALISED.search(between)
        if detail not in seen and (is_next or (is_signature and start < position + _NEAR)):
            seen.add(detail)
            yield start, (position := end)


def _details_in(words: list[re.Match[str]], person: Marks) -> Iterator[tuple[int, int, int]]:
    folded = [fold(word[0]) for word in words]
    for first, word in enumerate(folded):
        if hint(word) in person.detail_hints:
            for last in range(min(first + LONGEST_DETAIL, len(words)), first, -1):
                if (detail := text_hash("".join(folded[first:last]))) in person.details:
                    yield words[first].start(), words[last - 1].end(), detail
                    break
