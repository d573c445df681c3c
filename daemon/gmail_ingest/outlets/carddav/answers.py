"""The bodies of PROPFIND and REPORT answers, a few hundred cards at a time.

No connection is held between pieces, so a slow phone costs the database nothing. A card that changes meanwhile also
changes its book's tag, and the client comes back for it.
"""

from collections.abc import AsyncGenerator, AsyncIterator, Collection, Sequence

from gmail_ingest.contacts.card import Contact
from gmail_ingest.outlets.carddav import books
from gmail_ingest.outlets.carddav.books import AddressBook
from gmail_ingest.outlets.carddav.card_query import CardQuery
from gmail_ingest.outlets.carddav.multistatus import PropertyWriter, bare_response
from gmail_ingest.outlets.formats.vcard import vcard_of
from gmail_ingest.store.contacts import contacts, listing, versions
from gmail_ingest.store.contacts.versions import ContactVersion
from gmail_ingest.store.postgres.connection import Connection
from gmail_ingest.store.postgres.database import Database

_CARDS_AT_ONCE = 250  # keeps the daemon's other tasks waiting for some 10 ms at most


def version_of(contact: Contact) -> ContactVersion:
    return ContactVersion(contact["id"], contact["createdAt"], contact["updatedAt"])


async def members(connection: Connection, book: AddressBook, ids: Collection[int]) -> dict[str, Contact]:
    """Those of these contacts that are in the book, by their paths."""
    if book is not books.EVERYONE:
        ids = await listing.matching(connection, book.filter, ids)
    found = await contacts.with_ids(connection, list(ids))
    return {book.path_of(version_of(contact)): contact for contact in reversed(found)}


async def book_response(connection: Connection, book: AddressBook, writer: PropertyWriter) -> str:
    wants_tag = writer.asked is None or any(name in writer.asked for name in books.TAGS)
    return writer.response(book.path, book.properties(await book.tag(connection) if wants_tag else None))


def card_response(path: str, contact: Contact, writer: PropertyWriter) -> str:
    vcard = vcard_of(contact) if books.ADDRESS_DATA in (writer.asked or ()) else None
    return writer.response(path, books.card_properties(version_of(contact), vcard))


async def card_listing(database: Database, book: AddressBook, writer: PropertyWriter) -> AsyncGenerator[str, None]:
    async for cards in _pages(database, book):
        yield "".join([writer.response(book.path_of(card), books.card_properties(card)) for card in cards])


async def multiget(
    database: Database, book: AddressBook, hrefs: Sequence[str], writer: PropertyWriter
) -> AsyncGenerator[str, None]:
    for start in range(0, len(hrefs), _CARDS_AT_ONCE):
        named = {address: book.named_by(address) for address in hrefs[start : start + _CARDS_AT_ONCE]}
        async with database.reading() as connection:
            found = await members(connection, book, [card[0] for card in named.values() if card])
        yield "".join(
            card_response(address, found[card[1]], writer)
            if card and card[1] in found
            else bare_response(address, "404 Not Found")
            for address, card in named.items()
        )


async def search(
    database: Database, book: AddressBook, query: CardQuery, writer: PropertyWriter
) -> AsyncGenerator[str, None]:
    left = query.most
    async for cards in _pages(database, book):
        async with database.reading() as connection:
            page = await members(connection, book, [card.id for card in cards])
        found = [(path, contact) for path, contact in page.items() if query.matches(vcard_of(contact))]
        yield "".join(card_response(path, contact, writer) for path, contact in found[:left])
        if left is not None and (left := left - len(found)) < 0:
            yield bare_response(book.path, "507 Insufficient Storage")  # which says that there are more
            return


async def _pages(database: Database, book: AddressBook) -> AsyncIterator[list[ContactVersion]]:
    last_id = 0
    while True:
        async with database.reading() as connection:
            cards = await versions.after(connection, book.filter, last_id, _CARDS_AT_ONCE)
        yield cards
        if len(cards) < _CARDS_AT_ONCE:
            return
        last_id = cards[-1].id
