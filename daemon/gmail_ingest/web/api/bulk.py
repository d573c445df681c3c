"""Changing many contacts at once."""

from typing import Annotated, Literal, Self

import pydantic
import structlog

from gmail_ingest.base.errors import Invalid
from gmail_ingest.base.users import Role
from gmail_ingest.contacts.claims import Field
from gmail_ingest.contacts.edits import ContactEdit
from gmail_ingest.store.contacts import bulk, listing
from gmail_ingest.store.contacts.bulk import BulkOutcome
from gmail_ingest.store.contacts.contact_filter import ContactFilter
from gmail_ingest.store.postgres.connection import Connection
from gmail_ingest.web.access import CurrentUser, acting, needs
from gmail_ingest.web.api.contact_filters import Filters
from gmail_ingest.web.api.parameters import LARGEST_ID, BodyId, RequestBody
from gmail_ingest.web.api.routing import api_router
from gmail_ingest.web.backend import Daemon

log = structlog.get_logger()
router = api_router("/api/contacts", "contacts")


class BulkChange(RequestBody):
    """For `ids`, or for `all` that match the query's filters. `untilId` spares those that are newer than that one."""

    ids: list[BodyId] | None = None
    all: Literal[True] | None = None
    until_id: Annotated[int, pydantic.Field(ge=0, le=LARGEST_ID)] = LARGEST_ID
    add_tags: list[str] = pydantic.Field(default_factory=list)
    remove_tags: list[str] = pydantic.Field(default_factory=list)
    organization: str | None = None
    do_not_mail: bool | None = None
    hide: bool = False

    @pydantic.model_validator(mode="after")
    def _one_of_each(self) -> Self:
        if (self.ids is None) == (self.all is None):
            raise ValueError("give either ids, or all as true")
        if self.hide == bool(self.add_tags or self.remove_tags or self._values()):
            raise ValueError("give either hide, or any of addTags, removeTags, organization and doNotMail")
        return self

    def _values(self) -> dict[Field, list[str]]:
        values = {Field.ORGANIZATION: [self.organization or ""]} if "organization" in self.model_fields_set else {}
        return values | ({} if self.do_not_mail is None else {Field.DO_NOT_MAIL: ["yes"] * self.do_not_mail})

    def edit(self) -> ContactEdit | None:
        tags = {Field.TAG: self.add_tags}, {Field.TAG: self.remove_tags}
        return None if self.hide else ContactEdit(self._values(), *tags)


@router.post("/bulk")
@needs(Role.EDITOR)
async def change_contacts(daemon: Daemon, user: CurrentUser, wanted: Filters, change: BulkChange) -> BulkOutcome:
    """As one change, which `POST /api/changes/{changeId}/undo` takes back."""
    if change.ids is not None and wanted != ContactFilter():
        raise Invalid("Filters choose contacts only with all as true; leave out either them or ids.")

    async def work(db: Connection) -> BulkOutcome:
        ids = change.ids if change.ids is not None else await listing.ids(db, wanted)
        return await bulk.apply(db, [n for n in ids if n <= change.until_id], change.edit(), acting(user))

    outcome = await daemon.write(work)
    log.info("contacts_changed", change_id=outcome.change_id, contacts=outcome.changed)
    return outcome
