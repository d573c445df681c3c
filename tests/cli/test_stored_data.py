"""`extract`, `contacts`, `messages`, `dlq` and `reprocess`."""

import json
from datetime import UTC, datetime

import pytest

from tests.support.ingestion import fetches
from tests.support.letters import NO_SENDER, letter, signed

KIM, BO = "kim@acme.example", "bo@globex.example"


@pytest.fixture
def ingested(gmail, program):
    ids = {
        KIM: gmail.mailbox.add(signed(), [gmail.rep]),
        BO: gmail.mailbox.add(letter(f"Kim Lee <{BO}>"), [gmail.newsletter]),
        None: gmail.mailbox.add(NO_SENDER, [gmail.rep]),
    }
    program.run("run", "--once")
    return ids


def test_extract_prints_a_line_for_each_message(program, tmp_path):
    (folder := tmp_path / "mail").mkdir()
    (folder / "a.eml").write_bytes(b"From kim@acme.example Sat Jan  2 10:00:00 2027\n" + signed())
    (folder / "b.eml").write_bytes(NO_SENDER)
    (folder / "notes.txt").write_text("Not mail.")
    good, bad = map(json.loads, program.run("extract", "mail", DATABASE_URL="").stdout.splitlines())
    assert (good["file"], good["from"]) == ("mail/a.eml", KIM)
    wanted = {"email": KIM, "kind": "person", "name": "Kim Lee", "title": "Press Secretary", "phones": ["+12025550143"]}
    assert good["contacts"][0].items() >= wanted.items()
    assert bad == {"file": "mail/b.eml", "from": None, "contacts": [], "error": "no_sender"}
    assert not (tmp_path / "state").exists()


def test_export_filters(ingested, program):
    assert set(program.contacts("--feed", "newsletter")) == {BO}
    assert set(program.contacts("--kind", "person", "--changed-since", "2001-01-01")) == {KIM, BO}
    assert program.contacts("--changed-since", "2999-01-01T00:00Z") == {}
    assert set(program.contacts(OWN_ADDRESSES="globex.example")) == {KIM}
    assert program.run("contacts", "export", "--kind", "organization").stdout.startswith("\ufeffemail,")


def test_edit_merge_and_undo(ingested, program):
    assert BO in program.run("contacts", "duplicates").stdout
    program.run("contacts", "edit", KIM, "title", "Chief", "of", "Staff")
    program.run("contacts", "merge", KIM, BO)
    program.run("reprocess")
    assert [(c["title"], c["emails"]) for c in program.contacts().values()] == [("Chief of Staff", [KIM, BO])]
    program.run("contacts", "unmerge", BO)
    assert set(program.contacts()) == {KIM, BO}


def test_erase_asks_first_and_forget_takes_a_gmail_id(ingested, program):
    assert "--yes" in program.run("contacts", "erase", KIM, status=2).stderr
    program.run("contacts", "erase", "--yes", KIM)
    program.run("messages", "forget", ingested[BO])
    assert "No stored message" in program.run("messages", "forget", "nonsense", status=1).stderr
    assert program.contacts() == {}


def test_a_dead_letter_is_listed_retried_and_discarded_for_good(ingested, program, gmail):
    assert "1 still quarantined" in program.run("dlq", "retry", "--all").stdout
    entry = json.loads(program.run("dlq", "list", "--json").stdout)
    assert (entry["reason_code"], entry["attempts"], entry["gmail_id"]) == ("no_sender", 2, ingested[None])
    program.run("dlq", "discard", status=2)
    program.run("dlq", "discard", entry["id"])
    gmail.mailbox.unlabel(ingested[None], gmail.rep)
    gmail.mailbox.label(ingested[None], gmail.rep, gmail.newsletter)
    program.run("run", "--once")
    assert "Nothing is quarantined" in program.run("dlq", "list").stdout
    assert len(fetches(gmail)) == 3


def test_retention_drops_old_text_and_reprocess_keeps_its_contacts(gmail, program):
    gmail.mailbox.add(signed(), [gmail.rep], datetime(2020, 1, 1, tzinfo=UTC))
    gmail.mailbox.add(letter(BO), [gmail.rep])
    program.run("run", "--once", RAW_RETENTION_DAYS="30")
    assert program.run("reprocess").stdout.startswith("Read 1 message again")
    assert program.contacts()[KIM]["title"] == "Press Secretary"
