"""One filter for the list, its count, its export and a saved list."""

import csv
import io
from typing import get_args

import pytest

from gmail_ingest.base import clock
from gmail_ingest.store.contacts import listing, saved_lists
from gmail_ingest.store.contacts.contact_filter import ContactFilter, ContactSort
from gmail_ingest.store.postgres import searching
from tests.support.team_list import add_people
from tests.web.serving import every, get, refusal, serving

EVERYBODY = "ann bob cyd dee emi fay han"
FOUND = [
    ({"q": "@house.example"}, "ann bob"),
    ({"q": "@whitehouse"}, "cyd"),
    ({"q": "obrien"}, "ann"),
    ({"q": "O’Brien"}, "ann"),
    ({"q": "(617)"}, "ann"),
    ({"q": "(617) 55"}, "ann"),
    ({"q": "(030)"}, "emi"),
    ({"q": "617"}, "ann cyd"),
    ({"q": "山田花子"}, "han"),
    ({"q": "花子 山田"}, "han"),
    ({"q": "花子山田"}, "han"),
    ({"q": "vip"}, "ann bob"),
    ({"q": "ann press OR emile"}, "ann emi"),
    ({"tag": "vip"}, "ann"),
    ({"tag": " VIP List"}, "bob"),
    ({"tag": ["press", "vip"]}, "ann"),
    ({"domain": "House.example"}, "ann bob"),
    ({"domain": "@mail.house.example"}, "bob"),
    ({"domain": "house.exam"}, ""),
    ({"title": "press OR communication"}, "ann bob emi"),
    ({"title": "PR, press secretary"}, "ann dee"),
    ({"title": "ann"}, ""),
    ({"title": "PR"}, "dee"),
    ({"q": "花"}, "han"),
    ({"q": "e y OR vi"}, "ann bob cyd fay"),
    ({"hasPhone": "true"}, "ann cyd emi"),
    ({"hasPhone": "false", "domain": "house.example"}, "bob"),
    ({"doNotMail": "true"}, "bob"),
    ({"doNotMail": "false", "tag": "press"}, "ann"),
    ({"bounced": "only"}, "dee"),
    ({"createdSince": "2000-01-01"}, EVERYBODY),
    ({"createdSince": "2999-01-01"}, ""),
    ({"lastSeenSince": "2000-01-01"}, "dee han"),
    ({"firstSeenBefore": "2999-01-01", "q": "hanako"}, "han"),
    ({"lastSeenBefore": "2000-01-01"}, "ann bob cyd emi fay"),
]


@pytest.fixture
async def people(client, database):
    return await add_people(database)


async def listed(client, **filters):
    return [contact["email"][:3] for contact in await every(client, "/api/contacts", limit=2, **filters)]


async def exported(client, **filters):
    answer = await client.get("/api/contacts/export", params=filters)
    return [row["email"][:3] for row in csv.DictReader(io.StringIO(answer.content.decode("utf-8-sig")))]


@pytest.mark.parametrize("nearby", [0, 3, 6000], ids=["by the index", "by reading all", "by nearby rows"])
async def test_list_count_export_and_saved_list_agree(client, database, people, monkeypatch, nearby):
    monkeypatch.setattr(searching, "NEARBY_ROWS", nearby)
    monkeypatch.setattr(listing, "COMMON_SHARE", int(nearby == 0))
    for filters, expected in FOUND:
        assert sorted(await listed(client, **filters)) == expected.split(), filters
        counted = await get(client, "/api/contacts/count", **filters)
        assert (counted["matches"], counted["exact"]) == (len(expected.split()), True), filters
        assert f"Export {counted['exported']}" in (await client.get("/contacts", params=filters)).text, filters
        assert counted["exported"] == len(await exported(client, **filters)), filters
        await client.put("/api/lists/Some", params=filters | {"replace": True})
        assert sorted(await listed(client, list="some ")) == expected.split(), filters
        async with database.reading() as connection:
            saved = await saved_lists.get(connection, "Some")
            found = await listing.matching(connection, saved.filter, people.values())
        assert found == {people[name] for name in expected.split()}, filters


