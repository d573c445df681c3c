"""`import`, as users run it."""

import io
import os
import pty
import signal
import subprocess
import tarfile
import zipfile

import pytest

from tests.support.letters import NO_SENDER, letter, numbered, signed
from tests.support.program import COMMAND, log_events
from tests.support.takeout import takeout
from tests.support.waiting import wait_for

DATE = "Tue, 05 Mar 2024 10:00:00 +0000"


MAILBOX = takeout(
    ("Inbox,Reps", letter(date=DATE)),
    ("Archived,reps", NO_SENDER),
    ("Reps,Spam", numbered(1)),
    ("Entwürfe,Reps", numbered(2)),
    ("Inbox,Family", numbered(3)),
    ("Reps,Sent", letter("Ann Ray <ann@alias.example>", to="kim@acme.example")),
)


def run_import(program, *arguments, status=0):
    done = program.run("import", "--source", "rep", *arguments, status=status)
    done.summary = next(iter(log_events(done.stderr, "ingestion_batch_complete")), None)
    return done


def pack(path):
    members = {"Takeout/Mail/All mail.mbox": MAILBOX, "Takeout/archive_browser.html": b"<html>"}
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in members.items():
                archive.writestr(name, content)
    elif path.suffix == ".tgz":
        with tarfile.open(path, "w:gz") as archive:
            for name, content in members.items():
                (info := tarfile.TarInfo(name)).size = len(content)
                archive.addfile(info, io.BytesIO(content))
    else:
        path.write_bytes(MAILBOX)
    return path


@pytest.mark.parametrize("name", ["all.mbox", "takeout.zip", "takeout.tgz"])
async def test_takes_one_labels_mail_and_a_second_import_adds_nothing(program, tmp_path, sql, name):
    first = run_import(program, "--label", "REPS", pack(tmp_path / name))
    figures = {"status": "success", "found": 3, "processed": 2, "quarantined": 1, "skipped": 2, "added": 1}
    assert first.summary.items() >= figures.items()
    assert list(program.contacts()) == ["kim@acme.example"]
    second = run_import(program, "--label", "Reps", name).summary
    assert (second["found"], second["added"], second["quarantined"]) == (0, 0, 0)
    assert await sql.fetchval("SELECT count(*) FROM dead_letters") == 1
    assert await sql.fetchval("SELECT count(*) FROM ingestion_runs WHERE trigger = 'import'") == 2


@pytest.mark.empty_database
def test_a_whole_mailbox_is_not_stored_unasked(program, tmp_path):
    assert "1  Family" in run_import(program, pack(tmp_path / "all.mbox"), status=2).stderr
    assert "Nothing is stored" in program.run("contacts", "export", status=1).stderr
    assert "Family" in run_import(program, "--label", "Famly", "all.mbox", status=2).stderr
    assert run_import(program, "--all-labels", "all.mbox").summary["added"] == 2


def test_on_a_terminal_it_asks_for_the_label_and_shows_progress(program, tmp_path):
    ours, theirs = pty.openpty()
    process = subprocess.Popen(
        [*COMMAND, "import", "--source", "rep", pack(tmp_path / "all.mbox")],
        env=os.environ | program.environment | {"TERM": "xterm"},
        cwd=tmp_path,
        **dict.fromkeys(("stdin", "stdout", "stderr"), theirs),
    )
    os.close(theirs)
    os.write(ours, b"family\n")
    screen = b""
    while b"Added" not in screen:
        screen += os.read(ours, 9999)
    assert process.wait(30) == 0
    assert b"1 messages, " in screen
    assert list(program.contacts()) == ["pat3@acme.example"]


def test_a_dry_run_shows_what_would_be_added_and_stores_nothing(program, environment, tmp_path):
    del environment["DATABASE_URL"]
    shown = run_import(program, "--dry-run", "--all-labels", pack(tmp_path / "all.mbox")).stdout
    assert "+ kim@acme.example  Kim Lee" in shown
    assert "Would add 4 messages and 2 contacts" in shown
    assert not (tmp_path / "state").exists()
    run_import(program, "--label", "Family", "all.mbox")
    assert "Would add 3 messages and 1 contact;" in run_import(program, "--dry-run", "--all-labels", "all.mbox").stdout


async def test_import_and_polling_agree_on_a_message_but_a_reused_id_hides_nothing(program, gmail, tmp_path, sql):
    same_id = {"message_id": "<1@acme.example>", "date": DATE}
    both = letter(body="Hello.\nFrom here on it is the same.\n", **same_id)
    gmail.mailbox.add(both, [gmail.rep])
    program.run("run", "--once")
    (tmp_path / "reps.mbox").write_bytes(takeout(("Reps", both), ("Reps", signed(**same_id))))
    assert run_import(program, "reps.mbox").summary["found"] == 1
    gmail.mailbox.add(signed(**same_id), [gmail.rep])
    program.run("run", "--once")
    assert await sql.fetchval("SELECT count(*) FROM messages") == 2


