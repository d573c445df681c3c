"""What every request must pass before a route sees it, and the headers that every answer gets."""

import re
import socket
from urllib.parse import unquote_to_bytes, urlencode

from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from structlog.contextvars import bind_contextvars, clear_contextvars

from gmail_ingest.base.users import Role
from gmail_ingest.settings.state_folder import StateFolder
from gmail_ingest.settings.values import is_loopback
from gmail_ingest.web.access import RouteAccess, access_at
from gmail_ingest.web.authentication import user_of
from gmail_ingest.web.backend import Backend
from gmail_ingest.web.bodies import check_text, read_body
from gmail_ingest.web.clients import is_api, is_browser, is_carddav, is_console_script, wants_json
from gmail_ingest.web.pages.forms import Forms, form_token
from gmail_ingest.web.pages.rendering import came_from
from gmail_ingest.web.refusals import Refusal, answer_failure

_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "cache-control": "no-store",
}
_BASIC_CHALLENGE = 'Basic realm="gmail-ingest", charset="UTF-8"'
_NO_ROUTE = RouteAccess(Role.VIEWER)  # Any user may learn that there is none.
_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+?)\.?)(?::[0-9]{1,5})?")


class Gate:
    def __init__(self, app: ASGIApp, backend: Backend) -> None:
        self._app = app
        self._backend = backend
        self._forms = Forms(app)
        self._listen_host = backend.settings.admin_listen.host.lower()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        started = False
        clear_contextvars()  # A connection's last request may have left its author.

        async def send_guarded(message: Message) -> None:
            nonlocal started
            if message["type"] == "http.response.start":
                started = True
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
                if message["status"] == 303 and is_console_script(request):
                    message["status"] = 200  # A script cannot read a redirect, and this one follows it itself.
            await send(message)

        try:
            self._check_host(request)
            _check_origin(request)
            await self._serve(request, send_guarded)
        except ClientDisconnect:
            pass
        except Exception as error:
            if started:
                raise  # The server cuts the connection, so that half a download never looks whole.
            await (await answer_failure(request, error))(scope, receive, send_guarded)

    async def _serve(self, request: Request, send: Send) -> None:
        scope = request.scope
        access = access_at(request, request.method, scope["path"]) or _NO_ROUTE
        basic, user = access.basic or is_carddav(request), None
        if access.least_role:
            if not (user := await user_of(request, self._backend, basic=basic)):
                await self._ask_to_sign_in(request, basic=basic)(scope, request.receive, send)
                return
            request.state.user = user
            bind_contextvars(author=user.name)
            if not user.has_role(access.least_role):
                why = (
                    f"This needs the role {access.least_role}, and {user.name} has the role {user.role}; ask an admin."
                )
                raise Refusal(403, "forbidden", why)
        check_text(unquote_to_bytes(scope["raw_path"] + b"?" + scope["query_string"]))
        body, receive = await read_body(request, access.upload_bytes)
        answer: ASGIApp = self._app
        if user and request.method == "POST" and not is_api(request) and form_token(body):
            answer = await self._forms.submit(request, body, receive)
        elif user and request.method == "GET":
            answer = self._forms.kept_page(request) or answer
        await answer(scope, receive, send)

    def _check_host(self, request: Request) -> None:
        """Another site can point a name of its own at this address. Any port will do, for the sake of tunnels."""
        match = _HOST.fullmatch(request.headers.get("host", "").lower())
        host = (match[1] or match[2]) if match else ""
        ours = {"localhost", self._listen_host, request.scope["server"][0]}
        if not is_loopback(self._listen_host):
            machine = socket.gethostname().lower()
            ours |= {machine, machine.partition(".")[0], f"{machine}.local"}
        if host not in ours and not is_loopback(host):
            raise Refusal(
                400,
                "foreign_host",
                "The Host header does not name this daemon; use localhost or the address in ADMIN_LISTEN, "
                "and have a reverse proxy send that.",
            )

    def _ask_to_sign_in(self, request: Request, *, basic: bool) -> Response:
        if wants_json(request):
            file = StateFolder(self._backend.settings).admin_token_file
            remedy = (
                f"Send `Authorization: Bearer <token>`, with a user's token or the admin's: ADMIN_TOKEN, or {file}."
            )
            raise Refusal(401, "unauthorized", remedy, {"www-authenticate": _BASIC_CHALLENGE if basic else "Bearer"})
        if request.method == "GET" and not (is_api(request) and is_browser(request) and "referer" in request.headers):
            wanted = (request.scope["raw_path"] + b"?" + request.scope["query_string"]).rstrip(b"?")
            return RedirectResponse("/sign-in?" + urlencode({"next": wanted}), 303)
        return RedirectResponse("/sign-in?" + urlencode({"why": "ended", "next": came_from(request)}), 303)


def _check_origin(request: Request) -> None:
    """SameSite cookies are not enough: to a browser, every port of localhost is the same site."""
    if request.method in ("GET", "HEAD"):
        return
    if site := request.headers.get("sec-fetch-site"):
        is_ours = site in ("same-origin", "none")
    else:
        origin = request.headers.get("origin")
        is_ours = origin is None or origin.partition("://")[2].lower() == request.headers["host"].lower()
    if not is_ours:
        raise Refusal(403, "cross_site", "This request came from another site; make it in the console itself.")
