"""`contacts hide`, `unhide` and `hidden`"""

import click

from gmail_ingest.base.wording import printable
from gmail_ingest.cli.common import for_instance, print_table, settings_options
from gmail_ingest.cli.contacts.common import read, write


def _addresses(count: int) -> str:
    return "1 address" if count == 1 else f"{count:,} addresses"


@click.command()
@click.argument("patterns", metavar="PATTERN...", nargs=-1, required=True)
@settings_options
def hide(patterns: tuple[str, ...]) -> None:
    """Take an address, or @domain with its subdomains, off the list, now and for later mail. Nothing is deleted."""
    from gmail_ingest.store.contacts import hiding

    done = write(lambda connection, actor, _: hiding.hide(connection, patterns, actor), create=True)
    named = printable(", ".join(patterns))
    click.echo(
        for_instance(f"Hid {named} ({_addresses(done.addresses)} so far); `gmail-ingest contacts unhide` undoes it.")
    )


@click.command()
@click.argument("pattern")
@settings_options
def unhide(pattern: str) -> None:
    """List a hidden address or @domain again, with all that mail has said of it meanwhile."""
    from gmail_ingest.store.contacts import hiding

    listed = write(lambda connection, actor, _: hiding.unhide(connection, pattern, actor))
    click.echo(f"{_addresses(listed)} listed again.")


@click.command()
@settings_options
def hidden() -> None:
    """List what is hidden, and why. Your own addresses are among it."""
    from gmail_ingest.store.contacts import hiding

    rows = [(row.pattern, row.addresses, row.explanation, row.author) for row in read(hiding.patterns)]
    print_table(("PATTERN", "ADDRESSES", "REASON", "BY"), rows)
