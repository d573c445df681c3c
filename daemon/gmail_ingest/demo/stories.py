"""Invented mail that shows one thing each, from a job change and an opt-out to mail that cannot be read."""

import random
from datetime import datetime
from email.utils import format_datetime
from functools import partial

from gmail_ingest.demo.post import OWNER, Person, Writer, letter, message, note, person
from gmail_ingest.mail.limits import MAX_NESTING

_DAY = 24

_NADIA = Person("Nadia Okonkwo", "nadia@okonkwo.example", "Legislative Aide", "Harbor City Council", "(202) 555-0161")
_PROMOTED = _NADIA._replace(title="Policy Director", organization="Riverbend Water Alliance", phone="(202) 555-0178")
_GONE = Person("Walter Ames", "walter.ames@northgate.example", "Treasurer", "Northgate Teachers Union", "202-555-0112")
_ABROAD = (
    Person("山田 花子", "hanako@minato.example", "Press Officer", "Minato Port Authority", "+1 808 555 0134"),
    Person("ليلى حداد", "layla@wadi.example", "Editor", "Wadi News Agency", "+1 313 555 0169"),
    Person("Олена Коваль", "olena@dnipro.example", "Program Manager", "Dnipro River Fund", "+1 312 555 0147"),
    Person("Søren Ødegård", "soren@fjord.example", "Research Director", "Fjord Institute", "+1 206 555 0153"),
)
_LEAVER = Person(
    "Ingrid Solberg", "ingrid@clearwater.example", "Press Officer", "Clearwater Policy Institute", "202-555-0186"
)
_UNWILLING = Person("Martin Achebe", "martin@achebelaw.example", "Managing Partner", "Achebe Law Group", "617-555-0129")
# How many days ago each wrote. The two named Sam Porter are different people.
_NAMESAKES = (
    (
        300,
        Person("Dana Reyes", "dana.reyes@northgate.example", "Organizer", "Northgate Teachers Union", "202-555-0171"),
    ),
    (9, Person("Dana Reyes", "dreyes@harborcity.example", "Press Secretary", "Harbor City Council", "202-555-0172")),
    (75, Person("Sam Porter", "sam@porterfarms.example", "Owner", "Porter Farms LLC", "617-555-0174")),
    (12, Person("Sam Porter", "sporter@harbordispatch.example", "Reporter", "The Harbor Dispatch", "202-555-0175")),
    (40, Person("Maeve O'Brien", "maeve@statehouseweekly.example", "Editor", "Statehouse Weekly", "617-555-0176")),
)
_ELSEWHERE = (
    # Two offices at one domain, and one organization at two.
    (33, Person("Theo Lindqvist", "theo@senate.example", "Press Secretary", "Office of Senator Marsh", "202-555-0181")),
    (18, Person("Ruth Adeyemi", "ruth@senate.example", "Scheduler", "Office of Senator Pike", "202-555-0182")),
    (
        50,
        Person("Colin Baird", "colin@riverbendwater.example", "Treasurer", "Riverbend Water Alliance", "202-555-0183"),
    ),
    (
        28,
        Person("Anika Rao", "anika@clearwaterpolicy.example", "Fellow", "Clearwater Policy Institute", "202-555-0184"),
    ),
)
_UNSIGNED = (
    (8, "Joel Marsh", "joel@riverbend.example", "Speaking at the hearing", "See you at the hearing.\n"),
    (77, "Lena Vogt", "lena@northgate.example", "Room for Monday", "We have the library from six.\n"),
    (21 * _DAY, "Maeve O'Brien", "maeve.obrien@postbox.example", "From my own address", "Use this one at weekends.\n"),
    (60, "Rick Best", "rick@seo-wizards.example", "Rank first in a week", "Your site could be number one.\n"),
    (130, "Tina Best", "tina@mail.seo-wizards.example", "Did you see my note?", "Just bumping this up.\n"),
)


def _departure(sent: datetime, chance: random.Random) -> bytes:
    text = f"{_LEAVER.name} is no longer with the {_LEAVER.organization}.\n"
    reply = message(_LEAVER.name, _LEAVER.email, "Automatic reply: Our statement", text, sent, chance)
    reply["Auto-Submitted"] = "auto-replied"
    return reply.as_bytes()


def _bounce(address: str, sent: datetime, chance: random.Random) -> bytes:
    text = f"Your message wasn't delivered to {address} because the address couldn't be found.\n\n550 5.1.1\n"
    report = message("Mail Delivery Subsystem", "mailer-daemon@mail.example", "Undeliverable", text, sent, chance)
    report["X-Failed-Recipients"] = address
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


# How many hours ago each came.
STORIES: list[tuple[float, Writer]] = [
    *((days * _DAY, partial(letter, _NADIA)) for days in (190, 13, 10)),
    *((hours, partial(letter, _PROMOTED, as_html=True)) for hours in (30, 0.3)),
    (60 * _DAY, partial(letter, _GONE)),
    (20, partial(_bounce, _GONE.email)),
    (25 * _DAY, partial(_bounce, "newsdesk@oldgazette.example")),  # It never was a contact.
    (130 * _DAY, partial(letter, _LEAVER)),
    (55, _departure),
    (90 * _DAY, partial(letter, _UNWILLING)),
    (100, partial(note, *_UNWILLING[:2], "Re: Our spring appeal", "Please remove me from your mailing list.\n")),
    *((days * _DAY, partial(letter, author)) for days, author in _NAMESAKES),
    *((days * _DAY, partial(letter, author)) for days, author in _ELSEWHERE),
    *((hours, partial(note, name, address, subject, text)) for hours, name, address, subject, text in _UNSIGNED),
    *((1.1 + 45 * number**2, partial(letter, author)) for number, author in enumerate(reversed(_ABROAD))),
    *((hours, _scan) for hours in (220, 101, 100, 52)),
    (75, _nested),
    (0.3, _garbled),
]
