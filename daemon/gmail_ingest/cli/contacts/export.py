"""`contacts export`"""

import sys
from datetime import datetime
from typing import TYPE_CHECKING

import click

from gmail_ingest.base.sources import Source
from gmail_ingest.cli.common import current_settings, settings_options, with_database
from gmail_ingest.contacts.identity import is_own
from gmail_ingest.outlets.export import FORMATS

if TYPE_CHECKING:
    from gmail_ingest.store.postgres.database import Database


def _moment(_context: click.Context, _parameter: click.Parameter, text: str | None) -> datetime | None:
    try:
        return datetime.fromisoformat(text.strip()).astimezone() if text else None
    except (ValueError, OverflowError):
        raise click.BadParameter("write YYYY-MM-DD, or a time such as 2027-01-31T09:00Z") from None


@click.command()
@click.option(
    "--format",
    "format_name",
    type=click.Choice(list(FORMATS), case_sensitive=False),
    default="csv",
    show_default=True,
    help="csv is for Excel, csv-semicolon for Excel with a decimal comma, and google for Google Contacts.",
)
@click.option("--feed", type=click.Choice(Source, case_sensitive=False), help="Only contacts from this feed.")
@click.option("--kind", type=click.Choice(["person", "organization"], case_sensitive=False), help="Only this kind.")
@click.option(
    "--changed-since", metavar="TIME", callback=_moment, help="An ISO date or time; local unless it has a zone."
)
@click.option("--include-bounced", is_flag=True, help="Also contacts whose address has bounced.")
@settings_options
def export(
    format_name: str, feed: Source | None, kind: str | None, changed_since: datetime | None, include_bounced: bool
) -> None:
    """Write the contacts to standard output."""
    from contextlib import aclosing

    from gmail_ingest.store.contacts import contacts

    settings = current_settings()
    output, layout = sys.stdout.buffer, FORMATS[format_name]

    async def write(database: "Database") -> None:
        opening = layout.opening  # held back until the database has answered
        wanted = contacts.ContactFilter(feed, kind, changed_since, include_bounced)
        async with aclosing(contacts.batches(database, wanted)) as batches:
            async for batch in batches:
                # OWN_ADDRESSES may have grown since the daemon last applied it.
                text = layout.render(c for c in batch if not is_own(c["email"], settings.own_addresses))
                output.write((opening + text).encode())
                opening = ""
        output.write(opening.encode())
        output.flush()

    with_database(settings, write)
