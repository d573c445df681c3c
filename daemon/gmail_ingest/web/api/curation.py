"""Editing and merging contacts. The log names contacts by id alone, so that an erasure leaves no trace."""

from typing import Annotated, Literal, Self

import pydantic
import structlog

from gmail_ingest.base import clock
from gmail_ingest.base.users import Role
from gmail_ingest.contacts.claims import Field
from gmail_ingest.contacts.edits import ContactEdit
from gmail_ingest.store.contacts import contacts, curation, merging
from gmail_ingest.store.contacts.changes import Actor
from gmail_ingest.store.postgres.connection import Connection
from gmail_ingest.web.access import CurrentUser, needs
from gmail_ingest.web.api.contacts import OpenedContact, get_contact
from gmail_ingest.web.api.parameters import LARGEST_ID, Id, RequestBody
from gmail_ingest.web.api.routing import api_router
from gmail_ingest.web.backend import Daemon

log = structlog.get_logger()
router = api_router("/api/contacts", "contacts")

Key = Literal["name", "kind", "organization", "title", "phones", "faxes", "address", "website", "socials", "bounced"]
# A contact's keys, and the fields that they show.
EDITABLE: dict[Key, Field] = {
    "name": Field.NAME,
    "title": Field.TITLE,
    "organization": Field.ORGANIZATION,
    "phones": Field.PHONE,
    "faxes": Field.FAX,
    "address": Field.ADDRESS,
    "website": Field.WEBSITE,
    "socials": Field.SOCIAL,
    "kind": Field.KIND,
    "bounced": Field.BOUNCED,
}


class Edit(RequestBody):
    """A key that is left out stays as it is, and null clears it. Those in `revert` follow the mail again."""

    name: str | None = None
    kind: Literal["person", "organization"] | None = None
    organization: str | None = None
    title: str | None = None
    phones: list[str] | None = None
    faxes: list[str] | None = None
    address: str | None = None
    website: str | None = None
    socials: list[str] | None = None
    bounced: Literal[False] | None = None
    revert: list[Key] = pydantic.Field(default_factory=list)

    def changes(self) -> dict[Field, list[str] | None]:
        given = {field: getattr(self, key) or [] for key, field in EDITABLE.items() if key in self.model_fields_set}
        values = {field: [value] if isinstance(value, str) else value for field, value in given.items()}
        return values | {EDITABLE[key]: None for key in self.revert}


class Other(RequestBody):
    """A contact, by its id or by one of its addresses."""

    id: Annotated[int, pydantic.Field(ge=1, le=LARGEST_ID)] | None = None
    email: str | None = None

    @pydantic.model_validator(mode="after")
    def _one(self) -> Self:
        if (self.id is None) == (self.email is None):
            raise ValueError("name the other contact by either id or email")
        return self


class Merged(RequestBody):
    email: str


@router.patch("/{contact_id}")
@needs(Role.EDITOR)
async def edit_contact(daemon: Daemon, user: CurrentUser, contact_id: Id, edit: Edit) -> OpenedContact:
    """An edit outranks all mail, now and later."""
    region, changes = daemon.settings.phone_region, edit.changes()
    await daemon.write(
        lambda db: curation.edit(
            db, contact_id, ContactEdit(changes, phone_region=region), Actor(user.name, clock.now())
        )
    )
    log.info("contact_edited", id=contact_id, fields=list(map(str, changes)))
    return await get_contact(daemon, contact_id)


@router.post("/{contact_id}/merge")
@needs(Role.EDITOR)
async def merge_contact(daemon: Daemon, user: CurrentUser, contact_id: Id, other: Other) -> OpenedContact:
    """Makes the other contact part of this one."""

    async def merge(db: Connection) -> int:
        other_id = other.id or await contacts.id_of(db, other.email or "")
        await merging.merge(db, contact_id, other_id, Actor(user.name, clock.now()))
        return other_id

    log.info("contacts_merged", id=contact_id, other_id=await daemon.write(merge))
    return await get_contact(daemon, contact_id)


@router.post("/{contact_id}/unmerge")
@needs(Role.EDITOR)
async def unmerge_contact(daemon: Daemon, user: CurrentUser, contact_id: Id, merged: Merged) -> OpenedContact:
    """Undoes the merge that brought this address in."""

    async def unmerge(db: Connection) -> int:
        await contacts.get(db, contact_id)
        return await merging.unmerge(db, merged.email, Actor(user.name, clock.now()), contact_id)

    log.info("merge_undone", id=contact_id, other_id=await daemon.write(unmerge))
    return await get_contact(daemon, contact_id)
