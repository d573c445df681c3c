"""Finding, correcting, following and exporting contacts."""

import asyncio
import json

import pytest
from structlog.testing import capture_logs

from gmail_ingest.base.sources import Source
from gmail_ingest.store.contacts import listing
from gmail_ingest.store.postgres import searching
from tests.support.letters import letter, numbered, signed
from tests.support.storing import all_contacts, take_in
from tests.support.waiting import eventually
from tests.web.serving import add_user, contact_id, every, get, refusal


@pytest.mark.parametrize("nearby", [0, 2, 6000], ids=["by the index", "by reading all", "by nearby rows"])
async def test_search(client, database, monkeypatch, nearby):
    monkeypatch.setattr(searching, "NEARBY_ROWS", nearby)
    monkeypatch.setattr(listing, "COMMON_SHARE", int(nearby == 0))
    await take_in(database, signed())
    await take_in(database, letter("Søren O'Müller <soren_o@fjord.example>"))
    await take_in(database, letter("山田 花子 <hanako@minato.example>"), source=Source.NEWSLETTER)

    async def found(q="", **filters):
        return [c["email"][:3] for c in await every(client, "/api/contacts", q=q, limit=1, **filters)]

    for q in ("KIM", "Lee, Kim", "orpora", "Kim <kim@acme.example>", "k ee", "0143", "e 43", "kim 555-0143"):
        assert await found(q) == ["kim"], q
    for q in ("(202) 555-0143", "+1 202.555.0143", "001 202 555 0143", "202–555–0143"):
        assert await found(q) == ["kim"], q
    for q in ("soren", "SØR", "o’muller", "ü", "_", "j"):
        assert await found(q) == ["sor"], q
    assert await found("花") == await found("山田") == await found(feed="newsletter") == ["han"]
    assert await found() == await found("e") == await found("example") == ["han", "sor", "kim"]
    for q in ("%", "\\", "zq", "kim soren", "k_m"):
        assert await found(q) == [], q
    assert await found("acme", kind="person") == ["kim"]
    assert (
        await found("acme", kind="organization")
        == await found(bounced="only")
        == await found(changedSince="2999-01-01")
        == []
    )


async def test_evidence_edits_merges_and_erasure(client, database):
    first = await take_in(database, signed(title="Press Secretary"), day=1)
    await take_in(database, signed(title="Policy Director"), day=2)
    await take_in(database, letter("Kim Lee <kim@home.example>"), day=3)
    path = f"/api/contacts/{await contact_id(client, 'kim@acme')}"
    opened = await get(client, path)
    title = opened["fields"]["title"]
    assert [witness["value"] for witness in title["current"]] == ["Policy Director"]
    assert [(w["value"], w["messageId"]) for w in title["history"]] == [("Press Secretary", first.message_id)]
    (twin,) = opened["likelyDuplicates"]
    assert [group["total"] for group in await every(client, "/api/contacts/duplicates")] == [2]

    with capture_logs() as logs:
        edited = (await client.patch(path, json={"title": None, "phones": ["202 555 0199"]})).json()["contact"]
        assert (edited["title"], edited["phones"], edited["name"]) == (None, ["+12025550199"], "Kim Lee")
        assert refusal(await client.patch(path, json={"name": "K", "phones": ["12"]})) == (422, "invalid")
        reverted = (await client.patch(path, json={"revert": ["title"]})).json()["contact"]
        assert (reverted["title"], reverted["name"]) == ("Policy Director", "Kim Lee")

        assert len((await client.post(f"{path}/merge", json={"id": twin["id"]})).json()["addresses"]) == 2
        assert len(await every(client, f"{path}/messages", limit=2)) == 3
        assert (await client.get(f"/contacts/{twin['id']}")).headers["location"] == path.removeprefix("/api")
        assert refusal(await client.post(f"{path}/unmerge", json={"email": "x@y.example"})) == (409, "conflict")
        await client.post(f"{path}/unmerge", json={"email": twin["email"]})

        assert (await client.delete(path)).json() == {"addresses": ["kim@acme.example"], "messages": 2}
    assert refusal(await client.get(path)) == (404, "not_found")
    assert list(await all_contacts(database)) == ["kim@home.example"]
    events = ["contact_edited", "contact_edited", "contacts_merged", "merge_undone", "contact_erased"]
    assert [line["event"] for line in logs] == events
    assert "kim" not in str(logs).lower()


