"""Every failure in one shape: JSON for programs, a page for people."""

from http import HTTPStatus

import structlog
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from gmail_ingest.base.errors import Conflict, DatabaseAway, Failure, Invalid, Misconfigured, Unknown
from gmail_ingest.web.access import signed_in_user
from gmail_ingest.web.api.routing import Error, ErrorDetail
from gmail_ingest.web.clients import is_browser, wants_json
from gmail_ingest.web.pages.rendering import came_from, go_to, render

log = structlog.get_logger()

_FAILURES: dict[type[Failure], tuple[int, str]] = {
    Unknown: (404, "not_found"),
    Conflict: (409, "conflict"),
    Invalid: (422, "invalid"),
    DatabaseAway: (503, "database_away"),
    Misconfigured: (503, "database_refused"),
    Failure: (503, "unavailable"),
}
_TITLES = {
    403: "That is not allowed",
    404: "Not found",
    409: "That cannot be done now",
    422: "That cannot be used",
    500: "Something went wrong",
}


class Refusal(HTTPException):
    def __init__(self, status: int, code: str, message: str, headers: dict[str, str] | None = None) -> None:
        super().__init__(status, message, headers)
        self.status = status
        self.code = code
        self.message = message  # cause and remedy


async def answer_failure(request: Request, error: Exception) -> Response:
    refusal = _refusal(request, error)
    if wants_json(request):
        detail = ErrorDetail(status=refusal.status, code=refusal.code, message=refusal.message)
        response: Response = JSONResponse(Error(error=detail).model_dump(), refusal.status)
    elif request.method == "POST" and is_browser(request) and signed_in_user(request) and refusal.status != 403:
        outcome = " That may not have been done." if refusal.status >= 500 else ""
        return go_to(request, came_from(request), refusal.message + outcome, tone="bad")
    else:
        title = _TITLES.get(refusal.status, HTTPStatus(refusal.status).phrase.capitalize())
        title = "The database is away" if refusal.code.startswith("database") else title
        response = render(
            request, "refusal.html", refusal.status, title=title, refusal=refusal, back=came_from(request)
        )
    if isinstance(error, HTTPException):
        response.headers.update(error.headers or {})
    if refusal.status == 503:
        response.headers["retry-after"] = "5"
    return response


def _refusal(request: Request, error: Exception) -> Refusal:
    match error:
        case Refusal():
            return error
        case Failure():
            return next(Refusal(*how, str(error)) for kind, how in _FAILURES.items() if isinstance(error, kind))
        case RequestValidationError():
            mistakes = (
                f"{'.'.join(map(str, mistake['loc'][1:]))[:80] or 'body'}: "
                + mistake["msg"].removeprefix("Value error, ")
                for mistake in error.errors()[:5]
            )
            return Refusal(422, "invalid", "; ".join(mistakes).rstrip(".") + ".")
        case HTTPException(status_code=404):
            remedy = "/api/openapi.json lists the routes" if wants_json(request) else "check its spelling"
            return Refusal(404, "not_found", f"There is nothing at this address; {remedy}.")
        case HTTPException(status_code=405):
            return Refusal(405, "method_not_allowed", f"This route takes no {request.method}; see /api/openapi.json.")
        case HTTPException():
            return Refusal(error.status_code, "bad_request", f"{str(error.detail).rstrip('.')}.")
    log.error("unexpected_error", exc_info=error)
    return Refusal(
        500, "unexpected", f"An unexpected {type(error).__name__} is in the log as unexpected_error; report it."
    )
