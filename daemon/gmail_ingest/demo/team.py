"""What an invented team has done in the list."""

from datetime import datetime, timedelta
from pathlib import Path

from gmail_ingest.base.users import Role, User, new_token, token_hash
from gmail_ingest.contact_import.importing import import_contacts
from gmail_ingest.contact_import.report import ContactFile, ImportOptions
from gmail_ingest.contacts.claims import Field
from gmail_ingest.contacts.edits import ContactEdit
from gmail_ingest.store import users
from gmail_ingest.store.contacts import contacts, curation, hiding, listing, merging, organizations, saved_lists
from gmail_ingest.store.contacts.changes import Actor
from gmail_ingest.store.contacts.contact_filter import ContactFilter
from gmail_ingest.store.postgres.connection import Connection
from gmail_ingest.store.postgres.database import Database

_NAMES = {Role.EDITOR: "Ana", Role.VIEWER: "Ben"}
_TWO_ADDRESSES = ("maeve@statehouseweekly.example", "maeve.obrien@postbox.example")
_DONORS = """\
Name,Email,Organization,Title,Phone,Do not mail
Helen Marchetti,helen@marchettifoundation.example,Marchetti Foundation,President,617-555-0191,
Omar Siddiqui,omar@marchettifoundation.example,Marchetti Foundation,Grants Manager,617-555-0192,
Grace Whitfield,grace.whitfield@postbox.example,,,312-555-0193,yes
Peter Novak,pnovak@novakprinting.example,Novak Printing,Owner,206-555-0194,
Martin Achebe,martin@achebelaw.example,Achebe Law Group,Managing Partner,617-555-0129,
"""


async def work_in_the_list(database: Database, folder: Path, now: datetime) -> dict[Role, str]:
    """Returns the colleagues' tokens."""
    tokens = {role: new_token() for role in _NAMES}
    async with database.writing() as connection:
        for role, name in _NAMES.items():
            await users.add(connection, User(name, role, now - timedelta(days=12), "admin"), token_hash(tokens[role]))
        await _curate(connection, now)
    (path := folder / "donors.csv").write_text(_DONORS)
    with path.open("rb") as file:
        await import_contacts(database, [ContactFile(path.name, file.fileno())], ImportOptions("US", ("donor",)), "Ana")
    return tokens


async def _curate(connection: Connection, now: datetime) -> None:
    def ana(days_ago: float) -> Actor:
        return Actor(_NAMES[Role.EDITOR], now - timedelta(days_ago))

    async def edit(email: str, wanted: ContactEdit, actor: Actor) -> None:
        await curation.edit(connection, await contacts.id_of(connection, email), wanted, actor)

    kept, other = [
        await organizations.id_of(connection, name) for name in ("riverbend.example", "riverbendwater.example")
    ]
    await organizations.join(connection, kept, other, ana(11))
    await organizations.rename(
        connection, await organizations.id_of(connection, "senate.example"), "State Senate", ana(11)
    )
    at_work, at_home = [await contacts.id_of(connection, email) for email in _TWO_ADDRESSES]
    await merging.merge(connection, at_work, at_home, ana(10))
    vip = ContactEdit({Field.NOTE: ["Prefers a call before noon."]}, {Field.TAG: ["vip"]})
    await edit(_TWO_ADDRESSES[0], vip, ana(10))
    press = ContactFilter(title="press OR media OR editor OR reporter")
    tag = ContactEdit(add={Field.TAG: ["press"]})
    await curation.edit_many(connection, await listing.ids(connection, press), tag, ana(4))
    await saved_lists.save(connection, "Press contacts", ContactFilter(tags=("press",)), ana(4))
    await hiding.hide(connection, ["@seo-wizards.example"], Actor("admin", ana(2).now))
    await edit("nadia@okonkwo.example", ContactEdit({Field.NOTE: ["Our contact for the watershed bill."]}), ana(1))
