"""Drafts for the addresses that a text offers as contacts."""

from collections.abc import Callable, Iterable

from gmail_ingest.contacts.claims import Authority, Claim, Field, Strength
from gmail_ingest.contacts.identity import identity_key
from gmail_ingest.extract.body.mentions import Mention
from gmail_ingest.extract.cards import ContactDraft, value_of
from gmail_ingest.extract.fields import names
from gmail_ingest.extract.headers.mailboxes import is_role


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
    for email, line, facts in mentions:
        name = value_of(facts, Field.NAME)
        if not name and author.is_person and names.owns(email, author.value(Field.NAME)):
            name = author.value(Field.NAME)  # The author's second address.
            facts.append(Claim(Field.NAME, name, line=line, strength=Strength.FAIR))
        numbers = [fact for fact in facts if fact.field in (Field.PHONE, Field.FAX)]
        if identity_key(email) == identity_key(author.email):
            if in_newsletter:
                # A small body's newsletter often goes out under its name, from the mailbox of one of its staff.
                author.is_person |= names.is_person(name) and not is_role(email) and names.spells(email, name)
                author.add(facts if author.is_person and name else numbers, place)
        elif in_newsletter or not names.same_person(name, author.value(Field.NAME)):
            card = draft_of(email, place, line)
            if card.authority is Authority.THIRD_PARTY:
                is_described = bool(name or value_of(facts, Field.TITLE))
                card.is_person = (
                    is_described or names.looks_personal(email) or bool(card.value(Field.NAME) and card.is_person)
                )
                card.add(facts, place)
            if author.is_person or not card.is_person:
                taken |= {fact.value for fact in numbers}
    return taken
