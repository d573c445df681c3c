"""Signing in and out, and the files that every page needs."""

from importlib.resources import files
from typing import Annotated

import structlog
from fastapi import APIRouter, Form, HTTPException, Query, Request
from starlette.responses import Response

from gmail_ingest.web.backend import Backend, Daemon
from gmail_ingest.web.pages.rendering import go_to, own_address, render
from gmail_ingest.web.sign_ins import LIFETIME, cookie_name

log = structlog.get_logger()
router = APIRouter(include_in_schema=False)

_ASSETS = {
    "base.css": "text/css",
    "pages.css": "text/css",
    "console.js": "text/javascript",
    "icon.svg": "image/svg+xml",
}


@router.get("/")
async def home(request: Request) -> Response:
    return go_to(request, "/ingestion")


@router.get("/static/{name}")
async def asset(name: str) -> Response:
    if name not in _ASSETS:
        raise HTTPException(404)
    content = (files("gmail_ingest.web") / "static" / name).read_bytes()
    return Response(content, media_type=_ASSETS[name], headers={"cache-control": "private, max-age=300"})


@router.get("/sign-in")
async def sign_in_page(
    request: Request, daemon: Daemon, token: str | None = None, then: Annotated[str, Query(alias="next")] = ""
) -> Response:
    if token is not None:  # Right or wrong, it leaves the address bar.
        return _admit(request, daemon, token, then) or go_to(request, "/sign-in?refused=1")
    if request.state.signed_in:
        return go_to(request, then)
    return render(request, "sign_in.html", then=own_address(then), refused="refused" in request.query_params)


@router.post("/sign-in")
async def sign_in(
    request: Request, daemon: Daemon, token: Annotated[str, Form()] = "", then: Annotated[str, Form()] = ""
) -> Response:
    return _admit(request, daemon, token, then) or render(
        request, "sign_in.html", 401, then=own_address(then), refused=True
    )


@router.post("/sign-out")
async def sign_out(request: Request, daemon: Daemon) -> Response:
    daemon.sign_ins.end(request.cookies.get(cookie_name(request), ""))
    log.info("console_signed_out")
    response = go_to(request, "/sign-in")
    response.delete_cookie(cookie_name(request))
    return response


def _admit(request: Request, daemon: Backend, token: str, then: str) -> Response | None:
    client = request.client.host if request.client else None
    if not daemon.sign_ins.is_token(token):
        log.warning("console_sign_in_refused", client=client)
        return None
    log.info("console_signed_in", client=client)
    response = go_to(request, then)
    response.set_cookie(
        cookie_name(request),
        daemon.sign_ins.begin(),
        max_age=int(LIFETIME.total_seconds()),
        secure=request.headers.get("x-forwarded-proto") == "https",
        httponly=True,
        samesite="lax",  # Strict would withhold it from a link in another site or app.
    )
    return response
