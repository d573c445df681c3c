"""`reprocess`"""

from typing import TYPE_CHECKING

import click

from gmail_ingest.base.garbage import collecting_seldom
from gmail_ingest.base.wording import counted
from gmail_ingest.cli.common import current_settings, settings_options, with_database
from gmail_ingest.cli.progress import progress_bar

if TYPE_CHECKING:
    from gmail_ingest.store.postgres.database import Database


@click.command("reprocess")
@settings_options
def command() -> None:
    """Extract again from stored mail, without Gmail. Edits, merges and erasures stand."""
    from gmail_ingest.ingest.own_addresses import apply_own_addresses
    from gmail_ingest.ingest.reprocess import reprocess
    from gmail_ingest.ingest.workers.pool import Parsers
    from gmail_ingest.store.messages import texts
    from gmail_ingest.store.runs.runs import Tally

    settings = current_settings()

    async def work(database: "Database") -> Tally:
        await apply_own_addresses(settings, database)
        async with database.reading() as connection:
            total = await texts.count(connection)
        with Parsers(settings.phone_region) as parsers, progress_bar("Reprocessing", total) as advance:
            return await reprocess(database, parsers, advance)

    with collecting_seldom():
        tally = with_database(settings, work)
    click.echo(
        f"Read {counted(tally.processed, 'message')} again: "
        f"{counted(tally.added, 'new contact')}, {tally.quarantined:,} quarantined."
    )
