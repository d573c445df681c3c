"""Mail under a legislator's name is that person's, whichever of the office's mailboxes sends it."""

import re

from gmail_ingest.contacts.claims import Claim, Field, Strength
from gmail_ingest.extract.fields import names
from gmail_ingest.extract.fields.cues import remembered_by_sender
from gmail_ingest.extract.fields.name_parsing import Name, read_name
from gmail_ingest.extract.fields.phrases import OFFICE_OF
from gmail_ingest.extract.lexicon.words import read_table, words_of

# Each way to write an office, with the name that it has in "Office of …".
_OFFICES = read_table("elected_offices")
_SHORT_FORMS = {"Rep": "Representative", "Sen": "Senator", "Gov": "Governor", "Cllr": "Councillor"}
_SHORT_FORM = re.compile(rf"\b({'|'.join(_SHORT_FORMS)})\b\.?")
_AROUND_NAME = re.compile(
    rf"{OFFICE_OF.pattern}|(?:['’]s)?(?: (?:Press|Office|News|(?:e-?)?Newsletter|Updates?))+$", re.I
)
_RANK = re.compile(r"(?:^State|Lt\.?|Lieutenant|Vice|Deputy) ")
_LETTERS_AFTER = re.compile(r",? (MP|MSP|MEP)$")
_CHAMBERS = {"house.gov": "Representative", "congressnewsletter.net": "Representative", "senate.gov": "Senator"}
_DISTRICT_MAILBOX = re.compile(r"[a-z]{2}\d\d([a-z]{2})")  # me09do.outreach@: the state, the district and initials


@remembered_by_sender
def read_legislator(shown: str, email: str) -> Name | None:
    """The member whom a display name shows, with their office spelled out."""
    name = read_name(_AROUND_NAME.sub("", shown))
    if name is None or not names.could_be_person(name.full):
        return None
    if letters := _LETTERS_AFTER.search(shown):
        bare = read_name(_AROUND_NAME.sub("", shown[: letters.start()]))
        return bare._replace(office=letters[1]) if bare and names.is_person(bare.full, email) else None
    office = _SHORT_FORM.sub(lambda short: _SHORT_FORMS[short[1]], name.office)
    if words_of(office)[-1:] and words_of(office)[-1] in _OFFICES and not office.lower().startswith("former"):
        return name._replace(office=office) if names.score_person(name.full).plus(honorific=True).passes else None
    district = _DISTRICT_MAILBOX.match(email)
    words = names.name_words(name.full)
    if district and len(words) > 1 and district[1][1] == words[-1][0] and names.is_person(name.full):
        return next((name._replace(office=office) for site, office in _CHAMBERS.items() if email.endswith(site)), None)
    return None


def legislator_facts(member: Name, shown: str, line: str, text: str) -> list[Claim]:
    surname = re.escape(member.full.split()[-1])
    wording = re.search(rf"[Oo]ffice of ((?:[A-Z][\w.'’-]* ){{1,6}}{surname})\b", f"{shown}\n{text[-20_000:]}")
    name = member.full
    if " " not in name and (
        fuller := re.search(rf"(?:{re.escape(member.office.split()[-1])}|Sen\.|Rep\.) ([A-Z][a-z]+ {surname})\b", text)
    ):
        name = fuller[1]
    office = _OFFICES.get(words_of(member.office)[-1])
    rank = "".join(_RANK.findall(member.office))
    holder = f"{rank}{office} {name}" if office else f"{name} {member.office}"
    if wording and (stated := read_name(wording[1])) and stated.office:
        holder = wording[1]
    strength = Strength.STRONG if names.is_full(name) else Strength.WEAK
    return [
        Claim(Field.NAME, name, line=line, strength=strength, rule="legislator"),
        Claim(Field.TITLE, member.office, line=line, rule="legislator"),
        Claim(Field.ORGANIZATION, f"Office of {holder}", line=line, rule="legislator"),
    ]
