import socket

import pytest

from gmail_ingest.cli.doctor import lines_misread_by_systemd


def marked(verdict, done):
    """Each finding with this verdict, by subject."""
    return {line[9:29].strip(): line[30:] for line in done.stdout.splitlines() if line.startswith(verdict)}


def test_a_sound_first_set_up_passes_and_creates_nothing(program, gmail, tmp_path):
    gmail.mailbox.add(b"x", [gmail.rep])
    sound = marked("ok", program.run("doctor", DATABASE_URL=""))
    assert "owner@team.example" in sound["Sign-in"] and "1 message" in sound["REP_LABEL_ID"]
    assert "first run" in sound["Database"] and not (tmp_path / "state").exists()


@pytest.mark.empty_database
async def test_an_empty_database_stays_empty(program, gmail, sql):
    assert "first run" in marked("ok", program.run("doctor"))["Database"]
    assert await sql.fetchval("SELECT count(*) FROM pg_tables WHERE schemaname = 'public'") == 0


@pytest.mark.empty_database
async def test_a_database_from_a_newer_release(program, gmail, sql):
    await sql.execute("CREATE TABLE schema_versions AS SELECT 9999 AS version")
    assert "newer gmail-ingest" in marked("problem", program.run("doctor", status=1))["Database"]


def test_every_problem_is_reported_at_once(program, gmail, database_url, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as stranger:
        done = program.run(
            "doctor",
            status=1,
            STATE_DIRECTORY=str(tmp_path / "token.json" / "state"),
            REP_LABEL_ID="Reps",
            DATABASE_URL=database_url.replace("/test_", "/absent_"),
            ADMIN_LISTEN=f"127.0.0.1:{stranger.getsockname()[1]}",
        )
    problems = marked("problem", done)
    assert "STATE_DIRECTORY" in problems["State folder"] and "Representatives" in problems["REP_LABEL_ID"]
    assert "DATABASE_URL" in problems["Database"] and "ADMIN_LISTEN" in problems["Console"]
    assert "4 problems" in done.stderr and "NEWSLETTER_LABEL_ID" in marked("ok", done)


def test_a_revoked_token_and_no_labels(program, gmail):
    gmail.revoke()
    problems = marked("problem", program.run("doctor", status=1, REP_LABEL_ID="", NEWSLETTER_LABEL_ID=""))
    assert "gmail-ingest auth" in problems["Sign-in"] and "No label is set" in problems["Labels"]


def test_a_token_open_to_others_is_a_warning(program, gmail, tmp_path):
    (tmp_path / "token.json").chmod(0o644)
    assert "chmod" in marked("warning", program.run("doctor"))["Sign-in"]


def test_bad_settings_are_all_named(program):
    output = program.run("doctor", status=2, POLL_INTERVAL_SECONDS="soon", REP_ENABLED="maybe").stdout
    assert "POLL_INTERVAL_SECONDS" in output and "REP_ENABLED" in output


def test_its_own_daemon_on_the_port_is_no_problem(program, gmail):
    daemon = program.start()
    sound = marked("ok", program.run("doctor", ADMIN_LISTEN=daemon.url.removeprefix("http://")))
    assert daemon.url in sound["Console"] and "up to date" in sound["Database"]


def test_lines_that_systemd_reads_differently(tmp_path):
    misread = ["\ufeffA=1", "export A=1", "a_b=1", "A=1 # why", 'A="1" # why', "A= # none"]
    sound = ["# export a=1 # x", "", "A=1", "A = b c", 'A="b # c"', "A=https://a.example/#b"]
    (path := tmp_path / "press.env").write_text("\r\n".join(misread + sound))
    assert lines_misread_by_systemd(path) == [1, 2, 3, 4, 5, 6]
