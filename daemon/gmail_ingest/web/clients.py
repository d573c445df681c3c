"""What kind of client a request comes from, which decides the form of a refusal."""

from starlette.requests import Request


def is_api(request: Request) -> bool:
    return f"{request.scope['path']}/".startswith(("/api/", "/metrics/", "/healthz/", "/openapi.json/"))


def is_carddav(request: Request) -> bool:
    path = request.scope["path"]
    is_discovery = path == "/" and request.method in ("PROPFIND", "OPTIONS")
    return is_discovery or f"{path}/".startswith(("/carddav/", "/.well-known/carddav/"))


def is_console_script(request: Request) -> bool:
    return "x-console" in request.headers


def is_browser(request: Request) -> bool:
    """Somebody followed a link or sent a form. Some libraries ask for HTML too, but not for XHTML."""
    is_bearer = request.headers.get("authorization", "").lower().startswith("bearer")
    return is_console_script(request) or (
        "application/xhtml+xml" in request.headers.get("accept", "") and not is_bearer
    )


def wants_json(request: Request) -> bool:
    return is_carddav(request) or (is_api(request) and not is_browser(request))
