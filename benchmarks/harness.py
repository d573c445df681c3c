"""What the benchmarks share: the real program on its embedded database, and ways to watch it."""

import asyncio
import os
import statistics
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from gmail_ingest.settings.loading import VARIABLES, load_settings
from gmail_ingest.store.postgres.database import open_database
from gmail_labels.standin import StandIn
from tests.support.program import Program


class Figure(NamedTuple):
    name: str
    measured: str
    target: str = ""
    met: bool | None = None

    @classmethod
    def of_ratio(cls, name, ratio, least):
        return cls(name, f"{ratio:.2f}x", f"{least:g}x or more", ratio >= least)


@contextmanager
def fresh_program():
    """With default settings and a state folder of its own."""
    for name in (*VARIABLES, "PYTHONDONTWRITEBYTECODE"):  # An installed program does not compile itself at each start.
        os.environ.pop(name, None)
    with tempfile.TemporaryDirectory(prefix="gmail-ingest-bench-") as folder:
        environment = {"STATE_DIRECTORY": f"{folder}/state", "ADMIN_LISTEN": "127.0.0.1:0"}
        with Program(environment, Path(folder), process=True) as program:
            yield program


@contextmanager
def mailbox_for(program, **options):
    """The stand-in, with the labels `gmail.rep` and `gmail.newsletter`."""
    with StandIn(**options) as gmail:
        gmail.rep, gmail.newsletter = map(gmail.mailbox.create_label, ("Representatives", "Newsletters"))
        program.environment.update(
            GMAIL_API_URL=gmail.api_url,
            GMAIL_TOKEN_URL=gmail.token_url,
            GMAIL_TOKEN_FILE=str(gmail.write_token(program.folder / "token.json")),
            REP_LABEL_ID=gmail.rep,
            NEWSLETTER_LABEL_ID=gmail.newsletter,
        )
        yield gmail


def query(program, sql, *arguments):
    async def run():
        settings = load_settings(program.environment)
        async with open_database(settings, create=False) as database, database.reading() as connection:
            return await connection.fetch(sql, *arguments)

    return asyncio.run(run())


def our_processes(pid):
    """The program and its parser workers. PostgreSQL detaches itself, and so is not among them."""
    parent = psutil.Process(pid)
    return [parent, *parent.children(recursive=True)]


def resident_megabytes(pid):
    total = 0
    with suppress(psutil.NoSuchProcess):
        for process in our_processes(pid):
            with suppress(psutil.NoSuchProcess):
                total += process.memory_info().rss
    return total / 1e6


def p95(values):
    return statistics.quantiles(values, n=20, method="inclusive")[-1]
