"""`run`"""

import importlib
import sys

import click

from gmail_ingest.cli.common import current_settings, settings_options


@click.command("run")
@click.option("--once", is_flag=True, help="Work off everything that is due, then exit.")
@settings_options
def command(once: bool) -> None:
    """Poll the two labels and keep the contact list, until stopped."""
    _load_structlog_without_rich()
    sys.modules.setdefault("pydantic.v1", None)  # type: ignore[arg-type]  # FastAPI loads 2 MB to look for old models.
    import asyncio

    from gmail_ingest.service import daemon
    from gmail_ingest.service.heap import share_one_heap
    from gmail_ingest.service.logs import configure_logs

    share_one_heap()
    settings = current_settings()
    daemon.check_set_up(settings)
    configure_logs(settings)
    if not once:
        asyncio.run(daemon.run_daemon(settings))
    elif not asyncio.run(daemon.run_once(settings)):
        raise SystemExit(1)


def _load_structlog_without_rich() -> None:
    """It loads rich wherever that is installed: 4 MB for tracebacks, which our logs never show."""
    if "rich" not in sys.modules:
        sys.modules["rich"] = None  # type: ignore[assignment]
        importlib.import_module("structlog")
        del sys.modules["rich"]
