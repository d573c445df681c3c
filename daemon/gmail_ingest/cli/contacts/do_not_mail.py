"""`contacts do-not-mail`"""

import sys
from typing import TYPE_CHECKING

import click

from gmail_ingest.cli.common import for_instance, settings_options
from gmail_ingest.cli.contacts.common import read

if TYPE_CHECKING:
    from gmail_ingest.store.overview.do_not_mail import BarringReason
    from gmail_ingest.store.postgres.connection import Connection


@click.command("do-not-mail")
@click.option(
    "--format",
    "format_name",
    type=click.Choice(["csv", "csv-semicolon", "txt"], case_sensitive=False),
    default="csv",
    show_default=True,
    help="txt is the addresses alone, one a line.",
)
@click.option("--search", "-q", default="", metavar="WORDS", help="In the address, name or organization.")
@click.option("--reason", type=click.Choice(["opted_out", "team", "left", "bounced"]), help="Only for this reason.")
@settings_options
def export(format_name: str, search: str, reason: "BarringReason | None") -> None:
    """Write every bounced, left and opted-out address to standard output, hidden ones too."""
    from contextlib import aclosing

    from gmail_ingest.outlets.do_not_mail_files import SUPPRESSION_FORMATS
    from gmail_ingest.store.messages import rereading
    from gmail_ingest.store.overview.do_not_mail import BarringFilter, batches

    layout = SUPPRESSION_FORMATS[format_name]

    async def whole(connection: "Connection") -> list[str]:
        if await rereading.remaining(connection):
            advice = "Older mail may hold more opt-outs; `gmail-ingest reprocess` finishes the upgrade's reading."
            click.echo(for_instance(advice), err=True)
        async with aclosing(batches(connection, BarringFilter(search, reason))) as found:
            return [layout.render(batch) async for batch in found]

    sys.stdout.buffer.write("".join([layout.opening, *read(whole)]).encode())
    sys.stdout.buffer.flush()
