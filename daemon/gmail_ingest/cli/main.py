"""The program's entry point."""

import gc
import importlib
import io
import os
import sys

import click

from gmail_ingest.base.errors import NO_ROOM, Failure, disk_is_full
from gmail_ingest.cli.common import for_instance, settings_options
from gmail_labels.errors import GmailError, NeedsOperator

# In the order of `--help`. A command's module is imported only when it runs.
COMMANDS = {
    "demo": ("demo:command", "Try it on invented mail, with a throwaway database."),
    "auth": ("auth:command", "Give read-only access to a mailbox."),
    "label-utils": ("labels:command", "List the mailbox's labels."),
    "doctor": ("doctor:command", "Check settings, token, labels and database."),
    "run": ("run:command", "Run the daemon."),
    "status": ("remote:status", "Show what the running daemon is doing."),
    "pause": ("remote:pause", "Stop all calls to Gmail until resume or restart."),
    "resume": ("remote:resume", "Carry on after a pause."),
    "monitors": ("monitors:command", "Print the default monitors, or check a file of them."),
    "contacts": ("contacts:command", "Import, export, edit, merge, hide or erase contacts."),
    "activity": ("overview:activity", "List what changed this week."),
    "organizations": ("overview:organizations", "List, rename or join organizations."),
    "publications": ("overview:publications", "List the newsletters, and which are silent."),
    "messages": ("messages:command", "Forget misfiled mail."),
    "dlq": ("dlq:command", "List, retry or discard quarantined mail."),
    "users": ("users:command", "Add, list or remove the console's users."),
    "webhook": ("webhook:command", "Show, test or repeat what the contact webhook sends."),
    "extract": ("extract:command", "Print the contacts in mail files, storing nothing."),
    "import": ("importing:command", "Ingest mail files or a Google Takeout export."),
    "reprocess": ("reprocess:command", "Extract again from stored mail."),
    "backup": ("backup:backup", "Write the whole database to a file."),
    "restore": ("backup:restore", "Load a backup."),
    "erasures": ("erasures:command", "Export or import the hashes of erased people."),
    "mailboxes": ("mailboxes:command", "List mailboxes, switch to another, or remove one."),
}
_MISSING_SET_UP = ("token_missing", "token_invalid", "label_missing", "wrong_mailbox")


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module, _, name = COMMANDS[cmd_name][0].partition(":")
        command: click.Command = getattr(importlib.import_module(f"gmail_ingest.cli.{module}"), name)
        return command

    def invoke(self, ctx: click.Context) -> object:
        with ctx.scope(cleanup=False):
            try:
                return super().invoke(ctx)
            except (Failure, GmailError) as error:
                error.args = (for_instance(str(error)),)
                raise
            except PermissionError as error:
                if "instance" not in ctx.meta:
                    raise
                raise Failure(
                    f"An instance's commands run as the account gmail-ingest, which may not use {error.filename}; "
                    "keep the file where that account can reach it, such as in /var/tmp."
                ) from None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="gmail-ingest")
@settings_options
def program() -> None:
    """Turn two Gmail labels into a clean, deduplicated contact list in PostgreSQL."""


def main() -> None:
    os.umask(0o077)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # A name that the locale cannot show is no reason to fail.
    try:
        program(prog_name="gmail-ingest")
    except Failure as error:
        _exit(str(error), error.exit_status)
    except GmailError as error:
        _exit(str(error), 2 if isinstance(error, NeedsOperator) and error.code in _MISSING_SET_UP else 1)
    except OSError as error:
        if error.errno in NO_ROOM:
            _exit(disk_is_full(error.filename or "the output"), 1)
        _exit(f"Cannot use {error.filename or 'a file'} ({error.strerror or error}); mend that and try again.", 1)
    finally:
        gc.freeze()  # Python would otherwise search all objects for cycles on its way out.


def _exit(sentence: str, status: int) -> None:
    click.echo(sentence, err=True)
    sys.exit(status)
