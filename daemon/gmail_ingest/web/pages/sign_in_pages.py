"""Signing in and out."""

from contextlib import suppress
from typing import Annotated
from urllib.parse import urlencode

import structlog
from fastapi import APIRouter, Form, Query, Request
from starlette.responses import Response

from gmail_ingest.base.errors import Failure
from gmail_ingest.web.access import public
from gmail_ingest.web.authentication import user_of, user_with_token
from gmail_ingest.web.backend import Backend, Daemon
from gmail_ingest.web.pages.rendering import go_to, own_address, render
from gmail_ingest.web.sign_ins import LIFETIME, cookie_name, cookie_of

log = structlog.get_logger()
router = APIRouter(include_in_schema=False)


@router.get("/sign-in")
@public
async def sign_in_page(
    request: Request, daemon: Daemon, token: str | None = None, then: Annotated[str, Query(alias="next")] = ""
) -> Response:
    if token is not None:  # Right or wrong, it leaves the address bar.
        return await _admit(request, daemon, token, then)
    with suppress(Failure):  # While the database is away, the admin token may still be entered.
        if "why" not in request.query_params and await user_of(request, daemon):
            return go_to(request, then)
    return render(request, "sign_in.html", then=own_address(then))


@router.post("/sign-in")
@public
async def sign_in(
    request: Request,
    daemon: Daemon,
    token: Annotated[str, Form()] = "",
    then: Annotated[str, Form()] = "",
    ended: Annotated[bool, Form()] = False,
) -> Response:
    return await _admit(request, daemon, token, then, ended=ended)


@router.post("/sign-out")
@public
async def sign_out(request: Request, daemon: Daemon) -> Response:
    with suppress(Failure):
        if user := await user_of(request, daemon):
            log.info("console_signed_out", author=user.name)
    daemon.sign_ins.end(cookie_of(request))
    response = go_to(request, "/sign-in")
    response.delete_cookie(cookie_name(request))
    return response


async def _admit(request: Request, daemon: Backend, token: str, then: str, *, ended: bool = False) -> Response:
    client = request.client.host if request.client else None
    try:
        user, why = await user_with_token(daemon, token), "refused"
    except Failure:
        user, why = None, "unchecked"
    if not user:
        log.warning("console_sign_in_refused", client=client)
        return go_to(request, "/sign-in?" + urlencode({"why": why, "next": own_address(then)}))
    log.info("console_signed_in", client=client, author=user.name)
    request.state.user = user
    request.cookies[cookie_name(request)] = cookie = daemon.sign_ins.begin(token)  # The notice is for this sign-in.
    notice = "You are signed in again. What you last asked for was not done; ask for it again." if ended else ""
    response = go_to(request, then, notice, tone="warn")
    response.set_cookie(
        cookie_name(request),
        cookie,
        max_age=int(LIFETIME.total_seconds()),
        secure=request.headers.get("x-forwarded-proto") == "https",
        httponly=True,
        samesite="lax",  # Strict would withhold it from a link in another site or app.
    )
    return response
