"""The query parameters that choose contacts, for every route and page that takes them."""

from typing import Annotated, Literal

from fastapi import Depends, Query
from fastapi.dependencies.utils import get_dependant

from gmail_ingest.base.sources import Source
from gmail_ingest.base.text import clean
from gmail_ingest.contacts.typed_values import checked_domain
from gmail_ingest.store.contacts import saved_lists
from gmail_ingest.store.contacts.contact_filter import ContactFilter, ContactSort, Inclusion
from gmail_ingest.web.api.parameters import LARGEST_ID, Blank, Moment, Search
from gmail_ingest.web.backend import Daemon

_BY_DEFAULT = "Unless this says otherwise, lists include them and exports do not."
_INCLUSIONS: dict[str | None, Inclusion] = {
    "true": "only",
    "only": "only",
    "false": "exclude",
    "exclude": "exclude",
    "include": "include",
}
_Choice = Literal["include", "exclude", "only", "true", "false"] | None


async def _contact_filter(
    daemon: Daemon,
    q: Search = "",
    feed: Annotated[Source | None, Blank] = None,
    kind: Annotated[Literal["person", "organization"] | None, Blank] = None,
    tag: Annotated[list[str] | None, Query(max_length=20, description="Repeat it for those that have each.")] = None,
    domain: Annotated[str, Query(max_length=300, description="Of any of its addresses, with subdomains.")] = "",
    organization_id: Annotated[
        Annotated[int, Query(ge=1, le=LARGEST_ID)] | None, Blank, Query(alias="organizationId")
    ] = None,
    title: Annotated[str, Query(max_length=500, description="Words, as in `press OR communications`.")] = "",
    has_phone: Annotated[bool | None, Blank, Query(alias="hasPhone")] = None,
    bounced: Annotated[_Choice, Blank, Query(description=_BY_DEFAULT)] = None,
    do_not_mail: Annotated[_Choice, Blank, Query(alias="doNotMail", description=_BY_DEFAULT)] = None,
    changed_since: Annotated[Moment, Query(alias="changedSince")] = None,
    created_since: Annotated[Moment, Query(alias="createdSince")] = None,
    first_seen_since: Annotated[Moment, Query(alias="firstSeenSince")] = None,
    first_seen_before: Annotated[Moment, Query(alias="firstSeenBefore")] = None,
    last_seen_since: Annotated[Moment, Query(alias="lastSeenSince")] = None,
    last_seen_before: Annotated[Moment, Query(alias="lastSeenBefore", description="Or never seen.")] = None,
    list_name: Annotated[str, Query(alias="list", max_length=500, description="A saved list's name.")] = "",
    sort: Annotated[ContactSort | None, Blank] = None,
) -> ContactFilter:
    wanted = ContactFilter(
        search=clean(q).strip(),
        feed=feed,
        kind=kind,
        tags=tuple(clean(each).strip() for each in tag or () if each.strip()),
        domain=checked_domain(domain) if domain.strip() else None,
        organization_id=organization_id,
        title=clean(title).strip(),
        has_phone=has_phone,
        bounced=_INCLUSIONS.get(bounced),
        do_not_mail=_INCLUSIONS.get(do_not_mail),
        changed_since=changed_since,
        created_since=created_since,
        first_seen_since=first_seen_since,
        first_seen_before=first_seen_before,
        last_seen_since=last_seen_since,
        last_seen_before=last_seen_before,
        sort=sort,
    )
    return await daemon.read(lambda db: saved_lists.narrowed(db, list_name, wanted)) if list_name else wanted


Filters = Annotated[ContactFilter, Depends(_contact_filter)]
FILTER_PARAMETERS = [field.alias for field in get_dependant(path="", call=_contact_filter).query_params]
