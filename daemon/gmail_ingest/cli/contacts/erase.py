"""`contacts erase`"""

from typing import TYPE_CHECKING

import click

from gmail_ingest.base import clock
from gmail_ingest.base.wording import counted
from gmail_ingest.cli.common import confirm, current_settings, settings_options, with_database, yes_option
from gmail_ingest.cli.contacts.common import email_address

if TYPE_CHECKING:
    from gmail_ingest.store.postgres.database import Database


@click.command()
@click.argument("email", callback=email_address)
@yes_option
@settings_options
def erase(email: str, yes: bool) -> None:
    """Remove a contact for good, with the text of all mail that names it."""
    from gmail_ingest.store.contacts import erasure

    settings = current_settings()
    confirm(f"Erase {email} and the text of all mail that names it, for good?", yes=yes)

    async def work(database: "Database") -> erasure.Erased:
        async with database.writing() as connection:
            return await erasure.erase(connection, email, clock.now())

    erased = with_database(settings, work)
    done = (
        f"Erased {', '.join(erased.addresses)}"
        if erased.addresses
        else f"{email} was no contact, and will never be one"
    )
    click.echo(f"{done}; the text of {counted(erased.messages, 'message')} is gone.")
