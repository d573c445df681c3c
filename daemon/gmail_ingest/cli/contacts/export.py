"""`contacts export`"""

import sys
from typing import TYPE_CHECKING

import click

from gmail_ingest.cli.common import current_settings, settings_options, with_database
from gmail_ingest.cli.contacts.filter_options import filter_options
from gmail_ingest.contacts.identity import is_own
from gmail_ingest.outlets.export import FORMATS
from gmail_ingest.store.contacts.contact_filter import ContactFilter

if TYPE_CHECKING:
    from gmail_ingest.store.postgres.database import Database


@click.command()
@click.option(
    "--format",
    "format_name",
    type=click.Choice(list(FORMATS), case_sensitive=False),
    default="csv",
    show_default=True,
    help="csv is for Excel, csv-semicolon for Excel with a decimal comma, and google for Google Contacts.",
)
@filter_options
@settings_options
def export(format_name: str, wanted: ContactFilter, list_name: str | None) -> None:
    """Write the contacts to standard output."""
    from contextlib import aclosing

    from gmail_ingest.store.contacts import contacts, saved_lists

    settings = current_settings()
    output, layout = sys.stdout.buffer, FORMATS[format_name]

    async def write(database: "Database") -> None:
        opening = layout.opening  # held back until the database has answered
        async with database.reading() as connection:
            chosen = await saved_lists.narrowed(connection, list_name, wanted)
        async with aclosing(contacts.batches(database, chosen.for_export())) as batches:
            async for batch in batches:
                # OWN_ADDRESSES may have grown since the daemon last applied it.
                text = layout.render(c for c in batch if not is_own(c["email"], settings.own_addresses))
                output.write((opening + text).encode())
                opening = ""
        output.write(opening.encode())
        output.flush()

    with_database(settings, write)
