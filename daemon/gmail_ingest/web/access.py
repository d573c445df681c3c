"""What a route says of itself to the gate: who may use it, and how much they may send."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Annotated, Any, TypeVar

from fastapi import Depends, Request
from starlette.routing import Route

from gmail_ingest.base import clock
from gmail_ingest.base.users import Role, User
from gmail_ingest.store.contacts.changes import Actor

Endpoint = TypeVar("Endpoint", bound=Callable[..., Any])


@dataclass(frozen=True)
class RouteAccess:
    least_role: Role | None = Role.ADMIN  # None lets anyone in.
    basic: bool = False  # HTTP Basic works here too.
    upload_bytes: int | None = None  # The body goes to the route as it comes, up to this size.


def needs(role: Role, *, basic: bool = False) -> Callable[[Endpoint], Endpoint]:
    """The least role for a route. One that does not say is for admins. This stands below the router's decorator."""
    return _stating(least_role=role, basic=basic)


def public(endpoint: Endpoint) -> Endpoint:
    return _stating(least_role=None)(endpoint)


def upload(most_bytes: int) -> Callable[[Endpoint], Endpoint]:
    """For a body that is neither JSON nor a plain form: multipart, XML or a file's bytes."""
    return _stating(upload_bytes=most_bytes)


def access_of(endpoint: Callable[..., Any]) -> RouteAccess:
    return getattr(endpoint, "access", RouteAccess())


def access_at(request: Request, method: str, path: str) -> RouteAccess | None:
    """Of the route that would answer, if any would."""
    wanted = {method, "GET"} if method == "HEAD" else {method}
    routes: list[Route] = request.app.routes
    for route in routes:
        if wanted & (route.methods or wanted) and route.path_regex.match(path):
            return access_of(route.endpoint)
    return None


def may(request: Request, address: str, method: str = "GET") -> bool:
    """Whether there is such a route, and this user's role reaches it."""
    if not (access := access_at(request, method, address.partition("#")[0].partition("?")[0])):
        return False
    user = signed_in_user(request)
    return access.least_role is None or (user is not None and user.has_role(access.least_role))


def signed_in_user(request: Request) -> User | None:
    return getattr(request.state, "user", None)


def acting(user: User) -> Actor:
    return Actor(user.name, clock.now())


def _stating(**changes: Any) -> Callable[[Endpoint], Endpoint]:
    def state(endpoint: Endpoint) -> Endpoint:
        vars(endpoint)["access"] = replace(access_of(endpoint), **changes)
        return endpoint

    return state


async def _current_user(request: Request) -> User:
    user: User = request.state.user
    return user


CurrentUser = Annotated[User, Depends(_current_user)]
