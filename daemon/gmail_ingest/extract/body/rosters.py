"""The title and employer beside a name, as in a masthead, a list of speakers or a contact block."""

import re
from collections.abc import Iterator
from itertools import islice

import stringzilla

from gmail_ingest.contacts.claims import Claim, Field
from gmail_ingest.contacts.domains import host_of
from gmail_ingest.extract.body.address_owners import ANY_ADDRESS, names_in
from gmail_ingest.extract.body.lines import is_prose, phrases_of
from gmail_ingest.extract.cards import value_of
from gmail_ingest.extract.fields import names
from gmail_ingest.extract.fields.affiliations import Block, Phrase, read_affiliation
from gmail_ingest.extract.fields.name_parsing import Name
from gmail_ingest.extract.fields.organizations import is_formal, is_government
from gmail_ingest.extract.fields.phones import is_number_line
from gmail_ingest.extract.fields.phrases import lower_case_words, names_a_body, names_an_officeholder
from gmail_ingest.extract.fields.titles import ends_in_a_job, is_title
from gmail_ingest.extract.headers.mailboxes import brands_of

_END_OF_ENTRY = re.compile(
    r"\s(?:on|at|via|by|under|unter|or|for more|if|who|with)\s*(?:e-?mail|phone|$)"
    r"|<|\) [a-z]|(?<!\b[A-Z])(?<!Univ)(?<!\b(?:Sr|Jr|St))(?<!Dept|Asst|Prof)\.(?:\s|$)"
)
_LEAD = re.compile(
    r"[.;?!] |\| (?!$)|^\W*(?:or|and) |, (?:please )?(?:e-?mail|call|ask|see) "
    r"|\b(?:Contact|Call|Ask|Tell|Urge|Thank|Join|Meet|E-?mail(?! Marketing)) (?!Cent(?:er|re))"
    r"|\b(?:[Yy]?[Oo]ur|the|contact|to|[Mm]y)(?: new)? (?!\w+ committee)"
)
_ACADEMIC = re.compile(r"((?:(?:Associate|Assistant|Assoc\.?) )?Professor) $")
_APPOSITION = re.compile(
    r"^(?:(?:, (?:who is )?| is )(?:the|an?|our) (?:new )?| is (?=[a-zA-Z -]{3,30} (?:of|at) [A-Z]))"
)
_BRACKETS = re.compile(r"^\s*\(([^()]*(?:\([^()]*\))?[^()]*)\)?")
_HONORIFIC = re.compile(r"(?:\b(?:Dr|Prof|Mr|Mr?s)\.? )+$")
_OPENING = re.compile(r"[ *]*(?:[,|–—(•·/\t]|-(?!\w))| {3}")
_OF_EMPLOYER = re.compile(r" (?:of|from) (?:the )?([A-Z][\w&'’-]++(?> (?:of |for |& )?[A-Z][\w&'’-]++){0,5}+)")
_IN_AN_OFFICE = re.compile(r" (?:in|with|from|of) ([A-Z][^,()]{3,50}?)['’]s? [Oo]ffice\b")
_PART_IN_EVENT = re.compile(r"(?i)(?:co-?)?(?:chair|organi[sz]er)|co-?director")
_NO_TITLE = re.compile(r"(?i)(?:or |for )?(?:author|investor|analyst|volunteer|student)s?")  # who asks, or who wrote
_MAX_OCCURRENCES = 4
GOES_ON = (">, ", "), ", "> is ", ") is ")  # after an address, where the sentence says more of its owner


def affiliation_beside(before: str, after: str, name: Name, email: str, line: str) -> list[Claim]:
    """`before` and `after` are the text on either side of the name, as far as it can be this person's."""
    lead = _HONORIFIC.sub("", before.removesuffix(",\n").rpartition("\n")[2])
    label = _LEAD.split(lead)[-1].strip(" :,*-–()\t•|")
    phrases = []
    if (
        label
        and not _NO_TITLE.fullmatch(label)
        and len(label.split()) < 7
        and is_title(label := _singular(label))
        and not label.endswith("Professor")
    ):
        phrases.append(Phrase(label, line))
    first, *others = after.split("\n")
    if len(others) == 1 and _is_wrapped(lead, name.full, first, others[0]):
        first, others = f"{first} {others[0]}", []
    if "\n\n" not in after.rstrip() or len(others) < 8:
        if _OPENING.match(first) or _APPOSITION.match(first) or (first[1:2].isupper() and names_a_body(first[:30])):
            entry = _BRACKETS.sub(r"\1 | ", _APPOSITION.sub("", first).lstrip(" *,"))
            entry = _END_OF_ENTRY.split(entry)[0].rstrip(" (")
            phrases += [Phrase(text, line) for text in phrases_of(f" {entry}{' ' if others else ANY_ADDRESS}")]
        elif is_government(email) and (office := _IN_AN_OFFICE.match(first)) and names_an_officeholder(office[1]):
            phrases.append(Phrase(f"Office of {office[1]}", line))
        elif employer := _OF_EMPLOYER.match(first):
            phrases.append(Phrase(employer[1], line))
        if others and not is_prose(lead + name.full + first):
            others[-1] += ANY_ADDRESS
            phrases += [Phrase(text, other.removesuffix(ANY_ADDRESS)) for other in others for text in phrases_of(other)]
    facts = _read(phrases, email) if phrases else []
    if academic := lead.endswith("Professor ") and _ACADEMIC.search(lead[-40:]):
        facts.append(Claim(Field.TITLE, academic[1], line=line, rule="office_before_name"))
    elif name.office:
        facts.append(Claim(Field.TITLE, name.office, line=line, rule="office_before_name"))
    return facts if "\n" not in before or value_of(facts, Field.TITLE) else facts + _title_in_heading(before)


