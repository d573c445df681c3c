"""`contacts erase`"""

from typing import TYPE_CHECKING

import click

from gmail_ingest.base.wording import printable
from gmail_ingest.cli.common import (
    author_name,
    confirm,
    current_settings,
    settings_options,
    with_database,
    yes_option,
)
from gmail_ingest.cli.erasures import scanning

if TYPE_CHECKING:
    from gmail_ingest.ingest.erasing.erasure import ErasurePreview
    from gmail_ingest.store.postgres.database import Database


@click.command()
@click.argument("email")
@click.option("--with", "others", metavar="EMAIL", multiple=True, help="Another address of the same person.")
@click.option("--dry-run", is_flag=True, help="Say what would go, and change nothing.")
@yes_option
@settings_options
def erase(email: str, others: tuple[str, ...], dry_run: bool, yes: bool) -> None:
    """Remove a person for good: their contact, their own mail, and their details in everybody else's.

    It first says what will go. For junk and for whole domains use `contacts hide`, which can be undone.
    """
    from gmail_ingest.ingest.erasing import wording
    from gmail_ingest.ingest.erasing.erasure import Erasure, finish_erasures
    from gmail_ingest.ingest.erasing.person import erasable_address
    from gmail_ingest.ingest.erasing.previews import PreviewOutdated
    from gmail_ingest.ingest.workers.pool import Parsers

    emails = [erasable_address(typed) for typed in (email, *others)]
    author = author_name()  # before --instance takes another account
    settings = current_settings()

    async def work(database: "Database") -> "ErasurePreview | None":
        with Parsers(settings.phone_region) as parsers:
            erasure = Erasure(settings, database, parsers, emails)
            while True:
                async with scanning("Looking", database) as advance:
                    preview = await erasure.preview(advance)
                _show(preview, is_result=dry_run)
                if dry_run:
                    return None
                confirm("Erase this person for good?", yes=yes)
                try:
                    async with scanning("Erasing", database) as advance:
                        done = await erasure.carry_out(author, preview.token, advance)
                        await finish_erasures(database, parsers, advance)  # an earlier one that was interrupted
                    return done
                except PreviewOutdated:
                    click.echo("That has changed in the meantime, and nothing was erased yet.", err=True)

    if not (done := with_database(settings, work)):
        click.echo("Nothing was changed.")
    elif done.contact_addresses:
        click.echo(printable(f"Erased {', '.join(done.contact_addresses)}; {wording.erased(done)}"))
    else:
        click.echo(printable(f"{emails[0]} was no contact, and will never be one; {wording.erased(done)}"))


def _show(preview: "ErasurePreview", *, is_result: bool) -> None:
    from gmail_ingest.ingest.erasing import wording

    lines = [f"Erasing {', '.join(preview.addresses)} cannot be undone. What goes:"]
    lines += (f"  {thing}: {fate}" for thing, fate in wording.what_goes(preview))
    if stays := wording.what_stays(preview):
        lines += ["What stays:", *(f"  {thing}: {reason}" for thing, reason in stays)]
    if preview.duplicates:
        lines.append("Likely duplicates, which stay unless you add them with --with EMAIL:")
        lines += ("  " + ", ".join(filter(None, (d.email, d.name, d.organization))) for d in preview.duplicates)
    click.echo("\n".join(map(printable, lines)), err=not is_result)
