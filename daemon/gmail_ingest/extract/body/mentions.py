"""Addresses that a text offers as contacts, with the name, title and phone that stand beside them."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from gmail_ingest.contacts.claims import Claim, Field, Strength
from gmail_ingest.contacts.domains import host_of
from gmail_ingest.extract.body.address_owners import (
    ANY_ADDRESS,
    body_before,
    given_name_before,
    name_after,
    name_before,
    name_nearby,
)
from gmail_ingest.extract.body.address_phones import deal_numbers, lines_with_phones
from gmail_ingest.extract.body.columns import column_around
from gmail_ingest.extract.body.contact_blocks import read_contact_block
from gmail_ingest.extract.body.directories import MIN_ENTRIES, read_entry
from gmail_ingest.extract.body.lines import is_prose, phrases_of
from gmail_ingest.extract.body.offering import is_offered, may_have_a_heading
from gmail_ingest.extract.body.rosters import GOES_ON, affiliation_below, affiliation_beside
from gmail_ingest.extract.cards import at_most, value_of
from gmail_ingest.extract.fields import names
from gmail_ingest.extract.fields.organizations import score_organization
from gmail_ingest.extract.fields.phones import (
    HomeRegion,
    Locale,
    read_phones,
    with_numbers_unwrapped,
)
from gmail_ingest.extract.fields.phrases import names_a_body
from gmail_ingest.extract.fields.titles import is_title
from gmail_ingest.extract.headers.mailboxes import brands_of, is_free_mail, is_placeholder, is_role, local_words
from gmail_ingest.mail.limits import MAX_CONTACTS
from gmail_ingest.mail.mime.addresses import Found, find_addresses
from gmail_ingest.mail.problems import Reason, Unreadable

_TITLE_AS_LABEL = re.compile(r"(?:^|\b(?:[Tt]he|[Oo]ur) )((?:[A-Z][a-z]+ ){0,2}[A-Za-z]+)(?::| at|) [<(]?(?:mailto:)?$")
_SENTENCE_WORD = re.compile(r" (?!of [A-Z])[a-z]{2}|\n[a-z]{2}|:|/|@|nsubscri")  # not "Chief of Staff"
# Where wrapping, lost line ends or a row of dots hide the words beside an address.
_MISLAID = re.compile(r"\n(?<=[a-z] Professor\n)|(?=[UE])(?<=[a-z]{2})(?=Universi[td]|E-?mail:)")
_LEADER = re.compile(r"\.{3,}")
_REACH = 400
_MAX_OCCURRENCES = 3


class Mention(NamedTuple):
    email: str
    line: str
    facts: list[Claim]


def find_mentions(
    text: str, is_wanted: Callable[[str], bool], region: HomeRegion, sender: str, *, headed: bool
) -> list[Mention]:
    """With `headed`, only addresses under a heading such as "Media contact" count."""
    if headed and not may_have_a_heading(text):
        return []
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
            and (_continues_list(text, occurrences, found) or is_offered(text, found, headed=headed))
        ):
            counts[found.email] = counts.get(found.email, 0) + 1
            occurrences.append(found)
            borders[found.start] = (previous.end if previous else 0, len(text))
            if len(counts) > MAX_CONTACTS:
                raise too_many_contacts()
        previous = found
    directory = Locale(text, [sender], region) if len(occurrences) >= MIN_ENTRIES else None
    mentions = [_read(text, found, *borders[found.start], region, sender, directory) for found in occurrences]
    side_by_side = [[mention.facts] for mention in mentions[:1]]
    for (above, start), (below, end) in () if directory else pairwise(zip(mentions, occurrences, strict=True)):
        gap = text[start.end : end.start]
        below.facts.extend(_carried_over(above, gap, below))
        if gap.strip(" ,;/\n") in ("", "or", "and"):
            side_by_side[-1].append(below.facts)
        else:
            side_by_side.append([below.facts])
    for people in side_by_side:
        deal_numbers(people)
    return mentions


def _carried_over(above: Mention, gap: str, below: Mention) -> list[Claim]:
    """A heading holds for the next row too, and a second address is the same person's."""
    if below.facts and gap.count("\n") == 1:
        return [fact for fact in above.facts if fact.rule == "heading_of_list"]
    name = value_of(above.facts, Field.NAME)
    is_second = name and len(gap) < 8 and gap.strip(" ,;/") in ("", "or") and not is_role(below.email)
    return above.facts if is_second and names.spells(below.email, name) else []


