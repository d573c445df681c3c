"""What all routes of the API share: camelCase keys, one shape for errors, and no unknown parameters."""

import warnings
from collections.abc import Callable, Coroutine
from datetime import datetime
from functools import cache
from inspect import isclass
from typing import Any, get_type_hints

from fastapi import APIRouter, Depends, Request
from fastapi.dependencies.utils import get_flat_params
from fastapi.params import Query
from fastapi.routing import APIRoute
from fastapi.security import HTTPBasic, HTTPBearer
from pydantic import AliasGenerator, BaseModel, ConfigDict, RootModel, create_model
from pydantic.alias_generators import to_camel, to_pascal
from starlette.requests import HTTPConnection
from starlette.responses import Response

from gmail_ingest.base.errors import Invalid
from gmail_ingest.web.access import access_of

# Released times end in +00:00 rather than Z, and no newer option of pydantic reaches into plain dataclasses.
warnings.filterwarnings("ignore", "`json_encoders` is deprecated")


class ErrorDetail(BaseModel):
    status: int
    code: str
    message: str


class Error(BaseModel):
    error: ErrorDetail


class _Answer(RootModel[Any]):
    """Lends its settings to the dataclasses that a route returns."""

    model_config = ConfigDict(
        alias_generator=AliasGenerator(serialization_alias=to_camel),
        json_encoders={datetime: datetime.isoformat},
        json_schema_serialization_defaults_required=True,
        defer_build=True,
    )


class _Basic(HTTPBasic):
    async def __call__(self, request: HTTPConnection) -> None:
        """Only for the OpenAPI document. The gate reads the header."""


_BEARER = Depends(HTTPBearer(scheme_name="token", auto_error=False))
_BASIC = Depends(_Basic(scheme_name="nameAndToken"))


class JsonRoute(APIRoute):
    """Its response model is what its function returns: dataclasses, or typing_extensions' TypedDicts."""

    def __init__(self, path: str, endpoint: Callable[..., Any], **options: Any) -> None:
        access, returned = access_of(endpoint), get_type_hints(endpoint, include_extras=True)["return"]
        options["operation_id"] = options.get("operation_id") or to_camel(endpoint.__name__)
        if not (isclass(returned) and issubclass(returned, Response)):
            options["response_model"] = response_model(f"{to_pascal(endpoint.__name__)}Response", returned)
        if access.least_role:
            options["dependencies"] = [*options["dependencies"], _BEARER, *[_BASIC] * access.basic]
            options["openapi_extra"] = {"x-least-role": access.least_role, **(options["openapi_extra"] or {})}
        super().__init__(path, endpoint, **options)

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        known = [field.alias for field in get_flat_params(self.dependant) if isinstance(field.field_info, Query)]

        async def handle_known(request: Request) -> Response:
            if unknown := [name for name in request.query_params if name not in known]:
                remedy = f"it takes {', '.join(sorted(set(known)))}" if known else "it takes none"
                raise Invalid(f"This route has no parameter {unknown[0][:80]!r}; {remedy}.")
            return await handle(request)

        return handle_known


@cache
def response_model(name: str, returned: Any) -> type[BaseModel]:
    """Also for the `responses=` of a route with a second answer, such as a 409 that carries a contact."""
    return create_model(name, __base__=_Answer, root=(returned, ...))


def api_router(prefix: str, tag: str) -> APIRouter:
    failure = {"model": Error, "description": "Any failure"}
    return APIRouter(prefix=prefix, tags=[tag], route_class=JsonRoute, responses={"default": failure})
