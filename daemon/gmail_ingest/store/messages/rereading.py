"""How far the mail that an older extractor read has been read again."""

from gmail_ingest.store.postgres.connection import Connection


async def remaining(connection: Connection) -> tuple[int, int] | None:
    """The ids after which, and up to which, mail waits for its new reading."""
    row = await connection.fetchrow("SELECT after_id, until_id FROM rereading")
    return (row[0], row[1]) if row else None


async def advance(connection: Connection, after_id: int) -> None:
    await connection.execute("UPDATE rereading SET after_id = greatest(after_id, $1)", after_id)


async def finish(connection: Connection) -> None:
    await connection.execute("DELETE FROM rereading")