def too_many_contacts() -> Unreadable:
    return Unreadable(Reason.TOO_MANY_CONTACTS, f"There are more contacts than the limit of {MAX_CONTACTS:,}.")


def _continues_list(text: str, offered: Sequence[Found], found: Found) -> bool:
    """In a long list, an address with no sentence before it is offered like the last."""
    if len(offered) < MIN_ENTRIES or found.start - offered[-1].end > 150 or is_placeholder(found.email):
        return False
    return not _SENTENCE_WORD.search(text, offered[-1].end, found.start)


def _read(
    text: str, found: Found, floor: int, ceiling: int, region: HomeRegion, sender: str, directory: Locale | None
) -> Mention:
    """`floor` and `ceiling` are where the neighbouring addresses stand."""
    before = _mended(text[max(found.start - _REACH, floor) : found.start])
    after = with_numbers_unwrapped(text[found.end : min(found.end + _REACH, ceiling)])
    line = (before.rpartition("\n")[2][-160:] + text[found.start : found.end] + after.partition("\n")[0]).strip()
    if column := column_around(text, found):
        before, after = column
    elif directory and (row := read_entry(before, after, found.email, line, directory)) is not None:
        return Mention(found.email, line, row)
    facts: list[Claim] = []
    between = None
    if named := name_before(before, after, found.email):
        name, start, end = named
        between = before[end:]
        name_line = before[before.rfind("\n", 0, start) + 1 :].partition("\n")[0] if "\n" in between else line
        facts.append(Claim(Field.NAME, name.full, line=name_line, rule="name_before_address"))
        facts += affiliation_beside(before[:start], between, name, found.email, name_line)
        if len(between) < 15 and (after.startswith(GOES_ON) or not is_prose(name_line)):
            facts += affiliation_below(after, found.email)
    else:
        facts += _heading(before, found.email)
        if body := body_before(before, found.email):
            facts.append(Claim(Field.ORGANIZATION, body, line=line, rule="body_before_address"))
        label = _TITLE_AS_LABEL.search(before.rpartition("\n")[2][-80:])
        if label and not is_role(found.email) and is_title(label[1]) and label[1][0].isupper():
            facts.append(Claim(Field.TITLE, label[1], line=line, rule="title_as_label"))
        if not is_role(found.email) and (
            other := name_after(after, found.email) or (not directory and name_nearby(text, found))
        ):
            facts.append(Claim(Field.NAME, other, line=line, rule="name_that_address_spells"))
        elif given := given_name_before(before, found.email):
            facts.append(Claim(Field.NAME, given, line=line, strength=Strength.WEAK, rule="given_name"))
    is_last = bool(column) or ceiling > found.end + _REACH or ceiling == len(text)
    lines = lines_with_phones(before, between, after, is_last=is_last)
    locale = Locale("\n".join([before, after if is_last else "", *lines]), [found.email, sender], region)
    facts += [fact for text in lines for fact in read_phones(text, locale)]
    if not directory and not column and not (named and "\n" not in before[named[1] :]):
        reach = _mended(text[max(found.start - 2 * _REACH, floor) : found.start])
        block = read_contact_block(reach, found.email, after, region, is_last=is_last)
        is_overruled = named and names.spells(found.email, named[0].full)
        if not is_overruled or names.spells(found.email, value_of(block, Field.NAME)):
            facts = block + facts
    return Mention(found.email, line, at_most(Strength.FAIR, facts))


def _mended(text: str) -> str:
    text = with_numbers_unwrapped(text)
    if "Professor\n" in text or "Universi" in text or "mail:" in text:
        text = _MISLAID.sub(" ", text)
    return _LEADER.sub(" | ", text) if "..." in text else text


def _heading(before: str, email: str) -> Iterator[Claim]:
    """The organization named just above an address, if the domain bears it out, or the mailbox at a mail provider."""
    is_private = is_free_mail(email)
    brands = ("".join(local_words(email)) or email,) if is_private else brands_of(host_of(email))
    for line in reversed((before + ANY_ADDRESS).split("\n")[1:][-4:]):
        if not line:
            return
        for phrase in () if is_prose(line) else phrases_of(line.removesuffix(":")):
            candidate = score_organization(phrase, brands)
            is_named = "is_the_domain" in candidate.cues or "repeats_the_domain" in candidate.cues
            is_plain = not phrase.islower() and "," not in phrase[:-6] and " to " not in phrase.lower()
            if is_named and is_plain and candidate.passes and (not is_private or names_a_body(phrase)):
                yield Claim(Field.ORGANIZATION, phrase, line=line.removesuffix(ANY_ADDRESS), rule="heading_of_address")
                return
