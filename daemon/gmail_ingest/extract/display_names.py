"""What a display name says: whether a person writes, their name, and their organization."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gmail_ingest.base.folding import fold
from gmail_ingest.contacts.claims import Claim, Field, Strength
from gmail_ingest.contacts.domains import host_of
from gmail_ingest.extract.fields import names
from gmail_ingest.extract.fields.affiliations import Block, Phrase, read_affiliation
from gmail_ingest.extract.fields.cues import Score, record, remembered_by_sender
from gmail_ingest.extract.fields.name_parsing import Name, read_name, without_via
from gmail_ingest.extract.fields.organizations import is_function, is_the_domain, score_organization
from gmail_ingest.extract.fields.phrases import ORNAMENT, is_phrase
from gmail_ingest.extract.fields.places import is_place
from gmail_ingest.extract.fields.titles import is_bare_title, is_rank, is_title
from gmail_ingest.extract.headers.mailboxes import (
    brands_of,
    is_free_mail,
    is_hosted,
    is_hosted_for_an_agency,
    is_role,
    local_words,
)
from gmail_ingest.extract.lexicon.vocabulary import COMMON_GIVEN_NAMES, GIVEN_NAMES, SURNAMES, is_ordinary
from gmail_ingest.extract.lexicon.words import read_entries, squeeze, words_of
from gmail_ingest.mail.mime.addresses import NamedAddress

_BRAND_FIRST = re.compile(r"(.+?)(?:\s?[|•⎥│｜¦]\s?| [-–—] |: | \((?=[^()]+\)$))(.+?)\)?")  # Acme | Kim Lee
_COUPLE = re.compile(r"(\w+) and (\w+) ")  # Kim and Sam Lee
_ACCOUNT_LABELS = frozenset(read_entries("account_labels"))
_TITLES_OR_WORDS = frozenset(["Brother", "General", "Justice", "Major", "Sister"])
_HYPHEN = re.compile(r"(?<=\w)[-_](?=\w)")
_INITIALS_AND_SURNAME = re.compile(r"[A-Z]{3,4}[a-z]+")  # KALee
_NO_NAME = re.compile(r"(?i)(?:do\W?not|no)\W?reply|info|admin|mail|www|test|user|news(?:letter)?|contact")
_CAMPAIGN = re.compile(r"(?:for|4)(?:congress|senate|president|governor|mayor|assembly|council|america)\w*\.\w+$")


class Display(NamedTuple):
    is_person: bool
    name: str  # of the human who signs, even at a shared mailbox
    facts: Sequence[Claim]
    order_is_known: bool = False


def header_line(mailbox: NamedAddress) -> str:
    return f"{mailbox.name[:200]} <{mailbox.email}>".strip()


def is_campaign_address(email: str) -> bool:
    return bool(_CAMPAIGN.search(email))


def shown_name(mailbox: NamedAddress) -> str:
    shown = ORNAMENT.sub("", without_via(mailbox.name[:300])).strip(" '\"")
    if (couple := _COUPLE.match(shown)) and COMMON_GIVEN_NAMES.issuperset(map(fold, couple.groups())):
        return shown.replace(" and ", " & ", 1) if names.is_person(shown[couple.start(2) :]) else shown
    return _without_account_label(shown, mailbox.email)


def _without_account_label(shown: str, email: str) -> str:
    """Kim Lee, from "Kim Lee Gmail"; nothing, from "Yahoo Mail"."""
    rest, _, last = shown.rpartition(" ")
    if squeeze(last) not in _ACCOUNT_LABELS or not is_free_mail(email) or is_role(email):
        return shown
    if _ACCOUNT_LABELS.issuperset(words_of(shown)) and squeeze(last) not in local_words(email):
        return ""
    rest = rest.removesuffix("'s").removesuffix("’s")
    may_be_a_name = last.lower() in email.partition("@")[0] or len(last) < 3 or fold(last) in SURNAMES
    is_after_a_name = names.is_person(rest) or (fold(rest) in COMMON_GIVEN_NAMES and not is_ordinary(fold(last)))
    return rest if is_after_a_name and not may_be_a_name else shown


@remembered_by_sender
def read_display(mailbox: NamedAddress, *, in_newsletter: bool, is_post: bool = False) -> Display:
    """`is_post` says that a member wrote it to a list."""
    email, line, shown = mailbox.email, header_line(mailbox), shown_name(mailbox)
    name = _read_shown_name(shown, email)
    is_shared = _is_shared(email, name, in_newsletter)
    is_login = shown.islower() and " " not in shown and shown in email and shown not in COMMON_GIVEN_NAMES
    is_login = is_login or bool(_INITIALS_AND_SURNAME.fullmatch(shown) and shown.lower() in email)
    is_blank = not shown or ("@" in shown and name is None) or _NO_NAME.fullmatch(shown)
    if not is_shared and is_free_mail(email) and shown.islower() and not (name and names.could_be_person(name.full)):
        return Display(True, "", [])  # a handle
    if in_newsletter and len(shown) < 4 and "." in email.partition("@")[0] and names.looks_personal(email):
        return Display(True, "", [])  # initials
    is_brand = in_newsletter and (is_shared or squeeze(shown) in brands_of(host_of(email)) or is_hosted(email))
    if is_blank or (is_login and not is_brand and "." not in shown):
        return Display(names.looks_personal(email) if in_newsletter else not is_shared, "", [])
    candidate = name and _score_display(name, shown, email, is_personal=not in_newsletter and not is_shared)
    if name and candidate:
        is_plain = 0 < name.full.count(" ") < 3 and names.is_latin(shown) and not shown.isupper()
        candidate = candidate.plus(posted_to_a_list=is_post and in_newsletter and not is_shared and is_plain)
        record(f"display name of {email}", [candidate], candidate if candidate.passes else None)
    is_a_desk = (
        is_function(shown)
        or (is_shared and name and is_role(f"{name.full}@"))
        or (name and name.office and names.is_plain_english(name.full))  # Attorney General Consumer Protection
    )
    if not name or not candidate or not candidate.passes or is_a_desk:
        is_handle = is_free_mail(email) and shown.islower() and " " not in shown
        if not is_shared and (is_handle or (not in_newsletter and not name and not score_organization(shown).passes)):
            return Display(True, "", [])
        return Display(False, "", shared_mailbox_facts(shown, line))
    if is_shared:
        facts = [Claim(Field.DISPLAY_NAME, name.full if not name.office else shown, line=line, rule="display_name")]
        affiliation = _affiliation(name, shown, email, line, in_newsletter)
        facts += [fact._replace(strength=Strength.WEAK) for fact in affiliation if fact.field is Field.ORGANIZATION]
        return Display(False, name.full, facts)
    full = name.full if name.is_surname_first else _in_order_of_address(name.full, shown, email)
    strength = Strength.STRONG if names.is_full(full) else Strength.WEAK
    facts = [Claim(Field.NAME, full, line=line, strength=strength, rule="scored_display_name")]
    if name.office:
        facts.append(Claim(Field.TITLE, name.office, line=line, rule="office_before_name"))
    facts += _affiliation(name, shown, email, line, in_newsletter)
    return Display(True, full, facts, name.is_surname_first)


def _read_shown_name(shown: str, email: str) -> Name | None:
    ends = _HYPHEN.split(shown, 1)
    for given, brand in (ends, ends[::-1]) if len(ends) > 1 else ():
        if given.lower() in COMMON_GIVEN_NAMES and is_the_domain(words_of(brand), brands_of(host_of(email))):
            return Name(given.title(), affiliation=brand)  # Lily-Acme
    name = read_name(shown)
    if (halves := _BRAND_FIRST.fullmatch(shown)) and (second := read_name(halves[2])):
        first = names.score_person(name.full, email).total if name and name.full != second.full else 0
        if names.is_person(second.full, email) and names.score_person(second.full, email).total > first:
            is_label = ": " in shown and not score_organization(halves[1], brands_of(host_of(email))).passes
            return second._replace(affiliation="" if is_label else halves[1])
    return (name and _without_job(name, email)) or name


def _without_job(name: Name, email: str) -> Name | None:
    """Parts "Sheriff Kim Lee" and "Kim Lee Realtor". The address tells them from a paper such as the Lee Reporter."""
    if name.office or is_role(email) or squeeze(name.full) in brands_of(host_of(email)):
        return None
    words = name.full.split()
    rest = " ".join(words[1:])
    if words[0] in _TITLES_OR_WORDS and names.is_person(rest) and names.owns(email, rest):
        return name._replace(full=rest, has_honorific=True)
    is_ranked = len(words) > 2 and is_rank(words[0]) and names.owns(email, rest)
    if names.could_be_person(name.full) and not is_ranked:
        return None
    for person, job in _people_and_jobs(words):
        if _is_theirs(email, person):
            affiliation = " at ".join(filter(None, (job, name.affiliation)))
            return name._replace(full=person, affiliation=affiliation, has_honorific=True)
    return None


def _people_and_jobs(words: list[str]) -> Iterator[tuple[str, str]]:
    """Each way to read the words as a name and a job."""
    for cut in range(1, len(words)):
        front, back = " ".join(words[:cut]), " ".join(words[cut:])
        if " " not in back and is_bare_title(front) and names.is_surname(back):  # Coach Lee
            yield back, front
        if (is_bare_title(front) or is_rank(front)) and names.is_person(back):
            yield back, front
        if is_bare_title(back) and names.is_person(front):
            yield front, back


def _is_theirs(email: str, person: str) -> bool:
    if " " in person and is_place(person):
        return False  # Santa Fe Reporter
    is_private = is_free_mail(email) and " " in person and names.name_words(person)[0] in COMMON_GIVEN_NAMES
    return is_private or names.spells(email, person)


def _is_shared(email: str, name: Name | None, in_newsletter: bool) -> bool:
    if name and names.owns(email, name.full) and names.is_person(name.full):
        return False  # kim.post@
    if name and not in_newsletter and names.is_person(name.full) and not is_campaign_address(email):
        words = names.name_words(name.full)
        if words[0] in local_words(email) or "".join(words) in brands_of(host_of(email)):
            return False  # contact.kim@, mail@kimlee.example
    return is_role(email) or bool(name and name.office and not names.spells(email, name.full))


def _score_display(name: Name, shown: str, email: str, *, is_personal: bool) -> Score:
    is_more_than_a_word = " " in name.full or squeeze(name.full) in GIVEN_NAMES or not names.is_latin(name.full)
    return names.score_person(name.full, email).plus(
        personal_mail=is_personal,
        mail_provider=not is_personal and is_free_mail(email) and not is_role(email) and is_more_than_a_word,
        affiliation_follows=" " in name.full and name.affiliation and f"{name.full} from " in shown,
        writers_platform=" " in name.full and _is_at_writers_platform(email) and not names.spells(email, name.full),
        honorific=name.has_honorific,
        surname_first=name.is_surname_first,
    )


def _is_at_writers_platform(email: str) -> bool:
    return is_hosted(email) and not is_hosted_for_an_agency(email)


def shared_mailbox_facts(shown: str, line: str) -> list[Claim]:
    if not shown or (shown[0].islower() and shown.count(" ") > 2):  # "do not reply to this"
        return []
    name = Claim(Field.DISPLAY_NAME, shown, line=line, rule="display_name")
    return [name] if is_function(shown) else [name, name._replace(field=Field.ORGANIZATION, strength=Strength.WEAK)]


def _in_order_of_address(name: str, shown: str, email: str) -> str:
    """Directories put the surname first without a comma. The address shows which it is."""
    *surname, given = name.split()
    words, local = words_of(name), "".join(local_words(email))
    if not surname or not words or words[0] in COMMON_GIVEN_NAMES:
        return name
    rest = "".join(words[:-1])
    if words[-1] in GIVEN_NAMES and (words[0] not in GIVEN_NAMES or len(words[0]) < 3):
        is_reversed = local in (words[-1] + rest, words[-1][0] + rest)
    else:
        is_reversed = shown.isupper() and list(words[::-1]) == local_words(email)
    return " ".join([given, *surname]) if is_reversed else name


def _affiliation(name: Name, shown: str, email: str, line: str, in_newsletter: bool) -> list[Claim]:
    text = name.affiliation or shown.partition("(")[2].rstrip(")")
    if not name.affiliation and not in_newsletter:  # Most such brackets hold a site or a unit.
        text = text.partition(" - ")[0]
        text = text if "." not in text and is_the_domain(words_of(text), brands_of(host_of(email))) else ""
    if not text or squeeze(text) == "contractor":  # Directories mark who is not on the staff.
        return []
    if " and " in text and names.is_person(text.rpartition(" and ")[2]):  # further authors
        return []
    found = read_affiliation(Block(f"display name of {email}", [Phrase(text, line)], brands_of(host_of(email))))
    is_publication = in_newsletter and name.affiliation and not name.is_surname_first and "/" not in text
    if not found and is_publication and is_phrase(text) and not is_title(text):
        found = [Claim(Field.ORGANIZATION, text, line=line, rule="publication_after_name")]
    return [fact._replace(strength=Strength.FAIR) for fact in found]
