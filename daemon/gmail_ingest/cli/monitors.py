"""`monitors`"""

from pathlib import Path

import click

from gmail_ingest.base.wording import counted
from gmail_ingest.cli.common import settings_options
from gmail_ingest.health.monitors import DEFAULTS, load_monitors


@click.command("monitors")
@click.option("--check", metavar="FILE", type=Path, help="Name the mistakes in this file instead.")
@settings_options
def command(check: Path | None) -> None:
    """Print the default monitors, as a starting point for MONITORS_FILE."""
    if check:
        click.echo(f"No mistakes in {counted(len(load_monitors(check)), 'monitor')}.")
    else:
        click.echo(DEFAULTS.read_text(encoding="utf-8"), nl=False)
