"""`erasures`"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import IO, TYPE_CHECKING

import click

from gmail_ingest.base.errors import Invalid
from gmail_ingest.base.wording import counted
from gmail_ingest.cli.common import current_settings, settings_options, with_database
from gmail_ingest.cli.progress import Advance, progress_bar

if TYPE_CHECKING:
    from gmail_ingest.settings.model import Settings
    from gmail_ingest.store.contacts.erasure import Removals
    from gmail_ingest.store.postgres.database import Database

_MOST_BYTES = 50_000_000


@click.group("erasures")
@settings_options
def command() -> None:
    """Carry erasures to another machine, so that an older backup brings nobody back."""


@command.command()
@settings_options
def export() -> None:
    """Print the hashes of erased people and forgotten messages."""
    from gmail_ingest.ingest.erasing import hash_file

    settings = current_settings()
    removals = with_database(settings, lambda database: hash_file.keep(settings, database))
    click.echo(hash_file.as_text(removals), nl=False)
    click.echo(f"Exported {_counts(removals)}.", err=True)


@command.command("import")
@click.argument("file", type=click.File("rb"))
@settings_options
def import_(file: IO[bytes]) -> None:
    """Erase and forget here too all that FILE names, now and in later mail.

    FILE is from `erasures export`, or is erasures.jsonl from a state folder; - is standard input.
    """
    from gmail_ingest.ingest.erasing import hash_file

    if len(data := file.read(_MOST_BYTES + 1)) > _MOST_BYTES:
        raise Invalid(
            "That is too large to be a list of erasures; use a file that `gmail-ingest erasures export` wrote."
        )
    removals = hash_file.parse(data, file.name)
    settings = current_settings()
    new = with_database(settings, lambda database: apply_erasures(settings, database, removals), create=True)
    click.echo(f"The file holds {_counts(removals)}; new here were {_counts(new)}.")


async def apply_erasures(settings: "Settings", database: "Database", more: "Removals | None" = None) -> "Removals":
    """Those in the state folder, and any that are unfinished. Returns what was new to the database."""
    from gmail_ingest.ingest.erasing import hash_file
    from gmail_ingest.ingest.erasing.erasure import finish_erasures
    from gmail_ingest.ingest.workers.pool import Parsers
    from gmail_ingest.store.contacts import erasure

    new = await hash_file.catch_up(settings, database, more)
    async with database.reading() as connection:
        unfinished = await erasure.people(connection, only_unfinished=True)
    if unfinished:
        with Parsers(settings.phone_region) as parsers:
            async with scanning("Erasing", database) as advance:
                await finish_erasures(database, parsers, advance)
    return new


@asynccontextmanager
async def scanning(title: str, database: "Database") -> AsyncIterator[Advance]:
    from gmail_ingest.store.contacts import erasure_rows

    async with database.reading() as connection:
        total = await erasure_rows.message_count(connection)
    with progress_bar(title, total) as advance:
        yield advance


def _counts(removals: "Removals") -> str:
    return f"{counted(len(removals.people), 'erasure')} and {counted(len(removals.fingerprints), 'forgotten message')}"
