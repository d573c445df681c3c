"""`status`, `pause` and `resume`, which talk to the running daemon."""

import json
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from typing import Any

import click

from gmail_ingest.cli.common import current_settings, print_table, printable, settings_options
from gmail_ingest.errors import Failure
from gmail_ingest.state import StateFolder

_CONTROL = "/api/ingestion/control"


class RunningDaemon:
    def __init__(self) -> None:
        settings = current_settings()
        self._state = StateFolder(settings)
        self.url = self._state.recall("console") or f"http://{settings.admin_listen}"

    def ask(self, path: str, body: object = None) -> Any:
        headers = {"Authorization": f"Bearer {self._state.admin_token() or ''}", "Content-Type": "application/json"}
        try:
            with closing(HTTPConnection(self.url.removeprefix("http://"), timeout=30)) as connection:
                connection.request("POST" if body else "GET", path, json.dumps(body) if body else None, headers)
                response = connection.getresponse()
                if response.status == 200:
                    return json.load(response)
        except (OSError, HTTPException, ValueError):
            raise Failure(
                f"No daemon answers at {self.url}; start it with `gmail-ingest run`, or check ADMIN_LISTEN."
            ) from None
        raise Failure(f"The daemon at {self.url} answered {response.status}; use its ADMIN_TOKEN or STATE_DIRECTORY.")


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@settings_options
def status(as_json: bool) -> None:
    """Show what the running daemon is doing, and where its console is."""
    daemon = RunningDaemon()
    state = daemon.ask(_CONTROL) | daemon.ask("/api/ingestion/feeds") | {"console": daemon.url}
    if as_json:
        click.echo(json.dumps(state))
        return
    activity = f"paused since {state['pausedSince'][:19].replace('T', ' ')} UTC" if state["paused"] else "running"
    click.echo(f"Mailbox  {state['mailbox'] or 'not known yet'}")
    click.echo(f"State    {activity}")
    click.echo(f"Delay    {state['delayMs']} ms, at most {state['messagesPerMinute']:.3g} messages a minute")
    click.echo(f"Console  {daemon.url}\n")
    columns = ("sourceId", "status", "label", "gmailCount", "processed", "skipped", "quarantined", "waiting")
    print_table(
        ("FEED", "STATUS", "LABEL", "IN GMAIL", "PROCESSED", "SKIPPED", "QUARANTINED", "WAITING"),
        [[feed[column] for column in columns] for feed in state["feeds"]],
    )
    for error in dict.fromkeys(feed["error"] for feed in state["feeds"] if feed["error"]):
        click.echo(f"\n{printable(error)}")


@click.command()
@settings_options
def pause() -> None:
    """Stop all calls to Gmail, until `resume` or a restart."""
    RunningDaemon().ask(_CONTROL, {"action": "pause"})
    click.echo("Ingestion is paused until `gmail-ingest resume` or a restart.")


@click.command()
@settings_options
def resume() -> None:
    """Carry on after a pause."""
    RunningDaemon().ask(_CONTROL, {"action": "resume"})
    click.echo("Ingestion is running.")
