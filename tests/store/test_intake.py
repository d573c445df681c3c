"""From parsed mail to contacts."""

import random
from dataclasses import replace

from gmail_ingest.base import clock
from gmail_ingest.base.sources import Source
from gmail_ingest.contacts.claims import Claim, Field
from gmail_ingest.contacts.evidence import load_claims
from gmail_ingest.ingest.storing import store_arrivals
from gmail_ingest.store import backup
from gmail_ingest.store.contacts import hiding
from gmail_ingest.store.messages import texts
from tests.support.letters import letter, numbered, signed
from tests.support.storing import START, all_contacts, arrival, take_in

KIM = "kim@acme.example"


async def test_a_job_change_wins_and_the_old_job_stays_as_history(database, sql):
    new = await take_in(database, signed("Policy Director"), day=9)
    old = await take_in(database, signed("Press Secretary"), day=1)
    assert (new.added, old.added, old.duplicates) == (1, 0, 1)
    assert (await all_contacts(database))[KIM]["title"] == "Policy Director"
    async with database.reading() as connection:
        evidence = load_claims(await connection.fetchval("SELECT evidence FROM addresses"))
    assert [(claim.line, claim.message_id, claim.date.day) for claim in evidence if claim.field == "title"] == [
        ("Policy Director", new.message_id, 10),
        ("Press Secretary", old.message_id, 2),
    ]


async def test_a_forged_message_cannot_overwrite_an_authenticated_one(database):
    await take_in(database, signed(authenticated=True), day=1)
    await take_in(database, signed("Account Manager", "Globex Inc.", "Mobile: (202) 555-0199"), day=9)
    kim = (await all_contacts(database))[KIM]
    assert (kim["title"], kim["organization"], kim["phones"]) == (
        "Press Secretary",
        "Acme Corporation",
        ["+12025550143"],
    )


async def test_order_and_batching_do_not_matter(database, sql):
    chance = random.Random(3)
    mail = [
        arrival(
            signed(
                chance.choice(["Press Secretary", "Policy Director"]),
                chance.choice(["Acme Corporation", "Globex Inc."]),
                f"{chance.choice(['Office', 'Mobile'])}: (202) 555-01{chance.randrange(10, 14)}",
                sender=f"Kim Lee <kim{chance.randrange(4)}@acme.example>",
                subject=f"Number {number}",
                authenticated=chance.random() < 0.3,
            ),
            day=chance.randrange(5),
            source=chance.choice(list(Source)),
        )
        for number in range(40)
    ]
    results = []
    for size in (40, 1, 7):
        await sql.execute(f"TRUNCATE {', '.join(backup.TABLES)}")
        chance.shuffle(mail)
        for start in range(0, len(mail), size):
            await store_arrivals(database, mail[start : start + size])
        volatile = dict.fromkeys(("id", "createdAt", "updatedAt"))
        results.append({email: contact | volatile for email, contact in (await all_contacts(database)).items()})
    assert len(results[0]) == 4
    assert results[0] == results[1] == results[2]


async def test_mail_that_says_nothing_new_is_no_change(database):
    await take_in(database, signed(subject="One"), day=1)
    before = (await all_contacts(database))[KIM]
    await take_in(database, signed(subject="Two"), day=2)
    after = (await all_contacts(database))[KIM]
    assert after["updatedAt"] == before["updatedAt"]
    assert after["lastSeen"] > before["lastSeen"]


async def test_a_value_that_postgresql_refuses_quarantines_its_own_message_alone(database, sql):
    good, bad = arrival(numbered(1)), arrival(numbered(2))
    bad = replace(bad, parsed=replace(bad.parsed, subject="a\0b"))
    outcomes = await store_arrivals(database, [good, bad])
    assert [outcome.problem and outcome.problem.reason for outcome in outcomes] == [None, "refused_by_database"]
    assert await sql.fetchval("SELECT raw_payload FROM dead_letters") == numbered(2)
    assert list(await all_contacts(database)) == ["pat1@acme.example"]


async def test_a_date_in_the_future_does_not_outrank_real_mail(database):
    await take_in(database, signed("Policy Director"), day=40_000)
    await take_in(database, signed("Press Secretary"), day=1)
    assert (await all_contacts(database))[KIM]["title"] == "Press Secretary"


async def test_a_change_of_own_addresses_applies_to_stored_contacts_both_ways(database):
    await take_in(database, letter())
    for patterns, expected in (({"acme.example"}, []), (set(), [KIM])):
        async with database.writing() as connection:
            await hiding.apply_setting(connection, "owner@team.example", patterns, clock.now())
        assert list(await all_contacts(database)) == expected


async def test_pruning_drops_old_text_and_keeps_the_contacts(database):
    old, new = await take_in(database, signed(), day=-5), await take_in(database, numbered(1), day=5)
    before = await all_contacts(database)
    async with database.writing() as connection:
        assert await texts.prune(connection, START, 100) == 1
        assert not await texts.packed(connection, old.message_id)
        assert await texts.packed(connection, new.message_id)
    assert await all_contacts(database) == before


async def test_a_value_that_returns_after_a_hundred_others_still_wins_the_vote(database, sql):
    names = [name for number in range(120) for name in (f"Alert {number}", *(["Orr for Ohio"] * (number % 60 == 59)))]
    mail = [arrival(letter("info@orr.example", subject=f"Issue {day}"), day) for day in range(len(names) + 60)]
    for message, name in zip(mail, names + [f"Late {n}" for n in range(60)], strict=True):
        said = (Field.EMAIL, "info@orr.example"), (Field.KIND, "organization"), (Field.ORGANIZATION, name)
        message.parsed.claims = {"info@orr.example": [Claim(*claim) for claim in said]}
    random.Random(1).shuffle(mail)
    for start in range(0, len(mail), 5):
        await store_arrivals(database, mail[start : start + 5])
    assert (await all_contacts(database))["info@orr.example"]["organization"] == "Orr for Ohio"
    assert await sql.fetchval("SELECT jsonb_array_length(evidence) FROM addresses") < 60


async def test_gmails_copy_replaces_an_imported_one_in_either_order(database, sql):
    results = []
    for order in (1, -1):
        await sql.execute(f"TRUNCATE {', '.join(backup.TABLES)}")
        await take_in(database, signed("Policy Director"), day=5)
        imported = replace(arrival(signed(), imported=True), received_at=None)
        for copy in [imported, arrival(signed(), day=9)][::order]:
            await store_arrivals(database, [copy])
        results.append((await all_contacts(database))[KIM] | dict.fromkeys(("id", "createdAt", "updatedAt")))
    assert results[0] == results[1]
    assert results[0]["title"] == "Press Secretary"
