"""One erasure: saying what will go, and then doing it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from gmail_ingest.base import clock
from gmail_ingest.ingest.erasing import hash_file
from gmail_ingest.ingest.erasing.findings import Finding
from gmail_ingest.ingest.erasing.person import ErasedPerson, LikelyDuplicate, erasable_address, identify, stored_keys
from gmail_ingest.ingest.erasing.previews import PreviewOutdated, token_of
from gmail_ingest.ingest.erasing.scan import Advance, Scan
from gmail_ingest.ingest.workers.pool import Parsers
from gmail_ingest.settings.model import Settings
from gmail_ingest.store.contacts import addresses, changes, erasure
from gmail_ingest.store.contacts.changes import Actor
from gmail_ingest.store.postgres.database import Database


@dataclass(frozen=True)
class ErasurePreview:
    addresses: list[str]  # that are barred for good, with their plus tags
    contact_addresses: list[str]  # those of them that something is stored of
    names: list[str]
    phones: list[str]
    shared_phones: list[str]  # These stay, as others have them too.
    own_messages: int  # lose their text, subject and sender
    other_messages: int  # stay readable, with the person blanked
    dead_letters: int  # of other people, which lose their bytes
    other_contacts: int  # in whose evidence or notes the person is blanked
    namesake_messages: int  # are left alone
    unsearched_messages: int  # are left alone, and hold a picture or a scan that might show the person
    duplicates: list[LikelyDuplicate]  # are left alone
    token: str  # changes whenever any of this does, or the messages behind the counts


class Erasure:
    def __init__(self, settings: Settings, database: Database, parsers: Parsers, emails: Sequence[str]) -> None:
        self._settings = settings
        self._database = database
        self._parsers = parsers
        self._emails = list(map(erasable_address, emails))
        self._scan: Scan | None = None

    async def preview(self, advance: Advance = lambda _: None) -> ErasurePreview:
        """Changes nothing. Asked again, it reads only the mail that has come since."""
        return (await self._look(advance))[2]

    async def carry_out(self, author: str, shown: str | None, advance: Advance = lambda _: None) -> ErasurePreview:
        """`shown` is the token of a preview. Without one, whatever is found goes."""
        hash_file.read_kept(self._settings)  # If the file cannot be used, that shows before anything has gone.
        person, scan, preview = await self._look(advance)
        if shown is not None and shown != preview.token:
            raise PreviewOutdated
        async with self._database.writing() as connection:
            if await stored_keys(connection, self._emails) != person.stored_keys:
                raise PreviewOutdated
            if person.stored_keys or await erasure.erased_among(connection, person.keys) != set(person.keys):
                await changes.begin(connection, "erase", Actor(author, clock.now()))
            await erasure.begin(connection, person.marks, person.keys, clock.now())
        await hash_file.keep(self._settings, self._database)
        await scan.blank(advance)
        return preview

    async def _look(self, advance: Advance) -> tuple[ErasedPerson, Scan, ErasurePreview]:
        async with self._database.reading() as connection:
            person = await identify(connection, self._emails, self._settings.own_addresses)
        if not self._scan or self._scan.people != (person.marks,):
            self._scan = Scan(self._database, self._parsers, (person.marks,), person.clues)
        await (scan := self._scan).look(advance)
        messages = [row for (row,) in scan.found["messages"].values()]
        async with self._database.reading() as connection:
            own = set(await erasure.authored(connection, person.marks, person.keys))
            touched = [row[0] for table in ("statements", "entries") for row, *_ in scan.found[table].values()]
            contacts = await addresses.contacts_of(connection, touched)
        own.update(number for number, found, _ in messages if found.finding is Finding.OWN)
        others = {number: dead for number, found, dead in messages if found.finding is Finding.MENTION}
        others = {number: dead for number, dead in others.items() if number not in own}
        preview = ErasurePreview(
            *(person.keys, person.stored_keys, person.names, person.phones, person.shared_phones),
            own_messages=len(own),
            other_messages=len(others) - sum(others.values()),
            dead_letters=sum(others.values()),
            other_contacts=len(contacts),
            namesake_messages=sum(found.finding is Finding.NAMESAKE for _, found, _ in messages),
            unsearched_messages=len(scan.with_unread_files.difference(own, others)),
            duplicates=person.duplicates,
            token="",
        )
        return person, scan, replace(preview, token=token_of(preview, sorted(own), sorted(others), sorted(contacts)))


async def finish_erasures(database: Database, parsers: Parsers, advance: Advance = lambda _: None) -> int:
    """Those that were interrupted, restored or imported. Returns how many there were."""
    async with database.reading() as connection:
        people = await erasure.people(connection, only_unfinished=True)
    if people:
        await Scan(database, parsers, people).blank(advance)
    return len(people)
