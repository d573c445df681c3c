"""Bytes to a message."""

from dataclasses import dataclass
from datetime import datetime
from email import message_from_bytes
from email.utils import parseaddr
from typing import NamedTuple

from gmail_ingest.mail.problems import Reason, Unreadable
from gmail_ingest.mail.text import clean


class Mailbox(NamedTuple):
    email: str
    name: str


@dataclass
class Mail:
    sender: Mailbox
    subject: str
    date: datetime | None
    text: str
    damage: Unreadable | None


def read_mail(raw: bytes) -> Mail:
    message = message_from_bytes(raw)
    name, email = parseaddr(clean(str(message["from"])))
    if "@" not in email:
        raise Unreadable(Reason.NO_SENDER)
    return Mail(Mailbox(email.lower(), name), clean(str(message["subject"] or "")), None, "", None)
