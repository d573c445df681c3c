"""An author's own card, from the display name and the signature."""

from collections.abc import Iterator, Sequence

from gmail_ingest.contacts.claims import OWNER, Claim, Field, Strength
from gmail_ingest.contacts.domains import host_of
from gmail_ingest.extract.body.imprints import read_sponsor
from gmail_ingest.extract.body.introductions import read_introduction, read_own_numbers
from gmail_ingest.extract.body.lines import is_sign_off
from gmail_ingest.extract.body.signatures import find_signature
from gmail_ingest.extract.body.signers import improves, in_signed_order
from gmail_ingest.extract.cards import ContactDraft, value_of
from gmail_ingest.extract.display_names import (
    Display,
    header_line,
    is_campaign_address,
    read_display,
    shared_mailbox_facts,
    shown_name,
)
from gmail_ingest.extract.fields import names
from gmail_ingest.extract.fields.organizations import score_organization
from gmail_ingest.extract.fields.phones import HomeRegion
from gmail_ingest.extract.headers.envelope import Author
from gmail_ingest.extract.headers.mailboxes import (
    brands_of,
    is_machine,
    is_role,
)
from gmail_ingest.extract.legislators import legislator_facts, read_legislator
from gmail_ingest.extract.lexicon.vocabulary import GIVEN_NAMES, is_ordinary
from gmail_ingest.extract.lexicon.words import squeeze
from gmail_ingest.mail.mime.addresses import NamedAddress


def describe_author(
    card: ContactDraft,
    author: Author,
    lines: Sequence[str],
    region: HomeRegion,
    *,
    in_newsletter: bool,
    is_post: bool,
    foot: str,
) -> int | None:
    """Fills in the card, and returns the line at which the signature starts.

    `foot` is the end of the message, where that is the author's although a forward stands above it.
    """
    mailbox, place = author
    display = read_display(mailbox, in_newsletter=in_newsletter, is_post=is_post)
    displayed = shown_name(mailbox)
    ending = foot or "\n".join(lines[-200:])
    sponsor = read_sponsor(ending)
    is_campaign = bool(sponsor) or is_campaign_address(mailbox.email)
    member = None if is_campaign else read_legislator(displayed, mailbox.email)
    if member:
        card.kind_rule = "legislator"
        display = Display(True, member.full, legislator_facts(member, displayed, header_line(mailbox), ending))
    elif sponsor and display.is_person and (is_role(mailbox.email) or not names.spells(mailbox.email, display.name)):
        card.kind_rule = "campaign_mailbox"  # Its staff take turns in the From line.
        display = Display(False, display.name, shared_mailbox_facts(displayed, header_line(mailbox))[:1])
    if is_machine(mailbox.email) or (
        not display.is_person and in_newsletter and (sponsor or (is_role(mailbox.email) and not _is_signed_off(lines)))
    ):
        signature = None
    else:
        signature = find_signature(lines, mailbox.email, display.name, region)
    shown, signed = list(display.facts), signature.facts if signature else []
    signer = value_of(signed, Field.NAME)
    card.is_person = display.is_person or _is_signers_mailbox(mailbox, signer, display, displayed)
    if not card.is_person:
        is_staffed = bool(display.name) or (signer != "" and signer == displayed)
        signed = list(_of_shared_mailbox(signed, mailbox.email, keeps_title=is_staffed and not in_newsletter))
    elif not display.is_person:
        shown = [fact for fact in shown if fact.field is Field.ORGANIZATION and squeeze(fact.value) != squeeze(signer)]
        shown = [fact for fact in shown if score_organization(fact.value, brands_of(host_of(mailbox.email))).passes]
    if card.is_person and improves(signer, display.name, mailbox.email, order_is_known=display.order_is_known):
        shown = [fact for fact in shown if fact.field is not Field.NAME]
    elif card.is_person and not display.order_is_known and (turned := in_signed_order(display.name, signer)):
        shown = [fact._replace(value=turned) if fact.field is Field.NAME else fact for fact in shown]
    card.add(shown, place)
    card.add([sponsor] if sponsor else [], "footer")
    card.add(signed, "signature")
    if card.is_person or (not sponsor and (display.name or not card.value(Field.ORGANIZATION))):
        said = read_introduction(lines, mailbox.email, display.name or signer)
        keeps_title = card.is_person or (bool(display.name) and not in_newsletter)
        kept: dict[str, bool] = {Field.ORGANIZATION: True, Field.TITLE: keeps_title, Field.NAME: card.is_person}
        card.add((fact for fact in said if kept[fact.field]), "introduction")
    if not in_newsletter and not card.facts(Field.PHONE):
        card.add(read_own_numbers(lines, mailbox.email, region), "text")
    return signature.start if signature else None


def _is_signed_off(lines: Sequence[str]) -> bool:
    return any(line == "--" or is_sign_off(line) for line in lines[-60:] if 1 < len(line) < 40)


def _of_shared_mailbox(signed: Sequence[Claim], email: str, *, keeps_title: bool) -> Iterator[Claim]:
    """Whoever signs, a company under the name is the mailbox's."""
    for fact in signed:
        if fact.field is Field.ORGANIZATION:
            is_sure = score_organization(fact.value, brands_of(host_of(email))).passes
            yield (
                fact._replace(label=OWNER, strength=Strength.FAIR) if is_sure else fact._replace(strength=Strength.WEAK)
            )
        elif fact.field is not Field.NAME and (keeps_title or fact.field is not Field.TITLE):
            yield fact


def _is_signers_mailbox(mailbox: NamedAddress, signer: str, display: Display, displayed: str) -> bool:
    """A person may write under a publication's name: Harbor Notes <klee@acme.example>, signed Kim Lee."""
    email = mailbox.email
    if not signer or is_role(email) or names.is_brand(email, signer):
        return False
    if names.is_full(signer):
        return names.is_person(signer, "" if signer == mailbox.name else email) and names.spells(email, signer)
    is_unnamed = not display.facts and squeeze(signer) in GIVEN_NAMES
    return is_unnamed or (squeeze(signer) == squeeze(displayed) and not is_ordinary(squeeze(signer)))
