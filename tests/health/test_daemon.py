"""Faults, from a real daemon to a real receiver."""

import json
import shutil
import subprocess
import time

import pytest

from tests.health.receiver import SECRET
from tests.support.letters import NO_SENDER, numbered
from tests.support.postgres import ExternalServer
from tests.support.waiting import wait_for


def let_cycles_pass(daemon, cycles=2):
    goal = len(daemon.summaries("rep")) + cycles
    wait_for(lambda: len(daemon.summaries("rep")) >= goal)


def test_a_revoked_token_is_told_once_across_a_restart_and_stops_the_heartbeat(gmail, program, receiver, tmp_path):
    program.environment["HEARTBEAT_URL"] = receiver.url
    daemon = program.start()
    wait_for(lambda: receiver.beats)
    gmail.revoke()
    (post,) = wait_for(lambda: receiver.posts)
    assert post["text"].startswith("[SEV-1] Firing: token_revoked")
    assert "`gmail-ingest auth`" in post["text"]
    beats = receiver.beats
    assert "[SEV-1] token_revoked" in program.run("status").stdout
    assert daemon.get("/api/health")["status"] == "critical"
    metric = 'gmail_ingest_monitor_state{monitor="token_revoked",severity="SEV-1",source_id="all"} 2.0'
    assert metric in daemon.request("GET", "/metrics").text
    assert [event["monitor"] for event in daemon.events("alert_firing")] == ["token_revoked"]
    assert daemon.stop() == 0

    daemon = program.start()
    let_cycles_pass(daemon)
    assert [alert["name"] for alert in daemon.get("/api/health")["alerts"]] == ["token_revoked"]
    assert receiver.beats == beats
    gmail.write_token(tmp_path / "token.json")
    wait_for(lambda: receiver.beats > beats and len(receiver.posts) > 1)
    assert receiver.told == [("token_revoked", "firing"), ("token_revoked", "recovered")]
    assert receiver.posts[1]["text"].startswith("[SEV-1] Recovered")


@pytest.mark.parametrize("paused", [False, True])
def test_a_database_that_is_away_is_told_without_it(gmail, program, receiver, use_monitors, tmp_path, paused):
    use_monitors(database_away={"window": "1s"}, no_good_poll={"thresholds": {"critical": 1}})
    with ExternalServer(tmp_path) as own:
        daemon = program.start(DATABASE_URL=own.create_database("own"))
        let_cycles_pass(daemon, 1)
        if paused:
            program.run("pause")
        own.server.leave()
        wait_for(lambda: receiver.posts)
        health = daemon.get("/api/health")
        assert (health["databaseReachable"], health["feeds"][0]["backlog"]) == (False, None)
        assert "[SEV-1] database_away" in program.run("status").stdout
        own.server.ensure_running()
        wait_for(lambda: len(receiver.posts) > 1)
        let_cycles_pass(daemon)
        assert receiver.told == [("database_away", "firing"), ("database_away", "recovered")]
        assert daemon.stop() == 0


def test_a_deleted_label_is_told_and_text_from_gmail_can_neither_mention_nor_link(gmail, program, receiver):
    gmail.mailbox.create_label("<!channel> @here <https://evil.example|click> www.evil.example")
    daemon = program.start(RECONCILE_INTERVAL_SECONDS="1")
    let_cycles_pass(daemon, 1)
    gmail.mailbox.delete_label(gmail.newsletter)
    (post,) = wait_for(lambda: receiver.posts)
    assert (post["alert"]["monitor"], post["alert"]["source_id"]) == ("label_missing", "newsletter")
    assert "&lt;!channel&gt;" in post["text"]
    assert not [live for live in ("<", "@here", "://", "evil.example") if live in json.dumps(post)]


def test_a_failed_delivery_is_retried_even_after_a_restart_and_its_address_stays_secret(gmail, program, receiver):
    receiver.status = 500
    gmail.revoke()
    first = program.start(LOG_LEVEL="debug")
    wait_for(lambda: len(first.events("alert_delivery_failed")) > 1)
    said = program.run("status").stdout
    assert "not reaching the webhook (HTTP 500)" in said
    first.stop()
    receiver.status = 200
    second = program.start()
    let_cycles_pass(second)
    assert receiver.told == [("token_revoked", "firing")]
    state = (program.folder / "state/alerts.json").read_text()
    assert SECRET not in said + state + first.log.read_text() + second.log.read_text()


