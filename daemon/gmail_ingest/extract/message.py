"""A message to claims."""

from collections.abc import Sequence
from typing import NamedTuple

from gmail_ingest.contacts.claims import Authority, Claim, Field, Strength
from gmail_ingest.contacts.identity import identity_key, untagged_key
from gmail_ingest.extract import names
from gmail_ingest.extract.affiliations import repeats_brand
from gmail_ingest.extract.authentication import is_authenticated
from gmail_ingest.extract.authors import header_line, looks_personal, read_display
from gmail_ingest.extract.bounces import bounce_claims, is_bounce
from gmail_ingest.extract.cards import Card, Fact
from gmail_ingest.extract.envelope import Author, Envelope
from gmail_ingest.extract.footers import publisher_name, read_footer
from gmail_ingest.extract.introductions import read_introduction, read_organization_header
from gmail_ingest.extract.mailboxes import (
    brands_of,
    domain_of,
    is_free_mail,
    is_machine,
    is_on_list_host,
    is_role,
    share_a_site,
)
from gmail_ingest.extract.mentions import find_mentions, too_many_contacts
from gmail_ingest.extract.quoting import divide, is_forward
from gmail_ingest.extract.signatures import find_signature
from gmail_ingest.extract.vcards import read_vcards
from gmail_ingest.mail.limits import MAX_CONTACTS
from gmail_ingest.mail.reader import Mail
from gmail_ingest.sources import Source

_MAX_FORWARDS = 20


class Extraction(NamedTuple):
    claims: list[Claim]
    publication: str | None  # of a newsletter or list mail


class _Letter(NamedTuple):
    """One author's text: the message itself, or one that it forwards."""

    author: Author
    authority: Authority
    subject: str
    text: str
    is_forwarded: bool = False


def extract(mail: Mail, source: Source, phone_region: str) -> Extraction:
    if is_bounce(mail):
        return Extraction(bounce_claims(mail), None)
    return _Extractor(mail, source, phone_region).run()


