"""What every request must pass before a route sees it, and the headers that every answer gets."""

import re
import socket
from urllib.parse import unquote_to_bytes, urlencode

import orjson
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gmail_ingest.settings.state_folder import StateFolder
from gmail_ingest.settings.values import is_loopback
from gmail_ingest.web.backend import Backend
from gmail_ingest.web.refusals import Refusal, answer_failure, wants_json

MAX_BODY_BYTES = 65_536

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
_OPEN = re.compile(r"/healthz|/sign-in|/static/[\w.-]+")  # The sign-in page needs its style sheet.
_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+?)\.?)(?::[0-9]{1,5})?")
_ESCAPED_NUL = re.compile(rb"(?<!\\)(?:\\\\)*+\\u0000")


class Gate:
    def __init__(self, app: ASGIApp, backend: Backend) -> None:
        self._app = app
        self._backend = backend
        self._listen_host = backend.settings.admin_listen.host.lower()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        started = False

        async def send_guarded(message: Message) -> None:
            nonlocal started
            if message["type"] == "http.response.start":
                started = True
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        try:
            self._check_host(request)
            _check_origin(request)
            request.state.signed_in = self._backend.sign_ins.admits(request)
            if request.state.signed_in or _OPEN.fullmatch(scope["path"]):
                _check_text(unquote_to_bytes(scope["raw_path"] + b"?" + scope["query_string"]))
                await self._app(scope, _replaying(await _body(request), receive), send_guarded)
            else:
                await self._ask_to_sign_in(request)(scope, receive, send_guarded)
        except ClientDisconnect:
            pass
        except Exception as error:
            if started:
                raise  # The server cuts the connection, so that half a download never looks whole.
            await (await answer_failure(request, error))(scope, receive, send_guarded)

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

    def _ask_to_sign_in(self, request: Request) -> RedirectResponse:
        if wants_json(request):
            file = StateFolder(self._backend.settings).admin_token_file
            raise Refusal(
                401, "unauthorized", f"Send `Authorization: Bearer <token>`; it is ADMIN_TOKEN, or else in {file}."
            )
        wanted = (request.scope["raw_path"] + b"?" + request.scope["query_string"]).rstrip(b"?")
        return RedirectResponse(
            "/sign-in" + ("?" + urlencode({"next": wanted}) if request.method == "GET" else ""), 303
        )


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


def _check_text(data: bytes) -> None:
    try:
        if "\0" not in data.decode():
            return
    except UnicodeDecodeError:
        pass
    raise Refusal(400, "bad_request", "The request holds a NUL or text that is not UTF-8; send it as UTF-8.")


async def _body(request: Request) -> bytes:
    """The API takes JSON and pages take forms, whatever Content-Type says: `curl -d` calls everything a form."""
    body = b""
    too_large = Refusal(413, "too_large", f"The request is too large; send at most {MAX_BODY_BYTES:,} bytes.")
    if int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
        raise too_large
    async for chunk in request.stream():
        if len(body := body + chunk) > MAX_BODY_BYTES:
            raise too_large
    if body and wants_json(request):
        body = body.removeprefix(b"\xef\xbb\xbf")
        try:
            orjson.loads(body)  # Stricter than the framework's reader: it refuses lone surrogates and NaN.
        except orjson.JSONDecodeError as error:
            raise Refusal(400, "bad_request", f"The body is not JSON ({error}); send a JSON object.") from None
        _check_text(_ESCAPED_NUL.sub(b"\0", body))
        MutableHeaders(scope=request.scope)["content-type"] = "application/json"
    elif body:
        _check_text(unquote_to_bytes(body))
        MutableHeaders(scope=request.scope)["content-type"] = "application/x-www-form-urlencoded"
    return body


def _replaying(body: bytes, receive: Receive) -> Receive:
    unread = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay
