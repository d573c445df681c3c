"""Adding, editing, hiding and merging through the API, and taking each back."""

import pytest

from gmail_ingest.store.contacts import duplicates
from tests.support.storing import claimed
from tests.support.team_list import add_people
from tests.web.serving import add_user, contact_id, every, get, refusal


@pytest.fixture
async def people(client, database):
    return await add_people(database)


async def post(client, path, body=None, **parameters):
    return (await client.post(path, json=body, params=parameters or None)).raise_for_status().json()


async def undo(client, change):
    return await post(client, f"/api/changes/{change['changeId']}/undo")


async def listed(client, **filters):
    return sorted(contact["email"][:3] for contact in await every(client, "/api/contacts", **filters))


async def test_add_edit_history_and_undo(client):
    ana = await add_user(client, "ana", "editor")
    added = await client.post("/api/contacts", json={"email": " Kim@Acme.example", "tags": ["b", "a"]}, headers=ana)
    assert (added.status_code, added.json()["tags"], added.json()["domain"]) == (201, ["a", "b"], "acme.example")
    again = await client.post("/api/contacts", json={"email": "kim@acme.example", "name": "Other"})
    assert (again.status_code, again.json()["contact"], again.json()["error"]["code"]) == (
        409,
        added.json(),
        "conflict",
    )
    for wrong in ({"email": "kim"}, {"email": "lee@acme.example", "phones": ["12"]}, {"name": "Lee"}):
        assert refusal(await client.post("/api/contacts", json=wrong)) == (422, "invalid")
    assert await listed(client) == ["kim"]

    path = f"/api/contacts/{added.json()['id']}"
    edited = (await client.patch(path, json={"tags": ["c"], "note": "One\nTwo", "doNotMail": True})).json()["contact"]
    assert (edited["tags"], edited["note"], edited["doNotMail"]) == (["c"], "One\nTwo", True)
    history = await every(client, f"{path}/history", limit=1)
    assert [item["change"]["author"] for item in history] == ["admin", "ana", "ana"]
    for _ in range(2):
        assert (await post(client, f"/api/changes/{history[0]['change']['id']}/undo"))["undoneBy"] == "admin"
    restored = (await get(client, path))["contact"]
    assert (restored["tags"], restored["note"], restored["doNotMail"]) == (["a", "b"], None, False)


async def test_bulk_changes_have_one_undo(client, people):
    tagged = await post(client, "/api/contacts/bulk", {"all": True, "addTags": ["VIP"]}, domain="house.example")
    assert (tagged["changed"], tagged["unchanged"]) == (1, 1)
    hidden = await post(client, "/api/contacts/bulk", {"ids": [people["ann"], people["han"], 999], "hide": True})
    assert (hidden["changed"], hidden["gone"], await listed(client, tag="vip")) == (2, 1, ["bob"])
    await undo(client, hidden)
    await undo(client, tagged)
    assert await listed(client, tag="vip") == ["ann"]

    await post(client, "/api/contacts/bulk", {"all": True, "untilId": people["ann"], "organization": "Vale Trust"})
    assert await listed(client, q="vale trust") == ["ann", "fay"]
    for wrong in ({"hide": True}, {"all": True}, {"all": True, "hide": True, "addTags": ["a"]}):
        assert refusal(await client.post("/api/contacts/bulk", json=wrong)) == (422, "invalid")
    assert refusal(await client.post("/api/contacts/bulk?tag=a", json={"ids": [1], "hide": True})) == (422, "invalid")


async def test_hiding_a_domain_takes_its_subdomains_and_no_lookalike(client, people):
    assert (await post(client, "/api/hidden", {"pattern": "@House.example"}))["addresses"] == 2
    await post(client, "/api/hidden", {"pattern": "emi@verlag.example"})
    assert await listed(client, q="house") == ["cyd"]
    hidden = [item for item in await every(client, "/api/hidden", limit=1) if item["reason"] == "team"]
    assert [(item["pattern"], item["addresses"], item["author"]) for item in hidden] == [
        ("emi@verlag.example", 1, "admin"),
        ("@house.example", 2, "admin"),
    ]
    refused = await client.post("/api/contacts", json={"email": "ann@house.example"})
    assert (refused.status_code, refused.json()["contact"]) == (409, None)
    assert refusal(await client.delete("/api/hidden/ann@house.example")) == (409, "conflict")
    assert (await client.delete("/api/hidden/@house.example")).json() == {"addresses": 2}


async def add_namesakes(client, database):
    await claimed(database, "kim@acme.example", 1, name="Kim Lee", organization="Acme", phone="+12025550143 work")
    await claimed(database, "kim@globex.example", 2, name="Kim J. Lee", organization="Globex", title="Editor")
    await claimed(database, "kim@initech.example", 3, name="Lee Kim", title="Counsel")
    return [await contact_id(client, f"kim@{domain}") for domain in ("acme", "globex", "initech")]


async def test_the_preview_is_what_the_merge_gives(client, database):
    acme, globex, initech = await add_namesakes(client, database)
    for kept, other in ((initech, globex), (acme, initech)):
        preview = await get(client, f"/api/contacts/{kept}/merge/{other}")
        merged = (await post(client, f"/api/contacts/{kept}/merge", {"id": other}))["contact"]
        assert preview == {key: merged[key] for key in preview}
        chosen = await client.patch(f"/api/contacts/{kept}", json={"mainEmail": "kim@globex.example"})
        assert chosen.json()["contact"]["organization"] == "Globex"
    assert preview["email"] == "kim@acme.example"


async def test_not_the_same_is_remembered_follows_a_merge_and_can_be_undone(client, database):
    async def suggested():
        return [{c["id"] for c in group["contacts"]} for group in await every(client, "/api/contacts/duplicates")]

    acme, globex, initech = await add_namesakes(client, database)
    first = await post(client, "/api/contacts/distinct", {"ids": [globex, acme]})
    assert await post(client, "/api/contacts/distinct", {"ids": [acme, globex]}) == {"changeId": None}
    assert [c["id"] for c in (await get(client, f"/api/contacts/{acme}"))["likelyDuplicates"]] == [initech]
    assert await suggested() == [{acme, globex, initech}]
    await post(client, f"/api/contacts/{initech}/merge", {"id": globex})
    assert await suggested() == []
    (decision,) = await every(client, "/api/contacts/distinct")
    assert (decision["author"], {c["id"] for c in decision["contacts"]}) == ("admin", {acme, initech})
    await undo(client, first)
    assert await suggested() == [{acme, initech}]


async def test_decided_names_leave_no_gap_in_a_page(client, database):
    for name in ("Ada Ash", "Bo Birch", "Cy Cedar", "Di Dogwood"):
        pair = [{"email": f"{name[0]}@{domain}.example", "name": name} for domain in ("one", "two")]
        ids = [(await post(client, "/api/contacts", contact))["id"] for contact in pair]
        if name[0] in "AB":
            await post(client, "/api/contacts/distinct", {"ids": ids})
    async with database.reading() as connection:
        assert [group.key for group in await duplicates.groups(connection, "", 1)] == ["cedar cy"]
