"""The console, the API and the commands on a large database, while ingestion goes on."""

import asyncio
import os
import random
import statistics
import subprocess
import time
from datetime import timedelta
from pathlib import Path
from typing import get_args

import httpx

from benchmarks.harness import Figure, fresh_program, mailbox_for, p95, query, resident_megabytes
from benchmarks.polling import NO_QUOTA, fill
from gmail_ingest.base import clock
from gmail_ingest.base.folding import fold
from gmail_ingest.outlets.export import FORMATS
from gmail_ingest.service.housekeeping import tidy
from gmail_ingest.settings.loading import load_settings
from gmail_ingest.store.contacts.contact_filter import ContactSort
from gmail_ingest.store.overview.activity import ACTIVITY_TYPES
from gmail_ingest.store.postgres.database import open_database
from tests.support.program import COMMAND
from tests.support.waiting import wait_for

REQUESTS = 20
_COMMON_WORDS = "the re for and of to on your update new week in meeting budget press a from with about"
_SYLLABLES = [start + end for start in "b c d f g h j k l m n p r s t v w br ch st tr".split() for end in "aeiou"]  # noqa: SIM905


def invented_words(count, chance, first=()):
    words = dict.fromkeys(first)
    while len(words) < count:
        words["".join(chance.choices(_SYLLABLES, k=chance.randint(2, 3))) + chance.choice(["", "n", "r", "s"])] = None
    return list(words)


def as_name(number, word):
    """One in ten has an accent, and one in a hundred is in another script."""
    if number % 100 == 99:
        return "".join(chr(0x4E00 + ord(letter) * (number % 97 + 1)) for letter in word[:3])
    return word.replace("e", "é").title() if number % 10 == 9 else word.title()


async def seed(settings):
    chance = random.Random(1)
    lists = {
        "given": invented_words(600, chance),
        "family": invented_words(20_000, chance),
        "vocabulary": invented_words(30_000, chance, _COMMON_WORDS.split()),
    }
    async with open_database(settings, create=True) as database:
        connection = await database.connect()
        for table, words in lists.items():
            names = words if table == "vocabulary" else [as_name(*pair) for pair in enumerate(words)]
            await connection.execute(f"CREATE TEMPORARY TABLE {table} (id integer, word text, folded text, ascii text)")
            rows = zip(range(len(words)), names, map(fold, names), words, strict=True)
            await connection.copy_records_to_table(table, records=rows)
            await connection.execute(f"ANALYZE {table}")
        await connection.execute(Path(__file__).with_name("large_database.sql").read_text())
        await tidy(settings, database)
        await connection.execute("VACUUM ANALYZE")
        await connection.execute("CHECKPOINT")
        await connection.close()


def cases(program, client):
    """Each is a name and the addresses that are asked for in turn. Most searches differ from request to request."""
    people = query(program, "SELECT * FROM contacts WHERE id = ANY($1)", random.Random(2).sample(range(250_000), 20))
    mail = query(program, "SELECT id, subject FROM messages WHERE id = ANY($1)", list(range(13, 10**6, 50_000)))
    (foreign,) = query(program, "SELECT name FROM contacts WHERE name ~ '^[一-龥]' LIMIT 1")
    (busiest, former) = query(program, "SELECT email FROM contacts WHERE id < 3 ORDER BY id")
    contact_searches = {
        "a name": [person["name"] for person in people],
        "part of a name": [person["name"][-5:-1] for person in people],
        "an address": [person["email"] for person in people],
        "a typed phone": [f"({phone[2:5]}) 555-{phone[-4:]}" for person in people for phone in person["phones"]],
        "one or two letters": ["a", "q", "z", "an", "zq", "xa", "e q", "jo", "4", foreign["name"][:2]],
        "common terms": ["example", "director", "press secretary", "555"],
        "common terms that never meet": ["editor director"],
        "nothing": ["qqqqq", "nobody@nowhere.example"],
        "a domain": [f"@{person['domain']}" for person in people],
        "an area code": [f"({phone[2:5]})" for person in people for phone in person["phones"]],
        "an organization": [person["organization"] for person in people],
        "either of two words": ["press OR communications", "qqqqq OR editor"],
    }
    message_searches = {
        "a subject": [row["subject"] for row in mail],
        "one word": [row["subject"].split()[-1] for row in mail],
        "a sender": [person["email"] for person in people],
        "one or two letters": ["a", "q", "z", "re", "zq", "th", "b q", "ja", "u w"],
        "common terms": ["the", "example", "the budget", busiest["email"]],
        "a sender of 20,000, years ago": [former["email"]],
        "a Gmail id": [f"{row['id'] + 2**60:x}" for row in mail],
        "nothing": ["qqqqq", "the qqqqq"],
    }
    for path in (
        *("/ingestion", "/ingestion?period=90d", "/ingestion?runs=all", "/ingestion/feeds", "/ingestion/health"),
        *("/messages?state=quarantined", "/messages?state=skipped", "/messages?state=processed&feed=rep"),
        *("/admin/dlq", "/admin/dlq?reason=no_sender", "/admin/dlq/207", "/contacts", "/contacts/1"),
        *("/contacts?bounced=only", "/contacts?kind=organization&feed=newsletter", "/contacts/duplicates"),
        *(f"/contacts?changedSince={time.strftime('%Y-%m-%d')}", "/messages", "/api/ingestion/feeds", "/api/health"),
    ):
        yield path, [path]
    yield "/messages/ID", [f"/messages/{item['id']}" for item in client.get("/api/messages").json()["items"][:20]]
    for path in (
        *("/api/ingestion/runs", "/api/ingestion/runs?idle=false", "/api/dlq", "/api/contacts", "/api/messages"),
        *("/api/contacts?updatedSince=2024-01-01", "/api/contacts/1/messages", "/api/contacts/duplicates"),
    ):
        pages = [httpx.URL(path)]
        while len(pages) < REQUESTS and (cursor := client.get(pages[-1]).json()["nextCursor"]):
            pages.append(pages[0].copy_merge_params({"cursor": cursor}))
        yield f"{path}, page after page", pages
    yield from list_cases(program, people)
    yield from overview_cases(program, people)
    for path, searches in (("/contacts", contact_searches), ("/messages", message_searches)):
        for name, terms in searches.items():
            yield f"{path}, searching for {name}", [httpx.URL(path, params={"q": term}) for term in terms]


