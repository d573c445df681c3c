"""Forgetting messages."""

from dataclasses import dataclass

import structlog

from gmail_ingest.base import clock
from gmail_ingest.base.users import Role
from gmail_ingest.store.contacts import forgetting
from gmail_ingest.web.access import needs
from gmail_ingest.web.api.messages import Reference
from gmail_ingest.web.api.routing import api_router
from gmail_ingest.web.backend import Daemon

log = structlog.get_logger()
router = api_router("/api/messages", "messages")


@dataclass(frozen=True)
class Forgotten:
    contacts_removed: int
    addresses_removed: int  # from merged contacts that stay


@router.delete("/{reference}")
@needs(Role.ADMIN)
async def forget_message(daemon: Daemon, reference: Reference) -> Forgotten:
    """Removes the message and what was learnt from it, for good."""
    message_id = await daemon.read(lambda db: forgetting.find_message(db, reference))
    removed = await daemon.write(lambda db: forgetting.forget(db, [message_id], clock.now()))
    log.info("message_forgotten", id=message_id, contacts_removed=removed.contacts)
    return Forgotten(*removed)
