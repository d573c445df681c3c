"""Full disks, closed pipes and logs that repeat."""

import logging
import os
import subprocess
from pathlib import Path

import pytest
import structlog

from gmail_ingest.service import logs
from gmail_ingest.settings.model import Settings
from tests.support.disks import fill_up, small_disk
from tests.support.in_process import own_process_state
from tests.support.letters import numbered
from tests.support.program import COMMAND, log_events


@pytest.mark.parametrize("stored", ["nothing", "a database", "at DATABASE_URL"])
def test_starting_on_a_full_disk_gets_one_sentence(gmail, program, environment, tmp_path, stored):
    if stored != "at DATABASE_URL":
        del environment["DATABASE_URL"]
    with small_disk(state := Path(environment["STATE_DIRECTORY"])):
        if stored == "a database":
            program.run("run", "--once")
        fill_up(state / "ballast")
        for arguments in [["run"]] if stored == "at DATABASE_URL" else (["run", "--once"], ["run"]):
            said = program.run(*arguments, status=1).stderr.splitlines()[-1]
            assert "is full; make room" in said and str(state) in said
        (state / "ballast").unlink()
        program.run("run", "--once")


@pytest.mark.parametrize(
    "arguments",
    [
        ["import", "--source", "rep", "a.eml"],
        ["import", "--source", "rep", "--dry-run", "b.eml"],
        ["contacts", "export"],
        ["backup", "-"],
    ],
    ids=" ".join,
)
def test_output_that_nobody_reads_ends_quietly(program, tmp_path, arguments):
    for number, name in enumerate(("a.eml", "b.eml")):
        (tmp_path / name).write_bytes(numbered(number))
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing) as pipe:
        done = subprocess.run(
            [*COMMAND, *arguments],
            env=os.environ | program.environment,
            cwd=tmp_path,
            stdout=pipe,
            stderr=subprocess.PIPE,
            text=True,
        )
    assert [line for line in done.stderr.splitlines() if '"level": "info"' not in line] == []


def test_output_to_a_full_disk_gets_one_sentence(program):
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(
            [*COMMAND, "contacts", "export"],
            env=os.environ | program.environment,
            stdout=full,
            stderr=subprocess.PIPE,
            text=True,
        )
    assert (done.returncode, done.stderr.count("\n")) == (1, 1) and "is full; make room" in done.stderr


def test_a_line_that_repeats_is_limited_and_counted(capsys, monkeypatch):
    now = 0
    monkeypatch.setattr(logs, "monotonic", lambda: now)
    with own_process_state():
        logs.configure_logs(Settings())
        for now in [0] * 100 + [61]:
            structlog.get_logger().warning("same", cause="one")
            logging.getLogger("asyncio").error("accept failed at %s", os.urandom(4).hex())
            structlog.get_logger().info("routine", at=now)
        for number in range(20):
            structlog.get_logger().warning("quarantined", id=number)
    written = log_events(capsys.readouterr().err)
    for start in ("same", "accept"):
        assert [line.get("repeats_left_out") for line in written if line["event"].startswith(start)] == [None] * 10 + [
            90
        ]
    assert len(written) == 22 + 101 + 20


def test_a_log_that_cannot_be_written_stops_no_work(gmail, program):
    gmail.mailbox.add(numbered(1), [gmail.rep])
    with Path("/dev/full").open("w") as full:
        subprocess.run([*COMMAND, "run", "--once"], env=os.environ | program.environment, stderr=full, check=True)
    assert len(program.contacts()) == 1