def overview_cases(program, people):
    largest = query(program, "SELECT id FROM organizations ORDER BY contacts DESC LIMIT 3")
    others = query(program, "SELECT id FROM organizations ORDER BY id DESC LIMIT 20")
    busiest = query(program, "SELECT id FROM publications ORDER BY issues DESC LIMIT 20")
    for path in ("/", "/?period=all", "/api/activity", "/api/activity?before=2024-01-01", "/api/do-not-mail"):
        yield path, [path]
    yield "/, each kind of change", [f"/?period=all&type={name}" for name in ACTIVITY_TYPES]
    yield "/organizations/ID, the largest", [f"/organizations/{row['id']}" for row in largest]
    yield "/organizations/ID, small ones", [f"/organizations/{row['id']}" for row in others]
    yield "/publications/ID", [f"/publications/{row['id']}" for row in busiest]
    for path, filters in (
        ("/organizations", ("", "sort=name")),
        ("/publications", ("", "sort=name", "silent=true", "silent=false")),
        ("/contacts/do-not-mail", ("", "reason=left", "reason=bounced")),
    ):
        yield path, [f"{path}?{each}" for each in filters]
        terms = ["a", "example", "qqqqq", *(person["domain"] for person in people)]
        yield f"{path}, searching", [httpx.URL(path, params={"q": term}) for term in terms]


def list_cases(program, people):
    """Each filter is asked for in every order, since the two together decide the plan."""
    (largest,) = query(program, "SELECT id, domain FROM organizations ORDER BY contacts DESC LIMIT 1")
    last_week, last_year, long_ago = (f"{clock.now().date() - timedelta(days)}" for days in (7, 365, 1800))
    for filters in (
        *("", "tag=press", "tag=vip", "tag=none", "title=press OR communications", "title=counsel", "hasPhone=false"),
        *("doNotMail=only", "bounced=exclude", "feed=rep&kind=person", f"domain={largest['domain']}"),
        *(f"organizationId={largest['id']}", f"lastSeenBefore={last_year}", f"lastSeenSince={last_week}"),
        *(f"firstSeenBefore={long_ago}", f"createdSince={last_week}", f"createdSince={last_year}"),
        *(
            f"changedSince={last_year}",
            f"tag=press&lastSeenSince={last_week}",
            f"q=director&firstSeenBefore={long_ago}",
            f"q=director&createdSince={last_year}",
            f"changedSince={last_year}&lastSeenBefore={last_year}",
            f"feed=rep&kind=person&lastSeenSince={last_year}",
            "title=PR",
        ),
    ):
        yield f"/contacts?{filters}, in every order", [f"/contacts?{filters}&sort={s}" for s in get_args(ContactSort)]
    for path in ("/contacts/{}", "/contacts/{}/edit", "/api/contacts/{}/history", "/api/contacts/{}/merge/1"):
        yield path.format("ID"), [path.format(person["id"]) for person in people]
    for path in ("/contacts/hidden", "/contacts/distinct", "/api/contacts/count", "/api/lists"):
        yield path, [path]


