"""Invented mail: people who write in person, and newsletters."""

import random
import unicodedata
from datetime import datetime
from email.message import EmailMessage
from email.utils import format_datetime, formataddr
from typing import NamedTuple

OWNER = "outreach@team.example"

_GIVEN = ("Amara", "Bruno", "Céline", "Dev", "Elif", "Farid", "Greta", "Hiro", "Inés", "Jonas", "Keisha", "Luca", "Mei")
_FAMILY = ("Abara", "Brandt", "Castaño", "Devereux", "Eklund", "Fontaine", "Gill", "Haddad", "Ito", "Müller", "Okafor")
_TITLES = ("Press Secretary", "Legislative Director", "Policy Advisor", "Communications Manager", "Field Organizer")
_EMPLOYERS = (
    ("Office of Senator Vale", "vale-senate.example"),
    ("Harbor City Council", "harborcity.example"),
    ("Riverbend Water Alliance", "riverbend.example"),
    ("Northgate Teachers Union", "northgate.example"),
    ("Clearwater Policy Institute", "clearwater.example"),
)
_PUBLICATIONS = (
    ("The Harbor Dispatch", "harbordispatch.example"),
    ("Statehouse Weekly", "statehouseweekly.example"),
    ("Riverbend Water Alliance", "riverbend.example"),
    ("Transit Notes", "transitnotes.example"),
)
_TOPICS = ("the ferry budget", "the school board vote", "library hours", "the watershed bill", "Thursday's hearing")


class Person(NamedTuple):
    name: str
    email: str
    title: str
    organization: str
    phone: str


def person(number: int) -> Person:
    """The same number is always the same person."""
    chance = random.Random(number)
    name = f"{_GIVEN[number % len(_GIVEN)]} {_FAMILY[number % len(_FAMILY)]}"
    organization, domain = chance.choice(_EMPLOYERS)
    local = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower().replace(" ", ".")
    return Person(name, f"{local}@{domain}", chance.choice(_TITLES), organization, f"(202) 555-01{number % 100:02}")


def letter(author: Person, sent: datetime, chance: random.Random) -> bytes:
    topic = chance.choice(_TOPICS)
    text = (
        f"Hello,\n\nThank you for your note on {topic}. Could we talk next week?\n\nBest regards,\n\n"
        f"{author.name}\n{author.title}\n{author.organization}\nOffice: {author.phone}\n"
    )
    return _message(author.name, author.email, f"About {topic}", text, sent, chance).as_bytes()


def newsletter(sent: datetime, chance: random.Random) -> bytes:
    number = chance.randrange(len(_PUBLICATIONS))
    name, domain = _PUBLICATIONS[number]
    topic = chance.choice(_TOPICS)
    text = (
        f"{name}\n\nThis week we look at {topic}, and at what comes next.\n\n"
        f"Press inquiries: press@{domain}, (202) 555-019{number}\n\nTo unsubscribe, write to unsubscribe@{domain}\n"
    )
    message = _message(name, f"hello@{domain}", f"This week: {topic}", text, sent, chance)
    message["List-Id"] = f"{name} <news.{domain}>"
    return message.as_bytes()


def unreadable(sent: datetime) -> bytes:
    return f"Date: {format_datetime(sent)}\r\nSubject: Scanned document\r\n\r\nSent from the copier.\r\n".encode()


def _message(name: str, address: str, subject: str, text: str, sent: datetime, chance: random.Random) -> EmailMessage:
    domain = address.partition("@")[2]
    message = EmailMessage()
    message["Delivered-To"] = message["To"] = OWNER
    message["Authentication-Results"] = f"mx.google.com; dkim=pass header.i=@{domain}; dmarc=pass header.from={domain}"
    message["From"] = formataddr((name, address))
    message["Subject"] = subject
    message["Date"] = format_datetime(sent)
    message["Message-ID"] = f"<{chance.getrandbits(64):x}@{domain}>"
    message.set_content(text)
    return message
