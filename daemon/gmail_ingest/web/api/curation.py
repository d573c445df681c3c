"""Editing and merging contacts. The log names contacts by id alone, so that an erasure leaves no trace."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Literal, Self, cast

import pydantic
import structlog
from starlette.responses import JSONResponse

from gmail_ingest.base.errors import Conflict
from gmail_ingest.base.users import Role, User
from gmail_ingest.contacts.card import Contact
from gmail_ingest.contacts.claims import Field
from gmail_ingest.contacts.edits import ContactEdit
from gmail_ingest.store.contacts import contacts, curation, merging
from gmail_ingest.store.postgres.connection import Connection
from gmail_ingest.web.access import CurrentUser, acting, needs
from gmail_ingest.web.api.contacts import OpenedContact, get_contact
from gmail_ingest.web.api.parameters import BodyId, Id, RequestBody
from gmail_ingest.web.api.routing import ErrorDetail, api_router, response_model
from gmail_ingest.web.backend import Backend, Daemon

log = structlog.get_logger()
router = api_router("/api/contacts", "contacts")

Key = Literal[
    "name", "kind", "organization", "title", "phones", "faxes", "address", "website", "socials", "bounced",
    "tags", "note", "doNotMail", "mainEmail",
]  # fmt: skip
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
    "tags": Field.TAG,
    "note": Field.NOTE,
    "doNotMail": Field.DO_NOT_MAIL,
    "mainEmail": Field.MAIN,
}

FieldValues = Mapping[Field, Sequence[str] | None]


class _Values(RequestBody):
    name: str | None = None
    kind: Literal["person", "organization"] | None = None
    organization: str | None = None
    title: str | None = None
    phones: list[str] | None = None
    faxes: list[str] | None = None
    address: str | None = None
    website: str | None = None
    socials: list[str] | None = None
    tags: list[str] | None = None
    note: str | None = None
    do_not_mail: bool | None = None

    def changes(self) -> dict[Field, list[str] | None]:
        given = self.model_dump(by_alias=True, exclude_unset=True)
        return {field: _as_texts(given[key]) for key, field in EDITABLE.items() if key in given}


class NewContact(_Values):
    email: str


class Edit(_Values):
    """A key that is left out stays as it is, and null clears it. Those in `revert` follow the mail again."""

    bounced: Literal[False] | None = None
    main_email: Annotated[str, pydantic.Field(min_length=1)] = ""  # one of a merged contact's addresses
    revert: list[Key] = pydantic.Field(default_factory=list)

    def changes(self) -> dict[Field, list[str] | None]:
        return super().changes() | {EDITABLE[key]: None for key in self.revert}


def _as_texts(value: str | list[str] | bool | None) -> list[str]:
    return ["yes"] if value is True else [] if not value else [value] if isinstance(value, str) else value


@dataclass(frozen=True)
class AddressTaken:
    error: ErrorDetail
    contact: Contact | None  # None if the address is hidden or erased


class Other(RequestBody):
    """A contact, by its id or by one of its addresses."""

    id: BodyId | None = None
    email: str | None = None

    @pydantic.model_validator(mode="after")
    def _one(self) -> Self:
        if (self.id is None) == (self.email is None):
            raise ValueError("name the other contact by either id or email")
        return self


class Merged(RequestBody):
    email: str


_TAKEN = response_model("AddressTakenResponse", AddressTaken)


@router.post("", status_code=201, responses={409: {"model": _TAKEN}})
@needs(Role.EDITOR)
async def add_contact(daemon: Daemon, user: CurrentUser, new: NewContact) -> Contact:
    """By hand. A conflict carries the contact that has that address."""
    try:
        contact_id, _ = await add(daemon, user, new.email, {f: texts for f, texts in new.changes().items() if texts})
    except Conflict as error:
        holder = error.contact_id if isinstance(error, curation.AlreadyAContact) else 0
        found = await daemon.read(lambda db: contacts.by_id(db, [holder]))
        taken = AddressTaken(ErrorDetail(status=409, code="conflict", message=str(error)), found.get(holder))
        body = _TAKEN.model_validate(taken).model_dump(mode="json", by_alias=True)
        return cast(Contact, JSONResponse(body, 409))  # The annotation describes the usual answer.
    return await daemon.read(lambda db: contacts.get(db, contact_id))


async def add(daemon: Backend, user: User, email: str, values: FieldValues) -> tuple[int, int]:
    """Returns the ids of the contact and of the change."""
    wanted = ContactEdit(values, phone_region=daemon.settings.phone_region)
    contact_id, change_id = await daemon.write(lambda db: curation.add(db, email, wanted, acting(user)))
    log.info("contact_added", id=contact_id)
    return contact_id, change_id


@router.patch("/{contact_id}")
@needs(Role.EDITOR)
async def edit_contact(daemon: Daemon, user: CurrentUser, contact_id: Id, edit: Edit) -> OpenedContact:
    """An edit outranks all mail, now and later."""
    await apply_edit(daemon, user, contact_id, ContactEdit(edit.changes()))
    return await get_contact(daemon, contact_id)


async def apply_edit(daemon: Backend, user: User, contact_id: int, edit: ContactEdit) -> int | None:
    """Returns the change's id, or None if all was as wanted already."""
    wanted = replace(edit, phone_region=daemon.settings.phone_region)
    change_id = await daemon.write(lambda db: curation.edit(db, contact_id, wanted, acting(user)))
    log.info("contact_edited", id=contact_id, fields=list(map(str, edit.values)))
    return change_id


@router.post("/{contact_id}/merge")
@needs(Role.EDITOR)
async def merge_contact(daemon: Daemon, user: CurrentUser, contact_id: Id, other: Other) -> OpenedContact:
    """Makes the other contact part of this one."""

    async def merge(db: Connection) -> int:
        other_id = other.id or await contacts.id_of(db, other.email or "")
        await merging.merge(db, contact_id, other_id, acting(user))
        return other_id

    log.info("contacts_merged", id=contact_id, other_id=await daemon.write(merge))
    return await get_contact(daemon, contact_id)


@router.post("/{contact_id}/unmerge")
@needs(Role.EDITOR)
async def unmerge_contact(daemon: Daemon, user: CurrentUser, contact_id: Id, merged: Merged) -> OpenedContact:
    """Undoes the merge that brought this address in."""

    async def unmerge(db: Connection) -> int:
        await contacts.get(db, contact_id)
        return await merging.unmerge(db, merged.email, acting(user), contact_id)

    log.info("merge_undone", id=contact_id, other_id=await daemon.write(unmerge))
    return await get_contact(daemon, contact_id)
