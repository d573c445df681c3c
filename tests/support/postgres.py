"""A PostgreSQL server that the program under test knows only by DATABASE_URL."""

import subprocess

from gmail_ingest.store.postgres.embedded import PORT, USER, EmbeddedServer, server_programs


class ExternalServer:
    def __init__(self, folder):
        self.server = EmbeddedServer(folder / "pg")

    def __enter__(self):
        self.server.ensure_running()
        return self

    def __exit__(self, *_):
        self.server.leave()

    def create_database(self, name):
        create = [server_programs() / "createdb", "-h", self.server.folder, "-p", str(PORT), "-U", USER, name]
        subprocess.run(create, check=True)
        return f"postgresql://{USER}@/{name}?host={self.server.folder}&port={PORT}"
