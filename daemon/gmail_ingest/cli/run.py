"""`run`"""

import click

from gmail_ingest.cli.common import current_settings, settings_options


@click.command("run")
@click.option("--once", is_flag=True, help="Work off everything that is due, then exit.")
@settings_options
def command(once: bool) -> None:
    """Poll the two labels and keep the contact list, until stopped."""
    import asyncio

    from gmail_ingest import service
    from gmail_ingest.logs import configure_logs

    settings = current_settings()
    service.check_set_up(settings)
    configure_logs(settings)
    if not once:
        asyncio.run(service.run_daemon(settings))
    elif not asyncio.run(service.run_once(settings)):
        raise SystemExit(1)
