"""Adding a contact by hand, and editing one on its own page or in the list."""

from fastapi import APIRouter, Request
from starlette.responses import Response

from gmail_ingest.base.errors import Conflict, Invalid, Unknown
from gmail_ingest.base.users import Role
from gmail_ingest.contacts.edits import ChangedMeanwhile
from gmail_ingest.store.contacts import contacts
from gmail_ingest.store.contacts.curation import AlreadyAContact
from gmail_ingest.web.access import CurrentUser, needs
from gmail_ingest.web.api import curation
from gmail_ingest.web.api.parameters import Id
from gmail_ingest.web.backend import Daemon
from gmail_ingest.web.pages.contact_form import ContactForm, edit_in, form_for, having_seen
from gmail_ingest.web.pages.rendering import go_to, own_address, render
from gmail_ingest.web.pages.undo_pages import undo_of

router = APIRouter(prefix="/contacts", include_in_schema=False)


@router.get("/new")
@needs(Role.EDITOR)
async def add_form(request: Request) -> Response:
    return render(request, "edit.html", contact=None, form=form_for(None) | {"email": ""}, mistake=None)


@router.post("/new")
@needs(Role.EDITOR)
async def add(request: Request, daemon: Daemon, user: CurrentUser) -> Response:
    form = form_for(None) | {"email": ""} | await _sent(request)
    try:
        contact_id, change_id = await curation.add(daemon, user, form["email"], edit_in(form).values)
    except (Conflict, Invalid) as error:
        holder = error.contact_id if isinstance(error, AlreadyAContact) else None
        return render(request, "edit.html", 422, contact=None, form=form, mistake=str(error), holder=holder)
    return go_to(request, f"/contacts/{contact_id}", "Added.", undo=undo_of(change_id))


@router.get("/{contact_id}/edit")
@needs(Role.EDITOR)
async def edit_form(request: Request, daemon: Daemon, contact_id: Id) -> Response:
    contact = await daemon.read(lambda db: contacts.get(db, contact_id))
    return render(request, "edit.html", contact=contact, form=form_for(contact), mistake=None)


@router.post("/{contact_id}/edit")
@needs(Role.EDITOR)
async def edit(request: Request, daemon: Daemon, user: CurrentUser, contact_id: Id) -> Response:
    """Whatever goes wrong, what was typed stays on the screen."""
    form = await _sent(request)
    # A colleague may have merged it since. What the form showed then guards the values of the contact that was kept.
    kept_id = await daemon.read(lambda db: contacts.merged_into(db, contact_id))
    contact_id = kept_id or contact_id
    then, wanted = own_address(form.get("then", ""), f"/contacts/{contact_id}"), edit_in(form)
    try:
        change_id = await curation.apply_edit(daemon, user, contact_id, wanted) if wanted.values else None
    except (Conflict, Invalid, Unknown) as error:
        if isinstance(error, ChangedMeanwhile):
            form = having_seen(form, error.field, error.value)
        elif "in_list" in form:
            raise
        found = await daemon.read(lambda db: contacts.by_id(db, [contact_id]))
        contact = found.get(contact_id) or {"id": contact_id, "name": "this contact"}
        form = form_for(found.get(contact_id)) | form
        return render(request, "edit.html", 422, contact=contact, form=form, mistake=str(error))
    if not change_id:
        return go_to(request, then, "Nothing was changed.")
    return go_to(request, then, "Saved. New mail will not overwrite what you changed.", undo=undo_of(change_id))


async def _sent(request: Request) -> ContactForm:
    return {name: str(value) for name, value in (await request.form()).items()}
