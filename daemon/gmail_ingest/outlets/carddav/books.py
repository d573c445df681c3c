"""The address books, their paths, and what each says of itself and its cards."""

import re
from dataclasses import dataclass
from hashlib import sha256
from urllib.parse import unquote

from gmail_ingest.outlets.carddav.multistatus import CALENDAR_SERVER, Properties, href, text
from gmail_ingest.outlets.carddav.request_xml import CARDDAV, DAV
from gmail_ingest.outlets.formats.vcard import UID_PREFIX, uid_for
from gmail_ingest.store.contacts import saved_lists, versions
from gmail_ingest.store.contacts.contact_filter import ContactFilter
from gmail_ingest.store.contacts.versions import ContactVersion
from gmail_ingest.store.postgres.connection import Connection

HOME = "/carddav/"  # also every user's principal
VCARD_TYPE = "text/vcard; charset=utf-8"
ADDRESS_DATA = f"{CARDDAV}address-data"
TAGS = (f"{CALENDAR_SERVER}getctag", f"{DAV}getetag")
MULTIGET, QUERY = f"{CARDDAV}addressbook-multiget", f"{CARDDAV}addressbook-query"

_CARD_NAME = re.compile(rf"{UID_PREFIX}([0-9]{{1,18}})-[0-9a-f]+\.vcf")
_EVERYWHERE = {
    f"{DAV}current-user-principal": href(HOME),
    f"{DAV}current-user-privilege-set": "<D:privilege><D:read/></D:privilege>"
    "<D:privilege><D:read-current-user-privilege-set/></D:privilege>",
}
ROOT_PROPERTIES = {**_EVERYWHERE, f"{DAV}resourcetype": "<D:collection/>", f"{CARDDAV}addressbook-home-set": href(HOME)}


@dataclass(frozen=True)
class AddressBook:
    folder: str
    name: str
    filter: ContactFilter

    @property
    def path(self) -> str:
        return f"{HOME}{self.folder}/"

    def path_of(self, card: ContactVersion) -> str:
        return f"{self.path}{uid_for(card.id, card.created_at)}.vcf"

    def named_by(self, address: str) -> tuple[int, str] | None:
        """The id and the path of a card of this book. A proxy's clients may send whole URLs."""
        folder, _, name = unquote(address).rpartition("/")
        match = _CARD_NAME.fullmatch(name)
        return (int(match[1]), self.path + name) if match and f"{folder}/".endswith(self.path) else None

    async def tag(self, connection: Connection) -> str:
        version = await versions.of_all(connection, self.filter)
        return f'"{sha256(f"{self} {version}".encode()).hexdigest()[:24]}"'

    def properties(self, tag: str | None) -> Properties:
        reports = ("<C:addressbook-multiget/>", "<C:addressbook-query/>")
        return {
            **_EVERYWHERE,
            f"{DAV}resourcetype": "<D:collection/><C:addressbook/>",
            f"{DAV}displayname": text(self.name),
            f"{CARDDAV}addressbook-description": text(", ".join(self.filter.in_words) or "Every contact"),
            f"{CARDDAV}supported-address-data": '<C:address-data-type content-type="text/vcard" version="3.0"/>',
            f"{DAV}supported-report-set": "".join(
                f"<D:supported-report><D:report>{report}</D:report></D:supported-report>" for report in reports
            ),
            **(dict.fromkeys(TAGS, tag) if tag else {}),
        }


EVERYONE = AddressBook("everyone", "Everyone", ContactFilter())


async def every_book(connection: Connection) -> list[AddressBook]:
    """Everyone is first, for clients that show one book alone."""
    lists = await saved_lists.every(connection)
    return [EVERYONE, *(AddressBook(f"list-{saved.id}", saved.name, saved.filter) for saved in lists)]


async def book_in(connection: Connection, folder: str) -> AddressBook | None:
    if folder == EVERYONE.folder:
        return EVERYONE
    return next((book for book in await every_book(connection) if book.folder == folder), None)


def home_properties(user_name: str) -> Properties:
    return {
        **ROOT_PROPERTIES,
        f"{DAV}resourcetype": "<D:collection/><D:principal/>",
        f"{DAV}displayname": text(user_name),
        f"{DAV}principal-URL": href(HOME),
        f"{DAV}principal-collection-set": href(HOME),
        f"{DAV}supported-report-set": "",
    }


def etag_of(card: ContactVersion) -> str:
    return f'"{sha256(f"{card.id} {card.updated_at}".encode()).hexdigest()[:16]}"'


def card_properties(card: ContactVersion, vcard: str | None = None) -> Properties:
    properties = {f"{DAV}getetag": etag_of(card), f"{DAV}getcontenttype": VCARD_TYPE, f"{DAV}resourcetype": ""}
    return properties | _EVERYWHERE | ({ADDRESS_DATA: text(vcard)} if vcard else {})
