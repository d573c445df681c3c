import os
import re
import subprocess
import sys
from contextlib import contextmanager

import httpx
import pytest

from gmail_labels.standin import Fault
from tests.support.program import COMMAND


@pytest.fixture
def database_url():
    return ""


@pytest.fixture
def token(gmail, environment, tmp_path):
    """Where the token will be: there is a client secret, and no sign-in yet."""
    environment["GMAIL_CLIENT_SECRET_FILE"] = str(gmail.write_client_secret(tmp_path / "secret.json"))
    del environment["GMAIL_TOKEN_FILE"]
    return tmp_path / "state" / "token.json"


@pytest.fixture
def headless(environment, tmp_path):
    @contextmanager
    def start():
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = [*COMMAND, "auth", "--no-browser", "--port", "0"]
        with subprocess.Popen(command, env=os.environ | environment, cwd=tmp_path, text=True, **pipes) as process:
            try:
                yield process, next(line.strip() for line in process.stderr if line.startswith("http"))
            finally:
                process.kill()

    return start


@pytest.fixture
def browser(environment, tmp_path):
    """A desktop whose browser follows the link."""
    script = tmp_path / "browser"
    script.write_text(
        f"#!{sys.executable}\nimport httpx, sys\nhttpx.get(sys.argv[1], follow_redirects=True, trust_env=False)\n"
    )
    script.chmod(0o700)
    environment["BROWSER"] = str(script)


def test_on_a_desktop(program, token, browser):
    done = program.run("auth")
    assert "Signed in to owner@team.example" in done.stdout
    assert "7 days" in done.stderr and "stand-in-" not in done.stdout + done.stderr
    assert (token.stat().st_mode & 0o777, token.parent.stat().st_mode & 0o777) == (0o600, 0o700)
    assert "Newsletters" in program.run("label-utils").stdout


def test_headless_with_a_pasted_address_after_a_wrong_one(gmail, token, headless):
    gmail.accounts.testing_mode = True
    with headless() as (process, link):
        address = httpx.get(link, trust_env=False).headers["location"]
        output, errors = process.communicate(f"\n{link}\n{address}\n", timeout=60)
    assert process.returncode == 0 and "Signed in" in output and token.exists()
    assert "holds no answer" in errors and "Warning: this token expires in 7 days" in errors


def test_headless_with_a_forwarded_port_while_the_terminal_stays_open(token, headless):
    with headless() as (process, link):
        httpx.get(link, follow_redirects=True, trust_env=False)
        assert process.wait(60) == 0
    assert token.exists()


def test_a_refusal_saves_nothing(program, gmail, token, browser):
    gmail.accounts.consents = False
    assert "access_denied" in program.run("auth", status=1).stderr
    assert not token.exists()


def test_the_token_is_kept_when_the_api_is_still_off(program, gmail, token, browser):
    gmail.fail(Fault.API_DISABLED, times=None)
    assert re.search("is saved.*not enabled", program.run("auth", status=1).stderr)
    assert token.exists()


def test_another_mailbox_than_before_is_pointed_out(program, token, browser):
    token.parent.mkdir()
    (token.parent / "mailbox").write_text("desk@team.example\n")
    assert "belongs to desk@team.example" in program.run("auth").stderr


def test_mistakes_stop_it_before_the_browser(program, token, tmp_path):
    secret = tmp_path / "secret.json"
    kept = secret.read_bytes()
    for settings, cause in [
        ({"GMAIL_CLIENT_SECRET_FILE": ""}, "GMAIL_CLIENT_SECRET_FILE is not set"),
        ({"GMAIL_CLIENT_SECRET_FILE": str(tmp_path / "token.json")}, "swapped"),
        ({"GMAIL_TOKEN_FILE": str(secret)}, "swapped"),
        ({"GMAIL_TOKEN_FILE": str(secret / "token.json")}, "Cannot write the token"),
    ]:
        assert cause in program.run("auth", status=2, **settings).stderr
    assert secret.read_bytes() == kept


def test_a_service_account_is_verified(program, gmail, environment, tmp_path):
    key = gmail.write_service_account(tmp_path / "key.json")
    environment.update(GMAIL_SERVICE_ACCOUNT_FILE=str(key), GMAIL_USER=gmail.address)
    assert "no consent is needed" in program.run("auth").stdout
    gmail.accounts.delegated = False
    assert "domain-wide delegation" in program.run("auth", status=1).stderr
