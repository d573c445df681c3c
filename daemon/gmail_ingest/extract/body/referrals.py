"""People whom personal mail offers as contacts: "reach our producer, Ana Cruz, at" or "I've copied our editor, Kim"."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gmail_ingest.base.folding import fold, folded_words
from gmail_ingest.contacts.claims import Claim, Field, Strength
from gmail_ingest.extract.body.mentions import Mention
from gmail_ingest.extract.body.sentences import read_wordings, sentences_of
from gmail_ingest.extract.cards import value_of
from gmail_ingest.extract.fields import names
from gmail_ingest.extract.fields.name_parsing import read_name
from gmail_ingest.extract.fields.titles import is_title
from gmail_ingest.extract.headers.mailboxes import is_role, local_words
from gmail_ingest.mail.mime.addresses import NamedAddress, find_addresses

_WORDS = read_wordings("referrals")
_TURN_TO = re.compile(rf"\b{_WORDS['turn_to']}\b")
_AVAILABLE = re.compile(rf"\b{_WORDS['available']}\b")
_DOUBT = re.compile(rf"\b{_WORDS['doubt']}\b")
_OWN = re.compile(rf"\b{_WORDS['own']}[\s:,(<]*$")
_POSSESSIVE = r"(?:my|our|meinen?|unseren?|mon|ma|notre|mi|nuestr[oa])"
# What may stand between "copied" and the name: "our editor, ", "Dana and ", "Dr. ".
_INTRODUCTION = (
    r"(?: here| out to| you to| an| a| avec| con)?[ :,]++"
    rf"(?:{_POSSESSIVE} (?:[\w-]++,? ){{1,4}}|(?:\w++ ){{1,2}}(?:and|und|et|y) )?"
    r"(?:(?:dr|mrs?|ms|frau|herrn?|mme)\.? )?"
)
_BEFORE_NAME = re.compile(rf"\b(?:{_WORDS['copying']}|{_WORDS['turn_to']}){_INTRODUCTION}$|^(?:adding|\+) ?$")
_AFTER_NAME = re.compile(
    rf"(?: \w++)?(?:, (?:[\w-]++ ?){{1,5}},?)?[ ,(]++"
    rf"(?:(?:who|whom|is|i|have|i've|'s|also|now|here|in|on|im|ins|ist|est|qui|que|esta) ){{0,4}}{_WORDS['copied']}\b"
    r"(?! (?:the|a|an|my|our|your|it|you|this|that|them|those|these|all|some|from)\b)"
)
_ANY_INTRODUCTION = re.compile(rf"(?m)\b(?:{_WORDS['copying']}|{_WORDS['copied']}|{_WORDS['turn_to']}|adding)\b|^\+")
_ROLE = re.compile(rf"(?i)\b{_POSSESSIVE} (?:new )?((?:[\w-]++ ){{0,3}}[\w-]++),? $")
_ROLE_AFTER = re.compile(rf"(?i)(?: \([^()]*\))?, {_POSSESSIVE} (?:new )?((?:[\w-]++ ){{0,3}}[\w-]++) ?(?:[,.(]|$)")
_GREETING = re.compile(r"(?:hi|hey|hello|dear|thanks|thank you|hallo|liebe|lieber|bonjour|hola),? ")
_NAME_BEFORE_ADDRESS = re.compile(r"\b([A-ZÀ-Þ][\w'’-]+ [A-ZÀ-Þ][\w'’-]+),? (?:(?:at|on|via|unter|à|en) |[(<])?$")
_TRAILER = re.compile(r"[\w-]+: [^:]*@\S+$")  # "Cc: Kim Lee <kim@acme.example>", in a patch or a pasted header
_CHARACTERS_READ = 5000
_MAX_COPIED = 30


class Referral(NamedTuple):
    mailbox: NamedAddress
    line: str
    facts: list[Claim]


def offered_addresses(lines: Sequence[str]) -> set[str]:
    """Those in a sentence that says to turn to someone, or in the lines that such a sentence leads to."""
    if not any("@" in line for line in lines[:200]):
        return set()
    offered: set[str] = set()
    lines_led_to = 0
    for sentence in sentences_of(lines, _CHARACTERS_READ):
        lines_led_to -= 1
        if "@" not in sentence and sentence[-1] != ":":
            continue
        folded = fold(sentence)
        if _DOUBT.search(folded):
            continue
        if sentence[-1] == ":" and (_TURN_TO.search(folded) or _AVAILABLE.search(folded)) and " " in folded:
            lines_led_to = 5
        for found in find_addresses(folded):
            is_label = _TRAILER.match(sentence)
            has_cue = _TURN_TO.search(folded, 0, found.start) or _AVAILABLE.search(folded)
            if lines_led_to > 0 or (has_cue and not is_label):
                offered.add(found.email)
    return offered


def is_called_own(email: str, line: str) -> bool:
    """As in "reach me at"."""
    before, found, _ = fold(line).partition(email)
    return bool(found and _OWN.search(before[-80:]))


def may_introduce(lines: Sequence[str]) -> bool:
    """A quick look that spares most mail the reading of its Cc header."""
    return bool(_ANY_INTRODUCTION.search(fold("\n".join(lines[:200])[:_CHARACTERS_READ])))


def copied_contacts(lines: Sequence[str], copied: Sequence[NamedAddress], others: Sequence[str]) -> Iterator[Referral]:
    """Those in Cc whom the text introduces. `others` are the names of the author and of those in To."""
    text = "\n".join(lines[:200])[:_CHARACTERS_READ]
    called = {mailbox: _called(mailbox) for mailbox in copied[:_MAX_COPIED]}
    taken = [word for name in others for word in folded_words(name)]
    taken += [fold(forms[-1]) for forms in called.values() if forms]
    sentences: list[str] = []
    for mailbox, forms in called.items():
        if forms and taken.count(fold(forms[-1])) > 1:
            forms = forms[:-1]  # Two people here have that given name.
        if not any(form in text for form in forms):
            continue
        sentences = sentences or list(sentences_of(lines, _CHARACTERS_READ))
        found = (referral for sentence in sentences if (referral := _introduction(mailbox, forms, sentence)))
        if referral := next(found, None):
            yield referral


def with_name_and_role(mention: Mention) -> Mention:
    """Someone may be offered by name at a shared mailbox, whose address does not bear the name out."""
    facts = [_without_verb(fact) if fact.field is Field.NAME else fact for fact in mention.facts]
    beside = _NAME_BEFORE_ADDRESS.search(mention.line[: max(mention.line.lower().find(mention.email), 0)][-80:])
    if not value_of(facts, Field.NAME) and beside and names.is_person(beside[1]):
        facts.append(Claim(Field.NAME, beside[1], line=mention.line, strength=Strength.FAIR, rule="name_in_referral"))
    name = value_of(facts, Field.NAME)
    return mention._replace(
        facts=[*facts, *_role_of(name, mention.line)] if name and not is_role(mention.email) else facts
    )


def _without_verb(name: Claim) -> Claim:
    """A sentence's first word has a capital too: "Try Ana"."""
    first, _, rest = name.value.partition(" ")
    if not rest or not _TURN_TO.fullmatch(fold(first)) or names.is_person(name.value):
        return name
    return name._replace(value=rest, strength=name.strength if " " in rest else Strength.WEAK)


