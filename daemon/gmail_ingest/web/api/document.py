"""The OpenAPI document."""

from importlib.metadata import version
from typing import Any

from fastapi import Request
from fastapi.openapi.utils import get_openapi
from fastapi.routing import APIRoute
from pydantic import TypeAdapter
from pydantic.alias_generators import to_camel
from starlette.responses import Response

from gmail_ingest.web.api.answers import JsonRouter, answer_type, json_response
from gmail_ingest.web.refusals import Error

router = JsonRouter(include_in_schema=False)


@router.get("/openapi.json")
@router.get("/api/openapi.json")
async def get_document(request: Request) -> Response:
    routes = [route for route in request.app.routes if isinstance(route, APIRoute) and route.include_in_schema]
    document = get_openapi(title="gmail-ingest", version=version("gmail-ingest"), routes=routes)
    kinds = {route.operation_id: kind for route in routes if (kind := answer_type(route.endpoint))} | {"error": Error}
    schemas, definitions = TypeAdapter.json_schemas(
        [(name, "serialization", TypeAdapter(kind)) for name, kind in kinds.items()],
        ref_template="#/components/schemas/{model}",
    )
    contents = {name: {"application/json": {"schema": schema}} for (name, _), schema in schemas.items()}
    for path in document["paths"].values():
        for operation in path.values():
            operation["responses"].pop("422", None)
            for success in operation["responses"].values():
                success["content"] = contents.get(operation["operationId"], {"*/*": {}})
            operation["responses"]["default"] = {"description": "Any failure", "content": contents["error"]}
    components = document["components"]
    for unused in ("HTTPValidationError", "ValidationError"):
        components["schemas"].pop(unused, None)
    components["schemas"] |= {name: _in_camel_case(schema) for name, schema in definitions["$defs"].items()}
    components["securitySchemes"] = {"adminToken": {"type": "http", "scheme": "bearer"}}
    document["security"] = [{"adminToken": []}]
    document["paths"]["/healthz"]["get"]["security"] = []
    return json_response(document)


def _in_camel_case(schema: dict[str, Any]) -> dict[str, Any]:
    if "properties" not in schema:
        return schema
    properties = {to_camel(name): kind for name, kind in schema["properties"].items()}
    return schema | {"properties": properties, "required": list(properties)}
