"""What the commands share: finding the settings, opening the database, and printing."""

import getpass
import os
import signal
import sys
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import click

from gmail_ingest.base.errors import Misconfigured
from gmail_ingest.base.wording import printable

if TYPE_CHECKING:
    from gmail_ingest.settings.model import Settings
    from gmail_ingest.store.postgres.database import Database

Command = TypeVar("Command", bound=Callable[..., object])
Result = TypeVar("Result")


def settings_options(command: Command) -> Command:
    """Adds --env-file and --instance, which may stand before or after the command's name."""

    def keep(context: click.Context, option: click.Parameter, value: object) -> None:
        if value is not None:
            context.meta[str(option.name)] = value

    for name, metavar, explanation in (
        ("--instance", "NAME", "Use that systemd instance's settings, state folder and account."),
        ("--env-file", "FILE", "Read settings from this file instead of ./.env."),
    ):
        command = click.option(name, metavar=metavar, help=explanation, callback=keep, expose_value=False)(command)
    return command


def current_settings(*, needs_state: bool = True) -> "Settings":
    from gmail_ingest.settings.instances import enter_instance, installed_instances
    from gmail_ingest.settings.loading import load_settings

    chosen = click.get_current_context().meta
    if "instance" in chosen:
        if "env_file" in chosen:
            raise Misconfigured("An instance has its own settings file; give --instance or --env-file, not both.")
        return enter_instance(chosen["instance"])
    default_file = Path(".env") if os.path.isfile(".env") else None  # noqa: PTH113 - False, not an error, if unreachable
    settings = load_settings(os.environ, Path(chosen["env_file"]) if "env_file" in chosen else default_file)
    if needs_state and not settings.state_directory and (instances := installed_instances()):
        raise Misconfigured(
            f"This machine has the instances {', '.join(instances)}; "
            "choose one with --instance NAME, or set STATE_DIRECTORY."
        )
    return settings


def for_instance(advice: str) -> str:
    """Commands as they must be typed on a machine with instances."""
    if not (name := click.get_current_context().meta.get("instance")):
        return advice
    advice = advice.replace("`gmail-ingest run`", f"`sudo systemctl start gmail-ingest@{name}`")
    return advice.replace("`gmail-ingest ", f"`sudo gmail-ingest --instance {name} ")


def author_name() -> str:
    """Who a command's changes are recorded as: the login name, also through sudo."""
    try:
        return printable(os.environ.get("SUDO_USER") or getpass.getuser())
    except (KeyError, OSError):  # A container may run under a number that has no name.
        return f"uid {os.getuid()}"


def clear_up_on_sigterm() -> None:
    """Makes SIGTERM act as Ctrl-C does, also in a background job, which starts with that ignored."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))


def with_database(
    settings: "Settings", work: Callable[["Database"], Awaitable[Result]], *, create: bool = False
) -> Result:
    """Runs `work` with the database open and the logs set up. Only commands that add data pass `create`."""
    import asyncio

    from structlog.contextvars import bind_contextvars

    from gmail_ingest.service.logs import configure_logs
    from gmail_ingest.store.postgres.database import open_database

    async def run() -> Result:
        bind_contextvars(author=author_name())
        async with open_database(settings, create=create) as database:
            return await work(database)

    configure_logs(settings)
    return asyncio.run(run())


yes_option = click.option("--yes", is_flag=True, help="Do not ask first.")


def confirm(question: str, *, yes: bool, on_terminal_only: bool = False) -> None:
    if yes or (on_terminal_only and not sys.stdin.isatty()):
        return
    if not sys.stdin.isatty():
        raise Misconfigured("This cannot be undone and there is no terminal to ask at; add --yes to go ahead.")
    click.confirm(question, abort=True, err=True)


def print_table(heading: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    cells = [list(heading), *([printable("" if cell is None else cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    click.echo("\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells))
