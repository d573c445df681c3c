"""Helps the OpenAPI document to describe types that were not written for it."""

from typing import Annotated, Any, get_type_hints

from pydantic import GetCoreSchemaHandler, GetPydanticSchema
from typing_extensions import TypedDict

from gmail_ingest.contacts import card


def _as_object(kind: Any, describe: GetCoreSchemaHandler) -> Any:
    make: Any = TypedDict
    return describe(_made.setdefault(kind, make(kind.__name__, get_type_hints(kind))))


_made: dict[type, type] = {}

# For a named tuple, which pydantic takes for an array, and for typing's TypedDict, which it refuses before Python 3.12.
AsObject = GetPydanticSchema(_as_object)
Contact = Annotated[card.Contact, AsObject]
