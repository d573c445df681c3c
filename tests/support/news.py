"""Invented mail that tells of a change, dated back from today."""

from gmail_ingest.base import clock
from gmail_ingest.base.sources import Source
from tests.support.letters import letter, signed
from tests.support.storing import START, take_in

OPT_OUT = "Please remove me from your mailing list."


def day(days_ago):
    """As `take_in` counts them."""
    return (clock.now() - START).total_seconds() / 86400 - days_ago


def bounce(address):
    text = f"Your message wasn't delivered to {address} because the address couldn't be found.\n\n550 5.1.1\n"
    return letter("Mail Delivery Subsystem <mailer-daemon@mail.example>", text, x_failed_recipients=address)


async def add_issues(database, name, domain, days_ago, body="The news."):
    for age in days_ago:
        issue = letter(f"{name} <news@{domain}>", body, f"{name} of day {age}", list_id=f"<weekly.{domain}>")
        await take_in(database, issue, day(age), source=Source.NEWSLETTER)


async def add_a_week_of_news(database):
    """Kim moves, Lee leaves, Max opts out, Ned bounces and Ola is new. A weekly stopped 23 days ago."""
    gone = "Lee Park is no longer with Acme Corporation."
    for raw, days_ago in (
        (signed(sender="Kim Lee <kim@lee.example>"), 400),
        *((letter(f"{name} <{name[:3].lower()}@acme.example>"), 300) for name in ("Lee Park", "Max Roth", "Ned Cole")),
        (signed("Director", "Globex Industries", sender="Kim Lee <kim@lee.example>"), 5),
        (letter("Lee Park <lee@acme.example>", gone, "Automatic reply: Hello", auto_submitted="auto-replied"), 4),
        (letter("Max Roth <max@acme.example>", OPT_OUT, "Your appeal"), 3),
        (bounce("ned@acme.example"), 2.5),
        (letter("Ola Berg <ola@globex.example>", subject="A first word"), 1.5),
    ):
        await take_in(database, raw, day(days_ago))
    await add_issues(
        database, "Acme Weekly", "acme.example", (51, 44, 37, 30, 23), "Press contact: Pia Wu, pia@acme.example"
    )
