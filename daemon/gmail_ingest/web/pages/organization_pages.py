"""Organizations."""

from typing import Annotated

from fastapi import APIRouter, Form, Request
from starlette.responses import Response

from gmail_ingest.base import clock
from gmail_ingest.base.users import Role
from gmail_ingest.store.contacts.contact_filter import ContactFilter
from gmail_ingest.store.messages import rereading
from gmail_ingest.store.overview import organization_list
from gmail_ingest.store.overview.organization_list import PEOPLE_FOR_PHONES, OrganizationSort
from gmail_ingest.web.access import CurrentUser, needs
from gmail_ingest.web.api import contacts, organizations
from gmail_ingest.web.api.organizations import Joining, Renaming, Splitting
from gmail_ingest.web.api.parameters import Cursor, Id, Search
from gmail_ingest.web.backend import Daemon
from gmail_ingest.web.pages.notices import Undo
from gmail_ingest.web.pages.rendering import go_to, render

router = APIRouter(prefix="/organizations", include_in_schema=False)

_PEOPLE_SHOWN = 25

Typed = Annotated[str, Form()]
TypedDomain = Annotated[str, Form(max_length=300)]


@router.get("")
@needs(Role.VIEWER)
async def listing(
    request: Request, daemon: Daemon, q: Search = "", sort: OrganizationSort = "-contacts", cursor: Cursor = ""
) -> Response:
    page = await organizations.list_organizations(daemon, q, sort, cursor)
    return render(
        request,
        "organizations.html",
        page=page,
        total=await daemon.read(organization_list.count),
        rereading=await daemon.read(rereading.remaining),
    )


@router.get("/{organization_id}")
@needs(Role.VIEWER)
async def show(request: Request, daemon: Daemon, organization_id: Id, q: Search = "", cursor: Cursor = "") -> Response:
    organization = await organizations.get_organization(daemon, organization_id)
    wanted = ContactFilter(organization_id=organization.id, search=q, sort="-lastSeen")
    return render(
        request,
        "organization.html",
        organization=organization,
        people=await contacts.search(daemon, wanted, cursor, _PEOPLE_SHOWN),
        people_for_phones=PEOPLE_FOR_PHONES,
        now=clock.now(),
        rereading=await daemon.read(rereading.remaining),
    )


@router.post("/{organization_id}/rename")
@needs(Role.EDITOR)
async def rename(
    request: Request, daemon: Daemon, user: CurrentUser, organization_id: Id, name: Typed = "", seen: Typed = ""
) -> Response:
    if (kept := await organizations.get_organization(daemon, organization_id)).id != organization_id:
        said = f"It has become part of {kept.name} since you saw it, so nothing was renamed."
        return go_to(request, f"{router.prefix}/{kept.id}", said, tone="warn")
    renamed = await organizations.rename_organization(daemon, user, organization_id, Renaming(name=name, seen=seen))
    here, now_named = f"{router.prefix}/{renamed.id}", renamed.team_name or ""
    if now_named == seen:
        return go_to(request, here, "The name is as it was.")
    notice = f"It is now {renamed.name}" + (", as its mail has it." if not now_named else ".")
    if now_named and renamed.many_offices:
        notice += " Its people keep their own offices."
    return go_to(request, here, notice, undo=Undo(f"{here}/rename", {"name": seen, "seen": now_named}))


@router.post("/{organization_id}/join")
@needs(Role.EDITOR)
async def join(
    request: Request, daemon: Daemon, user: CurrentUser, organization_id: Id, domain: TypedDomain
) -> Response:
    kept = await organizations.join_organizations(daemon, user, organization_id, Joining(domain=domain))
    here = f"{router.prefix}/{kept.id}"
    undo = Undo(f"{here}/split", {"domain": kept.joined})
    return go_to(request, here, f"{kept.joined} is now part of {kept.name}.", undo=undo)


@router.post("/{organization_id}/split")
@needs(Role.EDITOR)
async def split(
    request: Request, daemon: Daemon, user: CurrentUser, organization_id: Id, domain: TypedDomain
) -> Response:
    parted = await organizations.split_organization(daemon, user, organization_id, Splitting(domain=domain))
    here = f"{router.prefix}/{organization_id}"
    undo = Undo(f"{here}/join", {"domain": parted.domain})
    return go_to(request, here, f"{parted.domain} is an organization of its own again.", undo=undo)