async def test_a_follower_misses_nothing_among_concurrent_writers(client, database):
    async def write(number):
        copied = " ".join(f"Press contact: desk{number}x{n}@acme.example\n" for n in range(4))
        await take_in(database, letter(f"Pat Doe <pat{number}@acme.example>", copied), source=Source.NEWSLETTER)
        path = f"/api/contacts/{await contact_id(client, f'pat{number}@')}"
        await client.patch(path, json={"title": f"Aide {number}"})
        if number % 3 == 0:
            await client.post(f"{path}/merge", json={"email": f"desk{number}x0@acme.example"})
        if number % 4 == 0:
            await client.delete(path)

    writers = asyncio.gather(*map(write, range(12)))
    copy, gone, checkpoint, last_round = {}, set(), "", False
    while True:
        page = await get(client, "/api/contacts", updatedSince="1970-01-01", cursor=checkpoint, limit=3)
        for item in page["items"]:
            if (status := item.pop("status")) == "active":
                copy[item["id"]] = item
            else:
                copy.pop(item["id"], None)
                gone.add(status)
        checkpoint = page["checkpoint"]
        if last_round and not page["nextCursor"]:
            break
        last_round = writers.done()
    await writers
    assert copy == {contact["id"]: contact for contact in (await all_contacts(database)).values()}
    assert (len(copy) > 40, gone) == (True, {"merged", "erased"})
    latest = max(contact["updatedAt"] for contact in copy.values())
    assert (await client.get(f"/api/contacts?updatedSince={latest}")).json()["items"]  # with its + unescaped
    assert refusal(await client.get("/api/contacts?updatedSince=2020-01-01&kind=person")) == (422, "invalid")


async def test_an_export_follows_the_search_and_leaves_bounces_out(client, database):
    for number in (1, 2, 21):
        await take_in(database, numbered(number))
    bounce = letter("mailer-daemon@mail.example", "550 5.1.1 user unknown", x_failed_recipients="pat21@acme.example")
    await take_in(database, bounce, day=1)

    async def exported(**filters):
        response = await client.get("/api/contacts/export", params={"format": "jsonl", "q": "pat2", **filters})
        return [json.loads(line)["email"] for line in response.text.splitlines()]

    assert await exported() == ["pat2@acme.example"]
    assert await exported(bounced="include") == ["pat2@acme.example", "pat21@acme.example"]
    await client.post(f"/contacts/{await contact_id(client, 'pat21')}/mark", data={"state": "working"})
    assert len(await exported()) == 2
    assert (await client.get("/api/contacts/export?q=nobody")).content.startswith(b"\xef\xbb\xbfemail,")


async def test_an_abandoned_export_frees_its_connection(client, database, sql):
    await take_in(database, signed())
    await sql.execute(
        """
        INSERT INTO profiles SELECT n, status, NULL, card || jsonb_build_object('address', repeat('x', 20000)),
                                    NULL, created_at, updated_at
        FROM profiles, generate_series(2, 3000) AS n;
        INSERT INTO contact_index SELECT (jsonb_populate_record(one, jsonb_build_object('contact_id', n))).*
        FROM contact_index AS one, generate_series(2, 3000) AS n
        """
    )

    async def holding(number):
        held = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND xact_start IS NOT NULL"
        return await sql.fetchval(f"{held} AND pid <> pg_backend_pid() AND backend_type = 'client backend'") == number

    async with client.stream("GET", "/api/contacts/export"), client.stream("GET", "/api/contacts/export"):
        assert await holding(2)
        assert refusal(await client.get("/api/contacts/export")) == (409, "conflict")
    await eventually(lambda: holding(0), 5)
    assert (await client.get("/api/contacts/export?q=nobody")).status_code == 200


@pytest.mark.parametrize("name", ["Harbor Notes", "Pia Orr", "Dana from Harbor"])
async def test_a_publishers_changing_addresses_are_merged_and_parted_in_one_step(client, database, name):
    for word in ("spring", "news", "budget-vote"):
        await take_in(database, letter(f"{name} <{word}@harbornotes.example>"), source=Source.NEWSLETTER)
    ids = [contact["id"] for contact in await every(client, "/api/contacts")]
    assert "Merge these 3" in (await client.get("/contacts/duplicates")).text
    await client.post("/contacts/merge", data={"ids": ids, "keep": ids[0]})
    assert [len(contact["emails"]) for contact in await every(client, "/api/contacts")] == [3]
    (change,) = await every(client, "/api/activity", type="edited")
    assert change["detail"] == "merged 3 contacts"
    await client.post(f"/api/changes/{change['id']}/undo")
    assert [contact["id"] for contact in await every(client, "/api/contacts")] == ids


@pytest.mark.parametrize("pattern", ["kim@acme.example", "@acme.example"])
async def test_an_admin_can_erase_a_hidden_contact(client, database, pattern):
    await take_in(database, signed())
    home = f"/contacts/{await contact_id(client, 'kim')}"
    await client.post("/api/hidden", json={"pattern": pattern})
    assert f'href="{home}/erase"' in (await client.get(home, follow_redirects=True)).text
    assert "kim@acme.example" in (await client.get(f"{home}/erase")).raise_for_status().text.replace("<wbr>", "")
    editor = await add_user(client, "ed", "editor")
    assert "/erase" not in (await client.get(home, headers=editor, follow_redirects=True)).raise_for_status().text