def _is_wrapped(lead: str, name: str, rest: str, below: str) -> bool:
    """Whether a sentence about the person goes on in the line below."""
    if rest[:1] != "," or not rest[-1].isalpha():
        return False
    is_cut = rest.endswith((" of", " for", " and")) or below.startswith("of ")
    return is_cut or len(lead) > 25 or is_prose(lead + name + rest)


def affiliation_below(after: str, email: str) -> list[Claim]:
    """Where the name is a link the rest comes after the address, unless it heads the next person's entry."""
    rest, below, following = (*after.split("\n", 3), "", "")[:3]
    is_whole = after.count("\n") > 1
    if rest.startswith((">, ", "), ", ", ", "> | ", "> - ", "> – ")) and "\n" in after and not is_prose(rest):
        return _read([Phrase(text, rest) for text in phrases_of(rest.lstrip(">), |-–"))], email)
    if rest.startswith(GOES_ON) and (stop := _END_OF_ENTRY.search(rest, 1)):
        entry = _APPOSITION.sub(", ", rest[1 : stop.start()]).lstrip(", ").partition(" and the ")[0]
        facts = [] if _has_name(entry[:25]) else _read([Phrase(text, rest) for text in phrases_of(entry)], email)
        return facts if value_of(facts, Field.TITLE) else []
    is_theirs = is_title(below) or (rest in (")", ">") and not following and is_formal(below))
    if rest.strip(" >)") or not is_whole or not is_theirs or _has_name(f"{below}, {following}"):
        return []
    lines = [below, following.partition(" | ")[0]]
    return _read([Phrase(text, line) for line in lines if not is_prose(line) for text in phrases_of(line)], email)


def affiliation_elsewhere(text: str, name: str, email: str) -> list[Claim]:
    """From the entries that open with the name, wherever they stand."""
    facts: list[Claim] = []
    for start in islice(_places_of(name, text), _MAX_OCCURRENCES):
        lead = text[max(start - 300, 0) : start].rpartition("\n")[2]
        rest, *below = text[start + len(name) : start + 400].split("\n", 5)[:5]
        if rest[:1].isalpha() or (is_prose(lead) and not _APPOSITION.match(rest)):
            continue
        after = rest.partition("@")[0].rpartition(" ")[0] if "@" in rest else f"{rest}\n"
        if not rest.strip(" *,") and len(lead) < 12:
            after = "\n".join(["", *_own_lines(below), ""])
        found = affiliation_beside(lead, after, Name(name), email, (lead[-100:] + name + rest).strip())
        facts += [fact for fact in found if not _is_part_in_event(fact)]
        if value_of(facts, Field.TITLE) and value_of(facts, Field.ORGANIZATION):
            break
    return facts


def _is_part_in_event(fact: Claim) -> bool:
    """In a committee's list, "(co-chair)" marks who leads it, and is nobody's job."""
    if fact.field is not Field.TITLE or not _PART_IN_EVENT.fullmatch(fact.value):
        return False
    return f"{fact.value})" in fact.line or f") {fact.value}" in fact.line


def _title_in_heading(before: str) -> list[Claim]:
    """A list may say once what its people are: "Guest Editors"."""
    *above, lead = before.split("\n")
    if sum(map(str.isalpha, _HONORIFIC.sub("", lead))) > 0:
        return []
    written = [at for at, line in enumerate(above) if any(map(str.isalpha, line))]
    for at in written[:-5:-1]:
        line, heading = above[at], above[at].strip(" *-=#:_\t")
        is_heading = len(heading.split()) < 6 and "," not in heading and not _has_name(heading)
        is_heading = is_heading and lower_case_words(heading) < 2 and not _NO_TITLE.fullmatch(heading)
        if is_heading and ends_in_a_job(title := _singular(heading)) and is_title(title):
            opens_entry = at == written[-1] and at > 0 and _ends_an_entry(above[at - 1])
            opens_entry = opens_entry and not any(map(str.isdigit, "".join(above[at + 1 :])))
            is_marked = title != heading or line.rstrip("* ").endswith(":")
            if _PART_IN_EVENT.fullmatch(title) or not (is_marked or opens_entry):
                break
            return [Claim(Field.TITLE, title, line=line, rule="heading_of_list" if is_marked else "title_as_label")]
        if not _has_name(line[:45]):
            break
    return []


def _ends_an_entry(line: str) -> bool:
    return line.strip(" >)")[-1:] in ("", ".", ":") or is_number_line(line)


def _singular(title: str) -> str:
    return title[:-1] if title[-1:] in ("s", "S") and ends_in_a_job(title[:-1]) else title


def _places_of(name: str, text: str) -> Iterator[int]:
    at = -len(name)
    for _ in range(stringzilla.count(text, name)):  # Counting is quicker than the last search, which finds nothing.
        yield (at := text.find(name, at + len(name)))


def _own_lines(lines: list[str]) -> Iterator[str]:
    for line in lines:
        if not line or "@" in line or is_prose(line) or _has_name(line[:40]):
            return
        yield line


def _has_name(text: str) -> bool:
    return any(names.is_person(name.full) for name, _, _ in names_in(text))


def _read(phrases: list[Phrase], email: str) -> list[Claim]:
    block = Block(f"words beside {email}", phrases[:6], brands_of(host_of(email)), is_government=is_government(email))
    return read_affiliation(block)
