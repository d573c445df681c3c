"""A message to claims."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from gmail_ingest.base.sources import Source
from gmail_ingest.contacts.claims import Authority, Claim, Field, Strength
from gmail_ingest.contacts.identity import identity_key, untagged_key
from gmail_ingest.extract.authors import describe_author
from gmail_ingest.extract.body.automatic_replies import is_marked_automatic, read_departure, reads_as_automatic
from gmail_ingest.extract.body.digests import read_digest
from gmail_ingest.extract.body.forms import form_facts
from gmail_ingest.extract.body.introductions import read_organization_header
from gmail_ingest.extract.body.mentions import find_mentions, too_many_contacts
from gmail_ingest.extract.body.opt_outs import read_opt_out
from gmail_ingest.extract.body.quoting import Forward, divide, is_forward
from gmail_ingest.extract.body.referrals import (
    copied_contacts,
    is_called_own,
    may_introduce,
    offered_addresses,
    with_name_and_role,
)
from gmail_ingest.extract.body.vcards import read_vcards
from gmail_ingest.extract.cards import ContactDraft, value_of
from gmail_ingest.extract.display_names import header_line, is_campaign_address, read_display
from gmail_ingest.extract.fields import names
from gmail_ingest.extract.fields.phones import HomeRegion, home_region
from gmail_ingest.extract.headers.authentication import is_authenticated
from gmail_ingest.extract.headers.bots import is_bot
from gmail_ingest.extract.headers.bounces import bounce_claims, is_delivery_report
from gmail_ingest.extract.headers.envelope import Author, Envelope
from gmail_ingest.extract.headers.mailboxes import (
    is_at_a_mailer,
    is_free_mail,
    is_machine,
    is_open_list,
    is_role,
    share_a_site,
)
from gmail_ingest.extract.headers.passing_addresses import is_for_one_issue, lasting_address, publication_key
from gmail_ingest.extract.headers.relays import FROM_HEADER, Authorship, find_author
from gmail_ingest.extract.offers import add_mentions
from gmail_ingest.extract.publishers import describe_publisher
from gmail_ingest.mail.limits import MAX_CONTACTS
from gmail_ingest.mail.mime.addresses import NamedAddress
from gmail_ingest.mail.mime.reader import Mail

_MAX_FORWARDS = 20
_FOOT = 20_000  # characters
_MAX_RECIPIENTS = 10  # of mail that the mailbox sent


class Extraction(NamedTuple):
    claims: dict[str, list[Claim]]  # by the address's identity key
    publication: str | None  # of a newsletter or list mail


class _Letter(NamedTuple):
    """One author's text: the message itself, or one that it forwards."""

    author: Authorship
    authority: Authority
    subject: str
    text: str
    is_forwarded: bool = False
    is_in_a_digest: bool = False


class _Origin(NamedTuple):
    """Why an address is a contact."""

    rule: str
    line: str


def extract(mail: Mail, source: Source, phone_region: str, *, sent: bool = False) -> Extraction:
    """`sent` says that the mailbox itself sent the message."""
    if is_delivery_report(mail):
        return Extraction(bounce_claims(mail), None)
    return _Extractor(mail, source, home_region(phone_region, mail.headers.get("date")), sent).run()


