"""Organizations."""

from dataclasses import dataclass
from typing import Annotated

import structlog
from pydantic import Field

from gmail_ingest.base.errors import Invalid
from gmail_ingest.base.users import Role
from gmail_ingest.contacts.organizations import typed_domain
from gmail_ingest.store.contacts import organizations
from gmail_ingest.store.overview import organization_list, publication_list
from gmail_ingest.store.overview.organization_list import ListedOrganization, OrganizationDetails, OrganizationSort
from gmail_ingest.store.overview.publication_list import Publication, PublicationFilter
from gmail_ingest.store.postgres.connection import Connection
from gmail_ingest.web.access import CurrentUser, acting, needs
from gmail_ingest.web.api.parameters import (
    PAGE_SIZE,
    BodyId,
    Cursor,
    Id,
    Limit,
    Page,
    RequestBody,
    Search,
    keyed_page,
    number_position_in,
    text_position_in,
)
from gmail_ingest.web.api.routing import api_router
from gmail_ingest.web.backend import Daemon

log = structlog.get_logger()
router = api_router("/api/organizations", "organizations")

TypedDomain = Annotated[str, Field(max_length=300)]


@dataclass(frozen=True)
class OpenedOrganization(OrganizationDetails):
    publications: list[Publication]  # the 50 with the latest issues


@dataclass(frozen=True)
class JoinedOrganization(OpenedOrganization):
    joined: str  # Splitting this domain off undoes it.


@dataclass(frozen=True)
class SplitOff:
    id: int  # that it has again
    domain: str


class Renaming(RequestBody):
    name: str | None  # null goes back to what the mail says
    seen: str | None = None  # the `teamName` that you saw, or "" for none; 409 if it has changed since


class Joining(RequestBody):
    id: BodyId | None = None
    domain: TypedDomain | None = None


class Splitting(RequestBody):
    domain: TypedDomain


@router.get("")
@needs(Role.VIEWER)
async def list_organizations(
    daemon: Daemon, q: Search = "", sort: OrganizationSort = "-contacts", cursor: Cursor = "", limit: Limit = PAGE_SIZE
) -> Page[ListedOrganization]:
    """`q` searches names and domains. `GET /api/contacts?organizationId=ID` gives the people of one."""
    after = text_position_in(cursor) if sort == "name" else number_position_in(cursor)
    found = await daemon.read(lambda db: organization_list.page(db, q, sort, after, limit + 1))
    return keyed_page(found, limit, lambda organization: organization.id)


@router.get("/{organization_id}")
@needs(Role.VIEWER)
async def get_organization(daemon: Daemon, organization_id: Id) -> OpenedOrganization:
    """The id of one that was joined into another gives that other."""
    return await daemon.read(lambda db: _opened(db, organization_id))


@router.patch("/{organization_id}")
@needs(Role.EDITOR)
async def rename_organization(
    daemon: Daemon, user: CurrentUser, organization_id: Id, body: Renaming
) -> OpenedOrganization:
    """For everybody there, except those whose organization was edited and those who have moved on."""

    async def rename(db: Connection) -> OpenedOrganization:
        await organizations.rename(db, organization_id, body.name, acting(user), body.seen)
        return await _opened(db, organization_id)

    renamed = await daemon.write(rename)
    log.info("organization_renamed", id=renamed.id)
    return renamed


@router.post("/{organization_id}/join")
@needs(Role.EDITOR)
async def join_organizations(
    daemon: Daemon, user: CurrentUser, organization_id: Id, body: Joining
) -> JoinedOrganization:
    """The other's people count towards this one."""
    if (body.id is None) == (body.domain is None):
        raise Invalid("Name the other organization by its id or by its domain, and not by both.")

    async def join(db: Connection) -> JoinedOrganization:
        other_id = body.id or await organizations.id_of(db, body.domain or "")
        domain = await organizations.join(db, organization_id, other_id, acting(user))
        return JoinedOrganization(**vars(await _opened(db, organization_id)), joined=domain)

    joined = await daemon.write(join)
    log.info("organizations_joined", id=joined.id)
    return joined


@router.post("/{organization_id}/split")
@needs(Role.EDITOR)
async def split_organization(daemon: Daemon, user: CurrentUser, organization_id: Id, body: Splitting) -> SplitOff:
    """Undoes the joining of a domain."""
    actor = acting(user)
    parted = await daemon.write(lambda db: organizations.split(db, body.domain, actor, organization_id))
    log.info("organization_split", id=parted)
    return SplitOff(parted, typed_domain(body.domain))


async def _opened(connection: Connection, organization_id: int) -> OpenedOrganization:
    details = await organization_list.details(connection, organization_id)
    theirs = PublicationFilter(domains=[details.domain, *details.joined_domains])
    found = await publication_list.page(connection, theirs, None, PAGE_SIZE)
    return OpenedOrganization(**vars(details), publications=[publication for publication, _ in found])
