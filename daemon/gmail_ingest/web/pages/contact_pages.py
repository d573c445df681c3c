"""Contacts."""

from typing import Annotated, Any

from fastapi import APIRouter, Form, Request
from pydantic import ValidationError
from starlette.responses import Response

from gmail_ingest.base.errors import Invalid
from gmail_ingest.base.users import Role
from gmail_ingest.contacts.card import Contact
from gmail_ingest.store.contacts import contacts as stored
from gmail_ingest.web.access import CurrentUser, needs
from gmail_ingest.web.api import contacts, curation
from gmail_ingest.web.api.contact_filters import Filters
from gmail_ingest.web.api.curation import EDITABLE, Edit, Key, Merged, Other
from gmail_ingest.web.api.parameters import PAGE_SIZE, Cursor, Id
from gmail_ingest.web.backend import Daemon
from gmail_ingest.web.pages.rendering import act, go_to, render

router = APIRouter(prefix="/contacts", include_in_schema=False)

_MESSAGES_SHOWN = 10
_LISTS = ("phones", "faxes", "socials")


@router.get("")
@needs(Role.VIEWER)
async def listing(request: Request, daemon: Daemon, wanted: Filters, cursor: Cursor = "") -> Response:
    page = await contacts.search(daemon, wanted, cursor, PAGE_SIZE)
    total = await daemon.read(stored.count) if wanted == stored.ContactFilter() else None
    return render(request, "contacts.html", page=page, total=total)


@router.get("/duplicates")
@needs(Role.VIEWER)
async def duplicates(request: Request, daemon: Daemon, cursor: Cursor = "") -> Response:
    return render(request, "duplicates.html", page=await contacts.list_duplicates(daemon, cursor))


@router.get("/{contact_id}")
@needs(Role.VIEWER)
async def contact(request: Request, daemon: Daemon, user: CurrentUser, contact_id: Id, cursor: Cursor = "") -> Response:
    if kept := await daemon.read(lambda db: stored.merged_into(db, contact_id)):
        return go_to(request, f"/contacts/{kept}", "That contact was merged into this one.")
    opened = await contacts.show_contact(daemon, user, contact_id)
    page = None
    if user.has_role(Role.EDITOR):
        page = await contacts.list_messages_of_contact(daemon, contact_id, cursor, _MESSAGES_SHOWN)
    return render(request, "contact.html", opened=opened, page=page, editable=EDITABLE)


@router.get("/{contact_id}/edit")
@needs(Role.EDITOR)
async def edit_form(request: Request, daemon: Daemon, contact_id: Id) -> Response:
    contact = await daemon.read(lambda db: stored.get(db, contact_id))
    return render(request, "edit.html", contact=contact, form=_form_for(contact), mistake=None)


@router.post("/{contact_id}/edit")
@needs(Role.EDITOR)
async def edit(request: Request, daemon: Daemon, user: CurrentUser, contact_id: Id) -> Response:
    """Only what was changed becomes an edit. The other fields go on following the mail."""
    form = {name: str(value) for name, value in (await request.form()).items()}
    changes = {
        key: form[key].splitlines() if key in _LISTS else form[key]
        for key in EDITABLE
        if key in form and form[key].split() != form.get(f"was_{key}", "?").split()
    }
    if not changes:
        return go_to(request, f"/contacts/{contact_id}", "Nothing was changed.")
    try:
        await curation.edit_contact(daemon, user, contact_id, Edit.model_validate(changes))
    except (Invalid, ValidationError) as error:
        contact = await daemon.read(lambda db: stored.get(db, contact_id))
        mistake = str(error) if isinstance(error, Invalid) else "The kind is either person or organization."
        return render(request, "edit.html", 422, contact=contact, form=_form_for(contact) | form, mistake=mistake)
    return go_to(request, f"/contacts/{contact_id}", "Saved. New mail will not overwrite what you changed.")


@router.post("/{contact_id}/revert")
@needs(Role.EDITOR)
async def revert(
    request: Request, daemon: Daemon, user: CurrentUser, contact_id: Id, key: Annotated[Key, Form()]
) -> Response:
    editing = curation.edit_contact(daemon, user, contact_id, Edit(revert=[key]))
    return await act(request, editing, f"/contacts/{contact_id}", lambda _: "That field follows the mail again.")


@router.post("/{contact_id}/working")
@needs(Role.EDITOR)
async def mark_as_working(request: Request, daemon: Daemon, user: CurrentUser, contact_id: Id) -> Response:
    editing = curation.edit_contact(daemon, user, contact_id, Edit(bounced=False))
    return await act(request, editing, f"/contacts/{contact_id}", lambda _: "Exports include this address again.")


@router.post("/{contact_id}/merge")
@needs(Role.EDITOR)
async def merge(
    request: Request, daemon: Daemon, user: CurrentUser, contact_id: Id, email: Annotated[str, Form()]
) -> Response:
    merging = curation.merge_contact(daemon, user, contact_id, Other(email=email))
    return await act(request, merging, f"/contacts/{contact_id}", lambda _: f"Merged {email} into this contact.")


@router.post("/{contact_id}/unmerge")
@needs(Role.EDITOR)
async def unmerge(
    request: Request, daemon: Daemon, user: CurrentUser, contact_id: Id, email: Annotated[str, Form()]
) -> Response:
    undoing = curation.unmerge_contact(daemon, user, contact_id, Merged(email=email))
    return await act(request, undoing, f"/contacts/{contact_id}", lambda _: f"{email} is a contact of its own again.")


def _form_for(contact: Contact) -> dict[str, str]:
    phones = [f"{phone} {contact['phoneTypes'].get(phone, '')}".strip() for phone in contact["phones"]]
    values: dict[str, Any] = {**contact, "phones": phones}
    texts = {
        key: "\n".join(values[key]) if key in _LISTS else values[key] or "" for key in EDITABLE if key != "bounced"
    }
    return {prefix + key: text for key, text in texts.items() for prefix in ("", "was_")}
