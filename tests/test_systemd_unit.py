import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from gmail_ingest.health import backup_outcome
from gmail_ingest.settings import instances

FOLDER = Path(__file__).parent.parent / "systemd"
UNIT = FOLDER / "gmail-ingest@.service"
BACKUP = FOLDER / "gmail-ingest-backup@.service"
needs_systemd = pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd-analyze is not installed")


def run(*command):
    return subprocess.run(command, capture_output=True, text=True)


@needs_systemd
def test_the_units_verify(tmp_path):
    # The check wants the program to exist, so the copies name the one under test.
    for unit in (UNIT, BACKUP, BACKUP.with_suffix(".timer")):
        text = unit.read_text().replace("/opt/gmail-ingest/bin", str(Path(sys.executable).parent))
        (tmp_path / unit.name).write_text(text)
    done = run("systemd-analyze", "verify", "--recursive-errors=no", *tmp_path.iterdir())
    assert done.returncode == 0 and "gmail-ingest" not in done.stderr, done.stderr


@needs_systemd
@pytest.mark.parametrize("unit", [UNIT, BACKUP], ids=["daemon", "backup"])
def test_exposure_is_at_most_two(unit):
    report = run("systemd-analyze", "security", "--offline=true", unit).stdout
    assert float(re.search(r"Overall exposure level for \S+ ([\d.]+)", report)[1]) <= 2.0


def test_the_instance_option_follows_the_unit():
    assert {
        f"EnvironmentFile={instances.SETTINGS_FOLDER}/%i.env",
        f"WorkingDirectory={instances.SETTINGS_FOLDER}",
        f"User={instances.ACCOUNT}",
        "StateDirectory=gmail-ingest-%i",
    } <= set(UNIT.read_text().splitlines())
    assert (FOLDER / "gmail-ingest.sysusers").read_text().split()[:2] == ["u", instances.ACCOUNT]


@pytest.mark.parametrize("result", ["success", "timeout", "signal", "exit-code"])
def test_a_backup_that_could_not_say_so_is_noted_as_failed(tmp_path, result):
    command = shlex.split(re.search(r"^ExecStopPost=(.*)", BACKUP.read_text(), re.MULTILINE)[1].replace("$$", "$"))
    subprocess.run(command, env={"SERVICE_RESULT": result, "STATE_DIRECTORY": str(tmp_path)}, check=True)
    assert (tmp_path / backup_outcome.FILE).exists() == (result != "success")


def test_the_installer_refuses_a_bad_name_before_it_changes_anything(tmp_path, monkeypatch):
    monkeypatch.setenv("DESTDIR", str(tmp_path))
    done = run(FOLDER / "install", "../press")
    assert done.returncode == 2 and "cannot name an instance" in done.stderr
    assert not any(tmp_path.iterdir())
