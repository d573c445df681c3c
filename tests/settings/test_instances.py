import os
import pwd

import pytest
from click.testing import CliRunner

from gmail_ingest.base.errors import Misconfigured
from gmail_ingest.cli.main import program
from gmail_ingest.settings import instances


@pytest.fixture
def installed(tmp_path, monkeypatch):
    monkeypatch.setattr(instances, "SETTINGS_FOLDER", tmp_path)
    monkeypatch.setattr(instances, "STATE_PARENT", tmp_path)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "press.env").write_text("REP_LABEL_ID=Reps\n")
    (tmp_path / "field.env").write_text("")


def test_a_command_that_selects_no_instance_lists_them_and_stops(installed):
    error = CliRunner().invoke(program, ["status"]).exception
    assert isinstance(error, Misconfigured)
    assert "field, press" in str(error)


@pytest.mark.parametrize("arguments", [["--instance", "pres", "status"], ["status", "--instance", "pres"]])
def test_an_unknown_instance_lists_the_known(installed, arguments):
    assert "choose one of: field, press" in str(CliRunner().invoke(program, arguments).exception)


def test_an_instance_brings_its_settings_state_folder_and_account(installed, tmp_path, monkeypatch):
    account = pwd.getpwnam("nobody") if os.geteuid() == 0 else pwd.getpwuid(os.geteuid())
    monkeypatch.setattr(instances, "ACCOUNT", account.pw_name)
    reader, writer = os.pipe()
    if not (child := os.fork()):  # There is no way back from another account.
        try:
            settings = instances.enter_instance("press")
            os.write(writer, f"{os.geteuid()} {settings.rep_label_id} {settings.state_path}".encode())
        finally:
            os._exit(0)
    os.close(writer)
    os.waitpid(child, 0)
    assert os.read(reader, 999).decode() == f"{account.pw_uid} Reps {tmp_path}/gmail-ingest-press"
