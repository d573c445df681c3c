"""What the release with stored format 1 stored opens whole. That release itself wrote `curated-1.backup`, and beside it
its contacts and a follower's checkpoint."""

import json

import pytest

from gmail_ingest.settings.loading import load_settings
from gmail_ingest.store import backup
from gmail_ingest.store.postgres import schema
from gmail_ingest.store.postgres.database import open_database
from tests.support.letters import letter
from tests.support.released import RELEASED
from tests.support.waiting import wait_for

BACKUP = RELEASED / "curated-1.backup"
STORED = json.loads((RELEASED / "curated-1.json").read_text())
KIM = "kim@acme.example"


@pytest.fixture(params=["database", "backup"])
async def stored(request, program, environment):
    if request.param == "backup":
        program.run("restore", BACKUP)
        return
    async with open_database(load_settings(environment), create=True) as database:
        connection = await database.connect()
        await schema.migrate(connection, 1)
        async with connection.transaction():
            with BACKUP.open("rb") as file:
                await backup._load(connection, file, backup.read_manifest(file))
        await connection.execute("CREATE VIEW operators_own AS SELECT email FROM contacts")
        await connection.close()


@pytest.mark.empty_database
async def test_format_1_opens_whole_and_gains_the_new_readings(stored, gmail, program, sql):
    opened = program.contacts("--include-bounced")
    assert {email: {key: opened[email][key] for key in old} for email, old in STORED["contacts"].items()} == STORED[
        "contacts"
    ]
    assert (opened.keys(), opened[KIM]["domain"]) == (STORED["contacts"].keys(), "acme.example")
    bounced = {email for email, contact in opened.items() if contact["bounced"]}
    assert set() < bounced <= set(program.run("contacts", "do-not-mail", "--format", "txt").stdout.split())
    assert "no_sender" in program.run("dlq", "list").stdout
    texts = await sql.fetch("SELECT * FROM message_texts ORDER BY 1")

    for sender in ("Eve Moss <eve@erased.example>", "New Comer <new@acme.example>"):
        gmail.mailbox.add(letter(sender, subject="Since the upgrade"), [gmail.rep])
    await sql.execute("DELETE FROM mailboxes")  # This stand-in is not the one that the ledger's ids came from.
    daemon = program.start(OWN_ADDRESSES="ourteam.example")
    wait_for(lambda: daemon.events("stored_mail_reread") and daemon.total("processed") == 2)

    now = program.contacts("--include-bounced")
    assert now.keys() - opened.keys() == {"new@acme.example"}
    assert now["new@acme.example"]["id"] > max(contact["id"] for contact in opened.values())
    for key in ("id", "emails", "phones", "title", "bounced", "firstSeen"):
        assert {email: now[email][key] for email in opened} == {email: old[key] for email, old in opened.items()}
    assert now["bo@ngauges.example"]["name"] == "Robert Chen"
    assert now["sam@ngauges.example"]["organization"] == "National Gauges Inc."
    assert [now["info@orrforohio.example"][key] for key in ("name", "organization")] == [
        "Orr for Ohio",
        "Friends of Dana Orr",
    ]
    assert [tuple(row) for row in await sql.fetch("SELECT name, issues FROM publications")] == [("Orr for Ohio", 3)]
    assert (await sql.fetch("SELECT * FROM message_texts ORDER BY 1"))[: len(texts)] == texts

    followed = daemon.get("/api/contacts", updatedSince="1970-01-01", cursor=STORED["checkpoint"])["items"]
    changed = {email for email in now if now[email] != opened.get(email)}
    assert {item["email"] for item in followed} == changed != set(now)

    program.run("contacts", "unmerge", "kim@home.example")
    home = program.contacts()["kim@home.example"]
    assert (home["emails"], home["title"]) == (["kim@home.example", "k.lee@gmail.com"], "Chief of Staff")


@pytest.mark.empty_database
@pytest.mark.parametrize("stored", ["database"], indirect=True)
async def test_a_merged_contacts_edited_phones_still_replace_those_of_all_its_addresses(stored, program, sql):
    bo, ana = "bo@ngauges.example", "ana@ngauges.example"
    edit = json.dumps([["phone", "+12025550177", "", 4, 3, "edit", "", 1, 0]])
    kept = await sql.fetchval("UPDATE addresses SET edits = $1 WHERE key = $2 RETURNING id", edit, bo)
    await sql.execute("UPDATE addresses SET merged_into = $1, merged_via = $1 WHERE key = $2", kept, ana)
    program.run("contacts", "tag", "vip", bo)
    assert program.contacts()[bo]["phones"] == ["+12025550177"]
    program.run("contacts", "unmerge", ana)
    assert program.contacts()[ana]["phones"] == ["+12025550111"]
