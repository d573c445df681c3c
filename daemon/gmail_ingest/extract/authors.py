"""An author's own card, from the display name and the signature."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from gmail_ingest.contacts.claims import Claim, Field, Strength
from gmail_ingest.contacts.domains import (
    host_of,
)
from gmail_ingest.extract.body.introductions import read_introduction
from gmail_ingest.extract.body.signatures import find_signature
from gmail_ingest.extract.cards import ContactDraft, value_of
from gmail_ingest.extract.fields import names
from gmail_ingest.extract.fields.affiliations import AffiliationCues, is_phrase, read_affiliation, weigh
from gmail_ingest.extract.headers.envelope import Author
from gmail_ingest.extract.headers.mailboxes import brands_of, is_free_mail, is_machine, is_role, local_words
from gmail_ingest.extract.lexicon.words import squeeze
from gmail_ingest.mail.mime.addresses import NamedAddress

_ORNAMENT = re.compile("[\u2190-\u2bff\ufe0f\U0001f000-\U0001faff]")


class Display(NamedTuple):
    is_person: bool
    name: str  # of the human who signs, even at a shared mailbox
    facts: Sequence[Claim]


def header_line(mailbox: NamedAddress) -> str:
    return f"{mailbox.name[:200]} <{mailbox.email}>".strip()


@lru_cache(maxsize=512)  # The same few senders write most of a mailbox.
def read_display(mailbox: NamedAddress, *, in_newsletter: bool) -> Display:
    email, line = mailbox.email, header_line(mailbox)
    shown = names.VIA.sub("", mailbox.name[:300]).strip(" '\"")
    shown = _ORNAMENT.sub("", shown).strip()
    name = names.read_name(shown)
    is_shared = _is_shared(email, name)
    is_login = shown.islower() and " " not in shown and shown in email and shown not in names.GIVEN_NAMES
    if not shown or ("@" in shown and name is None) or (is_login and not in_newsletter and "." not in shown):
        return Display(names.looks_personal(email) if in_newsletter else not is_shared, "", [])
    if name is None or not _is_human(name, email, needs_evidence=in_newsletter or is_shared):
        if not in_newsletter and not is_shared and name is None and weigh(shown, ()) < AffiliationCues.BUSINESS:
            return Display(True, "", [])
        is_remark = shown[0].islower() and shown.count(" ") > 2  # "do not reply to this"
        return Display(False, "", [] if is_remark else [Claim(Field.ORGANIZATION, shown, line=line)])
    full = name.full
    if shown.isupper() and names.name_words(full)[::-1] == local_words(email):
        full = " ".join(reversed(full.split()))  # Capitals hide which is the surname; the address shows it.
    facts = [Claim(Field.NAME, full, line=line, strength=Strength.STRONG if names.is_full(full) else Strength.WEAK)]
    if name.office:
        facts.append(
            Claim(Field.ORGANIZATION, shown, line=line) if is_shared else Claim(Field.TITLE, name.office, line=line)
        )
    aside = shown.partition("(")[2].rstrip(")") if in_newsletter else ""
    if affiliation := name.affiliation or aside:
        found = list(read_affiliation([(affiliation, line)], brands_of(host_of(email)), trusted=False))
        if not found and in_newsletter and name.affiliation and is_phrase(affiliation):
            found = [Claim(Field.ORGANIZATION, affiliation, line=line)]
        facts += [fact._replace(strength=Strength.FAIR) for fact in found if not is_shared or fact.field != Field.TITLE]
    return Display(not is_shared, full, facts)


def _is_shared(email: str, name: names.Name | None) -> bool:
    if name and names.owns(email, name.full) and names.is_person(name.full):
        return False  # kim.post@
    return is_role(email) or bool(name and name.office and not names.spells(email, name.full))


def _is_human(name: names.Name, email: str, *, needs_evidence: bool) -> bool:
    if not names.could_be_person(name.full) or (names.is_brand(email, name.full) and " " not in name.full):
        return False
    if not needs_evidence or name.office:
        return True
    if " " not in name.full:
        return squeeze(name.full) in names.GIVEN_NAMES
    if names.is_person(name.full) or (is_free_mail(email) and not is_role(email)):
        return True
    spelled_out = squeeze(name.full) in local_words(email)  # as brands do
    return names.is_person(name.full, email) and not (is_role(email) or spelled_out or names.is_brand(email, name.full))


def describe_author(
    card: ContactDraft, author: Author, lines: Sequence[str], region: str, *, in_newsletter: bool
) -> int | None:
    """Fills in the card, and returns the line at which the signature starts."""
    mailbox, place = author
    display = read_display(mailbox, in_newsletter=in_newsletter)
    # Whoever signs a newsletter from a shared mailbox, its details are in the footer.
    is_publication = in_newsletter and not display.is_person and (bool(display.name) or is_role(mailbox.email))
    is_unread = is_publication or is_machine(mailbox.email)
    signature = None if is_unread else find_signature(lines, mailbox.email, display.name, region)
    shown, signed = display.facts, signature.facts if signature else []
    signer = value_of(signed, Field.NAME)
    card.is_person = display.is_person or _is_signers_mailbox(mailbox, signer)
    if not card.is_person:
        signed = [fact for fact in signed if fact.field not in (Field.NAME, Field.TITLE)]
        signed = [fact for fact in signed if not in_newsletter or fact.field is Field.ORGANIZATION]
    elif not display.is_person:
        shown = [fact for fact in shown if not names.spells(mailbox.email, fact.value)]
    if card.is_person and names.improves(signer, display.name):
        shown = [fact for fact in shown if fact.field is not Field.NAME]
    card.add(shown, place)
    card.add(signed, "signature")
    if card.is_person and not in_newsletter:
        card.add(read_introduction(lines, mailbox.email), "introduction")
    return signature.start if signature else None


def _is_signers_mailbox(mailbox: NamedAddress, signer: str) -> bool:
    """A person may write under a publication's name: Harbor Notes <klee@acme.example>, signed Kim Lee."""
    is_named = names.is_person(signer, "" if signer == mailbox.name else mailbox.email)
    return is_named and not is_role(mailbox.email) and names.spells(mailbox.email, signer)
