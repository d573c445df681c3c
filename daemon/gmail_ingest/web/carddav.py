"""The routes of read-only CardDAV. Every href is a path, since behind a proxy the Host is not the client's."""

from collections.abc import AsyncGenerator
from contextlib import aclosing

from fastapi import APIRouter, Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response

from gmail_ingest.base.users import Role
from gmail_ingest.contacts.card import Contact
from gmail_ingest.outlets.carddav import answers, books, multistatus
from gmail_ingest.outlets.carddav.books import HOME, AddressBook
from gmail_ingest.outlets.carddav.card_query import CardQuery
from gmail_ingest.outlets.carddav.multistatus import PropertyWriter
from gmail_ingest.outlets.carddav.request_xml import DAV, MOST_BYTES, BadXml, DavRequest, read_request
from gmail_ingest.outlets.formats.vcard import vcard_of
from gmail_ingest.store.postgres.connection import Connection
from gmail_ingest.web.access import CurrentUser, needs, upload
from gmail_ingest.web.api.downloads import Download
from gmail_ingest.web.backend import Backend, Daemon
from gmail_ingest.web.refusals import Refusal

router = APIRouter(include_in_schema=False)

_XML = "application/xml; charset=utf-8"
_CAPABILITIES = {"dav": "1, 3, addressbook", "allow": "OPTIONS, GET, HEAD, PROPFIND, REPORT"}
_WRITES = ["PUT", "DELETE", "POST", "PATCH", "PROPPATCH", "MKCOL", "COPY", "MOVE", "LOCK", "UNLOCK", "ACL"]
_WELL_KNOWN = "/.well-known/carddav"
_HOW_TO_USE = "This is a CardDAV address. Add it to your contacts app as an account, with your user name and token.\n"
_READ_ONLY = "These address books are read-only; change contacts in the console."


@router.api_route("/", methods=["OPTIONS", "PROPFIND"])
@router.api_route(_WELL_KNOWN, methods=["OPTIONS", "PROPFIND", "GET", "HEAD"])
@router.api_route(f"{_WELL_KNOWN}/", methods=["OPTIONS", "PROPFIND", "GET", "HEAD"])
@needs(Role.VIEWER, basic=True)
async def discover(request: Request) -> Response:
    """PROPFIND is answered on the spot, since some clients lose their password in a redirect."""
    if request.method == "OPTIONS":
        return Response(headers=_CAPABILITIES)
    if request.method != "PROPFIND":
        return RedirectResponse(HOME, 301)
    writer = PropertyWriter(await _body(request))
    return _whole(writer.response(request.scope["path"], books.ROOT_PROPERTIES))


@router.api_route("/carddav", methods=["OPTIONS", "PROPFIND", "REPORT", "GET", "HEAD", *_WRITES])
@router.api_route("/carddav/{rest:path}", methods=["OPTIONS", "PROPFIND", "REPORT", "GET", "HEAD", *_WRITES])
@needs(Role.VIEWER, basic=True)
@upload(MOST_BYTES)
async def serve(request: Request, daemon: Daemon, user: CurrentUser) -> Response:
    path = request.scope["path"]
    if request.method == "OPTIONS":
        return Response(headers=_CAPABILITIES)
    if request.method in _WRITES:
        needed = f"<D:resource>{multistatus.href(path)}<D:privilege><D:write/></D:privilege></D:resource>"
        return _forbidden(f"<D:need-privileges>{needed}</D:need-privileges>", _READ_ONLY)

    folder, _, card_name = request.path_params.get("rest", "").partition("/")
    book = await daemon.read(lambda db: books.book_in(db, folder)) if folder else None
    contact = await _card(daemon, book, path) if book and card_name else None
    if (folder and not book) or (card_name and not contact):
        raise Refusal(404, "not_found", f"There is no such address book or card; {HOME} lists the books.")
    if request.method in ("GET", "HEAD"):
        return _vcard(request, contact) if contact else PlainTextResponse(_HOW_TO_USE, headers=_CAPABILITIES)

    body = await _body(request)
    if request.method == "REPORT":
        return _report(daemon, book, body, contact)
    writer, is_deep = PropertyWriter(body), request.headers.get("depth", "").strip() != "0"
    if contact:
        return _whole(answers.card_response(path, contact, writer))
    if not book:
        home = writer.response(HOME, books.home_properties(user.name))
        return _whole(home + (await daemon.read(lambda db: _books(db, writer)) if is_deep else ""))
    itself = await daemon.read(lambda db: answers.book_response(db, book, writer))
    return _streamed(daemon, answers.card_listing(daemon.database, book, writer), itself) if is_deep else _whole(itself)


async def _body(request: Request) -> DavRequest:
    try:
        body = await read_request(request.stream())
    except BadXml as error:
        raise _refusal(error) from None
    if request.method == "PROPFIND" and body.root is not None and body.root.tag != f"{DAV}propfind":
        raise Refusal(
            400, "bad_request", "The body is not a propfind element of the namespace DAV:; send one, or none."
        )
    return body


async def _card(daemon: Backend, book: AddressBook, path: str) -> Contact | None:
    named = book.named_by(path)
    return (await daemon.read(lambda db: answers.members(db, book, [named[0]]))).get(path) if named else None


async def _books(connection: Connection, writer: PropertyWriter) -> str:
    return "".join(
        [await answers.book_response(connection, book, writer) for book in await books.every_book(connection)]
    )


def _vcard(request: Request, contact: Contact) -> Response:
    headers = {"etag": books.etag_of(answers.version_of(contact))}
    if headers["etag"] in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    return Response(vcard_of(contact), media_type=books.VCARD_TYPE, headers=headers)


def _report(daemon: Backend, book: AddressBook | None, body: DavRequest, contact: Contact | None) -> Response:
    if body.root is None:
        raise Refusal(400, "bad_request", "A REPORT needs a body; send an addressbook-multiget or addressbook-query.")
    writer = PropertyWriter(body)
    if book and body.root.tag == books.MULTIGET:
        return _streamed(daemon, answers.multiget(daemon.database, book, body.hrefs, writer))
    if book and not contact and body.root.tag == books.QUERY:
        try:
            return _streamed(daemon, answers.search(daemon.database, book, CardQuery(body.root), writer))
        except BadXml as error:
            raise _refusal(error) from None
    return _forbidden("<D:supported-report/>", "That report is not offered here; see supported-report-set.")


def _refusal(error: BadXml) -> Refusal:
    return Refusal(error.status, "too_large" if error.status == 413 else "bad_request", str(error))


def _forbidden(condition: str, sentence: str) -> Response:
    return Response(multistatus.error(condition, sentence), 403, _CAPABILITIES, _XML)


def _whole(responses: str) -> Response:
    return Response(multistatus.OPENING + responses + multistatus.CLOSING, 207, _CAPABILITIES, _XML)


def _streamed(daemon: Backend, responses: AsyncGenerator[str, None], first: str = "") -> Response:
    async def chunks() -> AsyncGenerator[bytes, None]:
        async with aclosing(responses):
            yield (multistatus.OPENING + first + await anext(responses, "")).encode()
            async for piece in responses:
                yield piece.encode()
        yield multistatus.CLOSING.encode()

    return Download(daemon, chunks(), _XML, status=207)
