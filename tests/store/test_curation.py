"""Edits, merges and their undoing."""

import pytest

from gmail_ingest.base import clock
from gmail_ingest.base.errors import Conflict, Invalid
from gmail_ingest.contacts.claims import Claim, Field
from gmail_ingest.ingest.reprocess import reprocess
from gmail_ingest.ingest.storing import store_arrivals
from gmail_ingest.ingest.workers.pool import Parsers
from gmail_ingest.store.contacts import contacts, curation, erasure
from tests.support.letters import letter, signed
from tests.support.storing import all_contacts, arrival, take_in

KIM = "kim@acme.example"


async def edit(database, email, **changes):
    async with database.writing() as connection:
        fields = {Field(name): values for name, values in changes.items()}
        await curation.edit(connection, await contacts.id_of(connection, email), fields, "US", clock.now())


async def merge(database, kept, other):
    async with database.writing() as connection:
        ids = [await contacts.id_of(connection, email) for email in (kept, other)]
        await curation.merge(connection, *ids, clock.now())


async def unmerge(database, email):
    async with database.writing() as connection:
        await curation.unmerge(connection, email, clock.now())


async def read_again(database):
    with Parsers("US", 1) as parsers:
        return await reprocess(database, parsers, lambda _: None)


async def test_edits_survive_new_mail_and_reprocess_until_reverted(database):
    await take_in(database, signed())
    await edit(database, KIM, title=["Chief of Staff"], organization=[], phone=["mobile: 202-555-0177"])
    await take_in(database, signed("Policy Director", authenticated=True), day=5)
    await read_again(database)
    kim = (await all_contacts(database))[KIM]
    assert (kim["title"], kim["organization"], kim["phoneTypes"]) == (
        "Chief of Staff",
        None,
        {"+12025550177": "mobile"},
    )
    await edit(database, KIM, title=None)
    kim = (await all_contacts(database))[KIM]
    assert (kim["title"], kim["organization"]) == ("Policy Director", None)


@pytest.mark.parametrize(
    "changes",
    [{"phone": ["call me"]}, {"website": ["javascript:alert(1)"]}, {"kind": ["robot"]}, {"name": ["x" * 999]}],
)
async def test_a_bad_edit_is_refused(database, changes):
    await take_in(database, signed())
    with pytest.raises(Invalid):
        await edit(database, KIM, **changes)


async def test_namesakes_are_suggested_and_merges_are_undone_one_by_one(database):
    addresses = [KIM, "kim@globex.example", "kim@home.example"]
    await take_in(database, signed())
    for address in addresses[1:]:
        await take_in(database, letter(f"Kim Lee <{address}>"))
    before = await all_contacts(database)
    async with database.reading() as connection:
        assert [[card["email"] for card in group] for group in await contacts.likely_duplicates(connection)] == [
            addresses
        ]
    await merge(database, addresses[1], addresses[2])
    await merge(database, KIM, addresses[1])
    await take_in(database, letter("Kim Lee <kim@home.example>", subject="Again"))
    assert [contact["emails"] for contact in (await all_contacts(database)).values()] == [addresses]
    await unmerge(database, addresses[1])
    assert [contact["emails"] for contact in (await all_contacts(database)).values()] == [[KIM], addresses[1:]]
    await unmerge(database, addresses[2])
    after = await all_contacts(database)
    assert [contact | {"updatedAt": 0} for contact in after.values()] == [c | {"updatedAt": 0} for c in before.values()]
    with pytest.raises(Conflict):
        await unmerge(database, addresses[2])


async def test_reprocess_replaces_what_an_older_extractor_said(database):
    stale = arrival(signed())
    stale.parsed.claims[KIM] = [
        said._replace(value="Clerk") if said.field == "title" else said for said in stale.parsed.claims[KIM]
    ]
    stale.parsed.claims["ghost@acme.example"] = [Claim(Field.EMAIL, "ghost@acme.example")]
    await store_arrivals(database, [stale])
    assert {email: c["title"] for email, c in (await all_contacts(database)).items()} == {
        KIM: "Clerk",
        "ghost@acme.example": None,
    }
    assert (await read_again(database)).processed == 1
    mended = await all_contacts(database)
    assert {email: contact["title"] for email, contact in mended.items()} == {KIM: "Press Secretary"}
    await read_again(database)
    assert await all_contacts(database) == mended


async def test_forgetting_mail_keeps_the_edits_of_a_merged_contact_that_stays(database):
    first = await take_in(database, letter())
    await take_in(database, letter("Kim Lee <kim@home.example>"))
    await merge(database, KIM, "kim@home.example")
    await edit(database, KIM, title=["Director"])
    async with database.writing() as connection:
        await erasure.forget(connection, [first.message_id], clock.now())
    assert [contact["title"] for contact in (await all_contacts(database)).values()] == ["Director"]
