"""`contacts`"""

import sys
from datetime import datetime
from typing import TYPE_CHECKING

import click

from gmail_ingest.base import clock
from gmail_ingest.base.sources import Source
from gmail_ingest.base.wording import counted
from gmail_ingest.cli.common import confirm, current_settings, print_table, settings_options, with_database, yes_option
from gmail_ingest.contacts.claims import Field
from gmail_ingest.contacts.identity import is_own
from gmail_ingest.outlets.export import FORMATS

if TYPE_CHECKING:
    from gmail_ingest.store.postgres.database import Database

_EDITABLE = [
    field.value
    for field in Field
    if field not in (Field.EMAIL, Field.BOUNCED, Field.DISPLAY_NAME, Field.OPTED_OUT, Field.LEFT)
]


def _address(_context: click.Context, _parameter: click.Parameter, text: str) -> str:
    from email.utils import parseaddr

    address = parseaddr(text.strip().removeprefix("mailto:"))[1]
    if "." not in address.partition("@")[2] or not address.isprintable():
        raise click.BadParameter("write a whole address, such as kim@acme.example")
    return address


def _moment(_context: click.Context, _parameter: click.Parameter, text: str | None) -> datetime | None:
    try:
        return datetime.fromisoformat(text.strip()).astimezone() if text else None
    except (ValueError, OverflowError):
        raise click.BadParameter("write YYYY-MM-DD, or a time such as 2027-01-31T09:00Z") from None


@click.group("contacts")
@settings_options
def command() -> None:
    """Export, correct, merge or erase contacts."""


@command.command()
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


@command.command()
@click.argument("email", callback=_address)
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


@command.command()
@click.argument("email", callback=_address)
@click.argument("field", type=click.Choice(_EDITABLE, case_sensitive=False))
@click.argument("values", nargs=-1)
@click.option("--revert", is_flag=True, help="Go back to what the mail says.")
@settings_options
def edit(email: str, field: str, values: tuple[str, ...], revert: bool) -> None:
    """Set a field to VALUES, whatever mail says now or later. An empty value ("") clears it."""
    from gmail_ingest.store.contacts import contacts, curation

    if bool(values) == revert:
        raise click.UsageError('Give either a value ("" clears the field) or --revert.')
    settings = current_settings()

    async def work(database: "Database") -> None:
        async with database.writing() as connection:
            changes = {Field(field): None if revert else values}
            contact_id = await contacts.id_of(connection, email)
            await curation.edit(connection, contact_id, changes, settings.phone_region, clock.now())

    with_database(settings, work)
    click.echo(f"The {field} of {email} {'follows the mail again' if revert else 'is set'}.")


@command.command()
@settings_options
def duplicates() -> None:
    """List contacts that share a name. Nothing is merged."""
    from gmail_ingest.store.contacts import contacts

    async def work(database: "Database") -> list[list[object]]:
        async with database.reading() as connection:
            groups = await contacts.likely_duplicates(connection)
        return [
            [number, card["email"], card["name"], card["organization"]]
            for number, group in enumerate(groups, 1)
            for card in group
        ]

    print_table(("GROUP", "EMAIL", "NAME", "ORGANIZATION"), with_database(current_settings(), work))


@command.command()
@click.argument("kept", callback=_address)
@click.argument("other", callback=_address)
@settings_options
def merge(kept: str, other: str) -> None:
    """Make the contact with the address OTHER part of the one with the address KEPT."""
    from gmail_ingest.store.contacts import contacts, curation

    async def work(database: "Database") -> None:
        async with database.writing() as connection:
            kept_id, other_id = await contacts.id_of(connection, kept), await contacts.id_of(connection, other)
            await curation.merge(connection, kept_id, other_id, clock.now())

    with_database(current_settings(), work)
    click.echo(f"Merged {other} into {kept}; `gmail-ingest contacts unmerge` undoes it.")


@command.command()
@click.argument("email", callback=_address)
@settings_options
def unmerge(email: str) -> None:
    """Undo the merge that brought this address into another contact."""
    from gmail_ingest.store.contacts import curation

    async def work(database: "Database") -> None:
        async with database.writing() as connection:
            await curation.unmerge(connection, email, clock.now())

    with_database(current_settings(), work)
    click.echo(f"{email} is a contact of its own again.")
