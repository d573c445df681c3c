"""Organizations, and the addresses that must not be mailed, by API and command."""

import json

from gmail_ingest.store.contacts import hiding
from tests.support.curating import act, edit, merge, unmerge
from tests.support.erasing import erase
from tests.support.exporting import csv_rows
from tests.support.letters import letter
from tests.support.news import OPT_OUT, add_a_week_of_news, add_issues, bounce, day
from tests.support.storing import all_contacts, claimed, tables_holding, take_in
from tests.web.serving import every, get, refusal


async def organizations(client, **parameters):
    return {item["domain"]: item for item in await every(client, "/api/organizations", **parameters)}


async def barred(client, **parameters):
    items = await every(client, "/api/do-not-mail", limit=2, **parameters)
    assert len({item["email"] for item in items}) == len(items)
    return {item["email"]: item["reason"] for item in items}


async def test_an_organization_has_its_phones_publications_and_last_contact(client, database):
    at_acme = {"organization": "Acme Société"}
    await claimed(database, "al@acme.example", 1, phone=["+12025550100 work", "+12025550111 mobile"], **at_acme)
    await claimed(database, "bo@hq.acme.example", day(1), name="Bo Roy", phone="+12025550100 work", **at_acme)
    await claimed(database, "cy@acme.example", 1, **at_acme)
    await claimed(database, "cy@acme.example", 9, organization="Globex Industries", phone="+12025550122 work")
    await claimed(database, "di@aardvark.example")
    await claimed(database, "ed@gmail.com")
    await add_issues(database, "Acme Weekly", "mail.acme.example", (9, 2))
    await edit(database, "news@mail.acme.example", organization=["Acme Société"])
    assert list(await organizations(client, limit=1)) == ["acme.example", "aardvark.example"]
    assert list(await organizations(client, limit=1, sort="name")) == ["aardvark.example", "acme.example"]
    assert await organizations(client, q="%") == {}
    (listed,) = (await organizations(client, q="SOCIETE")).values()
    acme = await get(client, f"/api/organizations/{listed['id']}")
    assert (acme["name"], acme["contacts"], acme["lastContactName"]) == ("Acme Société", 4, "Bo Roy")
    assert [(phone["number"], phone["contacts"]) for phone in acme["phones"]] == [("+12025550100", 2)]
    assert [publication["name"] for publication in acme["publications"]] == ["Acme Weekly"]


async def test_renaming_and_joining_are_taken_back_exactly(client, database):
    for name in ("acme", "globex", "initech"):
        await claimed(database, f"al@{name}.example", organization=name.title())
    before = await organizations(client)
    acme, globex, _ = (f"/api/organizations/{item['id']}" for item in before.values())
    await client.post(f"{globex}/join", json={"domain": "https://www.Initech.example/about"})
    halfway = await organizations(client)
    joined = (await client.post(f"{acme}/join", json={"domain": "@initech.example"})).json()
    assert (joined["joined"], joined["joinedDomains"]) == ("globex.example", ["globex.example", "initech.example"])
    await client.patch(globex, json={"name": "Umbrella"})
    assert {contact["organization"] for contact in (await all_contacts(database)).values()} == {"Umbrella"}
    assert list(await organizations(client, q="umbrella initech")) == ["acme.example"]
    assert refusal(await client.patch(acme, json={"name": "Other", "seen": ""})) == (409, "conflict")
    assert refusal(await client.post(f"{acme}/join", json={"domain": "globex.example"})) == (422, "invalid")
    assert refusal(await client.post(f"{acme}/join", json={"domain": "nobody.example"})) == (404, "not_found")
    details = [item["detail"] for item in await every(client, "/api/activity", type="edited")]
    assert details[:2] == ["renamed acme.example", "joined globex.example into acme.example"]

    await client.patch(acme, json={"name": None})
    await client.post(f"{acme}/split", json={"domain": "globex.example"})
    assert await organizations(client) == halfway
    assert refusal(await client.post(f"{acme}/split", json={"domain": "initech.example"})) == (409, "conflict")
    await client.post(f"{globex}/split", json={"domain": "initech.example"})
    assert await organizations(client) == before
    assert await organizations(client, q="globex initech") == {}


async def test_a_page_from_before_a_join_does_not_rename_the_other_organization(client, database):
    for name in ("acme", "globex"):
        await claimed(database, f"al@{name}.example", organization=name.title())
    acme, globex = (item["id"] for item in (await organizations(client)).values())
    await client.post(f"/api/organizations/{acme}/join", json={"domain": "globex.example"})
    form = {"name": "Globex Ltd", "seen": ""}
    page = await client.post(f"/organizations/{globex}/rename", data=form, follow_redirects=True)
    assert [item["name"] for item in (await organizations(client)).values()] == ["Acme"]
    assert "nothing was renamed" in page.text


