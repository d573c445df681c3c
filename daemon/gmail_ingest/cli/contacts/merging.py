"""`contacts duplicates`, `merge`, `unmerge` and `not-same`"""

import json
from typing import TYPE_CHECKING

import click

from gmail_ingest.cli.common import for_instance, print_table, settings_options
from gmail_ingest.cli.contacts.common import email_address, how_to_undo, read, write

if TYPE_CHECKING:
    from gmail_ingest.store.contacts.changes import Actor
    from gmail_ingest.store.postgres.connection import Connection


@click.command()
@settings_options
def duplicates() -> None:
    """List contacts that share a name. Nothing is merged."""
    from gmail_ingest.store.contacts import duplicates

    rows = [
        (number, card["email"], card["name"], card["organization"])
        for number, group in enumerate(read(lambda connection: duplicates.groups(connection, most_each=None)), 1)
        for card in group.contacts
    ]
    print_table(("GROUP", "EMAIL", "NAME", "ORGANIZATION"), rows)


@click.command()
@click.argument("kept", callback=email_address)
@click.argument("other", callback=email_address)
@click.option("--dry-run", is_flag=True, help="Print the contact that it would give, as JSON, and change nothing.")
@settings_options
def merge(kept: str, other: str, dry_run: bool) -> None:
    """Make the contact with the address OTHER part of the one with the address KEPT."""
    from gmail_ingest.store.contacts import contacts, merging

    async def ids(connection: "Connection") -> tuple[int, int]:
        return await contacts.id_of(connection, kept), await contacts.id_of(connection, other)

    async def preview(connection: "Connection") -> object:
        return await merging.preview(connection, *await ids(connection))

    async def work(connection: "Connection", actor: "Actor", _settings: object) -> None:
        await merging.merge(connection, *await ids(connection), actor)

    if dry_run:
        click.echo(json.dumps(read(preview), indent=2))
        return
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


@click.command("not-same")
@click.argument("one", callback=email_address)
@click.argument("other", callback=email_address)
@settings_options
def not_same(one: str, other: str) -> None:
    """Stop suggesting these two contacts as duplicates."""
    from gmail_ingest.store.contacts import contacts, duplicates

    async def work(connection: "Connection", actor: "Actor", _settings: object) -> int | None:
        ids = [await contacts.id_of(connection, email) for email in (one, other)]
        return await duplicates.mark_distinct(connection, ids, actor)

    click.echo(for_instance(f"{one} and {other} are marked as not the same{how_to_undo(write(work))}"))