@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_import_resumes(program, tmp_path, interruption):
    template = numbered(12345)
    mail = (("Reps", template.replace(b"12345", b"%d" % number) if number else NO_SENDER) for number in range(3000))
    (tmp_path / "reps.mbox").write_bytes(takeout(*mail))
    with (log := tmp_path / "log").open("w") as errors:
        command = [*COMMAND, "import", "--source", "rep", "reps.mbox"]
        process = subprocess.Popen(command, env=os.environ | program.environment, cwd=tmp_path, stderr=errors)
    wait_for(lambda: "message_quarantined" in log.read_text())
    process.send_signal(interruption)
    assert process.wait(30) != 0
    assert "Traceback" not in log.read_text()
    assert 0 < run_import(program, "reps.mbox").summary["found"] < 3000
    assert len(program.contacts()) == 2999


@pytest.mark.parametrize(
    ("name", "content", "status", "cause"),
    [
        ("cut.zip", b"PK\x03\x04 and no more", 1, "download it again"),
        ("cut.tgz", None, 1, "download it again"),
        ("contacts.csv", b"name,email\n", 2, "is not mail"),
        ("mac.mbox", MAILBOX.replace(b"\n", b""), 2, "CR alone"),
        ("empty.mbox", b"", 2, "hold no mail"),
    ],
)
def test_a_wrong_file_is_named(program, tmp_path, name, content, status, cause):
    (tmp_path / name).write_bytes(pack(tmp_path / "whole.tgz").read_bytes()[:-150] if content is None else content)
    assert cause in run_import(program, "--all-labels", name, status=status).stderr


@pytest.mark.parametrize("name", ["takeout.zip", "takeout.tgz"])
@pytest.mark.empty_database
def test_nothing_of_an_archive_with_a_wrong_checksum_is_stored(program, tmp_path, name):
    content = bytearray(pack(tmp_path / name).read_bytes())
    content[content.index(b"PK\x01\x02") + 16 if name.endswith("zip") else -8] ^= 1
    (tmp_path / name).write_bytes(content)
    assert "download it again" in run_import(program, "--label", "Reps", name, status=1).stderr
    assert "Nothing is stored" in program.run("contacts", "export", status=1).stderr


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("ours.vcf", b"BEGIN:VCARD\r\nVERSION:3.0\r\nEMAIL:kim@acme.example\r\nEND:VCARD\r\n"),
        ("ours.txt", b"\xef\xbb\xbf\r\nbegin:vcard\r\nEMAIL:kim@acme.example\r\nend:vcard\r\n"),
        ("OURS.VCF", "BEGIN:VCARD\r\n".encode("utf-16")),
        ("ours.csv", b"Name: first and last,Email\r\nKim Lee,kim@acme.example\r\n"),
        ("ours.xlsx", b"PK\x03\x04"),
        ("folder/ours.csv", b"name,email\n"),
    ],
)
@pytest.mark.empty_database
def test_a_list_of_contacts_is_sent_to_its_own_command(program, tmp_path, name, content):
    (tmp_path / "folder").mkdir()
    (tmp_path / name).write_bytes(content)
    (tmp_path / "one.eml").write_bytes(letter())
    assert "contacts import" in run_import(program, "--all-labels", "one.eml", name.split("/")[0], status=2).stderr
    assert "Nothing is stored" in program.run("contacts", "export", status=1).stderr


def test_gmails_own_labels_are_known_in_any_language(program, tmp_path):
    unwanted = ("Pourriel", "Roskaposti", "Koncepty", "Ανεπιθύμητα", "پیش\u200cنویس\u200cها", "TASLAKLAR")
    mail = [(f"Reps,{label}", numbered(number)) for number, label in enumerate(unwanted)]
    sent = letter("Ann Ray <ann@alias.example>", to="kim@acme.example")
    (tmp_path / "all.mbox").write_bytes(takeout(*mail, ("Reps,Odesláno", sent), ("Reps", letter())))
    assert run_import(program, "--label", "Reps", "all.mbox").summary["skipped"] == len(unwanted)
    assert list(program.contacts()) == ["kim@acme.example"]


def test_spam_that_is_asked_for_by_name_is_taken(program, tmp_path):
    mail = (("Spam", numbered(1)), ("Spam,Drafts", numbered(2)), ("Inbox", numbered(3)))
    (tmp_path / "all.mbox").write_bytes(takeout(*mail))
    run_import(program, "--label", "spam", "all.mbox")
    assert list(program.contacts()) == ["pat1@acme.example"]
