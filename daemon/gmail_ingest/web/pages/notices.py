"""The notice that follows an action. It waits in memory, so that no link can put words on a page."""

import secrets
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from starlette.requests import Request

from gmail_ingest.web.sign_ins import cookie_of

Tone = Literal["good", "busy", "warn", "bad"]

_MOST_VISITORS = 500


@dataclass(frozen=True)
class Undo:
    """A button that posts these fields. A list gives a field several times."""

    action: str
    fields: Mapping[str, object] = field(default_factory=dict)


@dataclass(frozen=True)
class PageNotice:
    text: str
    tone: Tone = "good"
    undo: Undo | None = None
    while_true: Callable[[], bool] | None = None  # asked at each refresh; the notice goes when this says no
    id: str = field(default_factory=lambda: secrets.token_hex(8))


class PageNotices:
    """Each visitor's last notice. It shows on the next page, and stays through that page's refreshes."""

    def __init__(self) -> None:
        self._last: dict[str, PageNotice] = {}
        self._unseen: set[str] = set()

    def post(self, request: Request, notice: PageNotice) -> None:
        visitor = visitor_of(request)
        self._last.pop(visitor, None)
        self._last[visitor] = request.state.notice = notice
        self._unseen.add(visitor)
        if len(self._last) > _MOST_VISITORS:
            del self._last[oldest := next(iter(self._last))]
            self._unseen.discard(oldest)

    def to_show(self, request: Request) -> PageNotice | None:
        if not (notice := self._last.get(visitor := visitor_of(request))):
            return None
        if "x-refresh" in request.headers:  # It names the notice that the page has.
            is_due = request.headers["x-refresh"] == notice.id
        else:
            is_due = visitor in self._unseen
            self._unseen.discard(visitor)
        return notice if is_due and (notice.while_true is None or notice.while_true()) else None


def visitor_of(request: Request) -> str:
    user = getattr(request.state, "user", None)
    return f"{user.name}:{cookie_of(request)}" if user else ""
