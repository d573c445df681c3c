"""Bulk work derives what mail only repeats once, at its end."""

import asyncio
import random

from gmail_ingest.base.sources import Source
from gmail_ingest.ingest.catching_up import catch_up
from gmail_ingest.ingest.storing import store_arrivals
from gmail_ingest.service import housekeeping
from tests.support.letters import letter, signed
from tests.support.news import bounce
from tests.support.storing import all_contacts, arrival, take_in
from tests.support.takeout import takeout

KIM = "kim@acme.example"
DERIVED = (
    "SELECT key, evidence, feeds, first_seen, last_seen, stale FROM addresses",
    "SELECT card, search FROM profiles JOIN contact_index ON contact_id = id",
    "SELECT email, first_seen, last_seen FROM contacts",
    "SELECT type, at, email, detail, message_id FROM events",
    "SELECT domain, name, contacts FROM organizations",
    "SELECT identity, name, issues, first_issue_at, last_issue_at, usual_interval FROM publications",
    "SELECT key, stale FROM publication_keys",
)
EMPTIED = (
    "messages, addresses, claims, statements, profiles, contact_index, events, organizations, memberships, "
    "employer_names, publications, publication_keys"
)


def mixed_mail():
    chance = random.Random(5)
    for number, day in enumerate(chance.sample(range(200), 60)):
        job = chance.choice([("Press Secretary", "Acme Corporation"), ("Policy Director", "Globex Inc.")])
        shown = chance.choice(["Harbor Notes", "Harbor Notes", "Harbor Weekly"])
        raw, source = chance.choice(
            [
                (signed(*job), chance.choice(list(Source))),
                (letter(f"{shown} <news@harbor.example>"), Source.NEWSLETTER),
                (bounce(KIM), Source.REP),
            ]
        )
        yield arrival(b"Message-ID: <%d@mail.example>\n%s" % (number, raw), day, source)


async def test_the_result_is_that_of_deriving_after_each_batch(database, sql):
    results = []
    for later in (False, True):
        await sql.execute(f"TRUNCATE {EMPTIED} RESTART IDENTITY CASCADE")
        mail, counts = list(mixed_mail()), []
        for start in range(0, len(mail), 12):
            outcomes = await store_arrivals(database, mail[start : start + 12], rebuild_later=later)
            counts += [(outcome.added, outcome.duplicates) for outcome in outcomes]
        assert await sql.fetchval("SELECT bool_or(stale) FROM addresses") == later
        assert await sql.fetchval("SELECT bool_or(stale) FROM publication_keys") == later
        await catch_up(database, 1)
        results.append([counts, *[sorted(map(repr, await sql.fetch(query))) for query in DERIVED]])
    assert results[0] == results[1]


async def test_what_is_new_does_not_wait(database):
    await take_in(database, signed(), day=1)
    request = letter(body="Please remove me from your mailing list.")
    await store_arrivals(database, [arrival(signed(subject="Again"), 2), arrival(request, 3)], rebuild_later=True)
    assert (await all_contacts(database))[KIM]["doNotMail"]


async def test_a_running_daemon_finishes_what_an_interrupted_import_left(database, sql, monkeypatch):
    monkeypatch.setattr(housekeeping, "_CATCH_UP_SECONDS", 0.01)
    await take_in(database, signed(), day=1)
    chore = asyncio.create_task(housekeeping.upgrade_stored_mail(database, None))
    try:
        for day in (2, 3):
            await store_arrivals(database, [arrival(signed(subject=f"Day {day}"), day)], rebuild_later=True)
            async with asyncio.timeout(20):
                while await sql.fetchval(
                    "SELECT last_seen - first_seen < $1 * interval '1 day' FROM contacts", day - 1
                ):
                    await asyncio.sleep(0.01)
    finally:
        chore.cancel()
        await asyncio.gather(chore, return_exceptions=True)


async def test_a_long_import_leaves_nothing_stale(program, tmp_path, sql):
    template = letter("Harbor Notes <news@harbor.example>", subject="Issue 12345")
    issues = (("News", template.replace(b"12345", b"%d" % number)) for number in range(1000))
    (tmp_path / "news.mbox").write_bytes(takeout(*issues))
    program.run("import", "--source", "newsletter", "news.mbox")
    assert await sql.fetchval("SELECT issues FROM publications") == 1000
    assert await sql.fetchval("SELECT (evidence -> 0 ->> 12)::integer FROM addresses") == 1000
