"""What the searches for contacts and for messages share.

Both go in two steps, because no one plan suits every term and the planner cannot tell terms apart. A common term
fills the page from the next few thousand rows. A term that does not is rare enough to look up in the index.
"""

import re
from collections.abc import Iterable
from typing import Any

import asyncpg

from gmail_ingest.store.postgres.connection import Connection

MOST_TERMS = 16
NEARBY_ROWS = 6000
SAMPLE_ROWS = 200
COMMON_IN_SAMPLE = 10


def lexeme(text: str, *, prefix: bool = False) -> str:
    quoted = text.replace("\\", "\\\\").replace("'", "''")
    return f"'{quoted}':*" if prefix else f"'{quoted}'"


def containing(words: Iterable[str]) -> list[str]:
    """Patterns for LIKE."""
    return ["%" + re.sub(r"[\\%_]", r"\\\g<0>", word) + "%" for word in words]


def all_of(lexemes: Iterable[str]) -> str:
    """The input for a tsquery."""
    return " & ".join(dict.fromkeys(lexemes))


async def fetch_by_index(connection: Connection, query: str, *arguments: Any) -> list[asyncpg.Record]:
    async with connection.transaction(readonly=True):
        # With less memory the index names whole pages, whose rows must all be checked.
        await connection.execute("SET LOCAL enable_seqscan = off; SET LOCAL work_mem = '16MB'")
        return await connection.fetch(query, *arguments)
