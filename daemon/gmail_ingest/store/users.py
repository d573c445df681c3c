"""Named users. Of a token only the hash is stored."""

import asyncpg

from gmail_ingest.base.errors import Conflict, Unknown
from gmail_ingest.base.users import ADMIN, Role, User, user_key
from gmail_ingest.store.postgres.connection import Connection

_COLUMNS = "name, role, added_at, added_by"


async def add(connection: Connection, user: User, token_hash: bytes) -> None:
    added = await connection.fetchval(
        f"INSERT INTO users (key, token_hash, {_COLUMNS}) VALUES ($1, $2, $3, $4, $5, $6) "
        "ON CONFLICT DO NOTHING RETURNING true",
        *(user_key(user.name), token_hash, user.name, user.role, user.added_at, user.added_by),
    )
    if not added:
        raise Conflict(f"There is a user named {user.name} already; for a new token or role, remove that user first.")


async def remove(connection: Connection, name: str) -> User:
    if user_key(name) == ADMIN.name:
        raise Conflict("The user admin cannot be removed; to shut its holders out, change ADMIN_TOKEN and restart.")
    row = await connection.fetchrow(f"DELETE FROM users WHERE key = $1 RETURNING {_COLUMNS}", user_key(name))
    if not row:
        raise Unknown("There is no user of that name; `gmail-ingest users list` shows those that there are.")
    return _user(row)


async def everyone(connection: Connection) -> list[User]:
    return [ADMIN, *map(_user, await connection.fetch(f"SELECT {_COLUMNS} FROM users ORDER BY key"))]


async def with_token_hash(connection: Connection, token_hash: bytes) -> User | None:
    row = await connection.fetchrow(f"SELECT {_COLUMNS} FROM users WHERE token_hash = $1", token_hash)
    return _user(row) if row else None


def _user(row: asyncpg.Record) -> User:
    return User(row["name"], Role(row["role"]), row["added_at"], row["added_by"])
