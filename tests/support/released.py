"""Stores a backup of the current schema version, with the contacts that it must always open with."""

import tempfile
from pathlib import Path

from gmail_ingest.store.postgres import schema
from gmail_labels.standin import StandIn
from tests.support.letters import NO_SENDER, numbered, signed
from tests.support.program import Program

RELEASED = Path(__file__).parents[1] / "cli" / "released"


def store_current_version():
    backup = RELEASED / f"schema-{schema.LATEST}.backup"
    if backup.exists():
        raise SystemExit(f"{backup} exists, and stands for what users have stored; leave it as it is.")
    with tempfile.TemporaryDirectory() as folder, StandIn() as gmail:
        label = gmail.mailbox.create_label("Representatives")
        for raw in (signed(), NO_SENDER, *map(numbered, range(3))):
            gmail.mailbox.add(raw, [label])
        environment = {
            "STATE_DIRECTORY": folder,
            "DATABASE_URL": "",
            "GMAIL_API_URL": gmail.api_url,
            "GMAIL_TOKEN_URL": gmail.token_url,
            "GMAIL_TOKEN_FILE": str(gmail.write_token(Path(folder, "token.json"))),
            "REP_LABEL_ID": label,
        }
        program = Program(environment, Path(folder))
        program.run("run", "--once")
        program.run("contacts", "edit", "kim@acme.example", "title", "Chief of Staff")
        program.run("contacts", "merge", "kim@acme.example", "pat0@acme.example")
        program.run("contacts", "erase", "--yes", "pat1@acme.example")
        RELEASED.mkdir(exist_ok=True)
        program.run("backup", backup)
        backup.with_suffix(".jsonl").write_text(program.run("contacts", "export", "--format", "jsonl").stdout)


if __name__ == "__main__":
    store_current_version()
