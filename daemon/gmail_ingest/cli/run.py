"""`run`"""

import click

from gmail_ingest.cli.common import current_settings, settings_options


@click.command("run")
@click.option("--once", is_flag=True, help="Work off everything that is due, then exit.")
@settings_options
def command(once: bool) -> None:
    """Poll the two labels and keep the contact list, until stopped."""
    import asyncio

    from gmail_ingest.service import daemon
    from gmail_ingest.service.logs import configure_logs

    settings = current_settings()
    daemon.check_set_up(settings)
    configure_logs(settings)
    if not once:
        asyncio.run(daemon.run_daemon(settings))
    elif not asyncio.run(daemon.run_once(settings)):
        raise SystemExit(1)
