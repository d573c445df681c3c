"""Real processes, killed, frozen and starved."""

import json
import os
import random
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import pytest

from gmail_labels.standin import Fault
from tests.support.disks import fill_up, small_disk
from tests.support.ingestion import fetches
from tests.support.letters import letter, numbered
from tests.support.postgres import ExternalServer
from tests.support.program import COMMAND
from tests.support.soak import SOAK
from tests.support.waiting import wait_for

CONTROL = "/api/ingestion/control"

# Loaded by the parser's process at start. No real message is known to do this.
TRAPS = """
import ctypes, signal, sys, time
if "gmail_ingest.ingest.workers.worker" in sys.orig_argv:
    from gmail_ingest.mail.mime import reader
    read_mail, alarm = reader.read_mail, signal.alarm
    def trapped(raw):
        if b"Subject: crash" in raw:
            ctypes.string_at(0)
        if b"Subject: raise" in raw:
            raise KeyError(raw)
        if b"Subject: hang" in raw:
            alarm(2)
            while True:
                time.sleep(1)
        return read_mail(raw)
    reader.read_mail = trapped
"""


def fill(gmail, numbers):
    return [gmail.mailbox.add(numbered(n), [gmail.rep if n % 3 else gmail.newsletter]) for n in numbers]


def wait_for_status(daemon, status):
    seen = len(daemon.summaries("rep"))
    return wait_for(
        lambda: next((line for line in daemon.summaries("rep")[seen:] if line["status"] == status), None), 90
    )


def signal_server(cluster, number):
    """The postmaster and every backend, each of which leads a process group of its own."""
    postmaster = (cluster / "data/postmaster.pid").read_text().split()[0]
    for pid in (postmaster, *Path(f"/proc/{postmaster}/task/{postmaster}/children").read_text().split()):
        with suppress(ProcessLookupError):
            os.kill(int(pid), number)


def assert_all_stored(program, number):
    assert set(program.contacts()) == {f"pat{n}@acme.example" for n in range(number)}
    assert "Nothing is quarantined" in program.run("dlq", "list").stdout


@pytest.fixture
def embedded(environment):
    del environment["DATABASE_URL"]
    return Path(environment["STATE_DIRECTORY"], "postgres")


@pytest.fixture
def external(environment, tmp_path):
    with ExternalServer(tmp_path) as server:
        environment["DATABASE_URL"] = server.create_database("contacts")
        yield server


def test_kill_9_at_random_moments_loses_nothing(gmail, program, embedded):
    chance, kills, gmail.latency = random.Random(9), 100 if SOAK else 6, 0.15
    for kill in range(kills):
        fill(gmail, range(kill * 5, kill * 5 + 5))
        calls = len(gmail.calls)
        process = subprocess.Popen(
            [*COMMAND, "run"], env=os.environ | program.environment, cwd=program.folder, stderr=subprocess.DEVNULL
        )
        if kill % 5:  # The others die while starting, the first of them while making the cluster.
            wait_for(lambda calls=calls: len(gmail.calls) > calls)
        time.sleep(chance.uniform(0.3, 2))
        assert process.poll() is None
        process.kill()
        process.wait()
    assert fetches(gmail)
    gmail.latency = 0
    program.run("run", "--once")
    assert_all_stored(program, kills * 5)
    assert not (embedded / "data/postmaster.pid").exists()


def test_the_embedded_server_is_restarted_and_a_pause_survives(gmail, program, embedded):
    fill(gmail, range(30))
    daemon = program.start()
    wait_for(lambda: len(fetches(gmail)) > 3)
    signal_server(embedded, signal.SIGKILL)
    wait_for(lambda: len(fetches(gmail)) > 12)
    daemon.post(CONTROL, {"action": "pause"})
    signal_server(embedded, signal.SIGKILL)
    for _ in range(2):
        wait_for_status(daemon, "paused")
    assert daemon.get(CONTROL)["paused"]
    daemon.post(CONTROL, {"action": "resume"})
    wait_for(lambda: len(program.contacts()) == 30)
    assert_all_stored(program, 30)


def test_an_external_server_may_go_away_and_a_pause_survives(gmail, program, external):
    fill(gmail, range(30))
    daemon = program.start(RETRY_MAX_ATTEMPTS="1")
    wait_for(lambda: len(fetches(gmail)) > 3)
    signal_server(external.server.folder, signal.SIGKILL)
    assert "database is away" in wait_for_status(daemon, "error")["error"]
    daemon.post(CONTROL, {"action": "pause"})
    external.server.ensure_running()
    wait_for_status(daemon, "paused")
    daemon.post(CONTROL, {"action": "resume"})
    wait_for(lambda: len(program.contacts()) == 30)
    assert_all_stored(program, 30)


def test_the_daemon_starts_while_its_database_is_away(gmail, program, external):
    fill(gmail, range(2))
    signal_server(external.server.folder, signal.SIGKILL)
    assert "database is away" in program.run("run", "--once", status=1).stderr
    daemon = program.start()
    wait_for_status(daemon, "error")
    external.server.ensure_running()
    wait_for(lambda: daemon.total("processed") == 2)