def _role_of(name: str, sentence: str) -> list[Claim]:
    """The title in "our editor, Kim" or "Kim, our editor"."""
    before, found, after = sentence.partition(name)
    role = (_ROLE.search(before[-80:]) or _ROLE_AFTER.match(after)) if found else None
    if not role or not is_title(title := role[1].title() if role[1].islower() else role[1]):
        return []
    return [Claim(Field.TITLE, title, line=sentence, strength=Strength.WEAK, rule="role_beside_name")]


def _called(mailbox: NamedAddress) -> list[str]:
    """The full name if there is one, and then the given name."""
    if name := read_name(mailbox.name) if "@" not in mailbox.name else None:
        return list(dict.fromkeys([name.full, name.full.split()[0]]))
    words = local_words(mailbox.email)
    if not words or len(words[0]) < 3 or is_role(mailbox.email):
        return []
    return list(dict.fromkeys([" ".join(words).title(), words[0].title()]))


def _introduction(mailbox: NamedAddress, forms: Sequence[str], sentence: str) -> Referral | None:
    for form in forms:
        if form not in sentence or not (
            found := re.search(rf"\b{re.escape(form)}\b(?!['’]s\b(?! cc| copied))", sentence)
        ):
            continue
        before, after = fold(sentence[: found.start()][-120:]), fold(sentence[found.end() :][:120])
        if _TRAILER.match(sentence) or _DOUBT.search(fold(sentence)):
            return None
        if _BEFORE_NAME.search(before) or (_AFTER_NAME.match(after) and not _GREETING.fullmatch(before)):
            strength = Strength.FAIR if " " in form else Strength.WEAK
            name = Claim(Field.NAME, form, line=sentence, strength=strength, rule="copied_name")
            return Referral(mailbox, sentence, [name, *_role_of(form, sentence)])
    return None
