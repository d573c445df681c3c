"""A message to claims."""

from typing import NamedTuple

from gmail_ingest.base.sources import Source
from gmail_ingest.contacts.claims import Authority, Claim, Field, Strength
from gmail_ingest.contacts.identity import identity_key, untagged_key
from gmail_ingest.extract.authors import describe_author, header_line, read_display
from gmail_ingest.extract.body.introductions import read_organization_header
from gmail_ingest.extract.body.mentions import find_mentions, too_many_contacts
from gmail_ingest.extract.body.quoting import divide, is_forward
from gmail_ingest.extract.body.vcards import read_vcards
from gmail_ingest.extract.cards import ContactDraft, value_of
from gmail_ingest.extract.fields import names
from gmail_ingest.extract.headers.authentication import is_authenticated
from gmail_ingest.extract.headers.bounces import bounce_claims, is_bounce
from gmail_ingest.extract.headers.envelope import Author, Envelope
from gmail_ingest.extract.headers.mailboxes import (
    is_free_mail,
    is_machine,
    is_on_list_host,
    is_role,
)
from gmail_ingest.extract.offers import add_mentions
from gmail_ingest.extract.publishers import describe_publisher
from gmail_ingest.mail.limits import MAX_CONTACTS
from gmail_ingest.mail.mime.reader import Mail

_MAX_FORWARDS = 20


class Extraction(NamedTuple):
    claims: dict[str, list[Claim]]  # by the address's identity key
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
        self.cards: dict[str, ContactDraft] = {}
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
        return Extraction({key: list(card.claims()) for key, card in self.cards.items()}, publication)

    def _is_wanted(self, email: str) -> bool:
        key = untagged_key(email)
        if key in self.envelope.bystanders or key in self.forwarded_to:
            return False
        return not is_machine(email) and not is_on_list_host(email)

    def _offered(self, email: str, place: str, line: str) -> ContactDraft:
        """The card of someone whom the message names."""
        card = self.cards.setdefault(
            identity_key(email), ContactDraft(email, Authority.THIRD_PARTY, place, line, Strength.FAIR)
        )
        if len(self.cards) > MAX_CONTACTS:
            raise too_many_contacts()
        return card

    def _read(self, letter: _Letter) -> ContactDraft | None:
        """Adds the contacts of one letter, and returns its author's."""
        mailbox, place = letter.author
        lines, forward, has_list_footer = divide(letter.text, letter.subject)
        author = ContactDraft(mailbox.email, letter.authority, place, header_line(mailbox), Strength.STRONG)
        signature_start = describe_author(author, letter.author, lines, self.region, in_newsletter=self.is_newsletter)
        is_contact = self._admit(author, letter)
        if forward and self.forwards < _MAX_FORWARDS:
            self.forwarded_to |= {untagged_key(email) for email in forward.recipients - {forward.author.email}}
            self._read_forwarded(Author(forward.author, "forwarded message"), forward.subject, forward.text, "")
        if self.is_newsletter:
            text = letter.text if forward is None else "\n".join(lines)
            is_guest = author.is_person and (has_list_footer or is_free_mail(author.email))
            self._read_newsletter(author, text, with_reply_to=place == "From header", owns_footer=not is_guest)
        elif not letter.is_forwarded and self.envelope.is_auto_reply():
            self._read_mentions("\n".join(lines[: signature_start or None]), author, "auto-reply", headed=False)
        elif not letter.is_forwarded:
            self._read_mentions("\n".join(lines), author, "contact block", headed=True)
        return author if is_contact else None

    def _admit(self, author: ContactDraft, letter: _Letter) -> bool:
        key = identity_key(author.email)
        if letter.is_forwarded:
            is_contact = self._is_wanted(author.email) and key not in self.cards
        else:
            is_contact = not is_machine(author.email) and untagged_key(author.email) not in self.envelope.delivered_to
        if is_contact:
            self.cards[key] = author
        return is_contact

    def _read_forwarded(self, author: Author, subject: str, text: str, list_id: str) -> None:
        self.forwards += 1
        if author.mailbox.email not in ("", self.mail.sender.email):
            self.forwarded_publication = list_id or author.mailbox.email
        self._read(_Letter(author, Authority.UNAUTHENTICATED, subject, text, is_forwarded=True))

    def _read_attached(self, mail: Mail) -> None:
        for attached in mail.attached:
            if self.forwards < _MAX_FORWARDS and not is_bounce(attached):
                envelope = Envelope(attached)
                author = Author(envelope.author().mailbox, "attached message")
                self.forwarded_to |= envelope.bystanders - {untagged_key(author.mailbox.email)}
                self._read_forwarded(author, attached.subject, attached.unspelled_text, envelope.list_id)
                self._read_attached(attached)

    def _read_newsletter(self, publisher: ContactDraft, text: str, *, with_reply_to: bool, owns_footer: bool) -> None:
        known = set(self.cards)
        for mailbox in self.envelope.reply_to if with_reply_to else ():
            if self._is_wanted(mailbox.email) and identity_key(mailbox.email) not in self.cards:
                card = self._offered(mailbox.email, "Reply-To header", header_line(mailbox))
                display = read_display(mailbox, in_newsletter=True)
                card.is_person = display.is_person
                card.add(display.facts, "Reply-To header")
        taken = self._read_mentions(text, publisher, "newsletter text", headed=False)
        others = [card for key, card in self.cards.items() if key not in known]
        describe_publisher(publisher, others, self.mail.subject, text, taken, self.region, owns_footer=owns_footer)

    def _read_mentions(self, text: str, author: ContactDraft, place: str, *, headed: bool) -> set[str]:
        mentions = find_mentions(text, self._is_wanted, self.region, author.email, headed=headed)
        return add_mentions(mentions, author, self._offered, place, in_newsletter=self.is_newsletter)

    def _read_vcards(self, author: ContactDraft | None) -> None:
        for part in self.mail.parts("text/vcard"):
            for emails, facts in read_vcards(part.text, self.region):
                name = value_of(facts, Field.NAME)
                if author and (
                    identity_key(author.email) in map(identity_key, emails)
                    or (names.is_full(name) and names.name_words(name) == names.name_words(author.value(Field.NAME)))
                ):
                    author.add(facts, "vCard")
                elif email := next(filter(self._is_wanted, emails), None):
                    card = self._offered(email, "vCard", f"EMAIL:{email}")
                    card.is_person = not is_role(email)
                    card.add(facts, "vCard")
