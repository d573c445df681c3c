"""Whether an author is a person or an organization, and what the display name says of them."""

from typing import NamedTuple

from gmail_ingest.contacts.claims import Field, Strength
from gmail_ingest.extract import names
from gmail_ingest.extract.affiliations import Evidence, is_phrase, is_title, read_affiliation, weigh
from gmail_ingest.extract.cards import Fact
from gmail_ingest.extract.mailboxes import brands_of, domain_of, is_role, local_words
from gmail_ingest.extract.words import squeeze
from gmail_ingest.mail.addresses import Mailbox


class Display(NamedTuple):
    is_person: bool
    name: str  # of the human who signs, even at a shared mailbox
    facts: list[Fact]


def header_line(mailbox: Mailbox) -> str:
    return f"{mailbox.name[:200]} <{mailbox.email}>".strip()


def read_display(mailbox: Mailbox, *, in_newsletter: bool) -> Display:
    email, line = mailbox.email, header_line(mailbox)
    shown = names.VIA.sub("", mailbox.name[:300]).strip(" '\"")
    name = names.read_name(shown)
    is_shared = is_role(email) and not (name and names.owns(email, name.full) and names.is_person(name.full))
    if not shown or ("@" in shown and name is None):
        is_named = not in_newsletter or looks_personal(email)
        return Display(is_named and not is_shared, "", [])
    if name is None or not _is_human(name, email, needs_evidence=in_newsletter or is_shared):
        if name is None and not in_newsletter and not is_shared and weigh(shown, ()) < Evidence.BUSINESS:
            return Display(True, "", [])
        return Display(False, "", [Fact(Field.ORGANIZATION, shown, line)])
    strength = Strength.STRONG if names.is_full(name.full) else Strength.WEAK
    facts = [Fact(Field.NAME, name.full, line, strength=strength)]
    if name.office and is_shared:
        facts.append(Fact(Field.ORGANIZATION, shown, line))
    elif name.office:
        facts.append(Fact(Field.TITLE, name.office, line, strength=Strength.FAIR))
    if affiliation := name.affiliation or (shown.partition("(")[2].rstrip(")") if in_newsletter else ""):
        found = list(read_affiliation([(affiliation, line)], brands_of(domain_of(email)), trusted=False))
        if not found and in_newsletter and is_phrase(affiliation) and not is_title(affiliation):
            found = [Fact(Field.ORGANIZATION, affiliation, line)]
        facts += [
            fact._replace(strength=Strength.FAIR) for fact in found if not is_shared or fact.field is not Field.TITLE
        ]
    return Display(not is_shared, name.full, facts)


def _is_human(name: names.Name, email: str, *, needs_evidence: bool) -> bool:
    if not names.could_be_person(name.full):
        return False
    if not needs_evidence or name.office:
        return True
    if " " not in name.full:
        return squeeze(name.full) in names.GIVEN_NAMES
    if names.is_person(name.full):
        return True
    spelled_out = "".join(local_words(email)) == squeeze(name.full) and len(local_words(email)) == 1
    return names.is_person(name.full, email) and not (is_role(email) or spelled_out or names.is_brand(email, name.full))


def looks_personal(email: str) -> bool:
    return not is_role(email) and not names.GIVEN_NAMES.isdisjoint(local_words(email))
