"""The HTTP application: the API, and the pages that are built on it."""

from importlib.metadata import version

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from gmail_ingest.health.watch import Watch
from gmail_ingest.polling.poller import Poller
from gmail_ingest.settings.state_folder import StateFolder
from gmail_ingest.web import carddav
from gmail_ingest.web.api import (
    activity,
    bulk,
    contact_import,
    contacts,
    curation,
    dlq,
    do_not_mail,
    duplicates,
    erasure,
    export,
    forgetting,
    health,
    hiding,
    history,
    ingestion,
    messages,
    organizations,
    publications,
    saved_lists,
    users,
    webhook,
)
from gmail_ingest.web.backend import Backend
from gmail_ingest.web.gate import Gate
from gmail_ingest.web.pages import (
    contact_edit_pages,
    contact_list_pages,
    contact_pages,
    dlq_pages,
    do_not_mail_page,
    duplicate_pages,
    erase_pages,
    forget_pages,
    frame_pages,
    hidden_pages,
    home_page,
    import_pages,
    ingestion_pages,
    message_pages,
    organization_pages,
    publication_pages,
    sign_in_pages,
    undo_pages,
    user_pages,
    webhook_pages,
)
from gmail_ingest.web.pages.notices import PageNotices
from gmail_ingest.web.refusals import answer_failure
from gmail_ingest.web.sign_ins import SignIns
from gmail_ingest.web.uploads import Uploads

_API = (
    activity,
    organizations,
    publications,
    do_not_mail,
    ingestion,
    dlq,
    export,
    contact_import,
    duplicates,
    bulk,
    contacts,
    curation,
    history,
    hiding,
    saved_lists,
    messages,
    erasure,
    forgetting,
    health,
    users,
    webhook,
)
_PAGES = (
    home_page,
    organization_pages,
    publication_pages,
    do_not_mail_page,
    frame_pages,
    sign_in_pages,
    user_pages,
    webhook_pages,
    ingestion_pages,
    dlq_pages,
    import_pages,
    contact_list_pages,
    contact_edit_pages,
    duplicate_pages,
    hidden_pages,
    undo_pages,
    contact_pages,
    message_pages,
    erase_pages,
    forget_pages,
)


def create_app(poller: Poller, token: str, watch: Watch) -> FastAPI:
    backend = Backend(
        poller.settings, poller.database, poller.parsers, poller, watch, SignIns(token, StateFolder(poller.settings))
    )
    app = FastAPI(
        title="gmail-ingest",
        version=version("gmail-ingest"),
        routes=[route for module in (*_API, *_PAGES, carddav) for route in module.router.routes],
        exception_handlers=dict.fromkeys((HTTPException, RequestValidationError), answer_failure),
        openapi_url=None,
        redirect_slashes=False,  # It would send a proxy's visitors to the daemon's own address.
    )
    app.state.backend = backend
    app.state.notices = PageNotices()
    app.state.uploads = Uploads()
    app.add_middleware(Gate, backend=backend)
    return app
