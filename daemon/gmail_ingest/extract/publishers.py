"""Who is behind a newsletter, and which of its contacts belong to them."""

import re
from collections.abc import Collection, Sequence
from itertools import islice

from gmail_ingest.contacts.claims import OWNER, Claim, Field, Strength
from gmail_ingest.contacts.domains import host_of
from gmail_ingest.extract.body.domain_names import name_of_domain, name_of_event, name_of_project
from gmail_ingest.extract.body.footers import read_footer
from gmail_ingest.extract.body.rosters import affiliation_elsewhere
from gmail_ingest.extract.cards import ContactDraft, at_most
from gmail_ingest.extract.fields import names
from gmail_ingest.extract.fields.organizations import (
    is_formal,
    is_function,
    is_government,
    is_named_after,
    repeats_brand,
)
from gmail_ingest.extract.fields.phones import HomeRegion
from gmail_ingest.extract.fields.places import is_place
from gmail_ingest.extract.headers.mailboxes import brands_of, is_hosted_for_an_agency, is_machine, share_a_site
from gmail_ingest.extract.lexicon.words import read_entries, squeeze, words_of

_PUBLICATION_WORDS = frozenset(read_entries("publication_words"))
_MAX_EMPLOYERS = 3
_MAX_SEARCHES = 30  # A directory gives each contact's details beside the address.


def describe_publisher(
    publisher: ContactDraft,
    others: Sequence[ContactDraft],
    subject: str,
    text: str,
    taken: Collection[str],
    region: HomeRegion,
    *,
    owns_footer: bool,
    reply_to: Sequence[str],
) -> None:
    """`others` are the contacts that this newsletter added, and `taken` the numbers that are theirs."""
    is_office = publisher.kind_rule == "legislator"
    footer = read_footer(text, publisher.email, region) if owns_footer or is_office else []
    if not publisher.is_person:  # Whoever signed for it has the numbers beside their own address.
        if publisher.value(Field.PHONE):
            publisher.drop(Field.PHONE, {fact.value for card in others for fact in card.facts(Field.PHONE)})
    else:  # The firm that owns the newsletter is weak evidence of where its writer works.
        footer = [fact._replace(label="", strength=Strength.WEAK) if fact.label == OWNER else fact for fact in footer]
    outsiders = (card for card in reversed(others) if card.is_person and not share_a_site(card.email, publisher.email))
    theirs = {fact.value for card in islice(outsiders, _MAX_SEARCHES) for fact in card.facts(Field.ORGANIZATION)}
    taken = {*taken, *_direct_lines(others[-_MAX_SEARCHES:], text)}
    footer = [
        fact
        for fact in footer
        if fact.value not in taken and fact.value != publisher.value(Field.NAME)
        if fact.rule != "addressee" or fact.value not in theirs
    ]
    if is_office and (signed := publisher.facts(Field.PHONE)):
        # A long list of offices outruns the signature, and weaker numbers would give way to those within it.
        footer = [fact._replace(strength=signed[0].strength) if fact.field is Field.PHONE else fact for fact in footer]
    publisher.add(footer, "footer")
    for card in [publisher, *others][:_MAX_SEARCHES]:
        _complete_person(card, text)
    bodies = _bodies(publisher, footer)
    if not bodies:
        _name_mailbox(publisher, subject, text)
        bodies = [body for body in _bodies(publisher, footer) if body.rule == "name_of_domain"]
    is_stated = owns_footer and any(body.rule != "display_name" for body in bodies)
    sites = [publisher.email, *reply_to] if is_stated else [publisher.email]
    for card in others:
        _assign(card, publisher, bodies, sites)
    for card in [publisher, *others][:_MAX_SEARCHES]:
        _name_mailbox(card, subject, text)
    if owns_footer:
        _name_employers([publisher, *others][:_MAX_SEARCHES], subject, text)


def _direct_lines(cards: Sequence[ContactDraft], text: str) -> set[str]:
    """Staff may share their office's number, but then the text gives it twice."""
    numbers = {fact.value for card in cards if card.is_person for fact in card.facts(Field.PHONE)}
    return {number for number in numbers if len(re.findall(r"\W?".join(number[-5:]), text)) < 2}


def _complete_person(card: ContactDraft, text: str) -> None:
    name = card.value(Field.NAME)
    if card.is_person and " " in name and not (card.value(Field.TITLE) and card.value(Field.ORGANIZATION)):
        card.add(at_most(Strength.FAIR, affiliation_elsewhere(text, name, card.email)), "newsletter text")


