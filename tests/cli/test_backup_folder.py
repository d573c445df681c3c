"""`backup --keep`, which the systemd timer runs."""

import errno
import os
import shutil
import stat
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from gmail_ingest.base.errors import Failure
from gmail_ingest.cli.backup_folder import next_backup
from gmail_ingest.store.backup import read_manifest
from tests.support.letters import signed

NOW = datetime(2020, 1, 9, 4, 15, tzinfo=UTC)
NEW = "2020-01-09T041500Z.backup"
EARLIER = [f"2020-01-0{day}T041500Z.backup" for day in (1, 2, 3)]


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "backups").mkdir()
    for name in EARLIER:
        (folder / name).write_bytes(b"x" * 1000)
    return folder


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def add(folder, keep, now=NOW):
    with next_backup(folder, now, keep) as file:
        file.write_bytes(b"new")


@pytest.mark.parametrize(("keep", "kept"), [(1, []), (3, EARLIER[1:]), (7, EARLIER)])
def test_the_newest_are_kept(folder, keep, kept):
    add(folder, keep)
    assert names(folder) == [*kept, NEW]


def test_a_crashs_draft_goes_and_other_files_stay(folder):
    others = [".notes", "2019-01-01T041500Z.backup.gpg", "before-move.backup"]
    for name in (*others, f".{EARLIER[0]}.k3_x9a"):
        (folder / name).touch()
    add(folder, 1)
    assert names(folder) == sorted([*others, NEW])


def test_the_new_one_stays_when_the_clock_was_set_back(folder):
    add(folder, 2, NOW.replace(year=2010))
    assert names(folder) == [NEW.replace("2020", "2010"), EARLIER[-1]]


def test_two_in_one_second_leave_one(folder):
    add(folder, 1)
    add(folder, 1)
    assert names(folder) == [NEW]


def test_two_at_once_are_refused(folder):
    with next_backup(folder, NOW, 7), pytest.raises(Failure, match="Another backup"):
        add(folder, 1)
    assert names(folder) == EARLIER


def test_it_leaves_the_database_room(folder, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1999))
    with pytest.raises(Failure, match="make room"):
        add(folder, 1)
    assert names(folder) == EARLIER


@pytest.mark.empty_database
def test_the_command_deletes_only_after_a_good_backup(program, folder, tmp_path):
    assert "Nothing is stored" in program.run("backup", "--keep", 1, folder, status=1).stderr
    assert "add --keep" in program.run("backup", folder, status=2).stderr
    assert names(folder) == EARLIER
    (tmp_path / "kim.eml").write_bytes(signed())
    program.run("import", "--source", "rep", "kim.eml")
    assert "1 contact and 1 message" in program.run("backup", "--keep", 1, folder).stdout
    (file,) = folder.iterdir()
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    with file.open("rb") as backup:
        assert "messages" in read_manifest(backup)["tables"]


def test_a_disk_that_fills_at_the_very_end_is_named_and_deletes_nothing(program, folder, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full)
    assert "Cannot write the backup (No space" in program.run("backup", "--keep", 1, folder, status=1).stderr
    assert names(folder) == EARLIER