def test_a_receiver_that_hangs_delays_neither_mail_nor_shutdown(gmail, program, receiver):
    receiver.answering.clear()
    daemon = program.start(HEARTBEAT_URL=receiver.url)
    let_cycles_pass(daemon, 1)
    for number in range(20):
        gmail.mailbox.add(NO_SENDER + b"%d" % number if number < 2 else numbered(number), [gmail.rep])
    wait_for(lambda: len(receiver.requests) == 2)
    gmail.mailbox.add(numbered(99), [gmail.rep])
    wait_for(lambda: daemon.total("processed") == 19)
    assert [event["monitor"] for event in daemon.events("alert_firing")] == ["quarantine_rate"]
    began = time.monotonic()
    assert daemon.stop() == 0
    assert time.monotonic() - began < 5  # Each call has ten seconds.
    assert daemon.events("alert_delivery_failed") == daemon.events("heartbeat_failed") == []


def test_run_once_tells_of_a_fault_once_and_beats_when_all_is_well(gmail, program, receiver, tmp_path):
    program.environment["HEARTBEAT_URL"] = receiver.url.replace("//", "//probe:s%40fe@")
    gmail.revoke()
    for _ in range(2):
        program.run("run", "--once", status=1)
    assert (receiver.told, receiver.beats) == ([("token_revoked", "firing")], 0)
    gmail.write_token(tmp_path / "token.json")
    program.run("run", "--once")
    assert (receiver.told[1:], receiver.beats) == ([("token_revoked", "recovered")], 1)
    assert [r.headers["Authorization"] for r in receiver.requests if r.command == "GET"] == ["Basic cHJvYmU6c0BmZQ=="]


@pytest.mark.parametrize("arguments", [["run"], ["run", "--once"]])
def test_a_mistake_in_the_monitors_ends_the_start(gmail, program, use_monitors, arguments):
    use_monitors(disk_low={"severity": "grave"})
    assert 'monitor 1 ("disk_low"), severity: choose one of' in program.run(*arguments, status=2).stderr
    assert gmail.calls == []


def test_every_interface_shows_the_same_signals(gmail, program):
    gmail.mailbox.add(NO_SENDER, [gmail.rep])
    daemon = program.start(REP_TIER="real-time")
    wait_for(lambda: daemon.total("quarantined"))
    for number in range(3):
        gmail.mailbox.add(numbered(number), [gmail.rep])
    wait_for(lambda: daemon.total("processed") == 3)

    rep, newsletter = json.loads(program.run("status", "--json").stdout)["health"]["feeds"]
    expected = {"tier": "real-time", "tierMetRatio": 1, "tierMessages": 3, "messagesLastDay": 4, "parsedRatio": 0.75}
    assert rep.items() >= (expected | {"backlog": 0, "retryQueue": 0, "dlqSize": 1, "paused": False}).items()
    assert 0 < rep["discoveryLatencyP95Seconds"] < rep["receiptLatencyP95Seconds"] < rep["watermarkAgeSeconds"] + 1
    assert (newsletter["watermark"], newsletter["tierMetRatio"], newsletter["messagesLastDay"]) == (None, None, 0)
    rows = [line.split() for line in program.run("status").stdout.splitlines()]
    assert ["Parsed", "in", "last", "day", "75.0%", "-"] in rows
    metrics = daemon.request("GET", "/metrics").text
    assert 'gmail_ingest_parsed_ratio{source_id="rep"} 0.75' in metrics
    assert 'gmail_ingest_parsed_ratio{source_id="newsletter"}' not in metrics
    if not shutil.which("promtool"):
        pytest.skip("promtool is not installed, so the metrics' form is not checked")
    subprocess.run(["promtool", "check", "metrics"], input=metrics, text=True, check=True)
