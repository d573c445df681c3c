"""What the headers say: who really wrote, who merely received, and which publication it is."""

import re
from functools import cached_property
from typing import NamedTuple

from gmail_ingest.contacts.identity import untagged_key
from gmail_ingest.extract.cards import MAX_VALUE_LENGTH, tidy
from gmail_ingest.extract.fields.names import VIA, looks_personal
from gmail_ingest.extract.headers.mailboxes import is_machine, is_on_list_host, is_on_platform, is_role, share_a_site
from gmail_ingest.extract.lexicon.words import WordList, words_of
from gmail_ingest.mail.mime.addresses import NamedAddress, find_addresses
from gmail_ingest.mail.mime.reader import Mail

_ABSENCE = WordList("absence_words")
_RECIPIENT_HEADERS = (
    "to",
    "cc",
    "bcc",
    "resent-to",
    "x-original-to",
    "envelope-to",
    "x-forwarded-to",
    "x-forwarded-for",
)
_UNSUBSCRIBING = re.compile(r"o unsubscribe.{0,100}")
_LIST_ID = re.compile(r"<([^<>]+)>")


class Author(NamedTuple):
    mailbox: NamedAddress
    place: str


class Envelope:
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
    def bystanders(self) -> set[str]:
        """Recipients and the list's own addresses, as untagged keys."""
        keys = self._keys(*_RECIPIENT_HEADERS, "list-unsubscribe", "list-subscribe")
        keys |= self.delivered_to | self._posting_addresses
        if self.list_id:
            keys.add(self.list_id.replace(".", "@", 1))
        return keys

    @cached_property
    def list_id(self) -> str:
        header = self._headers.text("list-id")[-1000:]
        bracketed = _LIST_ID.search(header)
        return tidy(bracketed[1] if bracketed else header).lower()[:MAX_VALUE_LENGTH].strip()

    @property
    def is_bulk(self) -> bool:
        return any(name in self._headers for name in ("list-id", "list-unsubscribe", "list-post", "feedback-id"))

    @cached_property
    def reply_to(self) -> list[NamedAddress]:
        mailboxes = self._mail.mailboxes("reply-to")
        return [
            box
            for box in mailboxes
            if not is_machine(box.email) and not self._is_list(box.email) and not self._takes_commands(box)
        ]

    def _takes_commands(self, box: NamedAddress) -> bool:
        """A nameless address beside a no-reply sender, to which the text says to write to unsubscribe."""
        if box.name or not is_machine(self._mail.sender.email) or is_role(box.email) or looks_personal(box.email):
            return False
        return any(box.email in line.lower() for line in _UNSUBSCRIBING.findall(self._mail.text))

    def _is_list(self, email: str) -> bool:
        key = untagged_key(email)
        return key in self._posting_addresses or (is_on_list_host(email) and key in self._keys("to", "cc"))

    @cached_property
    def _posting_addresses(self) -> set[str]:
        return self._keys("list-post", "x-beenthere", "x-mailing-list", "mailing-list")

    def _archived_name(self) -> str:
        """Mail archives that strip the display name keep the whole of From in X-From."""
        original = self._headers.text("x-from")[:200].partition("<")[0].strip()
        return original.partition("(")[2].partition(")")[0] if "@" in original else original

    def is_auto_reply(self) -> bool:
        headers = self._headers
        if headers.get("auto-submitted").lower().startswith("auto-replied") or "x-autoreply" in headers:
            return True
        if "x-autorespond" in headers or headers.raw("precedence").strip().lower() == b"auto_reply":
            return True
        if _ABSENCE.occurs_in(words_of(self._mail.subject[:60])[:3]):
            return True
        return not self.is_bulk and _ABSENCE.occurs_in(words_of(self._mail.text[:200]))

    def author(self) -> Author:
        """The From header, unless a list or a sending platform put its own address there."""
        sender = self._mail.sender
        if not sender.name or ("@" in sender.name and not VIA.search(sender.name)):
            sender = sender._replace(name=self._archived_name())
        is_via = bool(VIA.search(sender.name[:300]))
        is_list = self._is_list(sender.email)
        if not (is_list or is_machine(sender.email) or (is_via and self.reply_to)):
            return Author(sender, "From header")
        shown = VIA.sub("", sender.name[:300]).strip(" '\"")
        for header in ("x-original-from", "x-original-sender"):
            for original in self._mail.mailboxes(header)[:1]:
                return Author(NamedAddress(original.email, original.name or shown), f"{header.title()} header")
        for box in self.reply_to:
            if untagged_key(box.email) not in self.delivered_to:
                keeps_name = is_via or is_list or is_on_platform(sender.email) or share_a_site(sender.email, box.email)
                name = box.name if box.name and "@" not in box.name else shown if keeps_name or self.is_bulk else ""
                return Author(NamedAddress(box.email, name), "Reply-To header")
        if is_via:
            for box in self._mail.mailboxes("cc"):
                if box.name == shown:
                    return Author(box, "Cc header")
        if is_on_platform(sender.email) and (
            embedded := re.fullmatch(r"([\w.+-]+)=([\w-]+(?:\.[\w-]+)+)@.*", sender.email)
        ):
            return Author(NamedAddress(f"{embedded[1]}@{embedded[2]}", shown), "From header")
        return Author(
            NamedAddress("", shown) if is_list and (is_via or is_on_list_host(sender.email)) else sender, "From header"
        )
