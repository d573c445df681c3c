"""Users and their roles."""

from dataclasses import dataclass
from typing import Annotated

import structlog
from pydantic import Field

from gmail_ingest.base import clock
from gmail_ingest.base.users import Role, User, checked_name, new_token, token_hash
from gmail_ingest.store import user_record, users
from gmail_ingest.web.access import CurrentUser, needs
from gmail_ingest.web.api.parameters import Page, RequestBody
from gmail_ingest.web.api.routing import api_router
from gmail_ingest.web.backend import Daemon

log = structlog.get_logger()
router = api_router("/api", "users")


class NewUser(RequestBody):
    name: str
    role: Annotated[Role, Field(strict=False)]


@dataclass(frozen=True)
class AddedUser:
    user: User
    token: str


@router.get("/me")
@needs(Role.VIEWER)
async def get_me(user: CurrentUser) -> User:
    """Whose token this is."""
    return user


@router.get("/users")
@needs(Role.ADMIN)
async def list_users(daemon: Daemon) -> Page[User]:
    """All on one page: `admin` first, then by name."""
    return Page(await daemon.read(users.everyone), None)


@router.post("/users", status_code=201)
@needs(Role.ADMIN)
async def add_user(daemon: Daemon, author: CurrentUser, new: NewUser) -> AddedUser:
    """The token cannot be shown again."""
    user, token = User(checked_name(new.name), new.role, clock.now(), author.name), new_token()
    await daemon.read(lambda db: users.add(db, user, token_hash(token)))
    await daemon.read(lambda db: user_record.keep(daemon.settings, db))
    log.info("user_added", name=user.name, role=str(user.role))
    return AddedUser(user, token)


@router.delete("/users/{name}")
@needs(Role.ADMIN)
async def remove_user(daemon: Daemon, name: str) -> User:
    """Their token and sign-ins end at once, and their changes stay."""
    user = await daemon.read(lambda db: users.remove(db, name))  # Never behind an import's turn to write.
    await daemon.read(lambda db: user_record.keep(daemon.settings, db))
    log.info("user_removed", name=user.name)
    return user
