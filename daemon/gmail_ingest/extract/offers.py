"""Drafts for the addresses that a text offers as contacts."""

from collections.abc import Callable, Iterable

from gmail_ingest.contacts.claims import NUMBERS, Authority, Claim, Field, Strength
from gmail_ingest.contacts.identity import identity_key
from gmail_ingest.extract.body.mentions import Mention
from gmail_ingest.extract.cards import ContactDraft, at_most, value_of
from gmail_ingest.extract.fields import names
from gmail_ingest.extract.headers.mailboxes import is_role, share_a_site


def add_mentions(
    mentions: Iterable[Mention],
    author: ContactDraft,
    draft_of: Callable[[str, str, str], ContactDraft],
    place: str,
    *,
    in_newsletter: bool,
) -> set[str]:
    """Returns the numbers that cannot be the author's too. Staff may share their office's number."""
    taken = set()
    author_key = identity_key(author.email)
    for email, line, facts in mentions:
        name = value_of(facts, Field.NAME)
        numbers = [fact for fact in facts if fact.field in NUMBERS]
        if identity_key(email) == author_key:
            if in_newsletter:
                _add_to_author(author, name, facts, numbers, place)
        elif _is_authors(email, name, line, author):
            if in_newsletter:
                card = draft_of(email, place, line)
                own = author.facts(Field.NAME, Field.TITLE, Field.ORGANIZATION, Field.PHONE)
                card.add(at_most(Strength.FAIR, (fact._replace(rule="second_address") for fact in own)), place)
                card.add(facts, place)
        else:
            card = draft_of(email, place, line)
            if card.authority is Authority.THIRD_PARTY:
                card.add(facts, place)
                is_described = bool(card.value(Field.NAME) or card.value(Field.TITLE))
                card.is_person = is_described or names.looks_personal(email)
            if numbers and not (card.is_person and _is_their_office(author, email)):
                taken |= {fact.value for fact in numbers}
    return taken


def _is_their_office(author: ContactDraft, email: str) -> bool:
    return author.kind_rule == "legislator" or (not author.is_person and share_a_site(email, author.email))


def _add_to_author(author: ContactDraft, name: str, facts: list[Claim], numbers: list[Claim], place: str) -> None:
    # A small body's newsletter often goes out under its name, from the mailbox of one of its staff.
    if not author.is_person and not is_role(author.email) and name:
        is_surname = author.value(Field.DISPLAY_NAME) == name.rpartition(" ")[2]
        author.is_person = (is_surname or names.is_person(name, author.email)) and names.spells(author.email, name)
        author.drop(Field.ORGANIZATION, [name.rpartition(" ")[2]])
    author.add(facts if author.is_person and name else numbers, place)


def _is_authors(email: str, name: str, line: str, author: ContactDraft) -> bool:
    """Whether it is a second address of theirs."""
    own = author.value(Field.NAME)
    if not own or not author.is_person or is_role(email):
        return False
    if name:
        return names.same_person(name, own)
    if names.owns(email, own) or email.partition("@")[0] == author.email.partition("@")[0]:
        return True
    return names.spells(email, own) and (" me " in line or not names.names_another(email) or " " not in own)
