"""Invented people who write in person."""

import random
import unicodedata
from collections.abc import Callable
from datetime import datetime
from email.message import EmailMessage
from email.utils import format_datetime, formataddr
from typing import NamedTuple

Writer = Callable[[datetime, random.Random], bytes]

OWNER = "outreach@team.example"

_GIVEN = (
    *("Amara", "Bruno", "Céline", "Daniel", "Elif", "Farid", "Greta", "Hiro", "Inés", "Jonas", "Keisha", "Luca"),
    *("Mei", "Noor", "Oscar", "Priya", "Rafael", "Sofia", "Tomás", "Vera", "Wesley", "Yara", "Zoë"),
)
_FAMILY = (
    *("Abara", "Brandt", "Castaño", "Devereux", "Eklund", "Fontaine", "Gill", "Haddad", "Ito", "Müller"),
    *("Okafor", "Petrov", "Quinn", "Rossi", "Sandoval", "Tanaka", "Underwood", "Varga", "Whitlock"),
)
_TITLES = (
    *("Press Secretary", "Legislative Director", "Policy Advisor", "Communications Manager", "Field Organizer"),
    *("Chief of Staff", "Research Analyst", "Director of Media Relations", "Senior Counsel", "Program Officer"),
)
_EMPLOYERS = (
    ("Office of Senator Vale", "vale-senate.example"),
    ("Harbor City Council", "harborcity.example"),
    ("Riverbend Water Alliance", "riverbend.example"),
    ("Northgate Teachers Union", "northgate.example"),
    ("Clearwater Policy Institute", "clearwater.example"),
    ("Eastside Housing Coalition", "eastsidehousing.example"),
    ("Lakeshore Transit Authority", "lakeshoretransit.example"),
)
TOPICS = ("the ferry budget", "the school board vote", "library hours", "the watershed bill", "Thursday's hearing")
_SUBJECTS = ("About {}", "Re: {}", "A question on {}", "Our statement on {}", "Following up on {}")
_REQUESTS = ("Could we talk next week?", "We would be glad to take part.", "I will send the figures on Monday.")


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


def letter(author: Person, sent: datetime, chance: random.Random, *, as_html: bool = False) -> bytes:
    topic = chance.choice(TOPICS)
    words = f"Thank you for your note on {topic}. {chance.choice(_REQUESTS)}"
    signature = (author.name, author.title, author.organization, f"Office: {author.phone}")
    text = f"Hello,\n\n{words}\n\nBest regards,\n\n" + "\n".join(signature) + "\n"
    mail = message(author.name, author.email, chance.choice(_SUBJECTS).format(topic), text, sent, chance)
    if as_html:
        site = f"www.{author.email.partition('@')[2]}"
        cells = (f"<b>{author.name}</b>", *signature[1:], f'<a href="https://{site}">{site}</a>')
        table = "".join(f"<tr><td>{cell}</td></tr>" for cell in cells)
        mail.set_content(f"<p>Hello,</p><p>{words}</p><p>Best regards,</p><table>{table}</table>", subtype="html")
    return mail.as_bytes()


def note(name: str, address: str, subject: str, text: str, sent: datetime, chance: random.Random) -> bytes:
    """Without a signature."""
    return message(name, address, subject, text, sent, chance).as_bytes()


def message(name: str, address: str, subject: str, text: str, sent: datetime, chance: random.Random) -> EmailMessage:
    domain = address.partition("@")[2]
    mail = EmailMessage()
    mail["Delivered-To"] = mail["To"] = OWNER
    mail["Authentication-Results"] = f"mx.google.com; dkim=pass header.i=@{domain}; dmarc=pass header.from={domain}"
    mail["From"] = formataddr((name, address))
    mail["Subject"] = subject
    mail["Date"] = format_datetime(sent)
    mail["Message-ID"] = f"<{chance.getrandbits(64):x}@{domain}>"
    mail.set_content(text)
    return mail
