"""The contact list: finding, counting, saved lists, and changing many rows at once."""

from typing import Annotated, Literal
from urllib.parse import urlencode

from fastapi import APIRouter, Form, Request
from pydantic import Json
from starlette.responses import Response

from gmail_ingest.base.errors import Invalid
from gmail_ingest.base.users import Role
from gmail_ingest.base.wording import counted
from gmail_ingest.contacts.card import Contact
from gmail_ingest.contacts.search_terms import search_terms
from gmail_ingest.outlets.export import FORMATS
from gmail_ingest.store.contacts import contacts as stored
from gmail_ingest.store.contacts import listing, memberships, saved_lists
from gmail_ingest.store.contacts.contact_filter import ContactFilter
from gmail_ingest.store.postgres.connection import Connection
from gmail_ingest.store.postgres.database import as_json
from gmail_ingest.web.access import CurrentUser, needs
from gmail_ingest.web.api import bulk, contacts
from gmail_ingest.web.api import saved_lists as lists
from gmail_ingest.web.api.contact_filters import FILTER_PARAMETERS, Filters
from gmail_ingest.web.api.parameters import LARGEST_ID, PAGE_SIZE, BodyId, Cursor
from gmail_ingest.web.backend import Daemon
from gmail_ingest.web.pages.contact_form import form_for
from gmail_ingest.web.pages.notices import Undo
from gmail_ingest.web.pages.rendering import go_to, render
from gmail_ingest.web.pages.undo_pages import undo_of

router = APIRouter(prefix="/contacts", include_in_schema=False)

_BULK_DONE = {
    "tag": "Tagged {contacts} “{value}”.",
    "untag": "Took the tag “{value}” off {contacts}.",
    "organization": "Set the organization of {contacts} to “{value}”.",
    "hide": "Hid {contacts}. Nothing was deleted.",
}


@router.get("")
@needs(Role.VIEWER)
async def contact_list(
    request: Request, daemon: Daemon, wanted: Filters, cursor: Cursor = "", count: str = "", edit: str = ""
) -> Response:
    async def surroundings(db: Connection) -> dict[str, object]:
        return {
            "newest_id": await stored.newest_id(db),
            "lists": await saved_lists.every(db),
            "tags": await listing.tags_in_use(db),
            "rewordings": {
                f"of organization {number}": f"of {name}"
                for number in filter(None, (layer.organization_id for layer in wanted.layers))
                if (name := await memberships.name_of(db, number))
            },
        }

    around = await daemon.read(surroundings)
    page, matches = await contacts.counted_search(daemon, wanted, cursor, PAGE_SIZE, exact=count == "all")
    return render(
        request,
        "contacts.html",
        200,
        page=page,
        counted=matches,
        wanted=wanted,
        filters=_filters_of(request),
        phones={contact["id"]: _phones_to_show(contact, wanted) for contact in page.items},
        forms={contact["id"]: form_for(contact) for contact in page.items if str(contact["id"]) == edit},
        formats=FORMATS,
        **around,
    )


@router.post("/bulk")
@needs(Role.EDITOR)
async def change_many(
    request: Request,
    daemon: Daemon,
    user: CurrentUser,
    wanted: Filters,
    action: Annotated[Literal["tag", "untag", "organization", "hide"], Form()],
    newest: Annotated[int, Form(ge=0, le=LARGEST_ID)],
    ids: Annotated[list[BodyId] | None, Form()] = None,
    value: Annotated[str, Form()] = "",
    everything: Annotated[str, Form()] = "",
) -> Response:
    """`newest` spares contacts that came after the page was shown."""
    if not (ids or everything):
        raise Invalid("Tick at least one contact first.")
    if not (value := " ".join(value.split())) and action != "hide":
        raise Invalid(f"Type the {'organization' if action == 'organization' else 'tag'} first.")
    what: dict[str, dict[str, object]] = {
        "tag": {"addTags": [value]},
        "untag": {"removeTags": [value]},
        "organization": {"organization": value},
        "hide": {"hide": True},
    }
    whom: dict[str, object] = {"all": True, "untilId": newest} if everything else {"ids": ids}
    change = bulk.BulkChange.model_validate(whom | what[action])
    done = await bulk.change_contacts(daemon, user, wanted if everything else ContactFilter(), change)
    said = _BULK_DONE[action].format(contacts=counted(done.changed, "contact"), value=value)
    notes = (
        said if done.changed else "Nothing was changed.",
        f"{done.unchanged:,} needed no change." if done.unchanged else "",
        f"{done.gone:,} had been merged, hidden or erased meanwhile." if done.gone else "",
    )
    return go_to(request, router.prefix, " ".join(filter(None, notes)), undo=undo_of(done.change_id))


@router.post("/lists")
@needs(Role.EDITOR)
async def save_list(
    request: Request,
    daemon: Daemon,
    user: CurrentUser,
    wanted: Filters,
    name: Annotated[str, Form()] = "",
    replace: Annotated[bool, Form()] = False,
) -> Response:
    saved = await lists.save_list(daemon, user, name, wanted, replace)
    address = f"{router.prefix}?{urlencode({'list': saved.name})}"
    return go_to(request, address, f"Saved “{saved.name}”. It holds whoever matches when it is used.")


@router.post("/lists/delete")
@needs(Role.EDITOR)
async def delete_list(request: Request, user: CurrentUser, daemon: Daemon, name: Annotated[str, Form()]) -> Response:
    deleted = await lists.delete_list(daemon, user, name)
    undo = Undo(f"{router.prefix}/lists/restore", {"name": deleted.name, "filter": as_json(deleted.filter)})
    return go_to(request, f"{router.prefix}?", f"Deleted the list “{deleted.name}”. Its contacts stay.", undo=undo)


@router.post("/lists/restore")
@needs(Role.EDITOR)
async def restore_list(
    request: Request,
    daemon: Daemon,
    user: CurrentUser,
    name: Annotated[str, Form()],
    stored_filter: Annotated[Json[ContactFilter], Form(alias="filter")],
) -> Response:
    saved = await lists.save_list(daemon, user, name, stored_filter)
    return go_to(request, f"{router.prefix}?{urlencode({'list': saved.name})}", f"“{saved.name}” is back.")


def _filters_of(request: Request) -> dict[str, list[str]]:
    """The part of the page's address that chooses contacts, which its export and its forms are given."""
    given = {name: list(filter(None, request.query_params.getlist(name))) for name in FILTER_PARAMETERS}
    return {name: values for name, values in given.items() if values}


def _phones_to_show(contact: Contact, wanted: ContactFilter) -> list[str]:
    """Those that the search matched, faxes included, or else the first."""
    terms = [term for layer in wanted.layers for terms in search_terms(layer.search) for term in terms]
    numbers = dict.fromkeys((*contact["phones"], *contact["faxes"]))
    hits = {number: sum(term.is_in(number) for term in terms) for number in numbers}
    best = max(hits.values(), default=0)
    return [number for number in numbers if hits[number] == best] if best else contact["phones"][:1]
