"""`demo`"""

import os
import shutil
import sys
from pathlib import Path

import click

from gmail_ingest.base.users import Role
from gmail_ingest.cli.common import clear_up_on_sigterm


@click.command("demo")
def command() -> None:
    """Run the daemon against a stand-in for Gmail, with invented mail arriving and a throwaway database."""
    import asyncio

    from gmail_ingest.demo.run import run_demo

    program = "gmail-ingest" if shutil.which("gmail-ingest") else Path(sys.executable).with_name("gmail-ingest")

    def announce(links: dict[Role, str], env_file: Path) -> None:
        click.echo(f"\nOpen the console: {links[Role.ADMIN]}")
        click.echo(f"As an editor:     {links[Role.EDITOR]}")
        click.echo(f"As a viewer:      {links[Role.VIEWER]}")
        click.echo(f"Try a command:    {program} --env-file {env_file} status")
        click.echo("Ctrl-C ends the demo and deletes its data.\n")

    click.echo("Inventing a year of mail.", err=True)
    clear_up_on_sigterm()  # until the daemon takes the signals over
    asyncio.run(run_demo(os.environ, announce))
