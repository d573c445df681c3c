"""From what a function returns to JSON."""

import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, fields, is_dataclass
from functools import cache, wraps
from typing import Any, Generic, TypeVar

import orjson
from fastapi import APIRouter
from pydantic.alias_generators import to_camel
from starlette.responses import Response

Item = TypeVar("Item")
Handler = TypeVar("Handler", bound=Callable[..., Awaitable[Any]])

_camel = cache(to_camel)


@dataclass(frozen=True)
class Page(Generic[Item]):
    items: list[Item]
    next_cursor: str | None


class JsonRouter(APIRouter):
    """The framework would build a validator for each answer at every start. These are described only when asked."""

    def json(self, method: str, path: str, status: int = 200) -> Callable[[Handler], Handler]:
        def register(handler: Handler) -> Handler:
            @wraps(handler)
            async def endpoint(**arguments: Any) -> Response:
                return json_response(await handler(**arguments), status)

            name = _camel(handler.__name__)
            self.add_api_route(
                path, endpoint, methods=[method], status_code=status, response_model=None, operation_id=name
            )
            return handler

        return register


def answer_type(endpoint: Callable[..., Any]) -> Any:
    """None for a route that makes its own response."""
    return inspect.signature(endpoint).return_annotation if hasattr(endpoint, "__wrapped__") else None


def json_response(value: object, status: int = 200) -> Response:
    body = orjson.dumps(value, _plain, orjson.OPT_PASSTHROUGH_DATACLASS | orjson.OPT_NON_STR_KEYS)
    return Response(body, status, media_type="application/json")


def _plain(value: Any) -> dict[str, Any]:
    names = [field.name for field in fields(value)] if is_dataclass(value) else value._fields
    return {_camel(name): getattr(value, name) for name in names}