def _bodies(publisher: ContactDraft, footer: Sequence[Claim]) -> list[Claim]:
    """The publisher's names, the best first."""
    own = publisher.facts(Field.ORGANIZATION)
    if publisher.is_person:
        own = [fact for fact in own if fact.rule in ("legislator", "paid_for_by")]
    stated = [fact for fact in footer if fact.field is Field.ORGANIZATION]
    bodies = [*(fact for fact in own if fact.rule != "display_name"), *stated]
    shown = publisher.facts(Field.DISPLAY_NAME)
    if shown and not names.is_person(shown[0].value) and not is_function(shown[0].value):
        name = _without_publication_words(shown[0].value, brands_of(host_of(publisher.email)))
        bodies.append(shown[0]._replace(field=Field.ORGANIZATION, value=name))
    return at_most(Strength.WEAK, bodies)


def _is_agencys_domain(email: str, agency: str) -> bool:
    """Not the town's paper or its schools, whose domains only begin with its name."""
    brands = brands_of(host_of(email))
    return (
        repeats_brand(agency, brands) if is_government(email) else max(brands, key=len, default="") in words_of(agency)
    )


def _assign(card: ContactDraft, publisher: ContactDraft, bodies: Sequence[Claim], sites: Sequence[str]) -> None:
    """The publisher's other addresses are at the domain of its From or Reply-To, or at one that spells its name."""
    if not bodies or card.value(Field.ORGANIZATION):
        return
    host = host_of(card.email)
    named = [body for body in bodies if is_named_after(host, body.value)]
    if not named and is_hosted_for_an_agency(publisher.email):  # Its staff write from its town's or state's domain.
        named = [body for body in bodies if _is_agencys_domain(card.email, body.value)]
    is_inside = any(share_a_site(card.email, site) for site in sites)
    if not card.is_person:
        if named or is_inside or _is_named_by_mailer(host, publisher):
            card.add((body._replace(rule="publishers_domain") for body in bodies), "publisher")
    elif named or is_inside:  # A newsletter's title is not where its staff work, unless their domain says so too.
        fitting = named or [
            *(body for body in bodies if body.rule != "display_name" or is_formal(body.value)),
            *(body for body in bodies if repeats_brand(body.value, brands_of(host))),
        ]
        card.add((body._replace(label="", rule="publishers_domain") for body in fitting), "publisher")


def _is_named_by_mailer(host: str, publisher: ContactDraft) -> bool:
    return is_machine(publisher.email) and repeats_brand(publisher.value(Field.DISPLAY_NAME), brands_of(host))


def _name_mailbox(card: ContactDraft, subject: str, text: str) -> None:
    """A shared mailbox with no stated owner goes by the name that the text has for it."""
    known = card.facts(Field.ORGANIZATION)
    if card.value(Field.NAME) or is_machine(card.email) or (known and known[0].rule != "display_name"):
        return
    host = host_of(card.email)
    if known and repeats_brand(known[0].value, brands_of(host)):
        return
    if event := not known and name_of_event(subject, text, card.email):
        card.is_person = False
        card.add([event], "newsletter text")
    elif (
        not card.is_person and (body := name_of_domain(f"{subject}\n{text}", host)) and not names.is_person(body.value)
    ):
        card.drop(Field.ORGANIZATION)
        card.add([body], "newsletter text")
    elif project := not known and name_of_project(subject, text, card.email):
        card.is_person = False
        card.add([project], "newsletter text")


def _name_employers(cards: Sequence[ContactDraft], subject: str, text: str) -> None:
    """People work for the company whose domain they write from, if the text names it."""
    unplaced = [card for card in cards if card.is_person and not card.value(Field.ORGANIZATION)]
    hosts = dict.fromkeys(host_of(card.email) for card in unplaced if card.value(Field.NAME))
    for host in list(hosts)[:_MAX_EMPLOYERS]:
        body = name_of_domain(f"{subject}\n{text}", host)
        if not body or names.is_person(body.value) or is_place(body.value):
            continue
        if max(brands_of(host), key=len) in squeeze(body.value):  # Initials or half a name may agree by chance.
            for card in unplaced:
                if host_of(card.email) == host and not names.same_person(card.value(Field.NAME), body.value):
                    card.add([body], "newsletter text")


def _without_publication_words(shown: str, brands: Sequence[str]) -> str:
    """Acme, from "Acme Weekly Newsletter", and from "Acme News" at acme.example."""
    brand, _, last = shown.rpartition(" ")
    if last in ("News", "Sales", "Support") and squeeze(brand) in brands and not is_place(brand):
        return brand
    words = shown.split()
    while len(words) > 1 and squeeze(words[-1]) in _PUBLICATION_WORDS:
        words.pop()
    return " ".join(words)
