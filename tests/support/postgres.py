"""A PostgreSQL server that the program under test knows only by DATABASE_URL."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property

import asyncpg

from gmail_ingest.settings.loading import load_settings
from gmail_ingest.store.postgres.database import open_database
from gmail_ingest.store.postgres.embedded import DATABASE, PORT, USER, EmbeddedServer


class ExternalServer:
    def __init__(self, folder):
        self.server = EmbeddedServer(folder / "pg")

    def __enter__(self):
        self.server.ensure_running()
        # Tests kill processes, never the machine, so the operating system keeps what was written.
        self._execute("ALTER SYSTEM SET fsync = off", "SELECT pg_reload_conf()")
        return self

    def __exit__(self, *_):
        self.server.leave()

    def url(self, name):
        return f"postgresql://{USER}@/{name}?host={self.server.folder}&port={PORT}"

    def create_database(self, name, *, migrated=False):
        self._execute(f'CREATE DATABASE "{name}" TEMPLATE {self._template if migrated else "template1"}')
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
