"""A PostgreSQL server that the program under test knows only by DATABASE_URL."""

import asyncio
import os
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property

import asyncpg

from gmail_ingest.settings.loading import load_settings
from gmail_ingest.store.postgres.database import open_database
from gmail_ingest.store.postgres.embedded import DATABASE, PORT, USER, EmbeddedServer


def scratch_folder():
    """In memory where there is room, which halves the cost of making and dropping each test's database."""
    roomy = os.access("/dev/shm", os.W_OK) and shutil.disk_usage("/dev/shm").free > 2e9
    return tempfile.TemporaryDirectory(prefix="gmail-ingest-test-", dir="/dev/shm" if roomy else None)


class ExternalServer:
    def __init__(self, folder):
        self.server = EmbeddedServer(folder / "pg")

    def __enter__(self):
        self.server.ensure_running()
        # Tests kill processes, never the machine, so the operating system keeps what was written.
        settings = ("fsync = off", "full_page_writes = off", "max_wal_size = '64MB'", "min_wal_size = '32MB'")
        self._execute(*(f"ALTER SYSTEM SET {setting}" for setting in settings), "SELECT pg_reload_conf()")
        # Quicker for a small database, and the only way before version 15.
        self._strategy = "STRATEGY file_copy" if int((self.server.folder / "data/PG_VERSION").read_text()) > 14 else ""
        return self

    def __exit__(self, *_):
        self.server.leave()

    def url(self, name):
        return f"postgresql://{USER}@/{name}?host={self.server.folder}&port={PORT}"

    def create_database(self, name, *, migrated=False):
        self._execute(
            f'CREATE DATABASE "{name}" TEMPLATE {self._template if migrated else "template1"} {self._strategy}'
        )
        return self.url(name)

    def drop_database(self, name):
        self._execute(f'DROP DATABASE IF EXISTS "{name}" WITH (FORCE)')

    @cached_property
    def _template(self):
        async def migrate(url):
            async with open_database(load_settings({"DATABASE_URL": url}), create=True) as database:
                await database.ensure_ready()

        _finish(migrate(self.create_database("migrated")))
        return "migrated"

    def _execute(self, *statements):
        async def execute():
            connection = await asyncpg.connect(self.url(DATABASE))
            try:
                for statement in statements:
                    await connection.execute(statement)
            finally:
                await connection.close()

        _finish(execute())


def _finish(work):
    """On a thread, since the caller may be inside an event loop."""
    with ThreadPoolExecutor(1) as thread:
        thread.submit(asyncio.run, work).result()
