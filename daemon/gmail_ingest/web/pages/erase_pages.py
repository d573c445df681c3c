"""Erasing a contact: the scan, what it found, and the erasure."""

from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Form, Query, Request
from pydantic import Field
from starlette.responses import Response

from gmail_ingest.base.users import Role
from gmail_ingest.ingest.erasing import wording
from gmail_ingest.ingest.erasing.previews import PreviewOutdated
from gmail_ingest.store.contacts import contacts, erasure, erasure_rows
from gmail_ingest.web.access import CurrentUser, needs
from gmail_ingest.web.api.erasure import address_of
from gmail_ingest.web.api.parameters import LARGEST_ID, Id
from gmail_ingest.web.backend import Backend, Daemon
from gmail_ingest.web.erasures import ErasureJob
from gmail_ingest.web.pages.rendering import go_to, render

router = APIRouter(prefix="/contacts", include_in_schema=False)

Duplicates = Annotated[
    list[Annotated[int, Field(ge=1, le=LARGEST_ID)]], Query(alias="with", default_factory=list, max_length=50)
]

_SECONDS_WITHOUT_PROGRESS = 2


@router.get("/{contact_id}/erase")
@needs(Role.ADMIN)
async def ask_to_erase(request: Request, daemon: Daemon, contact_id: Id, duplicates: Duplicates) -> Response:
    job = daemon.erasures.find((contact_id, *duplicates))
    if not (job and (job.is_unseen or job.is_running)):
        if await daemon.read(lambda db: erasure.was_erased(db, contact_id)):
            return render(request, "erasing.html", job=None, outcome="This contact is erased.")
        job = await _job_for(daemon, contact_id, duplicates)
        job.look()
    job.is_unseen = not await job.ends_within(_SECONDS_WITHOUT_PROGRESS)
    if job.is_running:
        return render(request, "erasing.html", job=job, total=await daemon.read(erasure_rows.message_count))
    try:
        preview, is_outdated = await job.result(), False
    except PreviewOutdated:
        job.look()
        preview, is_outdated = await job.result(), True
    if job.is_erasing:
        return render(request, "erasing.html", job=None, outcome=f"The contact is erased: {wording.erased(preview)}")
    return render(
        request,
        "erase.html",
        preview=preview,
        is_outdated=is_outdated,
        goes=wording.what_goes(preview),
        stays=wording.what_stays(preview),
        included=await daemon.read(lambda db: contacts.with_ids(db, duplicates)),
    )


@router.post("/{contact_id}/erase")
@needs(Role.ADMIN)
async def erase(
    request: Request,
    daemon: Daemon,
    user: CurrentUser,
    contact_id: Id,
    duplicates: Duplicates,
    token: Annotated[str, Form()] = "",
) -> Response:
    job = daemon.erasures.find((contact_id, *duplicates))
    if not (job and job.is_running and job.is_erasing):
        if await daemon.read(lambda db: erasure.was_erased(db, contact_id)):
            return go_to(request, router.prefix, "The contact is erased already.")
        job = await _job_for(daemon, contact_id, duplicates)
        job.erase(user.name, token, contact_id)
    job.is_unseen = True
    if await job.ends_within(_SECONDS_WITHOUT_PROGRESS):
        with suppress(PreviewOutdated):
            done = await job.result()
            job.is_unseen = False
            return go_to(request, router.prefix, f"The contact is erased: {wording.erased(done)}")
    return go_to(request, f"{request.url.path}?{request.url.query}".rstrip("?"))


async def _job_for(daemon: Backend, contact_id: int, duplicates: list[int]) -> ErasureJob:
    key = (contact_id, *duplicates)
    emails = [await address_of(daemon, number) for number in key]
    return daemon.erasures.find(key) or daemon.erasures.add(
        key, daemon.settings, daemon.database, daemon.parsers, emails
    )
