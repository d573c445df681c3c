"""`contacts export`"""

import os
import sys
from collections.abc import AsyncGenerator, AsyncIterable, Iterator
from contextlib import aclosing
from itertools import count, takewhile
from pathlib import Path
from typing import TYPE_CHECKING

import click

from gmail_ingest.base.errors import Failure
from gmail_ingest.cli.common import current_settings, settings_options, with_database
from gmail_ingest.cli.contacts.filter_options import filter_options
from gmail_ingest.contacts.card import Contact
from gmail_ingest.contacts.identity import is_own
from gmail_ingest.outlets.export import FORMATS, Batches, ExportFormat, in_files
from gmail_ingest.store.contacts.contact_filter import ContactFilter

if TYPE_CHECKING:
    from gmail_ingest.store.postgres.database import Database


@click.command()
@click.option(
    "--format",
    "format_name",
    type=click.Choice(list(FORMATS), case_sensitive=False),
    help="xlsx is for Excel. The default is csv, or what the ending of --output says.",
)
@click.option(
    "--output",
    "-o",
    metavar="FILE",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write this file. For Google, which takes 3,000 contacts a file, several are numbered.",
)
@filter_options
@settings_options
def export(format_name: str | None, output: Path | None, wanted: ContactFilter, list_name: str | None) -> None:
    """Write the contacts to standard output, or to a file."""
    from gmail_ingest.store.contacts import contacts, saved_lists

    layout = FORMATS[format_name] if format_name else _format_of(output)
    if layout.extension == "xlsx" and not output and sys.stdout.isatty():
        raise click.UsageError("A workbook cannot be shown in a terminal; add --output contacts.xlsx.")
    settings, exported = current_settings(), 0

    async def listed(database: "Database") -> AsyncGenerator[list[Contact], None]:
        nonlocal exported
        async with database.reading() as connection:
            chosen = await saved_lists.narrowed(connection, list_name, wanted)
        async with aclosing(contacts.batches(database, chosen.for_export())) as batches:
            async for batch in batches:
                # OWN_ADDRESSES may have grown since the daemon last applied it.
                others = [contact for contact in batch if not is_own(contact["email"], settings.own_addresses)]
                exported += len(others)
                yield others

    async def write(database: "Database") -> None:
        async with aclosing(listed(database)) as batches:
            if output:
                await _write_files(layout, batches, output)
                return
            async for chunk in layout.chunks(batches):
                sys.stdout.buffer.write(chunk)
            sys.stdout.buffer.flush()

    with_database(settings, write)
    if not output and exported > (layout.most_per_file or exported):
        click.echo(
            f"{layout.label} takes {layout.most_per_file:,} contacts a file, and these are {exported:,}; "
            "add --output FILE to get them in several.",
            err=True,
        )


def _format_of(output: Path | None) -> ExportFormat:
    """Under another ending, CSV would pass for another kind of file, or replace one."""
    ending = output.suffix[1:].lower() if output and output.suffix[1:2].isalpha() else "csv"  # not list-2027.01.05
    if found := next((layout for layout in FORMATS.values() if layout.extension == ending), None):
        return found
    known = ", ".join(dict.fromkeys(f".{layout.extension}" for layout in FORMATS.values()))
    raise click.UsageError(f"No format ends in .{ending}; use one of {known}, or add --format.")


async def _write_files(layout: ExportFormat, batches: Batches, path: Path) -> None:
    async def whole(file: bytes) -> AsyncGenerator[bytes, None]:
        yield file

    if not layout.most_per_file:
        await _write_file(layout.chunks(batches), path)
        return
    written: list[Path] = []
    async for file, more in in_files(layout, batches):
        written.append(_part(path, len(written) + 1) if more or written else path)
        await _write_file(whole(file), written[-1])
    if left := [str(file) for file in _earlier_parts(path) if file not in written]:
        click.echo(f"Not part of this export, and may hold people who have opted out: {', '.join(left)}.", err=True)


def _part(path: Path, number: int) -> Path:
    return path.with_stem(f"{path.stem}-{number}")


def _earlier_parts(path: Path) -> Iterator[Path]:
    numbered = (_part(path, number) for number in count(1))
    return filter(Path.is_file, [path, *takewhile(Path.exists, numbered)])


async def _write_file(chunks: AsyncIterable[bytes], path: Path) -> None:
    """An export that fails leaves an earlier one of that name whole."""
    is_stream = path.is_symlink() and path.absolute().parts[1] in ("dev", "proc")  # such as /dev/stdout
    is_special = is_stream or (path.exists() and not path.is_file())
    target = path if is_special else Path(os.path.realpath(path))
    unfinished = path if is_special else target.with_name(f".{target.name}.unfinished")
    try:
        with unfinished.open("wb") as file:
            async for chunk in chunks:
                file.write(chunk)
        if not is_special:
            unfinished.replace(target)
    except OSError as error:
        raise Failure(f"{path} cannot be written ({error.strerror}); choose another place.") from None
    finally:
        if not is_special and unfinished.is_file():
            unfinished.unlink()
    click.echo(f"Wrote {path}.", err=True)