def seconds_of(action, *arguments):
    began = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - began


def routes(program, daemon):
    headers = {"Authorization": f"Bearer {daemon.token}"}
    with httpx.Client(base_url=daemon.url, headers=headers, trust_env=False, timeout=30) as client:
        for name, addresses in cases(program, client):
            turns = (addresses[turn % len(addresses)] for turn in range(REQUESTS))
            slow = 1000 * p95([seconds_of(lambda url: client.get(url).raise_for_status(), url) for url in turns])
            yield Figure(f"{name}, p95", f"{slow:.0f} ms", "100 ms or less", slow <= 100)


def exports(program):
    for name in FORMATS:
        command = [*COMMAND, "contacts", "export", "--include-bounced", "--format", name]
        began, cpu, memory = time.perf_counter(), sum(os.times()[2:4]), 0
        with subprocess.Popen(
            command, env=program.environment, cwd=program.folder, stdout=subprocess.DEVNULL
        ) as export:
            while export.poll() is None:
                memory = max(memory, resident_megabytes(export.pid))
                time.sleep(0.1)
        took, cpu = time.perf_counter() - began, sum(os.times()[2:4]) - cpu
        assert export.returncode == 0
        yield Figure(
            f"Export of 250,000 as {name}",
            f"{took:.1f} s ({cpu:.1f} s of CPU), {memory:.0f} MB",
            "10 s or less",
            took <= 10,
        )


def at_scale():
    with fresh_program() as program, mailbox_for(program, latency=0.3) as gmail:
        program.environment.update(NEWSLETTER_RATE_LIMIT_MS="100", GMAIL_QUOTA_UNITS_PER_MINUTE=NO_QUOTA)
        program.run("run", "--once")
        seeding = seconds_of(asyncio.run, seed(load_settings(program.environment)))
        yield Figure("Seeding 250,000 contacts and 1,000,000 messages", f"{seeding:.0f} s")
        yield from measure(program, gmail)


def measure(program, gmail):
    starts = []
    for _ in range(3):
        starts.append(seconds_of(program.start))
        program.daemons[-1].stop()
    ready = statistics.median(starts)
    yield Figure("Daemon ready, PostgreSQL's start included", f"{ready:.2f} s", "2 s or less", ready <= 2)

    fill(gmail, 5000)
    daemon = program.start()
    wait_for(lambda: sum(call.format == "raw" for call in gmail.calls) > 30, 60)
    began, fetched = time.monotonic(), len(gmail.calls)
    yield from routes(program, daemon)
    pace = sum(call.format == "raw" for call in gmail.calls[fetched:]) / (time.monotonic() - began)
    yield Figure("Ingestion meanwhile, at a 100 ms delay", f"{pace:.1f} messages/s")
    memory = resident_megabytes(daemon.process.pid)
    yield Figure("Resident memory with its parser, after all pages", f"{memory:.0f} MB", "under 160 MB", memory < 160)
    for command in ("--help", "status"):
        took = statistics.median(seconds_of(program.run, command) for _ in range(5))
        yield Figure(f"gmail-ingest {command}", f"{took:.2f} s", "0.3 s or less", took <= 0.3)
    daemon.post("/api/ingestion/control", {"action": "pause"})
    yield from exports(program)
    daemon.stop()
    yield from commands(program)


def commands(program):
    """With no daemon running, so each includes PostgreSQL's start and stop."""
    busiest, _, kept, other, erased = (
        row["email"]
        for row in query(program, "SELECT email FROM contacts WHERE id IN (1, 2, 5001, 5002, 5003) ORDER BY id")
    )
    for name, arguments in (
        ("contacts edit, a sender of 100,000", ("contacts", "edit", busiest, "title", "Editor")),
        ("contacts merge", ("contacts", "merge", kept, other)),
        ("contacts duplicates", ("contacts", "duplicates")),
        ("contacts erase", ("contacts", "erase", "--yes", erased)),
        ("messages forget", ("messages", "forget", "500013")),
        ("dlq list", ("dlq", "list")),
        ("backup", ("backup", "large.backup")),
        ("restore", ("restore", "--replace", "large.backup")),
    ):
        yield Figure(f"gmail-ingest {name}", f"{seconds_of(program.run, *arguments):.1f} s")
