"""Templates, and the notice that follows an action."""

from collections.abc import Awaitable, Callable
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import urlencode

from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from gmail_ingest.base.errors import Conflict, Invalid, Unknown
from gmail_ingest.web.sign_ins import cookie_name

if TYPE_CHECKING:
    from jinja2 import Environment

Result = TypeVar("Result")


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
    return templates


def render(request: Request, template: str, status: int = 200, **context: Any) -> Response:
    def url(path: str = "", **changes: object) -> str:
        """This page's address with some parameters changed."""
        parameters = {name: value for name, value in {**request.query_params, **changes}.items() if value}
        return (path or request.scope["path"]) + ("?" + urlencode(parameters) if parameters else "")

    signed_in = getattr(request.state, "signed_in", False)
    is_refresh = "x-refresh" in request.headers
    page = (
        _templates()
        .get_template(template)
        .render(
            daemon=request.app.state.backend if signed_in else None,
            notice=request.app.state.notices.pop(_visitor(request), None) if signed_in and not is_refresh else None,
            path=request.scope["path"],
            query=request.query_params,
            url=url,
            **context,
        )
    )
    return HTMLResponse(page, status)


def go_to(request: Request, address: str, notice: str = "", *, good: bool = True) -> Response:
    """The notice waits in memory, so that no link can put words on a page."""
    if notice:
        request.app.state.notices[_visitor(request)] = {"text": notice, "good": good}
    return RedirectResponse(own_address(address), 303)


async def act(request: Request, action: Awaitable[Result], then: str, say: Callable[[Result], str]) -> Response:
    """Goes on to a page that tells how the action ended."""
    try:
        return go_to(request, then, say(await action))
    except (Conflict, Invalid, Unknown) as error:
        return go_to(request, then, str(error), good=False)


def own_address(address: str) -> str:
    is_own = address.startswith("/") and address[1:2].isalpha() and address.isprintable()
    return address if is_own else "/ingestion"


def _visitor(request: Request) -> str:
    return "" if "authorization" in request.headers else request.cookies.get(cookie_name(request), "")
