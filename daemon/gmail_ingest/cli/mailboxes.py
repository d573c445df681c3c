"""`mailboxes`"""

import re
from typing import TYPE_CHECKING

import click

from gmail_ingest.base import clock
from gmail_ingest.base.errors import Invalid
from gmail_ingest.base.wording import counted, printable
from gmail_ingest.cli.common import confirm, current_settings, print_table, settings_options, with_database, yes_option

if TYPE_CHECKING:
    from gmail_ingest.store.postgres.database import Database


@click.group("mailboxes")
@settings_options
def command() -> None:
    """List the mailboxes in the database, change to another, or remove one."""


@command.command("list")
@settings_options
def list_() -> None:
    """List the mailboxes that have been polled into this database."""
    from gmail_ingest.store.ledger import mailboxes

    async def work(database: "Database") -> list[tuple[str, int, int]]:
        async with database.reading() as connection:
            return await mailboxes.overview(connection)

    print_table(("MAILBOX", "PROCESSED", "WAITING"), with_database(current_settings(), work))


@command.command()
@click.argument("address")
@settings_options
def switch(address: str) -> None:
    """Give this instance to another mailbox. What came from the present one stays."""
    from gmail_ingest.settings.state_folder import StateFolder

    address = address.strip().lower()
    if not re.fullmatch(r"[^@\s]+@[^@\s]+", address):
        raise Invalid(f"{printable(address)} is no address; give that of the mailbox to poll from now on.")
    state = StateFolder(current_settings())
    state.create()
    earlier = state.recall("mailbox")
    state.remember("mailbox", address)
    click.echo(
        f"This instance now belongs to {address}. Sign in as that account, choose its labels from "
        "`gmail-ingest label-utils` (an id such as Label_11 means another label there), and restart the daemon."
    )
    if earlier and earlier != address:
        click.echo(f"What came from {earlier} stays; `gmail-ingest mailboxes remove {earlier}` removes it.")


@command.command()
@click.argument("address")
@yes_option
@settings_options
def remove(address: str, yes: bool) -> None:
    """Remove a mailbox's mail, runs, and the contacts known from it alone. Stop its daemon first."""
    from gmail_ingest.settings.state_folder import StateFolder
    from gmail_ingest.store.contacts import forgetting

    settings = current_settings()
    confirm(f"Remove everything that came from {address}?", yes=yes)

    async def work(database: "Database") -> tuple[int, int]:
        async with database.writing() as connection:
            return await forgetting.remove_mailbox(connection, address.strip().lower(), clock.now())

    messages, contacts = with_database(settings, work)
    if (state := StateFolder(settings)).recall("mailbox") == address.strip().lower():
        state.remember("mailbox", "")  # The instance is free for another.
    click.echo(f"Removed {address}, with {counted(messages, 'message')} and {counted(contacts, 'contact')}.")
