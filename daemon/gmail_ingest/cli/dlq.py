"""`dlq`"""

import json
from typing import TYPE_CHECKING

import click

from gmail_ingest.base import clock
from gmail_ingest.base.wording import counted
from gmail_ingest.cli.common import (
    Command,
    confirm,
    current_settings,
    print_table,
    settings_options,
    with_database,
    yes_option,
)
from gmail_ingest.mail.problems import Reason

if TYPE_CHECKING:
    from gmail_ingest.store.postgres.database import Database

_reason_option = click.option(
    "--reason",
    type=click.Choice([reason.value for reason in Reason]),
    metavar="CODE",
    help="Those with this reason code.",
)


def _selection(function: Command) -> Command:
    function = click.option("--all", "everything", is_flag=True, help="Every dead letter.")(function)
    return click.argument("ids", nargs=-1, type=click.IntRange(1, 2**63 - 1))(_reason_option(function))


def _require_selection(ids: tuple[int, ...], reason: str | None, everything: bool) -> None:
    if not (ids or reason or everything):
        raise click.UsageError("Say which: ids from `gmail-ingest dlq list`, --reason CODE, or --all.")


@click.group("dlq")
@settings_options
def command() -> None:
    """List, retry or discard quarantined mail."""


@command.command("list")
@_reason_option
@click.option("--json", "as_json", is_flag=True, help="Print a JSON object a line.")
@settings_options
def list_(reason: str | None, as_json: bool) -> None:
    """List the dead letters, newest first."""
    from gmail_ingest.store.messages import dead_letters

    async def work(database: "Database") -> list[dead_letters.DeadLetter]:
        async with database.reading() as connection:
            return await dead_letters.newest(connection, reason=reason)

    letters = with_database(current_settings(), work)
    if as_json:
        for letter in letters:
            click.echo(json.dumps(vars(letter), default=lambda time: time.isoformat()))
    elif not letters:
        click.echo("Nothing is quarantined." if not reason else f"Nothing is quarantined as {reason}.")
    else:
        print_table(
            ("ID", "FEED", "REASON", "ATTEMPTS", "SINCE (UTC)", "GMAIL ID", "SENDER", "SUBJECT"),
            [
                (
                    *(letter.id, letter.source_id, letter.reason_code, letter.attempts),
                    *(
                        f"{letter.ingest_date:%Y-%m-%d %H:%M}",
                        letter.gmail_id,
                        letter.sender,
                        (letter.subject or "")[:60],
                    ),
                )
                for letter in letters
            ],
        )
        click.echo()
        for code in sorted({letter.reason_code for letter in letters}):
            click.echo(f"{code}: {Reason(code).explanation}")


@command.command()
@_selection
@settings_options
def retry(ids: tuple[int, ...], reason: str | None, everything: bool) -> None:
    """Read dead letters again. Those that Gmail never delivered go back in the daemon's queue."""
    import structlog

    from gmail_ingest.cli.progress import progress_bar
    from gmail_ingest.ingest.retry import Retried, retry_dead_letters
    from gmail_ingest.ingest.workers.pool import Parsers
    from gmail_ingest.store.messages import dead_letters

    _require_selection(ids, reason, everything)
    settings = current_settings()

    async def work(database: "Database") -> Retried:
        async with database.reading() as connection:
            chosen = await dead_letters.select(connection, ids, reason)
        retried = Retried()
        with Parsers(settings.phone_region) as parsers, progress_bar("Retrying", len(chosen)) as advance:
            for message_id in chosen:
                await retry_dead_letters(database, parsers, [message_id], retried)
                advance(1)
        structlog.get_logger().info("dead_letters_retried", **vars(retried))
        return retried

    retried = with_database(settings, work)
    click.echo(
        f"{retried.processed:,} processed, {retried.queued:,} to be fetched, {retried.failed:,} still quarantined."
    )


@command.command()
@_selection
@yes_option
@settings_options
def discard(ids: tuple[int, ...], reason: str | None, everything: bool, yes: bool) -> None:
    """Drop dead letters for good: neither polling nor import takes them up again. The originals are untouched."""
    import structlog

    from gmail_ingest.store.messages import dead_letters

    _require_selection(ids, reason, everything)
    settings = current_settings()

    async def choose(database: "Database") -> list[int]:
        async with database.reading() as connection:
            return await dead_letters.select(connection, ids, reason)

    async def work(database: "Database") -> int:
        async with database.writing() as connection:
            discarded = await dead_letters.discard(connection, chosen, clock.now())
        structlog.get_logger().info("dead_letters_discarded", discarded=discarded)
        return discarded

    if chosen := with_database(settings, choose):
        confirm(f"Discard {counted(len(chosen), 'dead letter')} for good?", yes=yes, on_terminal_only=True)
    click.echo(f"Discarded {counted(with_database(settings, work), 'dead letter')}.")
