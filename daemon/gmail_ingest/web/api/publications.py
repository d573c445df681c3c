"""Publications and their issues."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated

from gmail_ingest.base.clock import UNDATED
from gmail_ingest.base.gmail_links import gmail_search_url
from gmail_ingest.base.users import Role
from gmail_ingest.contacts.publications import gmail_search_for
from gmail_ingest.store.messages import message_search
from gmail_ingest.store.messages.message_search import Message
from gmail_ingest.store.overview import issues, publication_list
from gmail_ingest.store.overview.issues import NamedInIssues
from gmail_ingest.store.overview.publication_list import Publication, PublicationFilter, PublicationSort
from gmail_ingest.store.postgres.connection import Connection
from gmail_ingest.web.access import needs
from gmail_ingest.web.api.parameters import (
    PAGE_SIZE,
    Blank,
    Cursor,
    Id,
    Limit,
    Page,
    Search,
    keyed_page,
    number_position_in,
    page_of,
    position_in,
    text_position_in,
)
from gmail_ingest.web.api.routing import api_router
from gmail_ingest.web.backend import Daemon

router = api_router("/api/publications", "publications")

ISSUES_WEIGHED = 200
MOST_NAMED = 50


@dataclass(frozen=True)
class PublicationDetails(Publication):
    issue_dates: list[datetime]  # of the latest 200, oldest first
    people: list[NamedInIssues]  # the 50 who are in most of those
    gmail_url: str


@router.get("")
@needs(Role.VIEWER)
async def list_publications(
    daemon: Daemon,
    q: Search = "",
    silent: Annotated[bool | None, Blank] = None,
    sort: PublicationSort = "-lastIssueAt",
    cursor: Cursor = "",
    limit: Limit = PAGE_SIZE,
) -> Page[Publication]:
    """`silent` is true only where the newsletter label has been read up to `silentAfter`."""
    wanted = PublicationFilter(q, silent, sort=sort)
    after = text_position_in(cursor) if sort == "name" else number_position_in(cursor)
    found = await daemon.read(lambda db: publication_list.page(db, wanted, after, limit + 1))
    return keyed_page(found, limit, lambda publication: publication.id)


@router.get("/{publication_id}")
@needs(Role.VIEWER)
async def get_publication(daemon: Daemon, publication_id: Id) -> PublicationDetails:
    async def read(db: Connection) -> PublicationDetails:
        publication = await publication_list.get(db, publication_id)
        latest = await issues.newest(db, publication_id, None, ISSUES_WEIGHED)
        search = gmail_search_for((issue.key, issue.sender, issue.sender_name) for issue in latest)
        return PublicationDetails(
            **vars(publication),
            issue_dates=[issue.received_at for issue in reversed(latest) if issue.received_at != UNDATED],
            people=await issues.named_in(db, latest, MOST_NAMED),
            gmail_url=gmail_search_url(daemon.mailbox, search),
        )

    return await daemon.read(read)


@router.get("/{publication_id}/issues")
@needs(Role.EDITOR)
async def list_issues(
    daemon: Daemon, publication_id: Id, cursor: Cursor = "", limit: Limit = PAGE_SIZE
) -> Page[Message]:
    """Newest first."""
    before = position_in(cursor)

    async def read(db: Connection) -> list[Message]:
        await publication_list.get(db, publication_id)
        latest = await issues.newest(db, publication_id, before, limit + 1)
        return await message_search.with_ids(db, [issue.id for issue in latest])

    return page_of(await daemon.read(read), limit, lambda message: message.position)
