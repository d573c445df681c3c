"""Which users there are, noted outside the database, so that a restore can tell who was removed since its backup."""

from contextlib import suppress

from gmail_ingest.settings.model import Settings
from gmail_ingest.settings.state_folder import StateFolder
from gmail_ingest.store.postgres.connection import Connection

_FILE = "user-hashes"


async def keep(settings: Settings, connection: Connection) -> None:
    state = StateFolder(settings)
    hashes = await connection.fetchval("SELECT string_agg(encode(token_hash, 'hex'), ' ' ORDER BY key) FROM users")
    if hashes:
        with suppress(OSError):  # A full disk must not stop a removal.
            state.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            state.remember(_FILE, hashes)
            return
    (state.path / _FILE).unlink(missing_ok=True)


def token_hashes(settings: Settings) -> list[str]:
    """In hexadecimal. None are known on a new machine."""
    return (StateFolder(settings).recall(_FILE) or "").split()
