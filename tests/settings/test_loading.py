import re
from pathlib import Path

import pytest

from gmail_ingest.base.errors import Misconfigured
from gmail_ingest.settings.loading import VARIABLES, load_settings
from gmail_ingest.settings.model import Settings

EXAMPLE = Path(__file__).parents[2] / ".env.example"
SECRET = "whsec_" + "A+/b" * 10 + "AAA="


@pytest.fixture
def load(tmp_path):
    def load(content, **environment):
        (tmp_path / ".env").write_bytes(content.encode() if isinstance(content, str) else content)
        return load_settings(environment, tmp_path / ".env")

    return load


def test_the_example_documents_every_setting_with_its_default(load):
    lines = re.findall(r"^#?([A-Z_]+=.*)$", EXAMPLE.read_text(), re.MULTILINE)
    assert sorted(line.partition("=")[0] for line in lines) == sorted(VARIABLES)
    assert load("\n".join(lines)) == Settings()
    assert all(getattr(Settings(), line[:-1].lower()) in (None, frozenset()) for line in lines if line.endswith("="))


@pytest.mark.parametrize(
    "content",
    [
        "REP_LABEL_ID=My Reps\nREP_ENABLED=false\n",
        "\ufeffREP_LABEL_ID=My Reps\r\nREP_ENABLED=FALSE\r\n",
        "export REP_LABEL_ID='My Reps'\n  REP_ENABLED = \"No\"  ",
        "rep_label_id=“My Reps”\nREP_ENABLED=off # for now\nDATABASE_URL=\nADMIN_TOKEN= # made for me\nEDITOR=vi",
    ],
)
def test_files_as_people_save_them(load, content):
    assert load(content) == Settings(rep_label_id="My Reps", rep_enabled=False)


def test_the_environment_wins_and_paths_start_at_the_file(load, tmp_path):
    settings = load("POLL_INTERVAL_SECONDS=5\nGMAIL_TOKEN_FILE=t.json\nADMIN_TOKEN=a$b${c}", POLL_INTERVAL_SECONDS="7")
    assert (settings.poll_interval_seconds, settings.token_path) == (7, tmp_path / "t.json")
    assert settings.admin_token == "a$b${c}"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("NEWSLETTER_RATE_LIMIT_MS=99", "100 to 300000"),
        ("NEWSLETTER_RATE_LIMIT_MS=300001", "100 to 300000"),
        ("RAW_RETENTION_DAYS=1.000", "digits alone"),
        ("POLL_INTERVAL_SECONDS=0", "1 or more"),
        ("BACKFILL_SINCE=01/02/2024", "YYYY-MM-DD"),
        ("REP_SCHEDULE=every day", "cron"),
        ("REP_ENABLED=maybe", "true or false"),
        ("GMAIL_API_URL=http://gmail.example", "loopback"),
        ("OWN_ADDRESSES=Ann <ann@team.example>", "neither an address nor a domain"),
        ("PHONE_REGION=USA", "two-letter"),
        ("REP_TIER=fast", "real-time, near-line, batch"),
        ("ADMIN_LISTEN=localhost", "host:port"),
        ("GMAIL_SERVICE_ACCOUNT_FILE=key.json", "GMAIL_USER"),
        ("GMAIL_QUOTA_UNITS_PER_MINUTE=100", "at least 180"),
        ("CONTACT_WEBHOOK_URL=https://crm.example/in", "needs CONTACT_WEBHOOK_SECRET"),
        (f"CONTACT_WEBHOOK_URL=http://crm.example/in\nCONTACT_WEBHOOK_SECRET={SECRET}", "^[A-Z_]+: use https"),
        ("CONTACT_WEBHOOK_URL=https://crm.example/in\nCONTACT_WEBHOOK_SECRET=hunter2", "^[A-Z_]+: write whsec_"),
        ("CONTACT_WEBHOOK_SECRET=whsec_c2hvcnQ=", "24 or more"),
        ("HEARTBEAT_URL=https://me:pass/word@beat.example", "^HEARTBEAT_URL: write a full address"),
        ("\n\nREP_LABLE_ID=x", "line 3: REP_LABLE_ID is not a setting; did you mean REP_LABEL_ID"),
        ("REP_LABEL_ID: x", "line 1: write it as NAME=value"),
        ("REP_LABEL_ID=x".encode("utf-16"), "UTF-8"),
    ],
)
def test_a_mistake_is_named(load, line, cause):
    with pytest.raises(Misconfigured, match=cause):
        load(line)


def test_all_mistakes_come_at_once_and_show_no_secret(load):
    with pytest.raises(Misconfigured) as raised:
        load("POLL_INTERVAL_SECONDS=soon\nDATABASE_URL=mysql://me:hunter2@db/x\nALERT_WEBHOOK_URL=hooks/hunter2")
    assert len(str(raised.value).splitlines()) == 4
    assert "hunter2" not in str(raised.value) + repr(Settings(admin_token="hunter2"))


@pytest.mark.parametrize("secret", [SECRET, SECRET.rstrip("=")])
def test_the_contact_webhook(load, secret):
    settings = load(f"CONTACT_WEBHOOK_URL=http://localhost:9/in/\nCONTACT_WEBHOOK_SECRET={secret}")
    assert (settings.contact_webhook_url, settings.contact_webhook_secret) == ("http://localhost:9/in/", SECRET)
    assert "whsec_" not in repr(settings)
