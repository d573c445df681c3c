"""The hashes of erased people and forgotten messages as a file, which outlasts the database."""

import json
from pathlib import Path

from gmail_ingest.base import clock
from gmail_ingest.base.errors import Invalid
from gmail_ingest.contacts.erasure_marks import Marks
from gmail_ingest.settings.model import Settings
from gmail_ingest.settings.state_folder import StateFolder
from gmail_ingest.store.contacts import erasure
from gmail_ingest.store.contacts.erasure import Removals
from gmail_ingest.store.postgres.database import Database

NAME = "erasures.jsonl"


def as_text(removals: Removals) -> str:
    lines = [json.dumps({"erased": person.stored()}) for person in removals.people]
    lines += (json.dumps({"forgotten": fingerprint.hex()}) for fingerprint in removals.fingerprints)
    return "".join(f"{line}\n" for line in sorted(lines))


def parse(data: bytes, origin: Path | str) -> Removals:
    from gmail_ingest.mail.mime.charsets import decode  # slow to import, and most have no such file

    people, fingerprints = set(), set()
    for number, line in enumerate(decode(data).lstrip("\ufeff").splitlines(), 1):
        try:
            match json.loads(line) if line.strip() else None:
                case {"erased": {"addresses": [_, *_]} as marks}:
                    people.add(Marks.load(marks))
                case {"forgotten": str(text)} if len(text) == 32:
                    fingerprints.add(bytes.fromhex(text))
                case _ if line.strip():
                    raise ValueError
        except (ValueError, TypeError, RecursionError):
            raise Invalid(
                f"Line {number} of {origin} is not an erasure's hashes; "
                "use a file that `gmail-ingest erasures export` wrote, as it wrote it."
            ) from None
    return Removals(frozenset(people), frozenset(fingerprints))


def read_kept(settings: Settings) -> Removals:
    (state := StateFolder(settings)).create()
    path = state.path / NAME
    return parse(path.read_bytes(), path) if path.exists() else Removals()


async def keep(settings: Settings, database: Database) -> Removals:
    """Adds the database's to those in the state folder, and returns them all."""
    async with database.reading() as connection:
        return _add(settings, await erasure.removals(connection))


async def catch_up(settings: Settings, database: Database, more: Removals | None = None) -> Removals:
    """Gives the database and the state folder what either lacks. Returns what was new to the database."""
    async with database.reading() as connection:
        stored = await erasure.removals(connection)
    known, new = _add(settings, stored.joined(more or Removals())), Removals()
    if known != stored:
        async with database.writing() as connection:
            new = await erasure.repeat(connection, known, clock.now())
    return new


def _add(settings: Settings, removals: Removals) -> Removals:
    kept = read_kept(settings)
    if (everything := kept.joined(removals)) != kept:
        StateFolder(settings).remember(NAME, as_text(everything).strip())
    return everything