class _Extractor:
    def __init__(self, mail: Mail, source: Source, region: str) -> None:
        self.mail = mail
        self.envelope = Envelope(mail)
        self.is_newsletter = source is Source.NEWSLETTER
        self.region = region
        self.cards: dict[str, Card] = {}
        self.forwarded_to: set[str] = set()
        self.forwards = 0
        self.forwarded_publication = ""

    def run(self) -> Extraction:
        mail, envelope = self.mail, self.envelope
        author = envelope.author()
        is_verified = author.mailbox.email == mail.sender.email and is_authenticated(mail)
        authority = Authority.AUTHENTICATED if is_verified else Authority.UNAUTHENTICATED
        card = self._read(_Letter(author, authority, mail.subject, mail.unspelled_text))
        if card:
            card.add(read_organization_header(mail.headers.text("organization"), card.email), "Organization header")
        self._read_attached(mail)
        self._read_vcards(card)
        publication = envelope.list_id or None
        if self.is_newsletter:
            publication = publication or (card.email if card else mail.sender.email)
            if self.forwarded_publication and is_forward(mail.subject) and not envelope.is_bulk:
                # A colleague passed the newsletter on, and is not its publisher.
                publication = self.forwarded_publication
                self.cards.pop(identity_key(author.mailbox.email), None)
        return Extraction([claim for card in self.cards.values() for claim in card.claims()], publication)

    def _is_wanted(self, email: str) -> bool:
        key = untagged_key(email)
        if key in self.envelope.bystanders or key in self.forwarded_to:
            return False
        return not is_machine(email) and not is_on_list_host(email)

    def _card(self, email: str, authority: Authority, place: str, line: str, strength: Strength) -> Card:
        card = self.cards.setdefault(identity_key(email), Card(email, authority, place, line, strength))
        if len(self.cards) > MAX_CONTACTS:
            raise too_many_contacts()
        return card

    def _read(self, letter: _Letter) -> Card | None:
        """Adds the contacts of one letter, and returns its author's."""
        mailbox, place = letter.author
        body = divide(letter.text, letter.subject)
        display = read_display(mailbox, in_newsletter=self.is_newsletter)
        author = Card(mailbox.email, letter.authority, place, header_line(mailbox), Strength.STRONG)
        author.is_person = display.is_person
        is_contact = self._admit(author, letter)
        # Whoever signs a newsletter from a shared mailbox, its details are in the footer.
        may_sign = is_contact and (
            display.is_person or not self.is_newsletter or not (display.name or is_role(author.email))
        )
        signature = find_signature(body.lines, mailbox.email, display.name, self.region) if may_sign else None
        signed = self._signed_facts(author, display.name, mailbox.name, signature.facts if signature else [])
        shown = display.facts
        if author.is_person and not display.is_person:  # The signature showed whose mailbox it is.
            shown = [fact for fact in shown if not names.spells(author.email, fact.value)]
        author.add((fact for fact in shown if fact.field is not Field.NAME), place)
        author.add(signed, "forwarded signature" if letter.is_forwarded else "signature")
        author.add(shown, place)
        if author.is_person and not self.is_newsletter:
            author.add(read_introduction(body.lines, author.email), "introduction")

        forward = body.forward
        if forward and self.forwards < _MAX_FORWARDS:
            self.forwarded_to |= {untagged_key(email) for email in forward.recipients - {forward.author.email}}
            origin = Author(forward.author, "forwarded message")
            self._read_forwarded(_Letter(origin, Authority.UNAUTHENTICATED, forward.subject, forward.text, True), "")
        if self.is_newsletter:
            text = letter.text if forward is None else "\n".join(body.lines)
            is_guest = author.is_person and (body.has_list_footer or is_free_mail(author.email))
            self._read_newsletter(author, text, with_reply_to=place == "From header", owns_footer=not is_guest)
        elif not letter.is_forwarded:
            is_away = self.envelope.is_auto_reply()
            lines = body.lines[: signature.start] if signature and is_away and signature.start else body.lines
            self._read_mentions(
                "\n".join(lines), author, "auto-reply" if is_away else "contact block", headed=not is_away
            )
        return author if is_contact else None

    def _admit(self, author: Card, letter: _Letter) -> bool:
        key = identity_key(author.email)
        if letter.is_forwarded:
            is_contact = self._is_wanted(author.email) and key not in self.cards
        else:
            is_contact = not is_machine(author.email) and untagged_key(author.email) not in self.envelope.delivered_to
        if is_contact:
            self.cards[key] = author
        return is_contact

    def _signed_facts(self, author: Card, shown: str, author_shown: str, facts: Sequence[Fact]) -> list[Fact]:
        signer = next((fact.value for fact in facts if fact.field is Field.NAME), "")
        is_new = signer != author_shown
        if (
            not author.is_person
            and not is_role(author.email)
            and names.is_person(signer, author.email if is_new else "")
        ):
            author.is_person = names.spells(author.email, signer)
        if not author.is_person:
            # Whoever signs today, a shared mailbox keeps the name it displays.
            kept = [fact for fact in facts if fact.field not in (Field.NAME, Field.TITLE)]
            kept = [fact for fact in kept if not self.is_newsletter or fact.field is Field.ORGANIZATION]
            return [
                fact._replace(strength=Strength.FAIR) if fact.field is Field.ORGANIZATION else fact for fact in kept
            ]
        if shown and not names.improves(signer, shown):
            return [fact for fact in facts if fact.field is not Field.NAME]
        return list(facts)

    def _read_forwarded(self, letter: _Letter, list_id: str) -> None:
        self.forwards += 1
        if letter.author.mailbox.email not in ("", self.mail.sender.email):
            self.forwarded_publication = list_id or letter.author.mailbox.email
        self._read(letter)

    def _read_attached(self, mail: Mail) -> None:
        for attached in mail.attached:
            if self.forwards < _MAX_FORWARDS and not is_bounce(attached):
                envelope = Envelope(attached)
                author = Author(envelope.author().mailbox, "attached message")
                self.forwarded_to |= envelope.bystanders - {untagged_key(author.mailbox.email)}
                letter = _Letter(author, Authority.UNAUTHENTICATED, attached.subject, attached.unspelled_text, True)
                self._read_forwarded(letter, envelope.list_id)
                self._read_attached(attached)

    def _read_newsletter(self, publisher: Card, text: str, *, with_reply_to: bool, owns_footer: bool) -> None:
        known = set(self.cards)
        for mailbox in self.envelope.reply_to if with_reply_to else ():
            if self._is_wanted(mailbox.email) and identity_key(mailbox.email) not in self.cards:
                card = self._card(
                    mailbox.email, Authority.THIRD_PARTY, "Reply-To header", header_line(mailbox), Strength.FAIR
                )
                display = read_display(mailbox, in_newsletter=True)
                card.is_person = display.is_person
                card.add(display.facts, "Reply-To header")
        taken = self._read_mentions(text, publisher, "newsletter text", headed=False)
        footer = read_footer(text, publisher.email, self.region) if owns_footer else []
        publisher.add((fact for fact in footer if fact.value not in taken), "footer")
        owners = [fact for fact in footer if fact.field is Field.ORGANIZATION]
        if not publisher.is_person and (shown := publisher_name(publisher.value(Field.ORGANIZATION))):
            line = f"{publisher.value(Field.ORGANIZATION)} <{publisher.email}>"
            owners.insert(0, Fact(Field.ORGANIZATION, shown, line, strength=Strength.WEAK))
        for card in (card for key, card in self.cards.items() if key not in known):
            # The publisher's other addresses are at its domain, or at one that repeats its name.
            brands = brands_of(domain_of(card.email))
            card.add((owner for owner in owners if repeats_brand(owner.value, brands)), "publisher")
            card.add(owners if share_a_site(card.email, publisher.email) else (), "publisher")

    def _read_mentions(self, text: str, author: Card, place: str, *, headed: bool) -> set[str]:
        """Returns the numbers that went to the publisher's other shared mailboxes."""
        taken = set()
        own = identity_key(author.email)
        for email, line, facts in find_mentions(text, self._is_wanted, self.region, author.email, headed=headed):
            name = next((fact.value for fact in facts if fact.field is Field.NAME), "")
            if identity_key(email) == own:
                if self.is_newsletter:
                    author.add(
                        (
                            fact
                            for fact in facts
                            if (author.is_person and name) or fact.field in (Field.PHONE, Field.FAX)
                        ),
                        place,
                    )
                continue
            if name and not self.is_newsletter and names.same_person(name, author.value(Field.NAME)):
                continue  # the author's second address
            is_new = identity_key(email) not in self.cards
            card = self._card(email, Authority.THIRD_PARTY, place, line, Strength.FAIR)
            if card.authority is Authority.THIRD_PARTY:
                card.is_person = bool(name) or looks_personal(email) or (card.is_person and not is_new)
                card.add(facts, place)
            if not card.is_person or author.is_person:
                taken |= {fact.value for fact in facts if fact.field in (Field.PHONE, Field.FAX)}
        return taken

    def _read_vcards(self, author: Card | None) -> None:
        for part in self.mail.parts("text/vcard"):
            for emails, facts in read_vcards(part.text, self.region):
                name = next((fact.value for fact in facts if fact.field is Field.NAME), "")
                if author and (
                    identity_key(author.email) in map(identity_key, emails)
                    or (names.is_full(name) and names.name_words(name) == names.name_words(author.value(Field.NAME)))
                ):
                    author.add(facts, "vCard")
                elif email := next(filter(self._is_wanted, emails), None):
                    card = self._card(email, Authority.THIRD_PARTY, "vCard", f"EMAIL:{email}", Strength.FAIR)
                    card.is_person = not is_role(email)
                    card.add(facts, "vCard")
