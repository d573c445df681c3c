"""Invented newsletters, each with a rhythm of its own."""

import random
from collections.abc import Iterator
from datetime import datetime
from functools import partial
from typing import NamedTuple

from gmail_ingest.demo.post import TOPICS, Writer, message, person


class Newsletter(NamedTuple):
    name: str
    domain: str
    spokespeople: range  # numbers of people
    days_apart: float = 0
    issues: int = 0
    days_since_last: float = 0


_ALERTS = Newsletter("Harbor Wire", "harborwire.example", range(400, 402))
_REGULAR = (
    Newsletter("The Harbor Dispatch", "harbordispatch.example", range(402, 405), 1, 24, 0.2),
    Newsletter("Statehouse Weekly", "statehouseweekly.example", range(405, 407), 7, 20, 3),
    Newsletter("Riverbend Water Alliance", "riverbend.example", range(407, 409), 30, 9, 11),
    Newsletter("Transit Notes", "transitnotes.example", range(409, 410), 7, 14, 23),  # just gone silent
    Newsletter("Library Friends Bulletin", "libraryfriends.example", range(410, 411), 14, 6, 280),  # silent for long
)
_CAMPAIGN_SENDERS = ("Imani Cole", "Team Cole", "Cole HQ", "Ferry Update", "Ben at Cole HQ", "Deadline Alert")


def past_issues(chance: random.Random) -> Iterator[tuple[float, Writer]]:
    """With how many hours ago each came."""
    for newsletter in _REGULAR:
        for number in range(newsletter.issues):
            late = chance.uniform(-0.12, 0.12) if number else 0
            yield (
                24 * (newsletter.days_since_last + (number + late) * newsletter.days_apart),
                partial(_issue, newsletter),
            )
    for number in range(18):
        yield 24 * (1 + 4 * number + chance.uniform(0, 2.5)), partial(_appeal, number)


def news_alert(sent: datetime, chance: random.Random) -> bytes:
    """These come at any time."""
    return _issue(_ALERTS, sent, chance)


def _issue(newsletter: Newsletter, sent: datetime, chance: random.Random) -> bytes:
    name, domain = newsletter[:2]
    topic, spokesperson = chance.choice(TOPICS), person(chance.choice(newsletter.spokespeople))
    address = f"{spokesperson.email.partition('@')[0]}@{domain}"
    text = (
        f"{name}\n\nIn this issue we look at {topic}, and at what comes next.\n\n"
        f"Press contact: {spokesperson.name}, {address}, {spokesperson.phone}\n\n"
        f"To unsubscribe, write to unsubscribe@{domain}\n"
    )
    mail = message(name, f"hello@{domain}", f"The latest on {topic}", text, sent, chance)
    mail["List-Id"] = f"{name} <news.{domain}>"
    return mail.as_bytes()


def _appeal(number: int, sent: datetime, chance: random.Random) -> bytes:
    """From a campaign, whose From line changes with every issue."""
    topic = chance.choice(TOPICS)
    text = f"Friend,\n\nWe need you for {topic}. Can you chip in?\n\nPaid for by Cole for Mayor\n\nUnsubscribe\n"
    shown = _CAMPAIGN_SENDERS[number % len(_CAMPAIGN_SENDERS)]
    mail = message(shown, "info@coleformayor.example", f"Stand with us on {topic}", text, sent, chance)
    mail["List-Unsubscribe"] = "<https://coleformayor.example/unsubscribe>"
    return mail.as_bytes()
