"""What the commands on contacts share."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, TypeVar

import click

from gmail_ingest.base import clock
from gmail_ingest.base.errors import Invalid
from gmail_ingest.cli.common import author_name, current_settings, with_database

if TYPE_CHECKING:
    from gmail_ingest.settings.model import Settings
    from gmail_ingest.store.contacts.changes import Actor
    from gmail_ingest.store.postgres.connection import Connection
    from gmail_ingest.store.postgres.database import Database

Result = TypeVar("Result")


def email_address(_context: click.Context, _parameter: click.Parameter, text: str) -> str:
    from gmail_ingest.contacts.typed_values import checked_address

    try:
        return checked_address(text)
    except Invalid:
        raise click.BadParameter("write a whole address, such as kim@acme.example") from None


def read(work: Callable[["Connection"], Awaitable[Result]]) -> Result:
    async def reading(database: "Database") -> Result:
        async with database.reading() as connection:
            return await work(connection)

    return with_database(current_settings(), reading)


def write(work: Callable[["Connection", "Actor", "Settings"], Awaitable[Result]], *, create: bool = False) -> Result:
    """One transaction, in the name of whoever runs the command."""
    from gmail_ingest.store.contacts.changes import Actor

    author = author_name()  # before --instance takes another account
    settings = current_settings()

    async def writing(database: "Database") -> Result:
        async with database.writing() as connection:
            return await work(connection, Actor(author, clock.now()), settings)

    return with_database(settings, writing, create=create)


def how_to_undo(change_id: int | None) -> str:
    return f"; `gmail-ingest contacts undo {change_id}` takes that back." if change_id else "; it was so already."
