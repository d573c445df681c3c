"""Organizations and publications as records."""

from datetime import timedelta

import pytest

from gmail_ingest.base.sources import Source
from gmail_ingest.store.contacts import hiding, listing, organizations, profiles
from gmail_ingest.store.contacts.contact_filter import ContactFilter
from tests.support.curating import act, edit, forget
from tests.support.letters import letter, signed
from tests.support.storing import START, all_contacts, claimed, take_in

GAUGES = "National Gauges Inc."


async def employers(database):
    return {email.partition("@")[0]: c["organization"] for email, c in (await all_contacts(database)).items()}


async def organization_id(sql, domain):
    return await sql.fetchval("SELECT id FROM organizations WHERE domain = $1", domain)


async def test_whoever_states_no_employer_gets_the_colleagues_for_as_long_as_they_agree(database, monkeypatch):
    monkeypatch.setattr(profiles, "AT_ONCE", 2)
    await claimed(database, "sam@ngauges.example", name="Sam Pike")
    signers = [await claimed(database, f"{name}@mail.ngauges.example", organization=GAUGES) for name in ("ana", "bo")]
    sam = (await all_contacts(database))["sam@ngauges.example"]
    assert (sam["organization"], sam["organizationLearnt"], sam["domain"]) == (GAUGES, True, "ngauges.example")
    async with database.reading() as connection:
        assert len(await listing.page(connection, ContactFilter(search="national gauges"), None, 9)) == 3
    for name in ("cy", "di"):
        await claimed(database, f"{name}@ngauges.example", organization="Globex")
    assert (await employers(database))["sam"] is None
    await forget(database, *signers)
    assert (await employers(database))["sam"] == "Globex"


@pytest.mark.parametrize(
    ("theirs", "his"),
    [
        ("sbcglobal.net", "sbcglobal.net"),
        ("co.oak.ca.us", "ci.elm.ca.us"),
        ("co.oak.ca.us", "ci.oak.ca.us"),
        ("mail.house.gov", "mail.house.gov"),
        ("orr.senate.gov", "pike.senate.gov"),
        ("parliament.uk", "parliament.uk"),
        ("cityofeastfold.example", "cityofeastfold.example"),
        ("substack.com", "substack.com"),
    ],
)
async def test_unrelated_people_never_get_each_others_employer(database, theirs, his):
    for name in ("invented.ana", "invented.bo"):
        await claimed(database, f"{name}@{theirs}", organization="Office of Dana Orr")
    await claimed(database, f"invented.sam@{his}")
    assert (await employers(database))["invented.sam"] is None


async def test_one_witness_is_enough_only_for_a_name_that_spells_the_domain(database):
    for domain, name in (
        ("harborbank.example", "Harbor Bank"),
        ("fastnet.example", "Globex"),
        ("acme.example", "Acme Server Firmware"),
    ):
        await claimed(database, f"signs@{domain}", organization=name)
        await claimed(database, f"{domain[:4]}@{domain}")
    assert (await employers(database)).items() >= {("harb", "Harbor Bank"), ("fast", None), ("acme", None)}


async def test_renaming_and_joining_reach_everybody_and_can_be_taken_back(database, sql):
    for email, name in (
        ("ana@ngauges.example", GAUGES),
        ("bo@ngauges.example", "Natl Gauges"),
        ("cy@ngauges.example", GAUGES),
    ):
        await claimed(database, email, organization=name)
    await claimed(database, "di@ng-labs.example")
    await edit(database, "cy@ngauges.example", organization=["Freelance"])
    before = await employers(database)
    kept = await organization_id(sql, "ngauges.example")
    await act(database, organizations.rename, kept, "NGI")
    await act(database, organizations.join, kept, await organization_id(sql, "ng-labs.example"))
    assert await employers(database) == {"ana": "NGI", "bo": "NGI", "cy": "Freelance", "di": "NGI"}
    assert await sql.fetchval("SELECT contacts FROM organizations WHERE id = $1", kept) == 4
    await act(database, organizations.split, "ng-labs.example")
    await act(database, organizations.rename, kept, None)
    assert await employers(database) == before
    await act(database, hiding.hide, ["@ngauges.example"])
    assert [tuple(row) for row in await sql.fetch("SELECT name, contacts FROM organizations")] == [
        ("ng-labs.example", 1)
    ]


async def test_a_publisher_with_a_new_address_for_each_issue_is_one_publication(database, sql):
    issues = [
        await take_in(
            database, letter(f"Harbor Notes <{word}@harbornotes.example>"), 7 * week, source=Source.NEWSLETTER
        )
        for week, word in enumerate(("spring", "summer", "autumn", "winter"))
    ]
    await take_in(database, letter("Harbor Sport <sport@harbornotes.example>"), source=Source.NEWSLETTER)
    query = "SELECT name, issues, usual_interval, last_issue_at FROM publications ORDER BY id"
    assert [tuple(row) for row in await sql.fetch(query)] == [
        ("Harbor Notes", 4, timedelta(days=7), START + timedelta(days=21)),
        ("Harbor Sport", 1, None, START),
    ]
    await forget(database, *issues)
    assert [row["name"] for row in await sql.fetch(query)] == ["Harbor Sport"]


async def test_alumni_are_not_given_the_university_as_their_employer(database):
    for sender in ("kim@eastfold.edu", "lee@eastfold.edu"):
        await take_in(database, signed(organization="Eastfold University", sender=f"Kim Lee <{sender}>"))
    for sender in ("bo@cs.eastfold.edu", "bo@alumni.eastfold.edu"):
        await take_in(database, letter(f"Bo Chen <{sender}>"))
    found = await all_contacts(database)
    assert found["bo@cs.eastfold.edu"]["organization"] == "Eastfold University"
    assert found["bo@alumni.eastfold.edu"]["organization"] is None


@pytest.mark.parametrize(
    ("domain", "stated", "silent", "shown"),
    [
        ("tue.example", ["Eastfold University of Technology"], 2, "Eastfold University of Technology"),
        (
            "gauges.example",
            ["Gauges Auctions", "Gauges Networks", "Gauges Networks", "Ferry Sales"],
            0,
            "Gauges Networks",
        ),
        ("eastfold.gov", ["Eastfold National Laboratories"], 0, "Eastfold National Laboratories"),
        ("house.gov", ["Office of Rep. Dana Orr"], 1, "house.gov"),
        ("hub.example", ["Globex", "Initech"], 0, "hub.example"),
        ("fastnet.example", ["Globex"], 10, "fastnet.example"),
    ],
)
async def test_an_organization_shows_the_name_that_its_people_state(database, sql, domain, stated, silent, shown):
    for number, name in enumerate([*[[]] * silent, *stated]):
        await claimed(database, f"invented{number}@{domain}", organization=name)
    assert await sql.fetchval("SELECT name FROM organizations") == shown
    assert list((await employers(database)).values())[:silent] == [None] * silent
    async with database.reading() as connection:
        assert len(await listing.page(connection, ContactFilter(search=shown), None, 20)) == silent + len(stated)
