"""Erasing people. Addresses go in bodies, and the log names contacts by id alone, so that no trace is left."""

from collections.abc import Sequence
from dataclasses import dataclass

import pydantic

from gmail_ingest.base.errors import Unknown
from gmail_ingest.base.users import Role
from gmail_ingest.ingest.erasing.erasure import ErasurePreview
from gmail_ingest.store.contacts import erasure_facts
from gmail_ingest.web.access import CurrentUser, needs
from gmail_ingest.web.api.parameters import Id, RequestBody
from gmail_ingest.web.api.routing import api_router
from gmail_ingest.web.backend import Backend, Daemon
from gmail_ingest.web.erasures import ErasureJob

router = api_router("/api", "erasure")


class PersonToErase(RequestBody):
    """The addresses of one person: a contact's, a hidden one or an unknown one, and any duplicates."""

    emails: list[str] = pydantic.Field(min_length=1, max_length=50)


class ErasureOrder(PersonToErase):
    token: str  # the preview's


@dataclass(frozen=True)
class ErasedContact:
    addresses: list[str]
    messages: int  # that lost their text, or had the person blanked


@router.post("/erasures/preview")
@needs(Role.ADMIN)
async def preview_erasure(daemon: Daemon, person: PersonToErase) -> ErasurePreview:
    """Reads all stored mail, says what an erasure would remove, and changes nothing."""
    job = _job_for(daemon, person.emails)
    job.look()
    return await daemon.unless_away(job.result())


@router.post("/erasures")
@needs(Role.ADMIN)
async def erase_person(daemon: Daemon, user: CurrentUser, order: ErasureOrder) -> ErasurePreview:
    """Does what the preview showed, for good. If that has changed since, the answer is 409 and nothing goes."""
    job = _job_for(daemon, order.emails)
    job.erase(user.name, order.token)
    return await daemon.unless_away(job.result())


@router.delete("/contacts/{contact_id}")
@needs(Role.ADMIN)
async def erase_contact(daemon: Daemon, user: CurrentUser, contact_id: Id) -> ErasedContact:
    """Erases the contact without a preview."""
    job = _job_for(daemon, [await address_of(daemon, contact_id)])
    job.erase(user.name, None, contact_id)
    done = await daemon.unless_away(job.result())
    return ErasedContact(done.contact_addresses, done.own_messages + done.other_messages + done.dead_letters)


async def address_of(daemon: Backend, contact_id: int) -> str:
    if key := await daemon.read(lambda db: erasure_facts.main_key(db, contact_id)):
        return key
    raise Unknown(f"There is no contact {contact_id}; it may have been merged or erased.")


def _job_for(daemon: Backend, emails: Sequence[str]) -> ErasureJob:
    key = tuple(emails)
    return daemon.erasures.find(key) or daemon.erasures.add(
        key, daemon.settings, daemon.database, daemon.parsers, emails
    )
