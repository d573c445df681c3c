"""What the team does to contacts, by address and in the test's own process."""

from gmail_ingest.base import clock
from gmail_ingest.contacts.claims import Field
from gmail_ingest.contacts.edits import ContactEdit
from gmail_ingest.ingest.reprocess import reprocess
from gmail_ingest.ingest.workers.pool import Parsers
from gmail_ingest.store.contacts import contacts, curation, forgetting, merging
from gmail_ingest.store.contacts.changes import Actor


def actor(name="ana"):
    return Actor(name, clock.now())


async def act(database, action, *arguments, by="ana"):
    """For any of the store's functions that take a connection first and an actor last."""
    async with database.writing() as connection:
        return await action(connection, *arguments, actor(by))


async def id_of(database, email):
    async with database.reading() as connection:
        return await contacts.id_of(connection, email)


async def edit(database, email, *, add=None, remove=None, seen=None, by="ana", **values):
    parts = [{Field(name): texts for name, texts in (part or {}).items()} for part in (values, add, remove, seen)]
    return await act(database, curation.edit, await id_of(database, email), ContactEdit(*parts), by=by)


async def merge(database, kept, other):
    return await act(database, merging.merge, await id_of(database, kept), await id_of(database, other))


async def unmerge(database, email):
    return await act(database, merging.unmerge, email)


async def undo(database, change_id):
    await act(database, curation.undo, change_id)


async def forget(database, *outcomes):
    async with database.writing() as connection:
        return await forgetting.forget(connection, [outcome.message_id for outcome in outcomes], clock.now())


async def read_again(database):
    with Parsers("US", 1) as parsers:
        return await reprocess(database, parsers, lambda _: None)
