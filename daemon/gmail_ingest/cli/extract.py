"""`extract`"""

import sys
from pathlib import Path

import click

from gmail_ingest.base.sources import Source
from gmail_ingest.cli.common import current_settings, settings_options

_OF_STORED_CONTACTS = ("emails", "feeds", "bounced")


@click.command("extract")
@click.option("--source", type=click.Choice(Source, case_sensitive=False), default="rep", help="The kind of mail.")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@settings_options
def command(source: Source, paths: tuple[Path, ...]) -> None:
    """Print the contacts in .eml files, mbox files, folders or archives: a JSON line for each message.

    Needs no database and no Gmail.
    """
    import asyncio

    import orjson

    from gmail_ingest.ingest.batches import in_batches
    from gmail_ingest.ingest.preview import cards_in
    from gmail_ingest.ingest.workers.jobs import Job, Parsed
    from gmail_ingest.ingest.workers.pool import Parsers
    from gmail_ingest.mail.files.mail_files import FiledMessage, MailFiles

    settings = current_settings(needs_state=False)
    output = sys.stdout.buffer

    def line(message: FiledMessage, parsed: Parsed) -> bytes:
        cards = [] if parsed.problem else cards_in(parsed, settings.own_addresses)
        result = {
            "file": message.file,
            **({"number": message.number} if message.number else {}),
            "from": parsed.sender,
            "contacts": [
                {key: value for key, value in card.items() if key not in _OF_STORED_CONTACTS} for card in cards
            ],
            **({"error": parsed.problem.reason} if parsed.problem else {}),
        }
        return orjson.dumps(result, option=orjson.OPT_APPEND_NEWLINE)

    async def lines(batch: list[FiledMessage]) -> bytes:
        results = await parsers.parse([Job(message.raw, source, pack=False) for message in batch])
        return b"".join(map(line, batch, results))

    async def run() -> None:
        async for text in parsers.in_order(lines, in_batches(MailFiles(paths).messages())):
            output.write(text)
            output.flush()

    with Parsers(settings.phone_region) as parsers:
        asyncio.run(run())
