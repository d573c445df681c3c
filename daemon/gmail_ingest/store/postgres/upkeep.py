"""The vacuuming that an import leaves owing, because the embedded server stops before autovacuum's first round."""

from gmail_ingest.store.postgres.database import Database

_OWING = """
    SELECT string_agg(relid::regclass::text, ', ') FROM pg_stat_user_tables
    WHERE schemaname = current_schema() AND n_mod_since_analyze > 1000 + n_live_tup / 10
"""


async def vacuum_what_is_owing(database: Database) -> None:
    """Left to autovacuum, it would begin a minute later, and until then queries would be planned without statistics."""
    async with database.reading() as pooled:
        tables = await pooled.fetchval(_OWING)
    if tables:
        connection = await database.connect(patient=True)
        try:
            with database.outages():
                await connection.execute(f"VACUUM (ANALYZE, SKIP_LOCKED) {tables}")
        finally:
            connection.terminate()
