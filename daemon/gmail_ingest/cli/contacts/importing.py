"""`contacts import` and `imports`"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import click

from gmail_ingest.base.errors import Failure, Invalid
from gmail_ingest.base.wording import counted, printable
from gmail_ingest.cli.common import (
    author_name,
    current_settings,
    for_instance,
    print_table,
    settings_options,
    with_database,
)
from gmail_ingest.cli.contacts.common import read

if TYPE_CHECKING:
    from gmail_ingest.contact_import.report import ImportReport
    from gmail_ingest.store.postgres.database import Database


@click.command("import")
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=click.File("rb"))
@click.option("--tag", "tags", metavar="NAME", multiple=True, help="Give this tag to everybody in the files.")
@click.option("--dry-run", is_flag=True, help="Show the columns and what would change, and change nothing.")
@click.option(
    "--map",
    "choices",
    metavar="COLUMN=FIELD",
    multiple=True,
    help="Say what a column holds, as in Outlet=organization or C=ignore. Repeatable.",
)
@click.option("--encoding", default="", metavar="NAME", help="For text that is neither Unicode nor Western European.")
@settings_options
def import_files(
    files: Sequence[BinaryIO], tags: tuple[str, ...], dry_run: bool, choices: Sequence[str], encoding: str
) -> None:
    """Add or update contacts from CSV, .xlsx or vCard files.

    In one of our own exports, only the cells that were edited change anything.
    """
    from gmail_ingest.contact_import.importing import import_contacts
    from gmail_ingest.contact_import.report import ContactFile, ImportOptions, UnclearColumns, column_choice

    author = author_name()  # before --instance takes another account
    settings = current_settings()
    options = ImportOptions(settings.phone_region, tags, dict(map(column_choice, choices)), encoding, dry_run)
    opened = [ContactFile(printable(Path(str(file.name)).name), file.fileno()) for file in files]

    async def work(database: "Database") -> "ImportReport":
        return await import_contacts(
            database, opened, options, author, settings.own_addresses, lambda p: click.echo(printable(p), err=True)
        )

    try:
        report = with_database(settings, work, create=not dry_run)
    except UnclearColumns as error:
        raise Invalid(printable(error.with_remedy("--map '{}'"))) from None
    _show(report, encoding)
    if report.left_out and not (report.added or report.updated or report.unchanged or report.barred):
        raise Failure("No row could be used; mend those named above, or choose the email column with --map.")


def _show(report: "ImportReport", encoding: str) -> None:
    for file in report.files:
        if file.encoding_guessed and not encoding:
            click.echo(
                f"{printable(file.name)} is not Unicode, and was read as Western European; see --encoding.", err=True
            )
        if report.dry_run and file.columns:
            click.echo(printable(f"{file.name} ({file.format}, {counted(file.rows, 'row')})"))
            shown = [column for column in file.columns if column.examples]
            print_table(("COLUMN", "FIELD", "EXAMPLE"), [(c.key, c.use, c.examples[0]) for c in shown])
            click.echo()
        elif file.unused:
            unused = ", ".join(file.unused)
            click.echo(printable(f"{file.name}: these columns were not used (see --map): {unused}"), err=True)
    if report.dry_run:
        for example in report.examples:
            changes = "; ".join(f"{c.field} {c.before or '(empty)'} → {c.after or '(empty)'}" for c in example.changes)
            values = "; ".join(f"{c.field} {c.after}" for c in example.changes if c.after != example.email)
            click.echo(
                printable(f"Add {example.email}  {values}" if example.added else f"Update {example.email}  {changes}")
            )
        click.echo(f"Dry run, so nothing was changed: {report.totals}.")
    else:
        undo = f"; `gmail-ingest contacts undo {report.change_id}` takes that back" if report.change_id else ""
        click.echo(for_instance(f"{report.totals}{undo}."))


@click.command()
@settings_options
def imports() -> None:
    """List past imports of contacts, newest first. `contacts undo` takes one back."""
    from gmail_ingest.store.contacts.imports import past

    rows = [
        (change.id, f"{change.at.astimezone():%Y-%m-%d %H:%M}", change.author, change.summary, change.undone_by)
        for change in read(lambda connection: past(connection, None, 1000))
    ]
    print_table(("CHANGE", "WHEN", "WHO", "WHAT", "UNDONE BY"), rows)
