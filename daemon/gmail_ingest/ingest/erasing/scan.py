"""Goes through all that is stored for erased people. Workers read it, and the write lock is held only to write."""

from bisect import bisect
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from gmail_ingest.base import clock
from gmail_ingest.contacts.erasure_marks import Marks
from gmail_ingest.ingest.erasing.clues import Clues
from gmail_ingest.ingest.erasing.findings import NOBODY, Finding, PageResult, Search
from gmail_ingest.ingest.workers.jobs import BATCH_MESSAGES
from gmail_ingest.ingest.workers.pool import Parsers, WorkerDied
from gmail_ingest.store.contacts import erasure, erasure_rows
from gmail_ingest.store.contacts.erasure_rows import Row, Scope
from gmail_ingest.store.postgres.connection import Connection
from gmail_ingest.store.postgres.database import Database

Advance = Callable[[int], None]  # told how many more messages are done
_Reader = Callable[[Connection, Scope, Row | None, int], Awaitable[list[Row]]]
_Writer = Callable[[Connection, Sequence[Row], datetime], Awaitable[None]]

_IN_WORKERS = "gmail_ingest.ingest.erasing.stored_rows"
_ROWS = 1000
_HEADINGS = 5000
_PACKED_BYTES = 500_000  # New mail waits for the same worker, so a page is a fraction of a second's work.


class _AnotherErasureBegan(Exception):
    """What this scan was about to write might bring back somebody whom the other has blanked."""


@dataclass(frozen=True)
class _Page:
    rows: list[Row]

    @property
    def size(self) -> int:
        return sum(len(value) for row in self.rows for value in row if isinstance(value, bytes | str))


_Pages = Callable[[Scope], AsyncIterator[list[_Page]]]


