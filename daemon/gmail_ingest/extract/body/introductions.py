"""What authors say of their work outside a signature."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice, takewhile

from gmail_ingest.base.text import holds_any
from gmail_ingest.contacts.claims import Claim, Field, Strength
from gmail_ingest.contacts.domains import host_of
from gmail_ingest.extract.fields import names
from gmail_ingest.extract.fields.cues import record
from gmail_ingest.extract.fields.organizations import is_the_domain, score_organization
from gmail_ingest.extract.fields.phones import HomeRegion, Locale, read_phones, with_numbers_unwrapped
from gmail_ingest.extract.fields.phrases import JOBS
from gmail_ingest.extract.fields.titles import ends_in_a_job, is_bare_title, is_title
from gmail_ingest.extract.headers.mailboxes import brands_of
from gmail_ingest.extract.lexicon.words import read_entries, words_of

_NOT_ONES_JOB = frozenset(read_entries("not_ones_job"))
_WORD = r"(?!I\b)[A-Z](?>[\w&-]|['’](?!s\b)){0,30}"
_BODY = (
    rf"(?:the )?(?P<body>(?:[\w-]+ ){{1,5}}(?i:co[., ]+ltd\b\.?)"
    rf"|{_WORD}(?: (?:of |for |& |of the )?{_WORD}){{0,6}}(?:,? (?:Inc|LLC|Ltd)\b)?)"
)
_NAME = r"[^\W\d]+(?: [A-Z][\w'’-]+){0,2}"
_SELF = r"(?:I(?: am|['’]m)|[Tt]his is|[Mm]y name is)"
# Each wording of an introduction has one of these.
_CLUES = (
    *("I am ", "I'm ", "I’m ", "I work ", "I cover ", "I serve ", "I write ", "I report ", " joined "),
    *("As a", "As the", "his is ", "y name is ", " here from ", " here with ", "We are "),
    *("ch bin ", "e suis ", "Soy ", " soy "),
)
_I_AM = (
    rf"(?=[ITtMmAiJjSs])(?:I(?: am|['’]m)(?: currently| now)?(?: working as)?|I (?:work|serve) as|{_SELF} {_NAME},"
    r"|[Ii]ch bin|[Jj]e suis|\b[Ss]oy"
    r"|As(?= (?:an?|the) [^.]{5,90} [A-Z]\w++, I\b(?![^.]*\byour?\b)))"  # not "As the chair of Finance, I urge you"
)
_AT = r"(?:at|with|for|from|in|bei(?:m| der)?|für|chez|au|pour|en|para)"
_BEFORE_LEGAL_FORM = r"(?: \S+){0,5} (?i:co|inc|llc|ltd|gmbh)\b"
_ARTICLE = r"(?:the|an?|der|die|l[ae]|el|un[ae]?)"
_DOING = r"working|writing|covering|reporting|based"
_JOB = rf"{_I_AM} (?P<article>{_ARTICLE} )?(?:new )?(?P<title>[\w -]{{3,50}}?)(?: (?:{_DOING})(?: \w+){{0,3}}?)?"
_WITH_A_JOB = re.compile(rf"{_JOB} {_AT} {_BODY}")
_JOB_OF = re.compile(rf"{_JOB} (?:of|del?) {_BODY}")
_JOB_AFTER_THE_BODY = re.compile(
    rf"(?:{_I_AM}|I(?: have|['’]ve)? (?:just|recently) joined) {_BODY}(?:['’]s| as(?: an?| the| its| their)?)"
    rf" (?:new )?(?P<title>[\w -]{{3,50}}?)(?=[.,]| (?:and|{_DOING})\b)"
)
_JOB_ALONE = re.compile(
    rf"I(?:(?<=^I)|(?<=[.,!?:] I)|(?<= and I))(?: am|['’]m) an? "
    rf"(?P<title>[\w -]{{3,50}}?)(?=[.,]| (?:and|who|{_DOING})\b)"
)
_WITHOUT_A_JOB = re.compile(
    rf"(?:(?:{_SELF} |(?=[A-Z]\w+ here ))(?P<name>{_NAME}),?(?: here)? (?:from|with)|I work (?:at|for)"
    rf"|I (?:(?:cover|report on) [\w ]{{3,30}}?|write|report) for|We are(?= [A-Z]\w+{_BEFORE_LEGAL_FORM})) {_BODY}"
)
_AT_A_BODY = re.compile(rf" (?:{_AT}|of|joined) {_BODY}")
_OF_ONESELF = re.compile(r"\b(?:I|[Ii]ch|[Jj]e)\b[^.!?]*$")
_OWN_NAME = re.compile(rf"{_SELF} (([A-Z][a-z]+) [A-Z][a-z]+)(?:[,.]| (?:from|with|and|at)\b)")
_OWN_NUMBER = re.compile(
    r"(?P<words>[MmI](?<!\S.)"  # It begins with the letter, because a search skips quickly to that.
    r"(?:y (?:new )?(?:cell|mobile|direct|desk|office|phone|number)(?: (?:phone|line|number)){0,2}"
    r"|(?<=m)e(?: back| a call| a ring| by phone| joindre au)?|ich unter| can (?:also )?be reached))"
    r"(?:\s(?:is|at|on|directly|any ?time)){0,3}:?\s[+(\d][\d ().-]{7,20}(?:(?:x|ext\.? ?)\d{1,5})?"
)
_INVITATION = re.compile(r"(?i)(?:call|reach|text|phone|ring|contact|give)me|my |me joindre|mich unter|I can ")
_FAX = re.compile(r"(?i)fax")
_REPORTED = re.compile(r"\b(?:said|says|wrote|read)\b[,:]? ?[\"“:][^\"”]*$")
_SUPPOSED = re.compile(r"\b(?:[Ii]f|whether|said|says|thinks?|thought)(?: that)? $")


def read_introduction(lines: Sequence[str], email: str, name: str) -> Iterator[Claim]:
    """From an opening such as "I am the press secretary at Acme" or "This is Kim from Acme"."""
    opening = " ".join(lines[:8])[:600]
    worded = opening if holds_any(opening, _CLUES) else ""
    brands = brands_of(host_of(email))
    called = _OWN_NAME.search(worded)
    if called and called[2] == name and names.could_be_person(called[1]):
        yield Claim(Field.NAME, called[1], line=called[0], strength=Strength.FAIR, rule="introduction")
    for found, title in chain(_workplaces(worded, brands, f"{name.lower()} {email}"), _at_the_domain(opening, brands)):
        employer = score_organization(found["body"], brands).plus(after_at=title, beside_the_title=not title)
        record(f"introduction by {email}", [employer], employer if employer.passes else None)
        if employer.passes and not _SUPPOSED.search(opening, 0, found.start()):
            yield from (_said(*fact, found) for fact in [(Field.TITLE, title), (Field.ORGANIZATION, employer.text)])
            break
    if (alone := _JOB_ALONE.search(worded)) and is_bare_title(alone["title"]):
        yield _said(Field.TITLE, alone["title"], alone)


def _said(field: Field, value: str, found: re.Match[str]) -> Claim:
    return Claim(field, value, line=found[0], strength=Strength.WEAK, rule="introduction")


def _workplaces(text: str, brands: tuple[str, ...], author: str) -> Iterator[tuple[re.Match[str], str]]:
    """The surest wordings first, each with its title if it gives one."""
    if (found := _WITH_A_JOB.search(text)) and _is_ones_job(found):
        yield found, found["title"]
    # Here a field of work is as likely as an employer, so the words must show which it is.
    for found in filter(None, (_JOB_OF.search(text), _JOB_AFTER_THE_BODY.search(text))):
        if ends_in_a_job(found["title"]) and _is_ones_job(found) and score_organization(found["body"], brands).passes:
            yield found, found["title"]
    if (found := _WITHOUT_A_JOB.search(text)) and (not found["name"] or found["name"].split()[0].lower() in author):
        yield found, ""


def _at_the_domain(text: str, brands: tuple[str, ...]) -> Iterator[tuple[re.Match[str], str]]:
    """Any wording in the first person will do where the domain bears the name out."""
    for found in _AT_A_BODY.finditer(text) if brands else ():
        if is_the_domain(words_of(found["body"]), brands) and _OF_ONESELF.search(text, 0, found.start()):
            yield found, ""


def _is_ones_job(found: re.Match[str]) -> bool:
    """Not another's or a past one: "I am trying to reach the editor at", "I'm a former editor at"."""
    words = words_of(found["title"])
    before_the_job = list(takewhile(lambda word: word not in JOBS, words))
    if not is_title(found["title"]) or not _NOT_ONES_JOB.isdisjoint(before_the_job):
        return False
    if found.groupdict().get("article"):
        return True
    return is_bare_title(found["title"]) if words[0].endswith("ing") else ends_in_a_job(found["title"])


def read_own_numbers(lines: Sequence[str], email: str, region: HomeRegion) -> Iterator[Claim]:
    """From "call me at" or "my cell is"."""
    text = with_numbers_unwrapped("\n".join(lines[:60]))[:4000]
    for found in _OWN_NUMBER.finditer(text):
        before = text[max(found.start() - 81, 0) : max(found.start() - 1, 0)].rpartition("\n")[2]
        is_anothers = _FAX.search(before[-30:]) or _REPORTED.search(before)
        if _INVITATION.search(before[-30:] + found["words"]) and not is_anothers:
            said = " ".join(found[0].split())
            for fact in islice(read_phones(said, Locale(before + said, [email], region)), 1):
                yield fact._replace(strength=Strength.FAIR, line=f"{before} {said}", rule="own_number")


def read_organization_header(value: str, email: str) -> Iterator[Claim]:
    """People also put jokes there, so the words must look like an organization's."""
    if value and score_organization(value[:200], brands_of(host_of(email))).plus(under_the_name=True).passes:
        line = f"Organization: {value}"
        yield Claim(Field.ORGANIZATION, value, line=line, strength=Strength.WEAK, rule="organization_header")
