"""Users."""

from typing import Annotated

from fastapi import APIRouter, Form, Request
from starlette.responses import Response

from gmail_ingest.base.users import Role
from gmail_ingest.web.access import CurrentUser, needs
from gmail_ingest.web.api import users
from gmail_ingest.web.backend import Daemon
from gmail_ingest.web.pages.rendering import act, render

router = APIRouter(prefix="/admin/users", include_in_schema=False)


@router.get("")
@needs(Role.ADMIN)
async def listing(request: Request, daemon: Daemon) -> Response:
    return render(request, "users.html", users=(await users.list_users(daemon)).items)


@router.post("")
@needs(Role.ADMIN)
async def add(
    request: Request, daemon: Daemon, author: CurrentUser, role: Annotated[Role, Form()], name: Annotated[str, Form()]
) -> Response:
    added = await users.add_user(daemon, author, users.NewUser(name=name, role=role))
    return render(request, "user_added.html", added=added)


@router.get("/remove")
@needs(Role.ADMIN)
async def ask_to_remove(request: Request, name: str) -> Response:
    return render(request, "user_remove.html", name=name)


@router.post("/remove")
@needs(Role.ADMIN)
async def remove(request: Request, daemon: Daemon, name: Annotated[str, Form()]) -> Response:
    return await act(request, users.remove_user(daemon, name), router.prefix, lambda user: f"Removed {user.name}.")
