"""`contacts bulk`"""

from typing import TYPE_CHECKING

import click

from gmail_ingest.base.wording import counted
from gmail_ingest.cli.common import for_instance, settings_options
from gmail_ingest.cli.contacts.common import how_to_undo, write
from gmail_ingest.cli.contacts.filter_options import filter_options
from gmail_ingest.contacts.claims import Field
from gmail_ingest.store.contacts.contact_filter import ContactFilter

if TYPE_CHECKING:
    from gmail_ingest.store.contacts.changes import Actor
    from gmail_ingest.store.postgres.connection import Connection


@click.command()
@click.option("--add-tag", multiple=True, metavar="NAME", help="Repeatable.")
@click.option("--remove-tag", multiple=True, metavar="NAME", help="Repeatable.")
@click.option("--set-organization", metavar="NAME")
@click.option("--hide", is_flag=True, help="Hide their addresses.")
@click.option("--all", "everybody", is_flag=True, help="Needed where no filter is given.")
@filter_options
@settings_options
def bulk(
    add_tag: tuple[str, ...],
    remove_tag: tuple[str, ...],
    set_organization: str | None,
    hide: bool,
    everybody: bool,
    wanted: ContactFilter,
    list_name: str | None,
) -> None:
    """Tag, hide or set the organization of all that match the filters, as one change."""
    from gmail_ingest.contacts.edits import ContactEdit
    from gmail_ingest.store.contacts import bulk, listing, saved_lists
    from gmail_ingest.store.contacts.filter_sql import FilterSql

    values = {} if set_organization is None else {Field.ORGANIZATION: [set_organization]}
    if hide == bool(values or add_tag or remove_tag):
        raise click.UsageError("Give either --hide, or any of --add-tag, --remove-tag and --set-organization.")
    if FilterSql(wanted).is_everybody and not (list_name or everybody):
        raise click.UsageError("That would change every contact; give a filter, or --all.")
    edit = None if hide else ContactEdit(values, {Field.TAG: add_tag}, {Field.TAG: remove_tag})

    async def work(connection: "Connection", actor: "Actor", _settings: object) -> bulk.BulkOutcome:
        ids = await listing.ids(connection, await saved_lists.narrowed(connection, list_name, wanted))
        return await bulk.apply(connection, ids, edit, actor)

    done = write(work)
    said = f"Changed {counted(done.changed, 'contact')}{how_to_undo(done.change_id)}"
    click.echo(for_instance(said) if done.changed + done.unchanged else "No contact matches.")
