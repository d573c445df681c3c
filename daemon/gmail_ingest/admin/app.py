"""The HTTP application: the API, and the pages that are built on it."""

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from gmail_ingest.admin.api import contacts, curation, dlq, document, health, ingestion, messages
from gmail_ingest.admin.backend import Backend
from gmail_ingest.admin.gate import Gate
from gmail_ingest.admin.pages import contact_pages, dlq_pages, entrance, ingestion_pages, message_pages
from gmail_ingest.admin.refusals import answer_failure
from gmail_ingest.admin.sign_ins import SignIns
from gmail_ingest.feeds.session import Session
from gmail_ingest.health.watch import Watch
from gmail_ingest.state import StateFolder

_API = (ingestion, dlq, contacts, curation, messages, health, document)
_PAGES = (entrance, ingestion_pages, dlq_pages, contact_pages, message_pages)


def create_app(session: Session, token: str, watch: Watch) -> FastAPI:
    backend = Backend(session, watch, SignIns(token, StateFolder(session.settings)))
    app = FastAPI(
        routes=[route for module in (*_API, *_PAGES) for route in module.router.routes],
        exception_handlers=dict.fromkeys((HTTPException, RequestValidationError), answer_failure),
        openapi_url=None,
        redirect_slashes=False,  # It would send a proxy's visitors to the daemon's own address.
    )
    app.state.backend = backend
    app.state.notices = {}
    app.add_middleware(Gate, backend=backend)
    return app