async def test_a_saved_list_names_its_organization(client, database):
    await claimed(database, "al@acme.example", organization="Acme")
    await client.put(
        "/api/lists/Theirs", params={"organizationId": (await organizations(client))["acme.example"]["id"]}
    )
    assert "<bdi>of Acme</bdi>" in (await client.get("/contacts?list=Theirs")).text


async def test_each_page_says_that_mail_is_being_read_again(client, database, sql):
    await add_a_week_of_news(database)
    await sql.execute("INSERT INTO rereading (after_id, until_id) VALUES (0, 9)")
    for path in (
        "/",
        "/contacts/do-not-mail",
        "/organizations",
        "/organizations/1",
        "/publications",
        "/publications/1",
    ):
        assert "This is not complete yet" in (await client.get(path)).raise_for_status().text, path


async def test_an_erased_person_is_in_no_organization(client, environment, database, sql):
    await take_in(database, letter("Kim Leeward <kim@leeward.example>"))
    await take_in(database, letter("Al Roy <al@acme.example>"))
    acme = f"/api/organizations/{(await organizations(client))['acme.example']['id']}"
    (await client.post(f"{acme}/join", json={"domain": "leeward.example"})).raise_for_status()
    assert "organizations" in await tables_holding(sql, "leeward")
    await erase(environment, database, "kim@leeward.example")
    assert await tables_holding(sql, "leeward") == set()


async def test_every_address_not_to_mail_is_listed_once(client, database):
    await add_a_week_of_news(database)
    await take_in(database, bounce("max@acme.example"), day(1))
    await take_in(database, bounce("stranger@globex.example"), day(1))
    await take_in(database, letter("Max Roth <max@home.example>"), day(50))
    await take_in(database, letter("Ned Cole <ned@home.example>"), day(50))
    await merge(database, "max@home.example", "max@acme.example")
    await merge(database, "ned@acme.example", "ned@home.example")
    await edit(database, "ola@globex.example", do_not_mail=["yes"], name=["=Øla"])
    everyone = {
        "max@acme.example": "opted_out",
        "max@home.example": "opted_out",
        "ola@globex.example": "team",
        "lee@acme.example": "left",
        "ned@acme.example": "bounced",
        "stranger@globex.example": "bounced",
    }
    assert await barred(client) == everyone
    assert set(await barred(client, reason="bounced")) == {
        "max@acme.example",
        "ned@acme.example",
        "stranger@globex.example",
    }
    assert list(await barred(client, q="PARK @acme")) == ["lee@acme.example"]
    rows = {row["email"]: row for row in csv_rows((await client.get("/api/do-not-mail/export")).content)}
    assert {email: row["reason"] for email, row in rows.items()} == everyone
    assert (rows["max@home.example"]["evidence"], rows["max@home.example"]["detail"]) == (OPT_OUT, "max@acme.example")
    assert (rows["ola@globex.example"]["name"], rows["ola@globex.example"]["by"]) == ("'=Øla", "ana")

    await unmerge(database, "max@acme.example")
    await edit(database, "ola@globex.example", do_not_mail=[])
    await act(database, hiding.hide, ["@acme.example"])
    del everyone["max@home.example"], everyone["ola@globex.example"]
    assert await barred(client) == everyone
    assert {item["contactId"] for item in await every(client, "/api/do-not-mail", q="max")} == {None}


async def test_the_commands(program, database):
    await add_a_week_of_news(database)
    addresses = program.run("contacts", "do-not-mail", "--format", "txt").stdout
    assert addresses == "ned@acme.example\nmax@acme.example\nlee@acme.example\n"
    assert OPT_OUT in program.run("contacts", "do-not-mail", "--reason", "opted_out").stdout
    types = [json.loads(line)["type"] for line in program.run("activity", "--json").stdout.splitlines()]
    assert types == ["added", "bounced", "opted_out", "left", "moved"]
    assert "Acme Corporation → Globex" in program.run("activity", "--type", "moved").stdout
    assert program.run("publications").stdout.splitlines()[1].split()[:4] == ["Acme", "Weekly", "5", "weekly"]
    program.run("organizations", "join", "acme.example", "globex.example")
    program.run("organizations", "rename", "acme.example", "Acme", "Group")
    assert (await all_contacts(database))["ola@globex.example"]["organization"] == "Acme Group"
    assert "acme.example globex.example" in program.run("organizations", "list", "-q", "group").stdout
    program.run("organizations", "split", "globex.example")
    program.run("organizations", "rename", "acme.example", "--revert")
    assert "Group" not in program.run("organizations", "list", "--json").stdout
