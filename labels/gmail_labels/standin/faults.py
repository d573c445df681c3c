"""The ways in which Gmail is known to fail, with its own error bodies."""

from datetime import UTC, datetime, timedelta
from enum import Enum, auto
from typing import Any

from gmail_labels.standin.server import Delivery, Response


class Fault(Enum):
    # Passes by itself.
    PRECONDITION_FAILED = auto()
    BACKEND_ERROR = auto()
    BAD_GATEWAY = auto()
    UNAVAILABLE = auto()
    GATEWAY_TIMEOUT = auto()
    HTML_200 = auto()
    HTML_404 = auto()
    WRONG_MESSAGE = auto()
    CUT_OFF = auto()
    DROPPED = auto()
    HANG = auto()
    DRIP = auto()
    # Throttling.
    QUOTA_PER_MINUTE = auto()
    RATE_LIMIT = auto()
    USER_RATE_LIMIT = auto()
    DAILY_LIMIT = auto()
    RESOURCE_EXHAUSTED = auto()
    TOO_MANY_CONCURRENT = auto()
    RETRY_AFTER_429 = auto()
    RETRY_AFTER_403 = auto()
    RETRY_AFTER_HEADER = auto()
    # Needs the operator.
    INVALID_CREDENTIALS = auto()
    MAIL_NOT_ENABLED = auto()
    DOMAIN_POLICY = auto()
    INSUFFICIENT_SCOPE = auto()
    API_DISABLED = auto()
    # This request alone.
    NOT_FOUND = auto()
    BAD_REQUEST = auto()


_PER_MINUTE = (
    "Quota exceeded for quota metric 'Total Query Cost' and limit 'Units per minute per user' "
    "of service 'gmail.googleapis.com' for consumer 'project_number:1'."
)
_RETRY_AFTER = "User-rate limit exceeded.  Retry after {time}"
_DISABLED = "Gmail API has not been used in project 1 before or it is disabled."
_NO_SCOPE = "Request had insufficient authentication scopes."
_EXHAUSTED = "Resource has been exhausted (e.g. check quota)."

# HTTP status, reason, message, domain, status.
_ERRORS: dict[Fault, tuple[int, str, str, str | None, str | None]] = {
    Fault.PRECONDITION_FAILED: (
        400,
        "failedPrecondition",
        "Precondition check failed.",
        "global",
        "FAILED_PRECONDITION",
    ),
    Fault.MAIL_NOT_ENABLED: (400, "failedPrecondition", "Mail service not enabled", "global", "FAILED_PRECONDITION"),
    Fault.BAD_REQUEST: (400, "invalidArgument", "Invalid id value", "global", "INVALID_ARGUMENT"),
    Fault.INVALID_CREDENTIALS: (401, "authError", "Invalid Credentials", "global", None),
    Fault.QUOTA_PER_MINUTE: (403, "rateLimitExceeded", _PER_MINUTE, "usageLimits", "PERMISSION_DENIED"),
    Fault.RATE_LIMIT: (403, "rateLimitExceeded", "Rate Limit Exceeded", "usageLimits", None),
    Fault.USER_RATE_LIMIT: (403, "userRateLimitExceeded", "User Rate Limit Exceeded", "usageLimits", None),
    Fault.DAILY_LIMIT: (403, "dailyLimitExceeded", "Daily Limit Exceeded", "usageLimits", None),
    Fault.DOMAIN_POLICY: (403, "domainPolicy", "The domain administrators have disabled Gmail apps.", "global", None),
    Fault.INSUFFICIENT_SCOPE: (403, "insufficientPermissions", _NO_SCOPE, "global", "PERMISSION_DENIED"),
    Fault.API_DISABLED: (403, "accessNotConfigured", _DISABLED, "usageLimits", "PERMISSION_DENIED"),
    Fault.RETRY_AFTER_403: (403, "rateLimitExceeded", _RETRY_AFTER, None, None),
    Fault.NOT_FOUND: (404, "notFound", "Requested entity was not found.", "global", "NOT_FOUND"),
    Fault.RESOURCE_EXHAUSTED: (429, "rateLimitExceeded", _EXHAUSTED, "global", "RESOURCE_EXHAUSTED"),
    Fault.RETRY_AFTER_HEADER: (429, "rateLimitExceeded", _EXHAUSTED, "global", "RESOURCE_EXHAUSTED"),
    Fault.TOO_MANY_CONCURRENT: (429, "rateLimitExceeded", "Too many concurrent requests for user", None, None),
    Fault.RETRY_AFTER_429: (429, "rateLimitExceeded", _RETRY_AFTER, None, None),
    Fault.BACKEND_ERROR: (500, "backendError", "Backend Error", "global", None),
    Fault.UNAVAILABLE: (503, "backendError", "Backend Error", "global", None),
    Fault.GATEWAY_TIMEOUT: (504, "backendError", "Backend Error", "global", None),
}
_PAGES = {Fault.HTML_200: 200, Fault.HTML_404: 404, Fault.BAD_GATEWAY: 502}
_ON_THE_WIRE = {
    Fault.CUT_OFF: Delivery.CUT_OFF,
    Fault.DROPPED: Delivery.DROPPED,
    Fault.HANG: Delivery.HUNG,
    Fault.DRIP: Delivery.DRIPPING,
}


def fault_response(fault: Fault, retry_after: float = 0.0) -> Response:
    if fault in _PAGES:
        return Response(_PAGES[fault], b"<!DOCTYPE html><title>Error</title><p>Please try again later.")
    if fault in _ON_THE_WIRE or fault is Fault.WRONG_MESSAGE:
        stranger = {"id": "0" * 16, "labelIds": ["INBOX"], "internalDate": "0", "raw": "RnJvbTogYUBiLmV4YW1wbGUK"}
        return Response(200, stranger, delivery=_ON_THE_WIRE.get(fault, Delivery.WHOLE))
    code, reason, message, domain, status = _ERRORS[fault]
    until = (datetime.now(UTC) + timedelta(seconds=retry_after)).isoformat(timespec="milliseconds")
    response = _error(code, reason, message.format(time=until.replace("+00:00", "Z")), domain, status)
    if fault is Fault.RETRY_AFTER_HEADER:
        response.headers["Retry-After"] = str(round(retry_after))
    return response


def invalid_argument(message: str) -> Response:
    return _error(400, "invalidArgument", message, "global", "INVALID_ARGUMENT")


def _error(code: int, reason: str, message: str, domain: str | None, status: str | None) -> Response:
    errors = [present(message=message, domain=domain, reason=reason)]
    return Response(code, {"error": present(code=code, message=message, errors=errors, status=status)})


def present(**fields: Any) -> dict[str, Any]:
    """Google leaves out a key whose value is missing or an empty list."""
    return {key: value for key, value in fields.items() if value is not None and value != []}