@pytest.mark.parametrize("nearby", [0, 3])
async def test_every_order_pages_through_everybody_and_is_the_exports(client, people, monkeypatch, nearby):
    monkeypatch.setattr(searching, "NEARBY_ROWS", nearby)
    assert await listed(client, sort="name") == EVERYBODY.split()
    assert (await listed(client, sort="organization"))[:2] == ["cyd", "ann"]
    assert (await listed(client, sort="-lastSeen"))[:2] == ["han", "dee"]
    for sort in get_args(ContactSort)[::2]:
        whole = await exported(client, sort=sort, bounced="include", doNotMail="include")
        assert sorted(whole) == EVERYBODY.split()
        for filters in ({}, {"q": "example"}, {"lastSeenBefore": "2999-01-01"}):
            assert await listed(client, sort=sort, **filters) == whole, sort
            assert await listed(client, sort=f"-{sort}", **filters) == whole[::-1], sort


@pytest.mark.parametrize(("counted", "nearby"), [(100, 0), (2, 3), (2, 100)], ids=["few", "many and far", "many"])
async def test_a_counted_page_is_the_same_page(database, people, monkeypatch, counted, nearby):
    monkeypatch.setattr(listing, "MOST_COUNTED", counted)
    monkeypatch.setattr(searching, "NEARBY_ROWS", nearby)
    async with database.reading() as connection:
        for sort in get_args(ContactSort):
            wanted = ContactFilter(search="example", last_seen_before=clock.now(), has_phone=False, sort=sort)
            whole = await listing.page(connection, wanted, None, 9)
            later, count = await listing.counted_page(connection, wanted, whole[0].position, 2)
            assert (later, count.matches, count.exact) == (whole[1:3], min(4, counted + 1), counted > 4), sort


async def test_exports_leave_out_who_must_not_be_mailed_and_the_count_says_so(client, people, monkeypatch):
    whole = {"matches": 7, "exported": 5, "bounced": 1, "doNotMail": 1, "exact": True}
    assert sorted(await exported(client)) == ["ann", "cyd", "emi", "fay", "han"]
    assert len(await exported(client, doNotMail="include")) == 6
    monkeypatch.setattr(listing, "MOST_COUNTED", 3)
    assert await get(client, "/api/contacts/count") == whole
    assert await get(client, "/api/contacts/count", q="example", exact=True) == whole
    assert (await get(client, "/api/contacts/count", q="example"))["exact"] is False


async def test_saved_lists(client, people):
    assert (await client.put("/api/lists/Hill / Press", params={"domain": "house.example"})).status_code == 200
    assert refusal(await client.put("/api/lists/hill / press", params={"tag": "vip"})) == (409, "conflict")
    assert await listed(client, list="Hill / Press", q="ann OR emile") == ["ann"]
    assert [(saved["name"], saved["author"]) for saved in await every(client, "/api/lists")] == [
        ("Hill / Press", "admin")
    ]
    await client.delete("/api/lists/Hill / Press")
    assert refusal(await client.get("/api/contacts/export?list=Hill / Press")) == (404, "not_found")
    for query in ("sort=size", "domain=a b", "organizationId=0", "q=" + " ".join(map("w{}".format, range(40)))):
        assert refusal(await client.get(f"/api/contacts?{query}")) == (422, "invalid"), query


async def test_the_list_that_the_webhook_sends_is_not_deleted(poller):
    poller.settings = poller.settings.model_copy(update={"contact_webhook_list": "press"})
    async with serving(poller) as client:
        await client.put("/api/lists/Press", params={"tag": "press"})
        assert refusal(await client.delete("/api/lists/Press")) == (409, "conflict")


@pytest.mark.parametrize("moment", ["2025-07-06T00:00+13:00", "2025-07-06T09:00+05:30:15"])
async def test_a_saved_list_is_worded_with_the_day_that_was_given(client, moment):
    (await client.put("/api/lists/Recent", params={"lastSeenSince": moment})).raise_for_status()
    assert "last seen since 2025-07-06" in (await client.get("/contacts?list=Recent")).text
