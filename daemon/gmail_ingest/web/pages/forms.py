"""What holds for every form of the console: it is acted on once, and its answer is a redirect."""

import asyncio
import hashlib
import re
import secrets
import time
from dataclasses import dataclass, field
from typing import TypeVar

from starlette.datastructures import URL, Headers
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive

from gmail_ingest.web.pages.notices import PageNotice, visitor_of
from gmail_ingest.web.pages.rendering import came_from

_TOKEN = re.compile(rb'(?:^once=|&once=|; name="once"\r\n\r\n)([0-9a-f]{32})')
_KEPT_SECONDS = 1800
_MOST_SUBMISSIONS = 2000
_MOST_PAGES = 50


@dataclass
class _Submission:
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    answer: Response | None = None
    notice: PageNotice | None = None
    at: float = field(default_factory=time.monotonic)


@dataclass
class _KeptPage:
    page: Response
    at: float = field(default_factory=time.monotonic)


Kept = TypeVar("Kept", _Submission, _KeptPage)


def form_token(body: bytes) -> bytes | None:
    """`render` puts one first in every form that posts."""
    return match[1] if (match := _TOKEN.search(body)) else None


class Forms:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._submissions: dict[tuple[object, ...], _Submission] = {}
        self._pages: dict[tuple[object, ...], _KeptPage] = {}

    async def submit(self, request: Request, body: bytes, receive: Receive) -> Response:
        """The same form with the same values, sent again, waits for the first and gets its answer."""
        boundary = request.headers.get("content-type", "").partition("boundary=")[2].encode()
        values = body[:4096].replace(boundary, b"") if boundary else body  # Each sending has a boundary of its own.
        key = (visitor_of(request), str(request.url), hashlib.sha256(values).digest())
        _trim(self._submissions, _MOST_SUBMISSIONS)
        submission = self._submissions.setdefault(key, _Submission())
        async with submission.turn:
            if submission.answer:
                if submission.notice:
                    request.app.state.notices.post(request, submission.notice)
                return submission.answer
            answer = await self._answer(request, receive)
            notice: PageNotice | None = getattr(request.state, "notice", None)
            has_failed = answer.status_code >= 400 or (notice is not None and notice.tone == "bad")
            if answer.headers.get("content-type", "").startswith("text/html"):
                answer = self._keep(request, answer)
            if not has_failed and "location" in answer.headers:  # What failed may be tried again.
                submission.answer, submission.notice = answer, notice
            return answer

    def kept_page(self, request: Request) -> Response | None:
        """Once it has expired, its address shows the page that held the form."""
        _trim(self._pages, _MOST_PAGES)
        kept = self._pages.get((visitor_of(request), request.query_params.get("answer")))
        return kept.page if kept else None

    def _keep(self, request: Request, page: Response) -> Response:
        """A page that answers a form, with a mistake or a question, is fetched by a GET of its own."""
        self._pages[visitor_of(request), name := secrets.token_hex(8)] = _KeptPage(page)
        return RedirectResponse(URL(came_from(request)).include_query_params(answer=name), 303)

    async def _answer(self, request: Request, receive: Receive) -> Response:
        messages: list[Message] = []

        async def collect(message: Message) -> None:
            messages.append(message)

        await self._app(request.scope, receive, collect)
        start, *parts = messages
        body = b"".join(part.get("body", b"") for part in parts)
        return Response(body, start["status"], Headers(raw=start["headers"]))


def _trim(kept: dict[tuple[object, ...], Kept], most: int) -> None:
    while kept and (len(kept) > most or next(iter(kept.values())).at < time.monotonic() - _KEPT_SECONDS):
        del kept[next(iter(kept))]