class Scan:
    """After its first look, it reads only what has been written since, and what it must change."""

    def __init__(
        self, database: Database, parsers: Parsers, people: tuple[Marks, ...], clues: Clues | None = None
    ) -> None:
        self.people = people
        self.with_unread_files: set[int] = set()  # ids of messages
        self.found: dict[str, dict[object, list[Row]]] = defaultdict(dict)  # by table and key
        self._database = database
        self._parsers = parsers
        self._since: int | None = None
        self._search = Search(people, clues=clues)
        self._erasures = 0

    async def look(self, advance: Advance) -> None:
        async with self._database.reading() as connection:
            horizon = await erasure_rows.horizon(connection)
        await self._go_through(advance)
        self._since = horizon

    async def blank(self, advance: Advance) -> None:
        """Their erasures must have begun, so that mail which comes meanwhile is screened."""
        while True:
            async with self._database.reading() as connection:
                self._erasures = await erasure.count(connection)
                unfinished = await erasure.people(connection, only_unfinished=True)
            people = tuple(dict.fromkeys(self.people + unfinished))
            clues = self._search.clues if people == self.people else None
            self._search = self._search._replace(people=people, clues=clues, rewrite=True)
            try:
                await self._go_through(advance)
                break
            except _AnotherErasureBegan:
                pass
        async with self._database.writing() as connection:
            await erasure.finish(connection, self.people)

    async def _go_through(self, advance: Advance) -> None:
        """Claims and entries first, because they show whose a name or a number is besides."""
        rows = erasure_rows
        await self._table("statements", partial(self._address_pages, rows.statements), rows.write_statements)
        await self._table("entries", partial(self._address_pages, rows.entries), rows.write_entries)
        await self._table("messages", partial(self._message_pages, advance), _write_messages, advance)
        await self._table("skipped_headings", partial(self._pages, rows.skipped_headings), rows.write_skipped_headings)
        for place in rows.FREE_TEXTS if self._search.rewrite else ():
            async with self._database.reading() as connection:
                texts = await rows.free_texts(connection, place)
            for start in range(0, len(texts), _ROWS):
                result = await self._examine("json_texts" if place.is_json else "plain_texts", texts[start:][:_ROWS])
                await self._write(partial(rows.write_free_texts, place=place), result.rows)

    async def _table(self, name: str, pages_of: _Pages, write: _Writer, advance: Advance = lambda _: None) -> None:
        found = self.found[name]
        scope = Scope(self._since, list(found) if self._search.rewrite or name != "messages" else ())
        if name != "messages" and not self._search.rewrite:
            found.clear()

        async def examine(pages: list[_Page]) -> tuple[list[Row], PageResult]:
            return pages[0].rows, await self._examine(name, pages[0].rows)

        async with aclosing(self._parsers.in_order(examine, pages_of(scope))) as results:
            async for rows, result in results:
                if result.bystanders != NOBODY:
                    self._search = self._search._replace(bystanders=self._search.bystanders.joined(result.bystanders))
                self.with_unread_files.update(result.with_unread_files)
                if self._search.rewrite:
                    await self._write(write, result.rows)
                else:
                    for row in rows if name == "messages" else ():
                        found.pop(row[0], None)
                    for row in result.rows:
                        found.setdefault(row[0], []).append(row)
                advance(len(rows))

    async def _pages(self, read: _Reader, scope: Scope) -> AsyncIterator[list[_Page]]:
        async for rows in self._rows(read, scope, _ROWS):
            yield [_Page(rows)]

    async def _address_pages(self, read: _Reader, scope: Scope) -> AsyncIterator[list[_Page]]:
        async for rows in self._rows(read, scope, _ROWS):
            if suspects := self._suspects(rows):
                async with self._database.reading() as connection:
                    suspects = await erasure_rows.with_keys(connection, suspects)
                yield [_Page(suspects)]

    def _suspects(self, rows: list[Row]) -> list[Row]:
        return list(self._search.clues.sift(rows)) if self._search.clues else rows

    async def _message_pages(self, advance: Advance, scope: Scope) -> AsyncIterator[list[_Page]]:
        """Of a message without bytes there is only the heading, so no worker need see it unless that has a clue."""
        async for headings in self._rows(erasure_rows.headings, scope, _HEADINGS):
            suspects = self._suspects(headings)
            known = self.found["messages"]  # What was found may have gone since.
            ids = sorted(
                {row[0] for row in suspects}.union(n for n, has_bytes, _ in headings if has_bytes or n in known)
            )
            advance(len(headings) - len(ids))
            while ids:
                async with self._database.reading() as connection:
                    rows = await erasure_rows.messages(connection, ids[:BATCH_MESSAGES], _PACKED_BYTES)
                ids = ids[bisect(ids, rows[-1][0]) if rows else BATCH_MESSAGES :]
                yield [_Page(rows)]

    async def _rows(self, read: _Reader, scope: Scope, most: int) -> AsyncIterator[list[Row]]:
        last = None
        while True:
            async with self._database.reading() as connection:
                rows = await read(connection, scope, last, most)
            if not rows:
                return
            last = rows[-1][:2]
            yield rows

    async def _examine(self, name: str, rows: list[Row]) -> PageResult:
        call = partial(self._parsers.call, _IN_WORKERS, f"in_{name}")
        try:
            result: PageResult = await call(self._search, rows)
        except WorkerDied:
            if name != "messages":
                raise
            if len(rows) > 1:
                return PageResult([found for row in rows for found in (await self._examine(name, [row])).rows])
            result = await call(self._search._replace(as_bytes=True), rows)
        return result

    async def _write(self, write: _Writer, rows: list[Row]) -> None:
        if rows:
            async with self._database.writing() as connection:
                if await erasure.count(connection) != self._erasures:
                    raise _AnotherErasureBegan
                await write(connection, rows, clock.now())


async def _write_messages(connection: Connection, rows: Sequence[Row], now: datetime) -> None:
    await erasure_rows.clear_own_mail(connection, [row[0] for row in rows if row[1].finding is Finding.OWN], now)
    blanked = [(number, found.packed, *found.heading) for number, found, _ in rows if found.finding is Finding.MENTION]
    await erasure_rows.write_messages(connection, blanked)