def test_sigterm_is_obeyed_while_gmail_and_the_database_hang(gmail, program, external):
    fill(gmail, range(30))
    daemon = program.start(process=True)
    wait_for(lambda: len(fetches(gmail)) > 3)
    gmail.fail(Fault.HANG, times=None)
    time.sleep(0.5)
    signal_server(external.server.folder, signal.SIGSTOP)
    try:
        time.sleep(1.5)
        assert daemon.post(CONTROL, {"delayMs": 200})["delayMs"] == 200
        daemon.process.terminate()
        assert daemon.process.wait(10) == 0
    finally:
        signal_server(external.server.folder, signal.SIGCONT)
    gmail.clear_faults()
    program.run("run", "--once")
    assert_all_stored(program, 30)


def test_one_hung_fetch_holds_up_no_other_mail(gmail, program):
    stuck = fill(gmail, range(10))[-1]
    gmail.fail(Fault.HANG, message_id=stuck)
    daemon = program.start()
    wait_for(lambda: daemon.total("processed") == 9)
    gmail.drop_connections()
    wait_for(lambda: daemon.total("processed") == 10)


def test_a_full_disk_is_an_outage_that_ends_when_there_is_room(gmail, program, embedded):
    chance = random.Random(1)
    with small_disk(embedded.parent):
        daemon = program.start(RETRY_MAX_ATTEMPTS="1")
        wait_for(daemon.summaries)
        fill_up(embedded.parent / "ballast")
        for number in range(5):
            gmail.mailbox.add(letter(f"pat{number}@acme.example", chance.randbytes(50_000).hex(" ", 30)), [gmail.rep])
        assert "free space" in wait_for_status(daemon, "error")["error"]
        (embedded.parent / "ballast").unlink()
        wait_for(lambda: daemon.total("processed") == 5, 90)
        assert_all_stored(program, 5)
        assert daemon.stop() == 0


def test_a_standby_takes_over_from_a_killed_daemon(gmail, program, tmp_path):
    first = program.start()
    wait_for(first.summaries)
    second = program.start(STATE_DIRECTORY=str(tmp_path / "second"))
    wait_for_status(second, "locked")
    assert second.get("/api/ingestion/feeds")["feeds"][0]["lockHolder"].endswith(f":{first.process.pid}")
    assert second.request("POST", "/api/ingestion/feeds/rep/run").status_code == 409
    fill(gmail, range(30))
    wait_for(lambda: len(fetches(gmail)) > 5)
    assert second.total("processed") == 0
    first.process.kill()
    wait_for(lambda: len(program.contacts()) == 30)
    assert_all_stored(program, 30)


def test_a_token_is_revoked_and_replaced_and_no_secret_is_logged(gmail, program, tmp_path):
    tokens = [json.loads((tmp_path / "token.json").read_text())]
    daemon = program.start(LOG_LEVEL="debug")
    wait_for(daemon.summaries)
    gmail.revoke()
    gmail.mailbox.add(letter(body="A confidential remark."), [gmail.rep])
    assert "gmail-ingest auth" in wait_for_status(daemon, "error")["error"]
    tokens.append(json.loads(gmail.write_token(tmp_path / "token.json").read_text()))
    wait_for(lambda: daemon.total("processed") == 1)
    shown = daemon.log.read_text() + daemon.request("GET", "/metrics").text
    secrets = [token[key] for token in tokens for key in ("refresh_token", "client_secret")]
    assert not [text for text in (*secrets, daemon.token, "confidential", "kim@acme") if text in shown]


@pytest.mark.parametrize("way_in", ["run", "import"])
def test_mail_that_kills_or_hangs_the_parser_is_quarantined_alone(gmail, program, tmp_path, way_in):
    (tmp_path / "sitecustomize.py").write_text(TRAPS)
    traps = [letter(body="A confidential remark.", subject=trap) for trap in ("crash", "hang", "raise")]
    mail = [numbered(0), *traps, numbered(1)]
    if way_in == "run":
        for raw in mail:
            gmail.mailbox.add(raw, [gmail.rep])
        daemon = program.start(PYTHONPATH=str(tmp_path))
        wait_for(lambda: daemon.get(CONTROL) and daemon.total("processed") + daemon.total("quarantined") == 5)
        log = daemon.log.read_text()
    else:
        for number, raw in enumerate(mail):
            (tmp_path / f"{number}.eml").write_bytes(raw)
        log = program.run("import", "--source", "rep", *tmp_path.glob("*.eml"), PYTHONPATH=str(tmp_path)).stderr
    listed = program.run("dlq", "list", "--json").stdout
    reasons = sorted(json.loads(line)["reason_code"] for line in listed.splitlines())
    assert reasons == ["extractor_error", "parser_crashed", "parser_timeout"]
    assert "confidential" not in log + listed
    assert len(program.contacts()) == 2
    assert program.run("dlq", "retry", "--all").stdout.startswith("3 processed")
    assert len(program.contacts()) == 3
