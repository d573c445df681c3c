"""What every query is given."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, TypeAlias

import asyncpg

if TYPE_CHECKING:
    OwnConnection: TypeAlias = asyncpg.Connection[asyncpg.Record]  # not from a pool
    Connection: TypeAlias = OwnConnection | asyncpg.pool.PoolConnectionProxy[asyncpg.Record]
else:
    Connection = OwnConnection = asyncpg.Connection

ONE_INDEXED_PLAN = "SET LOCAL plan_cache_mode = force_generic_plan; SET LOCAL enable_seqscan = off"
_MANY_ROWS = 10


@asynccontextmanager
async def checking_many_references(connection: Connection, rows: int) -> AsyncIterator[None]:
    """Within a transaction. Our sessions plan each statement for its values, and so the check of a foreign key anew
    for each row. One plan is kept instead, and it uses the index however small the table was when it was made."""
    if rows < _MANY_ROWS:
        yield
        return
    await connection.execute(ONE_INDEXED_PLAN)
    yield
    await connection.execute("SET LOCAL plan_cache_mode = force_custom_plan; SET LOCAL enable_seqscan TO DEFAULT")
