"""What the headers say of who merely received a message, where answers go, and which list it came through."""

import re
from itertools import islice
from typing import NamedTuple

from propcache.api import cached_property

from gmail_ingest.contacts.identity import untagged_key
from gmail_ingest.extract.body.offering import is_for_subscriptions
from gmail_ingest.extract.body.quoting import is_forward
from gmail_ingest.extract.cards import MAX_VALUE_LENGTH, tidy
from gmail_ingest.extract.fields.names import looks_personal
from gmail_ingest.extract.headers.mailboxes import is_machine, is_on_list_host, is_role
from gmail_ingest.extract.headers.passing_addresses import lasting_address
from gmail_ingest.mail.mime.addresses import NamedAddress, find_addresses
from gmail_ingest.mail.mime.reader import Mail

_DELIVERY_HEADERS = ("resent-to", "x-original-to", "envelope-to", "x-forwarded-to", "x-forwarded-for", "bcc")
_REPLY = re.compile(r"(?i)(?:\[[^\]]*\] )?(?:re|aw):")
_LIST_ID = re.compile(r"<([^<>]+)>")


class Author(NamedTuple):
    mailbox: NamedAddress
    place: str


class Envelope:
    """Its sets hold untagged keys."""

    def __init__(self, mail: Mail) -> None:
        self._mail = mail
        self._headers = mail.headers

    def _keys(self, *names: str) -> set[str]:
        values = self._headers.every(*names)
        return {untagged_key(found.email) for found in find_addresses(" ".join(set(values)))} if values else set()

    @cached_property
    def delivered_to(self) -> set[str]:
        return self._keys("delivered-to")

    @cached_property
    def readers(self) -> set[str]:
        """The addresses by which this copy came, and so the team's own."""
        return self.delivered_to | self._keys(*_DELIVERY_HEADERS)

    @cached_property
    def recipients(self) -> set[str]:
        return self.readers | self._keys("to", "cc")

    @cached_property
    def list_addresses(self) -> set[str]:
        keys = self._keys("list-unsubscribe", "list-subscribe") | self._posting_addresses
        return keys | {self.list_id.replace(".", "@", 1)} if self.list_id else keys

    @cached_property
    def bystanders(self) -> set[str]:
        return self.recipients | self.list_addresses

    @cached_property
    def list_id(self) -> str:
        header = self._headers.text("list-id")[-1000:]
        bracketed = _LIST_ID.search(header)
        return tidy(bracketed[1] if bracketed else header).lower()[:MAX_VALUE_LENGTH].strip()

    @cached_property
    def is_bulk(self) -> bool:
        return any(map(self._headers.__contains__, ("list-id", "list-unsubscribe", "list-post", "feedback-id")))

    @property
    def is_discussion(self) -> bool:
        """It came through a list that its members write to."""
        return bool(self._posting_addresses)

    @property
    def is_from_a_list(self) -> bool:
        """Some lists add no header, and only put their name before the subject."""
        return bool(self.list_id) or self.is_discussion or self._mail.subject.startswith("[")

    @property
    def is_reply(self) -> bool:
        return bool(_REPLY.match(self._mail.subject))

    @property
    def is_reply_or_forward(self) -> bool:
        return self.is_reply or is_forward(self._mail.subject)

    @cached_property
    def reply_to(self) -> list[NamedAddress]:
        mailboxes = [box._replace(email=lasting_address(box.email)) for box in self._mail.mailboxes("reply-to")]
        return [
            box
            for box in mailboxes
            if not is_machine(box.email) and not self.is_list(box.email) and not self._takes_commands(box)
        ]

    def _takes_commands(self, box: NamedAddress) -> bool:
        """A nameless address that the text gives only for unsubscribing."""
        if box.name or box.email == self._mail.sender.email or is_role(box.email) or looks_personal(box.email):
            return False
        text = self._mail.text
        places = [found for found in islice(find_addresses(text), 200) if found.email == box.email]
        return bool(places) and all(is_for_subscriptions(text, found) for found in places[:3])

    def is_list(self, email: str) -> bool:
        key = untagged_key(email)
        return key in self._posting_addresses or (is_on_list_host(email) and key in self.recipients)

    @cached_property
    def _posting_addresses(self) -> set[str]:
        keys = self._keys("list-post", "x-beenthere", "x-mailing-list", "mailing-list")
        owner = self._headers.get("sender").strip("< >").lower()  # The oldest list servers say no more.
        return keys | {untagged_key(owner.removeprefix("owner-"))} if owner.startswith("owner-") else keys
