"""`messages`"""

from typing import TYPE_CHECKING

import click

from gmail_ingest.base import clock
from gmail_ingest.base.wording import counted
from gmail_ingest.cli.common import confirm, current_settings, settings_options, with_database, yes_option

if TYPE_CHECKING:
    from gmail_ingest.store.postgres.database import Database


@click.group("messages")
@settings_options
def command() -> None:
    """Act on stored mail."""


@command.command()
@click.argument("reference", metavar="ID")
@yes_option
@settings_options
def forget(reference: str, yes: bool) -> None:
    """Remove a misfiled message and what was learnt from it, for good.

    ID is Gmail's id for it, or the one that the console shows.
    """
    from gmail_ingest.store.contacts import forgetting

    settings = current_settings()
    confirm(f"Forget message {reference} and what was learnt from it, for good?", yes=yes, on_terminal_only=True)

    async def work(database: "Database") -> tuple[int, int]:
        async with database.writing() as connection:
            message_id = await forgetting.find_message(connection, reference.strip())
            return await forgetting.forget(connection, [message_id], clock.now())

    contacts, merged = with_database(settings, work)
    also = f", and {merged:,} of the addresses of contacts that stay" if merged else ""
    click.echo(f"Forgot message {reference}, and {counted(contacts, 'contact')} known from it alone{also}.")
