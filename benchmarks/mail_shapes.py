"""`import` of invented mail, in the shapes that are hardest on the contact list."""

import itertools
import random
from datetime import UTC, datetime, timedelta

from benchmarks.commands import timed_import, write_mbox
from benchmarks.harness import Figure, fresh_program, query
from gmail_ingest.demo import post

_BEGINNING = datetime(2025, 1, 1, tzinfo=UTC)
_SYLLABLES = ("bar", "den", "fel", "gor", "hal", "kin", "lam", "mor", "nes", "pol", "ren", "sal", "tam", "ver", "wick")
_SURNAMES = ["".join(parts).title() for parts in itertools.product(_SYLLABLES, repeat=4)]
_SIZE = "SELECT pg_database_size(current_database())"


def person(number, organization=None, domain=None):
    """Unless an employer is given, five people share each."""
    model, employer = post.person(number), _SURNAMES[-1 - number // 5]
    given = model.email.partition(".")[0]
    return model._replace(
        name=f"{given.title()} {_SURNAMES[number]}",
        email=f"{given}.{_SURNAMES[number].lower()}@{domain or employer.lower() + '.example'}",
        organization=f"{employer} Institute" if organization is None else organization,
    )


def letter(author, number):
    return post.letter(author, _BEGINNING + timedelta(minutes=number), random.Random(number))


def issue(number, listed):
    entries = "".join(f"{each.name}, {each.title}, {each.email}\n" for each in listed)
    text = f"The Roll, issue {number}\n\nWhom to write to today:\n\n{entries}"
    sent = _BEGINNING + timedelta(days=number)
    mail = post.message("The Roll", "desk@roll.example", f"Issue {number}", "", sent, random.Random(number))
    mail.set_content(text, cte="8bit")
    return mail.as_bytes()


def imported(program, messages, source="rep"):
    messages = list(messages)
    return timed_import(program, write_mbox(program.folder / "mail.mbox", messages), len(messages), source)


def count(program, condition="true"):
    return query(program, f"SELECT count(*) FROM contacts WHERE {condition}")[0][0]


def new_contacts(messages=20_000):
    with fresh_program() as program:
        cost = imported(program, (letter(person(number), number) for number in range(messages)))
        assert count(program) == messages
    yield Figure(f"A new contact in each of {messages:,} messages", cost.for_mail(messages))


def one_domain(people=10_000):
    """A tenth of them name their employer, and the others learn it from those."""

    def colleague(number, organization):
        return letter(person(number, organization, "riverbend.example"), number)

    old, new, witnesses = "Riverbend Institute", "Riverbend Foundation", people // 10
    with fresh_program() as program:
        cost = imported(program, (colleague(number, "" if number % 10 else old) for number in range(people)))
        assert count(program, f"organization = '{old}'") == people
        yield Figure(f"{people:,} people at one domain", cost.for_mail(people))
        yield Figure("  one more message, with the command's start", str(imported(program, [colleague(people, old)])))
        newcomers = range(people + 1, people + witnesses + 2)
        imported(program, (colleague(number, new) for number in newcomers[:-2]))
        assert count(program, f"organization = '{new}'") < witnesses
        last = range(newcomers[-2], newcomers[-1] + 2)
        cost = imported(program, (colleague(number, new) for number in last))
        assert count(program, f"organization = '{new}'") > people - witnesses
        yield Figure("  three messages that change their agreed name", str(cost))


def repeated_directory(issues=365, addresses=900):
    listed = [person(number) for number in range(addresses)]
    with fresh_program() as program:
        imported(program, [letter(post.person(0), 0)])
        ((empty,),) = query(program, _SIZE)
        cost = imported(program, (issue(number, listed) for number in range(issues)), "newsletter")
        assert count(program) > addresses
        ((full,),) = query(program, _SIZE)
        mail = (program.folder / "mail.mbox").stat().st_size
    yield Figure(f"{issues} issues that each list the same {addresses} addresses", str(cost))
    yield Figure(f"  the database's growth for {mail / 1e6:.0f} MB of mail", f"{(full - empty) / 1e6:.0f} MB")


def one_sender(rounds=5, messages=4000):
    """Half of the mail is from one person, with ever new phone numbers, and half from 500 others."""

    def author(number):
        if number % 2:
            return person(1 + number // 2 % 500)
        return person(0)._replace(phone=f"({201 + number // 200 % 19}) 555-01{number // 2 % 100:02}")

    with fresh_program() as program:
        imported(program, [letter(post.person(0), -1)])
        costs = [
            imported(program, (letter(author(number), number) for number in range(start, start + messages)))
            for start in range(0, rounds * messages, messages)
        ]
    yield Figure(f"One sender writes half: the first {messages:,} messages", costs[0].for_mail(messages))
    name = f"  the last of {rounds * messages:,}"
    yield Figure(name, costs[-1].for_mail(messages), "CPU within 20%", costs[-1].cpu <= 1.2 * costs[0].cpu)
