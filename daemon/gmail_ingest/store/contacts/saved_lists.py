"""Searches that the team has named. A list holds whoever matches now."""

from dataclasses import asdict, dataclass, replace
from datetime import datetime
from functools import cache
from typing import Any

from pydantic import TypeAdapter

from gmail_ingest.base.errors import Conflict, Invalid, Unknown
from gmail_ingest.base.text import clean
from gmail_ingest.store.contacts import changes
from gmail_ingest.store.contacts.changes import Actor
from gmail_ingest.store.contacts.contact_filter import ContactFilter
from gmail_ingest.store.contacts.filter_sql import FilterSql
from gmail_ingest.store.postgres.connection import Connection
from gmail_ingest.store.webhook import progress

LONGEST_NAME = 80
_MOST_LAYERS = 8
_COLUMNS = "id, name, filter, author, saved_at"


@dataclass(frozen=True)
class SavedList:
    id: int
    name: str
    filter: ContactFilter
    author: str
    saved_at: datetime  # moves whenever the filter is replaced

    @property
    def key(self) -> str:
        return key_of(self.name)


async def every(connection: Connection) -> list[SavedList]:
    return [_saved(*row) for row in await connection.fetch(f"SELECT {_COLUMNS} FROM saved_lists ORDER BY key")]


async def get(connection: Connection, name: str) -> SavedList:
    """Case and stray spaces in the name do not matter."""
    if row := await connection.fetchrow(f"SELECT {_COLUMNS} FROM saved_lists WHERE key = $1", key_of(name)):
        return _saved(*row)
    raise Unknown(
        f"There is no saved list {name[:LONGEST_NAME]!r}; `gmail-ingest contacts lists` names those there are."
    )


async def narrowed(connection: Connection, name: str | None, wanted: ContactFilter) -> ContactFilter:
    """`wanted` within the list of that name, if one is named."""
    return replace(wanted, within=(await get(connection, name)).filter) if name is not None else wanted


async def save(
    connection: Connection, name: str, wanted: ContactFilter, actor: Actor, *, overwrite: bool = False
) -> SavedList:
    name = " ".join(clean(name).split())
    if not 0 < len(name) <= LONGEST_NAME:
        raise Invalid(f"Give the list a name of {LONGEST_NAME} characters at most.")
    if len(wanted.layers) > _MOST_LAYERS:
        raise Invalid(f"That narrows {_MOST_LAYERS} lists, one within the other; start from the whole list.")
    FilterSql(wanted)  # refuses now what could never be run
    row = await connection.fetchrow(
        f"""
        INSERT INTO saved_lists AS old (key, name, filter, author, saved_at) VALUES ($1, $2, $3, $4, $5)
        ON CONFLICT (key) DO UPDATE SET name = $2, filter = $3, author = $4, saved_at = $5 WHERE $6 OR old.filter = $3
        RETURNING {_COLUMNS}
        """,
        *(key_of(name), name, asdict(wanted), *actor, overwrite),
    )
    if not row:
        raise Conflict(f"There is a list called {name!r} already; choose another name, or replace it.")
    return _saved(*row)


async def delete(connection: Connection, name: str, webhook_list: str | None, actor: Actor) -> SavedList:
    """Its contacts stay."""
    saved = await get(connection, name)
    if saved.key == key_of(webhook_list or "") or await progress.sender(connection, list_key=saved.key):
        raise Conflict("The contact webhook sends that list; an admin must change CONTACT_WEBHOOK_LIST first.")
    await changes.begin(connection, "list", actor, f"deleted list {saved.id}")
    await connection.execute("DELETE FROM saved_lists WHERE id = $1", saved.id)
    return saved


def key_of(name: str) -> str:
    return " ".join(clean(name).split()).casefold()


def _saved(number: int, name: str, stored: dict[str, Any], author: str, saved_at: datetime) -> SavedList:
    return SavedList(number, name, _as_filter().validate_python(stored), author, saved_at)


@cache
def _as_filter() -> TypeAdapter[ContactFilter]:
    return TypeAdapter(ContactFilter)
