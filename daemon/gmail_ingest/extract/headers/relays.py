"""Who wrote a message whose From a list, a privacy relay, a sending platform or a web form put there."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from propcache.api import cached_property

from gmail_ingest.contacts.claims import REPLY_TO
from gmail_ingest.contacts.domains import host_of, registered_domain
from gmail_ingest.contacts.identity import untagged_key
from gmail_ingest.extract.body.digests import read_digest
from gmail_ingest.extract.body.forms import Form, read_form, speaks_of_a_form
from gmail_ingest.extract.fields import names
from gmail_ingest.extract.fields.name_parsing import IS_VIA, read_name, without_via
from gmail_ingest.extract.headers.envelope import Envelope
from gmail_ingest.extract.headers.mailboxes import (
    is_alias,
    is_free_mail,
    is_machine,
    is_on_list_host,
    is_on_platform,
    is_role,
    share_a_site,
)
from gmail_ingest.extract.headers.passing_addresses import is_for_one_issue, lasting_address
from gmail_ingest.extract.lexicon.words import squeeze
from gmail_ingest.mail.mime.addresses import NamedAddress, find_addresses, parse_mailboxes
from gmail_ingest.mail.mime.reader import Mail

FROM_HEADER = "From header"
_WEB_SITES = ("website@", "site@", "www@", "form@", "forms@", "formular@", "formulaire@", "formulario@")

# Those that keep the name come first. Gmail's own note is of an address that it would not let the sender use.
_ORIGINAL_HEADER = re.compile(r"(?!x-google-|x-pm-|x-ms-)(?:[\w-]+-)?original-(from|sender)(?:-header)?")
_HIDE_MY_EMAIL = re.compile(r"\bs=([^\s;]+)")
_ADDRESS_IN_NAME = re.compile(r"(?<![\w.+-])([\w.+-]++)(@| at |\(a\)|\(at\))((?:[\w-]++\.)+[a-zA-Z]{2,}+)(?![\w@])")
_AROUND_ADDRESS = re.compile(r"(?>[\s'\"<(\[|:–-]|\bat\b)*+$")
_ENCODED_ADDRESSES = [
    re.compile(pattern)
    for pattern in (
        r"srs0[=+-][^=]+=[^=]+=(?P<host>[^=]+)=(?P<local>[^@]+)@.+",  # a forwarding server
        r"(?:ms)?prvs\d?=[^=]+=(?P<local>[^@=]+)@(?P<host>.+)",  # a signed return address
        r"(?P<local>[^@]+)@(?P<host>.+\..+)\.invalid",  # a list's way around DMARC
        r"(?:[^+@]+\+)?(?P<local>[\w.+'-]+)(?:=40|=|%)(?P<host>[\w-]+(?:\.[\w-]+)+)@.+",
        r"(?P<local>[\w.+-]+)_at_(?P<host>[a-z\d-]+(?:\.[a-z\d-]+)+)(?:_[^@]+)?@.+",
    )
]
# Dots have become underscores. With one before "_at_", there is no telling which it was.
_FLATTENED_ADDRESS = re.compile(
    r"([a-z\d-]+)_at_((?:[a-z\d-]+_)+?(?:com|org|net|edu|gov|[a-z]{2})(?:_[a-z]{2})?)_[^@]+@.+"
)
_NAME_AND_DESK = re.compile(r"[^()]+ \(([^()]+)\)")


class Authorship(NamedTuple):
    mailbox: NamedAddress  # Its address is "" where the message does not give it away.
    place: str
    rule: str = "from_header"
    form: Form | None = None
    may_sign: bool = True  # False where a signature in the text would be someone else's

    @property
    def is_relayed(self) -> bool:
        return self.rule not in ("from_header", "lasting_address")

    @property
    def is_notice(self) -> bool:
        """A service wrote it, about what someone did or typed."""
        return self.rule in ("web_form", "service_notice")


def find_author(mail: Mail, envelope: Envelope, *, in_newsletter: bool) -> Authorship:
    author = _Search(mail, envelope, in_newsletter).author()
    email, name = author.mailbox
    if (lasting := lasting_address(email)) != email:
        desk = _NAME_AND_DESK.fullmatch(name)  # The agent changes from ticket to ticket.
        rule = author.rule if author.is_relayed else "lasting_address"
        return author._replace(mailbox=NamedAddress(lasting, desk[1] if desk else name), rule=rule)
    return author


class _Search:
    def __init__(self, mail: Mail, envelope: Envelope, in_newsletter: bool) -> None:
        self.mail = mail
        self.envelope = envelope
        self.in_newsletter = in_newsletter
        self.email, name = mail.sender.email, mail.sender.name[:300]
        self.is_via = bool(IS_VIA.search(name))
        self.is_list = envelope.is_list(self.email)
        is_passing = in_newsletter and is_for_one_issue(mail.sender)
        self.is_machine = is_passing or is_machine(lasting_address(self.email))
        self.shown = without_via(name).strip(" '\"")
        self.shown_address = ""
        if found := _ADDRESS_IN_NAME.search(self.shown):
            address = f"{found[1]}@{found[3]}".lower()
            if found[2] != " at " or is_alias(self.email) or self._holds(address):  # not "Kim at Acme.example"
                self.shown_address = address
                self.shown = _AROUND_ADDRESS.sub("", self.shown[: found.start()]).strip(" '\"")
        self.reply_to = [
            box
            for box in envelope.reply_to
            if box.email != self.email and untagged_key(box.email) not in envelope.delivered_to
        ]

    def author(self) -> Authorship:
        if author := self._behind_relay() or self._behind_form() or self._behind_reply_to() or self._in_copy():
            return author
        return Authorship(NamedAddress("", self.shown) if self._hides_author() else self.mail.sender, FROM_HEADER)

    def _hides_author(self) -> bool:
        """From carries many people's mail. As a contact it would gather all their names and numbers."""
        if self.is_list:
            return self.is_via or is_on_list_host(self.email)
        if is_alias(self.email):
            return self.is_via or self._writes_to_itself or "x-simplelogin-type" in self.mail.headers
        is_persons = " via " in self.mail.sender.name and not self.in_newsletter and names.is_person(self.shown)
        return is_persons and not names.spells(self.email, self.shown)

    def _behind_relay(self) -> Authorship | None:
        is_carrier = self.is_list or self.is_machine or is_alias(self.email)
        for original, header in self._originals():
            is_shared = self.is_via or self._is_impersonal
            if is_carrier or is_shared or self._holds(original.email) or original.email == self.shown_address:
                return self._author(original, f"{header.title()} header", "original_sender_header")
        if self.shown_address not in ("", self.email):
            # Anyone can put an address into their name, so something else must show that From is a relay's.
            is_confirmed = self.is_via or any(box.email == self.shown_address for box in self.reply_to)
            if is_carrier or self._holds(self.shown_address) or (is_confirmed and not self._is_own_mailbox()):
                named = next((box for box in self.reply_to if box.email == self.shown_address), None)
                return self._author(named or NamedAddress(self.shown_address, ""), FROM_HEADER, "address_in_name")
        if not self.is_machine:
            return None
        if decoded := _decoded(self.email):
            named = next((box for box in self.reply_to if box.email == decoded), None)
            return self._author(named or NamedAddress(decoded, ""), FROM_HEADER, "encoded_address")
        if "_at_" in self.email:
            for found in find_addresses(self.mail.text[:20_000]):
                if self._holds(found.email):
                    return self._author(NamedAddress(found.email, ""), FROM_HEADER, "encoded_address")
        return None

    def _originals(self) -> Iterator[tuple[NamedAddress, str]]:
        headers = self.mail.headers
        named = [
            (found[1], name) for name in headers.names_with("original-") if (found := _ORIGINAL_HEADER.fullmatch(name))
        ]
        values = [(headers.get(name), name) for _, name in sorted(named)]
        if hidden := _HIDE_MY_EMAIL.search(headers.get("x-icloud-hme")):
            values.append((hidden[1], "x-icloud-hme"))
        if is_alias(self.email):
            values.append((headers.get("resent-from"), "resent-from"))
        for value, name in values[:5]:
            yield from ((box, name) for box in parse_mailboxes(value)[:1] if box.email != self.email)

    def _holds(self, email: str) -> bool:
        """Whether the part of From before the @ is made from this address."""
        local, _, host = email.partition("@")
        ours = squeeze(self.email.partition("@")[0])
        return any(squeeze(f"{local}{at}{host}") in ours for at in ("at", ""))

    def _is_own_mailbox(self) -> bool:
        return not is_role(self.email) and bool(self.shown) and names.spells(self.email, self.shown)

    @cached_property
    def _is_impersonal(self) -> bool:
        """From could be a service's or a web site's."""
        if self.is_machine or is_role(self.email) or self.email.startswith(_WEB_SITES):
            return True
        return self._writes_to_itself

    @cached_property
    def _writes_to_itself(self) -> bool:
        return any(self.email in self.mail.headers.get(name).lower() for name in ("to", "delivered-to"))

    def _behind_form(self) -> Authorship | None:
        if self.in_newsletter or self.is_list or self.envelope.is_reply_or_forward:
            return None
        if not (self._is_impersonal or self.reply_to or speaks_of_a_form(self.mail.subject, "")):
            return None
        if not (form := read_form(self.mail.text)) or untagged_key(form.sender.email) in self.envelope.recipients:
            return None
        if read_digest(self.mail.text):  # Its posts open with "Message:" and "From:" too.
            return None
        email, name = form.sender
        is_worded = speaks_of_a_form(self.mail.subject, self.mail.text)
        if email == self.email:  # Some sites put the visitor into From.
            is_form = is_worded and bool(name and form.message)
        elif named := next((box for box in self.reply_to if box.email == email), None):
            is_signature = bool(name) and names.spells(self.email, name) and not is_role(self.email)
            is_form = self.is_machine or (not is_signature and (is_worded or (self._is_impersonal and bool(name))))
            name = name or named.name
        else:  # A signature has "Email:" too, but at the sender's own site, and without "Name:" or "Message:".
            signs = (is_worded, bool(name), self.is_machine and bool(form.message))
            is_form = self._is_impersonal and sum(signs) > 1 and not share_a_site(self.email, email)
        return Authorship(NamedAddress(email, name), "web form", "web_form", form) if is_form else None

    def _behind_reply_to(self) -> Authorship | None:
        if not self.reply_to:
            return None
        box = self.reply_to[0]
        is_theirs = " " in self.shown and names.could_be_person(self.shown) and names.spells(box.email, self.shown)
        if self.is_list or self.in_newsletter:
            is_rewritten = self.is_list or self.is_via or self.is_machine
            return self._author(box, REPLY_TO, "reply_to") if is_rewritten else None
        is_notice = not self.envelope.is_reply_or_forward and speaks_of_a_form(self.mail.subject, self.mail.text[:100])
        if self.is_via or self.is_machine:
            is_platform = is_on_platform(self.email) and not is_notice
            is_publisher = is_platform or self.envelope.is_bulk or share_a_site(self.email, box.email)
            is_notice &= self.is_machine and not is_publisher
            author = self._author(box, REPLY_TO, "reply_to", keeps_name=self.is_via or is_theirs or is_publisher)
            if is_publisher:
                return author
        elif self._is_own_mailbox() or not self._is_elsewhere(box.email):
            return None
        else:  # A service writes in its user's name, or about them, from its own mailbox.
            is_theirs |= box.name == self.shown and names.is_person(self.shown) and not is_role(box.email)
            is_named = is_theirs or names.is_person(box.name, box.email) or box.email in self.mail.text
            is_notice &= not is_role(box.email) and (is_named or "form" in self.mail.subject.lower().split())
            is_service = self._is_impersonal or (is_theirs and "auto-submitted" in self.mail.headers)
            if not (is_service and (is_theirs or is_notice)):
                return None
            author = self._author(box, REPLY_TO, "reply_to", keeps_name=is_theirs)
        is_signed = not is_notice and _is_signed_by(author.mailbox.name, self.mail.text)
        return author._replace(rule="service_notice" if is_notice else author.rule, may_sign=is_signed)

    def _is_elsewhere(self, email: str) -> bool:
        return is_free_mail(email) or registered_domain(host_of(email)) != registered_domain(host_of(self.email))

    def _in_copy(self) -> Authorship | None:
        copied = self.mail.mailboxes("cc") if self.is_via and (self.is_list or self.is_machine) else []
        return next((Authorship(box, "Cc header", "author_in_cc") for box in copied if box.name == self.shown), None)

    def _author(self, box: NamedAddress, place: str, rule: str, *, keeps_name: bool = True) -> Authorship:
        name = box.name if box.name and "@" not in box.name else self.shown if keeps_name else ""
        return Authorship(NamedAddress(box.email, name), place, rule)


def _decoded(email: str) -> str:
    if email.startswith(("bounce", "reply")):
        return ""  # What a return address encodes is the recipient.
    for pattern in _ENCODED_ADDRESSES:
        if found := pattern.fullmatch(email):
            return f"{found['local']}@{found['host']}"
    flattened = _FLATTENED_ADDRESS.fullmatch(email)
    return f"{flattened[1]}@{flattened[2].replace('_', '.')}" if flattened else ""


def _is_signed_by(name: str, text: str) -> bool:
    """Otherwise the signature below a service's message is the service's."""
    given = next(iter((read.full if (read := read_name(name)) else "").split()), "")
    signing = rf"(?m)^[^\w\n]{{0,5}}{re.escape(given)}\b(?: [A-ZÀ-Þ][\w.'-]*){{0,3}} ?(?:$|[,|])"
    return not given or bool(re.search(signing, text[:20_000]))
