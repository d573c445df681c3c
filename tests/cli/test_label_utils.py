import json

import pytest

from gmail_labels.standin import Fault


@pytest.fixture
def database_url():
    return ""


def test_the_table_marks_the_feeds_and_creates_nothing(program, gmail, tmp_path):
    gmail.mailbox.add(b"x", [gmail.rep])
    gmail.mailbox.create_label("Odd\x1b[2J")
    output = program.run("label-utils", NEWSLETTER_LABEL_ID="NEWSLETTERS").stdout
    rows = [line.split() for line in output.splitlines()]
    assert rows[1] == [gmail.newsletter, "Newsletters", "0", "newsletter"]
    assert rows[3] == [gmail.rep, "Representatives", "1", "rep"]
    assert "\x1b" not in output and not (tmp_path / "state").exists()


def test_json_without_label_settings_and_despite_a_passing_fault(program, gmail):
    gmail.fail(Fault.PRECONDITION_FAILED, method="labels.get", times=2)
    labels = json.loads(program.run("label-utils", "--json", REP_LABEL_ID="", NEWSLETTER_LABEL_ID="").stdout)
    assert labels[0] == {"id": gmail.newsletter, "name": "Newsletters", "messageCount": 0, "system": False, "feeds": []}
    assert len(labels) == len(gmail.mailbox.label_names)


def test_an_unknown_label_is_noted_beside_the_list(program, gmail):
    done = program.run("label-utils", REP_LABEL_ID="Reps")
    assert "Representatives" in done.stdout and 'REP_LABEL_ID: Gmail has no label "Reps"' in done.stderr


def test_without_a_token_it_says_what_to_do(program, gmail):
    assert "gmail-ingest auth" in program.run("label-utils", status=2, GMAIL_TOKEN_FILE="").stderr
    assert (gmail.calls, gmail.token_requests) == ([], 0)
