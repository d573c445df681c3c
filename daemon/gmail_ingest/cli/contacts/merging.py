"""`contacts duplicates`, `merge` and `unmerge`"""

from typing import TYPE_CHECKING

import click

from gmail_ingest.cli.common import for_instance, print_table, settings_options
from gmail_ingest.cli.contacts.common import email_address, read, write

if TYPE_CHECKING:
    from gmail_ingest.store.contacts.changes import Actor
    from gmail_ingest.store.postgres.connection import Connection


@click.command()
@settings_options
def duplicates() -> None:
    """List contacts that share a name. Nothing is merged."""
    from gmail_ingest.store.contacts import contacts

    rows = [
        (number, card["email"], card["name"], card["organization"])
        for number, group in enumerate(read(contacts.likely_duplicates), 1)
        for card in group
    ]
    print_table(("GROUP", "EMAIL", "NAME", "ORGANIZATION"), rows)


@click.command()
@click.argument("kept", callback=email_address)
@click.argument("other", callback=email_address)
@settings_options
def merge(kept: str, other: str) -> None:
    """Make the contact with the address OTHER part of the one with the address KEPT."""
    from gmail_ingest.store.contacts import contacts, merging

    async def work(connection: "Connection", actor: "Actor", _settings: object) -> None:
        kept_id, other_id = await contacts.id_of(connection, kept), await contacts.id_of(connection, other)
        await merging.merge(connection, kept_id, other_id, actor)

    write(work)
    click.echo(for_instance(f"Merged {other} into {kept}; `gmail-ingest contacts unmerge` undoes it."))


@click.command()
@click.argument("email", callback=email_address)
@settings_options
def unmerge(email: str) -> None:
    """Undo the merge that brought this address into another contact."""
    from gmail_ingest.store.contacts import merging

    write(lambda connection, actor, _: merging.unmerge(connection, email, actor))
    click.echo(f"{email} is a contact of its own again.")
