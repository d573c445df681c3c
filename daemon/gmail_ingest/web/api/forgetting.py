"""Forgetting messages."""

from dataclasses import dataclass
from typing import Annotated

import structlog
from fastapi import Query

from gmail_ingest.base.users import Role
from gmail_ingest.ingest.erasing import forget_message as forgetting
from gmail_ingest.ingest.erasing.forget_message import ForgetPreview
from gmail_ingest.web.access import CurrentUser, needs
from gmail_ingest.web.api.messages import Reference
from gmail_ingest.web.api.routing import api_router
from gmail_ingest.web.backend import Backend, Daemon

log = structlog.get_logger()
router = api_router("/api/messages", "messages")

Shown = Annotated[str | None, Query(max_length=100, description="The preview's. If that is out of date: 409.")]


@dataclass(frozen=True)
class Forgotten:
    contacts_removed: int
    addresses_removed: int  # from merged contacts that stay


@router.get("/{reference}/forget")
@needs(Role.ADMIN)
async def preview_forgetting(daemon: Daemon, reference: Reference) -> ForgetPreview:
    """Which contacts and addresses would go with the message, and which would stay. Changes nothing."""
    return await daemon.unless_away(forgetting.preview(daemon.database, reference))


@router.delete("/{reference}")
@needs(Role.ADMIN)
async def forget_message(daemon: Daemon, user: CurrentUser, reference: Reference, token: Shown = None) -> Forgotten:
    """Removes the message and what was learnt from it, for good."""
    done = await forget(daemon, user.name, reference, token)
    return Forgotten(len(done.contacts_going), len(done.addresses_going))


async def forget(daemon: Backend, author: str, reference: str, shown: str | None) -> ForgetPreview:
    done = await daemon.unless_away(forgetting.forget(daemon.settings, daemon.database, reference, author, shown))
    if not done.is_forgotten:
        log.info("message_forgotten", id=done.message_id, contacts_removed=len(done.contacts_going))
    return done
