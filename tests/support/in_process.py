"""Calls the program's entry point in the test's own process, and puts back all that a command changes there."""

import asyncio
import logging
import os
import signal
import subprocess
import sys
from contextlib import ExitStack, chdir, contextmanager
from unittest.mock import patch

import structlog
from click.testing import CliRunner

from gmail_ingest.cli.main import main


def call_main(arguments, environment, folder, stdin):
    """Answers as `subprocess.run` does."""
    status = 0
    with (
        patch.dict(os.environ, environment),
        patch("sys.argv", ["gmail-ingest", *arguments]),
        chdir(folder),
        own_process_state(),
        CliRunner().isolation(stdin) as (stdout, stderr, _),
    ):
        try:
            main()
        except SystemExit as leaving:
            status = leaving.code or 0
        return subprocess.CompletedProcess(arguments, status, _text(stdout), _text(stderr))


def _text(stream):
    sys.stdout.flush()
    sys.stderr.flush()
    return stream.getvalue().decode().replace("\r\n", "\n")


@contextmanager
def own_process_state():
    with ExitStack() as undo:
        undo.callback(os.umask, os.umask(0o022))
        for number in (signal.SIGINT, signal.SIGTERM):
            undo.callback(signal.signal, number, signal.getsignal(number))
        undo.callback(structlog.configure, **structlog.get_config())
        undo.enter_context(patch.object(logging.root, "handlers", []))
        # An async test's loop stands still meanwhile, as it would for a process. A thread could not handle signals.
        if loop := asyncio._get_running_loop():
            undo.callback(asyncio.set_event_loop, loop)
            undo.callback(asyncio._set_running_loop, loop)
            asyncio._set_running_loop(None)
        yield
