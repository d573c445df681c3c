"""Reads a request's body within its limit, and refuses text that nothing behind the gate could store."""

import re
from urllib.parse import unquote_to_bytes

import orjson
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.types import Message, Receive

from gmail_ingest.web.clients import is_api, is_carddav
from gmail_ingest.web.refusals import Refusal

MAX_BODY_BYTES = 65_536

_ESCAPED_NUL = re.compile(rb"(?<!\\)(?>\\\\)*+\\u0000")


async def read_body(request: Request, upload_bytes: int | None) -> tuple[bytes, Receive]:
    """The body, or the beginning of an upload, and the channel from which the route reads all of it."""
    most, received = upload_bytes or MAX_BODY_BYTES, 0
    limit = f"{most / 10**6:,.0f} MB" if most >= 10**6 else f"{most:,} bytes"
    too_large = Refusal(413, "too_large", f"The request is too large; send at most {limit}.")
    if int(request.headers.get("content-length", 0)) > most:
        raise too_large

    async def receive() -> Message:
        nonlocal received
        message = await request.receive()
        if (received := received + len(message.get("body", b""))) > most:
            raise too_large
        return message

    body, more = b"", True
    while more and len(body) <= MAX_BODY_BYTES:
        if (message := await receive())["type"] == "http.disconnect":
            raise ClientDisconnect
        body, more = body + message.get("body", b""), message.get("more_body", False)
    if body and not upload_bytes and not is_carddav(request):
        body = _checked(request, body)
    unread = [{"type": "http.request", "body": body, "more_body": more}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return body, replay


def check_text(data: bytes) -> None:
    try:
        if "\0" not in data.decode():
            return
    except UnicodeDecodeError:
        pass
    raise Refusal(400, "bad_request", "The request holds a NUL or text that is not UTF-8; send it as UTF-8.")


def _checked(request: Request, body: bytes) -> bytes:
    """The API takes JSON and pages take forms, whatever Content-Type says: `curl -d` calls everything a form."""
    headers = MutableHeaders(scope=request.scope)
    if not is_api(request):
        check_text(unquote_to_bytes(body))
        headers["content-type"] = "application/x-www-form-urlencoded"
        return body
    body = body.removeprefix(b"\xef\xbb\xbf")
    try:
        orjson.loads(body)  # Stricter than the framework's reader: it refuses lone surrogates and NaN.
    except orjson.JSONDecodeError as error:
        raise Refusal(400, "bad_request", f"The body is not JSON ({error}); send a JSON object.") from None
    check_text(_ESCAPED_NUL.sub(b"\0", body))
    headers["content-type"] = "application/json"
    return body
