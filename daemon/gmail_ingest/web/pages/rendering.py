"""Templates, and the redirect that ends an action."""

import re
import secrets
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import urlencode

from starlette.datastructures import URL
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from gmail_ingest.base.errors import Conflict, Invalid, Unknown
from gmail_ingest.web.access import may, signed_in_user
from gmail_ingest.web.pages.notices import PageNotice, Tone, Undo

if TYPE_CHECKING:
    from jinja2 import Environment

Result = TypeVar("Result")

_POSTING_FORM = re.compile(r'<form\b[^>]*\bmethod="post"[^>]*>')
_rendering: ContextVar[Request] = ContextVar("rendering")  # Imported macros see globals alone.


@cache
def _templates() -> "Environment":
    import jinja2  # A daemon whose console nobody opens is spared it.

    from gmail_ingest.web.pages.wording import FILTERS

    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("gmail_ingest.web"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.filters.update(FILTERS)
    templates.globals["may"] = lambda address, method="GET": may(_rendering.get(), address, method)
    return templates


def render(request: Request, template: str, status: int = 200, **context: Any) -> Response:
    def url(path: str = "", **changes: object) -> str:
        """This page's address with some parameters changed."""
        kept = [(name, value) for name, value in request.query_params.multi_items() if name not in changes]
        parameters = [(name, value) for name, value in (*kept, *changes.items()) if value and name != "answer"]
        return (path or request.scope["path"]) + ("?" + urlencode(parameters, doseq=True) if parameters else "")

    user = signed_in_user(request)
    frame = {
        "user": user,
        "daemon": request.app.state.backend if user else None,
        "notice": request.app.state.notices.to_show(request) if user else None,
        "path": request.scope["path"],
        "query": request.query_params,
        "url": url,
    }
    rendering = _rendering.set(request)
    try:
        page = _templates().get_template(template).render(frame | context)
    finally:
        _rendering.reset(rendering)
    return HTMLResponse(_POSTING_FORM.sub(_with_token, page), status)


def go_to(
    request: Request,
    address: str,
    notice: str = "",
    *,
    tone: Tone = "good",
    undo: Undo | None = None,
    while_true: Callable[[], bool] | None = None,
) -> Response:
    """Where that is the page which held the form, its search and filters are kept."""
    if notice:
        request.app.state.notices.post(request, PageNotice(notice, tone, undo, while_true))
    if request.method == "POST" and (origin := came_from(request, address)).partition("?")[0] == address:
        address = origin
    return RedirectResponse(own_address(address), 303)


async def act(
    request: Request, action: Awaitable[Result], then: str, say: Callable[[Result], str | PageNotice]
) -> Response:
    """Goes on to a page that tells how the action ended."""
    try:
        said = say(await action)
    except (Conflict, Invalid, Unknown) as error:
        return go_to(request, then, str(error), tone="bad")
    request.app.state.notices.post(request, PageNotice(said) if isinstance(said, str) else said)
    return go_to(request, then)


def came_from(request: Request, otherwise: str = "/") -> str:
    """The page that held the form or the link, with its search and filters."""
    try:
        page = URL(request.headers.get("referer", "")).remove_query_params("answer")
        return own_address(page.path + (f"?{page.query}" if page.query else ""), otherwise)
    except ValueError:
        return otherwise


def own_address(address: str, otherwise: str = "/") -> str:
    return address if re.match(r"/([a-z?#]|$)", address) and address.isprintable() else otherwise


def _with_token(form: re.Match[str]) -> str:
    return f'{form[0]}<input type="hidden" name="once" value="{secrets.token_hex(16)}">'
