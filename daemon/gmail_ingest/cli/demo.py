"""`demo`"""

import os
import signal
from pathlib import Path

import click


@click.command("demo")
def command() -> None:
    """Run the daemon against a stand-in for Gmail, with invented mail arriving and a throwaway database."""
    import asyncio

    from gmail_ingest.demo.run import run_demo

    def announce(link: str, state: Path) -> None:
        click.echo(f"\nOpen the console: {link}")
        click.echo(f"Try a command:    STATE_DIRECTORY={state} gmail-ingest status")
        click.echo("Ctrl-C ends the demo and deletes its data.\n")

    click.echo("Inventing two weeks of mail.", err=True)
    # Until the daemon takes the signals over, SIGTERM must clear up as Ctrl-C does.
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    asyncio.run(run_demo(os.environ, announce))