class _Extractor:
    def __init__(self, mail: Mail, source: Source, region: HomeRegion, sent: bool) -> None:
        self.mail = mail
        self.envelope = Envelope(mail)
        self.is_newsletter = source is Source.NEWSLETTER
        self.is_sent = sent
        self.region = region
        self.cards: dict[str, ContactDraft] = {}
        self.origins: dict[str, _Origin] = {}
        self.forwarded_to: set[str] = set()
        self.forwards = 0
        self.forwarded_publication = ""

    def run(self) -> Extraction:
        mail, envelope = self.mail, self.envelope
        author = find_author(mail, envelope, in_newsletter=self.is_newsletter)
        if self.is_sent and not author.is_notice:  # A web site may send through the mailbox; all else is the team's.
            author = Authorship(mail.sender, FROM_HEADER)
        is_verified = is_authenticated(mail)
        is_own_word = is_verified and not author.is_relayed
        authority = Authority.AUTHENTICATED if is_own_word else Authority.UNAUTHENTICATED
        text = author.form.message if author.form else mail.unspelled_text
        card = self._read(_Letter(author, authority, mail.subject, text))
        if card and not author.is_notice:
            card.add(read_organization_header(mail.headers.text("organization"), card.email), "Organization header")
        self._read_attached(mail)
        self._read_vcards(card)
        if self.is_sent and not author.is_notice:
            self._read_recipients()
        if card and author.is_relayed and (author.is_notice or not is_verified):
            # Anyone can write a Reply-To or fill in a form, so it must not outrank what the person says themselves.
            card.authority = Authority.THIRD_PARTY
        publication = envelope.list_id or None
        if self.is_newsletter:
            publisher = author.mailbox if author.mailbox.email else mail.sender
            publication = publication or (card.email if card else publication_key(publisher))
            if self.forwarded_publication and is_forward(mail.subject) and not envelope.is_bulk:
                # A colleague passed the newsletter on, and is not its publisher.
                publication = self.forwarded_publication
                self.cards.pop(identity_key(author.mailbox.email), None)
        # An author's address keeps its rank where their details lose it: the message is still their own mail.
        claims = {
            key: draft.claims(self.origins[key].rule, authority if draft is card else None)
            for key, draft in self.cards.items()
        }
        return Extraction(claims, publication)

    def _is_wanted(self, email: str) -> bool:
        key = untagged_key(email)
        if key in self.envelope.bystanders or key in self.forwarded_to:
            return False
        return _may_be_a_contact(email)

    def _offered(self, email: str, place: str, line: str, rule: str = "address_in_text") -> ContactDraft:
        """The card of someone whom the message names."""
        key = identity_key(email)
        self.origins.setdefault(key, _Origin(rule, line))
        card = self.cards.setdefault(key, ContactDraft(email, Authority.THIRD_PARTY, place, line, Strength.FAIR))
        if len(self.cards) > MAX_CONTACTS:
            raise too_many_contacts()
        return card

    def _offer_mailbox(self, mailbox: NamedAddress, place: str, rule: str, line: str = "") -> ContactDraft:
        card = self._offered(mailbox.email, place, line or header_line(mailbox), rule)
        if card.authority is Authority.THIRD_PARTY:
            display = read_display(mailbox, in_newsletter=rule == "newsletter_reply_to")
            card.is_person = display.is_person
            card.add(display.facts, place)
        return card

    def _read(self, letter: _Letter) -> ContactDraft | None:
        """Adds the contacts of one letter, and returns its author's."""
        mailbox, place, _, form, may_sign = letter.author
        digest = None if letter.is_in_a_digest else read_digest(letter.text)
        lines, forward, has_list_footer = divide(digest.opening if digest else letter.text, letter.subject)
        author = self._authors_card(letter)
        if form:
            author.add(form_facts(form, self.region), place)
        written = [] if letter.author.is_notice and not form else lines  # The service wrote the rest.
        is_staged = self._is_staged(letter, forward)
        signature_start = describe_author(
            author,
            Author(mailbox, place),
            written if may_sign else [],
            self.region,
            in_newsletter=self.is_newsletter,
            is_post=self.envelope.is_discussion,
            foot=letter.text[-_FOOT:] if is_staged else "",
        )
        is_list = digest is not None and letter.author.rule == "reply_to"
        is_contact = not is_list and self._admit(author, letter)
        if digest:
            self._read_posts(digest.posts)
        if forward and self.forwards < _MAX_FORWARDS:
            self._pass_over_recipients([forward])
            self._read_forwarded(forward.author, "forwarded message", forward.subject, forward.text, "")
        known = set(self.cards)
        if self.is_newsletter and not digest:  # A digest opens with the list's own addresses.
            is_answer = letter.is_in_a_digest or (self.envelope.is_discussion and self.envelope.is_reply)
            text = letter.text if (forward is None and not is_answer) or is_staged else "\n".join(lines)
            # A publisher's own mailing says how to unsubscribe too.
            is_posted = has_list_footer and (self.envelope.is_from_a_list or letter.is_forwarded)
            is_private = is_free_mail(author.email) and not is_at_a_mailer(self.mail.sender.email)
            is_guest = author.is_person and (is_posted or is_answer or is_private)
            with_reply_to = not letter.is_forwarded and not letter.author.is_relayed
            self._read_newsletter(author, text, with_reply_to=with_reply_to, owns_footer=not is_guest)
        elif not self.is_newsletter and not letter.is_forwarded:
            self._read_personal(author, mailbox, written, written[: signature_start or None])
        self._name_second_addresses(author, [key for key in self.cards if key not in known])
        return author if is_contact else None

    def _authors_card(self, letter: _Letter) -> ContactDraft:
        """In a digest they keep one card, since people sign some of their posts and not others."""
        mailbox, place = letter.author.mailbox, letter.author.place
        earlier = self.cards.get(identity_key(mailbox.email)) if letter.is_in_a_digest else None
        if earlier and earlier.authority is letter.authority:
            return earlier
        return ContactDraft(mailbox.email, letter.authority, place, header_line(mailbox), Strength.STRONG)

    def _pass_over_recipients(self, messages: Sequence[Forward]) -> None:
        """Except those who wrote one of the messages."""
        authors = {message.author.email for message in messages}
        self.forwarded_to |= {untagged_key(email) for message in messages for email in message.recipients - authors}

    def _is_staged(self, letter: _Letter, forward: Forward | None) -> bool:
        """Campaigns dress their mail as a forward of their own. The small print below it is still the sender's."""
        email = letter.author.mailbox.email
        if not self.is_newsletter or letter.is_forwarded or letter.author.is_relayed or self.envelope.is_discussion:
            return False
        original = forward.author.email if forward else ""
        is_mailing = self.envelope.is_bulk or is_campaign_address(email)
        return is_mailing and (original in ("", email) or share_a_site(original, email))

    def _admit(self, author: ContactDraft, letter: _Letter) -> bool:
        key = identity_key(author.email)
        if letter.is_forwarded:
            is_contact = self._is_wanted(author.email) and key not in self.cards
        else:
            is_contact = not is_machine(author.email) and untagged_key(author.email) not in self.envelope.delivered_to
        mailbox = letter.author.mailbox
        if is_contact := is_contact and not is_bot(mailbox) and not (self.is_newsletter and is_for_one_issue(mailbox)):
            self.cards[key] = author
            self.origins[key] = _Origin(letter.author.rule, "")
        return is_contact

    def _read_forwarded(self, mailbox: NamedAddress, place: str, subject: str, text: str, list_id: str) -> None:
        self.forwards += 1
        if mailbox.email not in ("", self.mail.sender.email):
            self.forwarded_publication = list_id or publication_key(mailbox)
        author = Authorship(mailbox._replace(email=lasting_address(mailbox.email)), place, "forwarded_author")
        self._read(_Letter(author, Authority.UNAUTHENTICATED, subject, text, is_forwarded=True))

    def _read_posts(self, posts: Sequence[Forward]) -> None:
        self._pass_over_recipients(posts)
        for post in posts:
            author = Authorship(post.author, "digest", "author_in_digest")
            letter = _Letter(author, Authority.UNAUTHENTICATED, post.subject, post.text, is_forwarded=True)
            self._read(letter._replace(is_in_a_digest=True))

    def _read_attached(self, mail: Mail) -> None:
        for attached in mail.attached:
            if self.forwards < _MAX_FORWARDS and not is_delivery_report(attached):
                envelope = Envelope(attached)
                author = find_author(attached, envelope, in_newsletter=self.is_newsletter)
                self.forwarded_to |= envelope.bystanders - {untagged_key(author.mailbox.email)}
                text = author.form.message if author.form else attached.unspelled_text
                self._read_forwarded(author.mailbox, "attached message", attached.subject, text, envelope.list_id)
                self._read_attached(attached)

    def _read_newsletter(self, publisher: ContactDraft, text: str, *, with_reply_to: bool, owns_footer: bool) -> None:
        known = set(self.cards)
        replies = self.envelope.reply_to if with_reply_to else []
        for mailbox in replies:
            if self._is_wanted(mailbox.email) and identity_key(mailbox.email) not in self.cards:
                self._offer_mailbox(mailbox, "Reply-To header", "newsletter_reply_to")
        taken = self._read_mentions(text, publisher, "newsletter text", headed=False)
        self._read_copied_in_text(text, publisher)
        others = [card for key, card in self.cards.items() if key not in known]
        if not others and identity_key(publisher.email) not in self.cards:
            return  # A machine sent it, and names no one.
        reply_to = [mailbox.email for mailbox in replies]
        subject = self.mail.subject
        describe_publisher(
            publisher, others, subject, text, taken, self.region, owns_footer=owns_footer, reply_to=reply_to
        )

    def _read_personal(
        self, author: ContactDraft, mailbox: NamedAddress, lines: Sequence[str], said: Sequence[str]
    ) -> None:
        """`said` are the lines above the signature."""
        mail, envelope = self.mail, self.envelope
        is_automatic = is_marked_automatic(mail.headers, mail.subject)
        if is_automatic or (not envelope.is_bulk and reads_as_automatic(lines, mailbox)):
            self._read_mentions("\n".join(said), author, "auto-reply", headed=False)
            author.add(filter(None, [read_departure(lines, mailbox)]), "auto-reply")
        else:
            self._read_mentions("\n".join(lines), author, "contact block", headed=True)
            self._read_referrals(author, said)
        self._read_copied(author, said)
        if not self.is_sent and (envelope.is_discussion or "list-unsubscribe" not in mail.headers):
            subject = "" if is_automatic else mail.subject
            author.add(
                filter(None, [read_opt_out(said, subject, author.email, to_a_list=envelope.is_discussion)]), "request"
            )

    def _read_mentions(self, text: str, author: ContactDraft, place: str, *, headed: bool) -> set[str]:
        mentions = find_mentions(text, self._is_wanted, self.region, author.email, headed=headed)
        return add_mentions(mentions, author, self._offered, place, in_newsletter=self.is_newsletter)

    def _read_referrals(self, author: ContactDraft, lines: Sequence[str]) -> None:
        if not (offered := set(filter(self._is_wanted, offered_addresses(lines)))):
            return
        mentions = find_mentions("\n".join(lines), offered.__contains__, self.region, author.email, headed=False)
        named = [mention for mention in map(with_name_and_role, mentions) if value_of(mention.facts, Field.NAME)]
        add_mentions(named, author, partial(self._offered, rule="referral"), "referral", in_newsletter=False)
        for email in offered:
            card = self.cards.get(identity_key(email))
            if card and card is not author and (is_role(email) or _is_for_a_topic(card)):
                card.is_person = False  # press@ stays shared, whoever reads it today.

    def _read_copied(self, author: ContactDraft, lines: Sequence[str]) -> None:
        if "cc" not in self.mail.headers or not may_introduce(lines):
            return
        copied = [box for box in self.mail.mailboxes("cc") if self._may_be_addressed(box)]
        others = [author.value(Field.NAME), *(box.name for box in self.mail.mailboxes("to"))]
        for mailbox, line, facts in copied_contacts(lines, copied, others):
            card = self._offer_mailbox(mailbox, "Cc header", "offered_in_cc", line)
            if card.authority is Authority.THIRD_PARTY and card.is_person:
                card.add(facts, "referral")

    def _read_copied_in_text(self, text: str, publisher: ContactDraft) -> None:
        """An announcement is often copied to the person whom it names for enquiries."""
        if "cc" not in self.mail.headers:
            return
        if copied := {box.email for box in self.mail.mailboxes("cc") if self._may_be_addressed(box)}:
            mentions = find_mentions(text, copied.__contains__, self.region, publisher.email, headed=False)
            named = [mention for mention in mentions if value_of(mention.facts, Field.NAME)]
            offer = partial(self._offered, rule="offered_in_cc")
            add_mentions(named, publisher, offer, "newsletter text", in_newsletter=True)

    def _read_recipients(self) -> None:
        own = {untagged_key(box.email) for box in self.envelope.reply_to}
        recipients = {
            identity_key(mailbox.email): mailbox
            for box in self.mail.mailboxes("to")
            if self._may_be_addressed(mailbox := box._replace(email=lasting_address(box.email)))
            if untagged_key(box.email) not in own
        }
        for mailbox in list(recipients.values())[:_MAX_RECIPIENTS]:
            self._offer_mailbox(mailbox, "To header", "recipient_of_sent_mail")

    def _may_be_addressed(self, mailbox: NamedAddress) -> bool:
        """Whether a recipient can be a contact at all."""
        key = untagged_key(mailbox.email)
        if key in self.envelope.readers or key in self.envelope.list_addresses:
            return False
        return key != untagged_key(self.mail.sender.email) and _may_be_a_contact(mailbox.email) and not is_bot(mailbox)

    def _name_second_addresses(self, author: ContactDraft, keys: Sequence[str]) -> None:
        name = author.value(Field.NAME) if author.is_person else ""
        for key in keys if name else ():
            card, (rule, line) = self.cards[key], self.origins[key]
            if card.value(Field.NAME) or is_role(card.email):
                continue
            is_alike = card.email.partition("@")[0] == author.email.partition("@")[0] or names.spells(card.email, name)
            if (is_alike and rule == "newsletter_reply_to") or is_called_own(card.email, line):
                card.is_person = True
                claim = Claim(Field.NAME, name, line=line, strength=Strength.FAIR, rule="second_address")
                card.add([claim], "author's other address")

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
                    card = self._offered(email, "vCard", f"EMAIL:{email}", "vcard")
                    card.is_person = not is_role(email)
                    card.add(facts, "vCard")


def _is_for_a_topic(card: ContactDraft) -> bool:
    return names.names_a_topic(card.email) and not names.spells(card.email, card.value(Field.NAME))


def _may_be_a_contact(email: str) -> bool:
    return not is_machine(email) and not is_open_list(email) and lasting_address(email) == email
