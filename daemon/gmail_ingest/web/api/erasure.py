"""Erasing contacts. The log names them by id alone."""

from dataclasses import dataclass

import structlog

from gmail_ingest.base import clock
from gmail_ingest.base.users import Role
from gmail_ingest.store.contacts import contacts, erasure
from gmail_ingest.store.postgres.connection import Connection
from gmail_ingest.web.access import needs
from gmail_ingest.web.api.parameters import Id
from gmail_ingest.web.api.routing import api_router
from gmail_ingest.web.backend import Daemon

log = structlog.get_logger()
router = api_router("/api/contacts", "contacts")


@dataclass(frozen=True)
class ErasedContact:
    addresses: list[str]
    messages: int  # that lost their text


@router.delete("/{contact_id}")
@needs(Role.ADMIN)
async def erase_contact(daemon: Daemon, contact_id: Id) -> ErasedContact:
    """Removes the contact for good, with the text of all mail that names it."""

    async def erase(db: Connection) -> erasure.Erased:
        return await erasure.erase(db, (await contacts.get(db, contact_id))["email"], clock.now())

    erased = await daemon.write(erase)
    log.info("contact_erased", id=contact_id, messages=erased.messages)
    return ErasedContact(erased.addresses, erased.messages)
