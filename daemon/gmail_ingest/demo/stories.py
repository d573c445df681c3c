"""Invented mail that shows one thing each: a job change, namesakes, a bounce, other scripts, and unreadable mail."""

import random
from collections.abc import Callable
from datetime import datetime
from email.utils import format_datetime
from functools import partial

from gmail_ingest.demo.post import OWNER, Person, letter, message, person
from gmail_ingest.mail.limits import MAX_NESTING

Writer = Callable[[datetime, random.Random], bytes]

_NADIA = Person("Nadia Okonkwo", "nadia@okonkwo.example", "Legislative Aide", "Harbor City Council", "(202) 555-0161")
_PROMOTED = _NADIA._replace(title="Policy Director", organization="Riverbend Water Alliance", phone="(202) 555-0178")
_GONE = Person("Walter Ames", "walter.ames@northgate.example", "Treasurer", "Northgate Teachers Union", "202-555-0112")
_ABROAD = (
    Person("山田 花子", "hanako@minato.example", "Press Officer", "Minato Port Authority", "+1 808 555 0134"),
    Person("Олена Коваль", "olena@dnipro.example", "Program Manager", "Dnipro River Fund", "+1 312 555 0147"),
    Person("Søren Ødegård", "soren@fjord.example", "Research Director", "Fjord Institute", "+1 206 555 0153"),
    Person("ليلى حداد", "layla@wadi.example", "Editor", "Wadi News Agency", "+1 313 555 0169"),
)


def _bounce(sent: datetime, chance: random.Random) -> bytes:
    text = f"Your message wasn't delivered to {_GONE.email} because the address couldn't be found.\n\n550 5.1.1\n"
    report = message("Mail Delivery Subsystem", "mailer-daemon@mail.example", "Undeliverable", text, sent, chance)
    report["X-Failed-Recipients"] = _GONE.email
    return report.as_bytes()


def _scan(sent: datetime, _chance: random.Random) -> bytes:
    return f"Date: {format_datetime(sent)}\nTo: {OWNER}\nSubject: Scanned document\n\nSent from the copier.\n".encode()


def _garbled(sent: datetime, chance: random.Random) -> bytes:
    head = f"From: {person(7).email}\nDate: {format_datetime(sent)}\nSubject: Minutes of the hearing\n\n"
    return head.encode() + bytes(chance.choices(range(1, 8), k=200))


def _nested(sent: datetime, _chance: random.Random) -> bytes:
    head = f"From: {person(11).email}\nDate: {format_datetime(sent)}\nSubject: Fwd: Fwd: Fwd: petition\n"
    levels = (f"Content-Type: multipart/mixed; boundary=b{level}x\n\n--b{level}x\n" for level in range(MAX_NESTING + 5))
    return (head + "".join(levels) + "\nPlease sign.\n").encode()


def _from_home(number: int) -> Writer:
    author = person(number)
    return partial(letter, author._replace(email=f"{author.email.partition('@')[0]}@postbox.example"))


# How many hours ago each came.
STORIES: list[tuple[float, Writer]] = [
    (310, partial(letter, _NADIA)),
    (240, partial(letter, _NADIA)),
    (30, partial(letter, _PROMOTED, as_html=True)),
    (0.3, partial(letter, _PROMOTED, as_html=True)),
    (200, partial(letter, _GONE)),
    (20, _bounce),
    *((150 + number, partial(letter, person(number))) for number in (2, 5, 9)),
    *((40 + number, _from_home(number)) for number in (2, 5, 9)),
    *((1.1 + 7 * number, partial(letter, author)) for number, author in enumerate(_ABROAD)),
    *((hours, _scan) for hours in (220, 101, 100, 52)),
    (75, _nested),
    (0.3, _garbled),
]
