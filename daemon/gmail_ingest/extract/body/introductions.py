"""What authors say of their work outside a signature."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from gmail_ingest.contacts.claims import Claim, Field, Strength
from gmail_ingest.contacts.domains import host_of
from gmail_ingest.extract.fields import names
from gmail_ingest.extract.fields.cues import record
from gmail_ingest.extract.fields.organizations import score_organization
from gmail_ingest.extract.fields.phones import HomeRegion, Locale, read_phones, with_numbers_unwrapped
from gmail_ingest.extract.fields.titles import is_title, score_title
from gmail_ingest.extract.headers.mailboxes import brands_of

_WORD = r"(?!I\b)[A-Z](?>[\w&-]|['’](?!s\b)){0,30}"
_BODY = (
    rf"(?:the )?(?P<body>(?:[\w-]+ ){{1,5}}(?i:co[., ]+ltd\b\.?)"
    rf"|{_WORD}(?: (?:of |for |& |of the )?{_WORD}){{0,6}}(?:,? (?:Inc|LLC|Ltd)\b)?)"
)
_NAME = r"[^\W\d]+(?: [A-Z][\w'’-]+){0,2}"
_SELF = r"(?:I(?: am|['’]m)|[Tt]his is|[Mm]y name is)"
# Each pattern below needs one of these.
_CLUES = ("I am ", "I'm ", "I’m ", "I work ", "I cover ", "I serve ", "his is ", "y name is ", " here from ", "We are ")
_I_AM = rf"(?:I(?: am|['’]m)(?: currently| now)?(?: working as)?|I (?:work|serve) as|{_SELF} {_NAME},)"
_BEFORE_LEGAL_FORM = r"(?: \S+){0,5} (?i:co|inc|llc|ltd|gmbh)\b"
_ACTIVITY = r"(?: (?:working|writing|covering|reporting|based)(?: \w+){0,3}?)?"
_JOB = rf"{_I_AM} (?:the |an? )?(?:new )?(?P<title>[\w -]{{3,50}}?){_ACTIVITY}"
_WITH_A_JOB = re.compile(rf"{_JOB} (?:at|with|for|from|in) {_BODY}")
_JOB_OF = re.compile(rf"{_JOB} of {_BODY}")
_WITHOUT_A_JOB = re.compile(
    rf"(?:(?:{_SELF} |(?=[A-Z]\w+ here ))(?P<name>{_NAME}),?(?: here)? (?:from|with)|I work (?:at|for)"
    rf"|I cover [\w ]{{3,30}}? for|We are(?= [A-Z]\w+{_BEFORE_LEGAL_FORM})) {_BODY}"
)
_OWN_NAME = re.compile(rf"{_SELF} (([A-Z][a-z]+) [A-Z][a-z]+)(?:[,.]| (?:from|with|and|at)\b)")
_OWN_NUMBER = re.compile(
    r"(?P<words>[Mm](?<=\s.)"  # It begins with the letter, because a search skips quickly to that.
    r"(?:y (?:cell|mobile|direct|desk|office|phone|number)(?: (?:phone|line|number)){0,2}|(?<=m)e(?: back)?))"
    r"(?:\s(?:is|at|on|directly|any ?time)){0,3}:?\s[+(\d][\d ().-]{7,20}(?:(?:x|ext\.? ?)\d{1,5})?"
)
_INVITATION = re.compile(r"(?i)(?:call|reach|text|phone|ring|contact)me|my ")
_FAX = re.compile(r"(?i)fax")


def read_introduction(lines: Sequence[str], email: str, name: str) -> Iterator[Claim]:
    """From an opening such as "I am the press secretary at Acme" or "This is Kim from Acme"."""
    opening = " ".join(lines[:8])[:600]
    if not any(map(opening.__contains__, _CLUES)):
        return
    brands = brands_of(host_of(email))
    called = _OWN_NAME.search(opening)
    if called and called[2] == name and names.could_be_person(called[1]):
        yield Claim(Field.NAME, called[1], line=called[0], strength=Strength.FAIR, rule="introduction")
    found = _WITH_A_JOB.search(opening) or _job_of_a_body(opening, brands)
    title = found["title"] if found and is_title(found["title"]) else ""
    if not title:
        found = _WITHOUT_A_JOB.search(opening)
        if not found or (found["name"] and found["name"].split()[0].lower() not in f"{name.lower()} {email}"):
            return
    assert found
    employer = score_organization(found["body"], brands).plus(after_at=title, beside_the_title=not title)
    record(f"introduction by {email}", [employer], employer if employer.passes else None)
    if employer.passes:
        facts = [(Field.TITLE, title), (Field.ORGANIZATION, employer.text)]
        yield from (Claim(*fact, line=found[0], strength=Strength.WEAK, rule="introduction") for fact in facts)


def _job_of_a_body(text: str, brands: tuple[str, ...]) -> re.Match[str] | None:
    """After "of" a field of work is as likely as an employer, so the words must show which it is."""
    found = _JOB_OF.search(text)
    is_job = found and "is_a_job" in score_title(found["title"]).cues
    return found if found and is_job and score_organization(found["body"], brands).passes else None


def read_own_numbers(lines: Sequence[str], email: str, region: HomeRegion) -> Iterator[Claim]:
    """From "call me at" or "my cell is"."""
    text = with_numbers_unwrapped("\n".join(lines[:60]))[:4000]
    for found in _OWN_NUMBER.finditer(text):
        before = text[max(found.start() - 81, 0) : found.start() - 1].rpartition("\n")[2]
        if _INVITATION.search(before[-30:] + found["words"]) and not _FAX.search(before[-30:]):
            said = " ".join(found[0].split())
            for fact in islice(read_phones(said, Locale(before + said, [email], region)), 1):
                yield fact._replace(strength=Strength.FAIR, line=f"{before} {said}", rule="own_number")


def read_organization_header(value: str, email: str) -> Iterator[Claim]:
    """People also put jokes there, so the words must look like an organization's."""
    if value and score_organization(value[:200], brands_of(host_of(email))).plus(under_the_name=True).passes:
        line = f"Organization: {value}"
        yield Claim(Field.ORGANIZATION, value, line=line, strength=Strength.WEAK, rule="organization_header")
