"""What requests may say: ids, times, limits and cursors."""

import base64
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, Generic, TypeVar

from fastapi import Path, Query
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field
from pydantic.alias_generators import to_camel

from gmail_ingest.base.errors import Invalid
from gmail_ingest.base.text import clean

Item = TypeVar("Item")

LARGEST_ID = 2**63 - 1
PAGE_SIZE = 50

_LOST_PLUS = re.compile(r"(:\d\d(?:\.\d+)?) (\d\d(?::?\d\d)?)$")  # A bare + in a URL is a space.


def moment(text: object) -> datetime | None:
    """In UTC unless it names a zone."""
    if not text:
        return None
    try:
        time = datetime.fromisoformat(_LOST_PLUS.sub(r"\1+\2", str(text).strip()))
        in_utc = time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
        # A filter is worded with the day in its own zone. A saved list's JSON holds offsets of whole minutes alone.
        offset = time.utcoffset()
        return time if offset and not offset % timedelta(minutes=1) else in_utc
    except (ValueError, OverflowError):
        raise ValueError("write YYYY-MM-DD, or a time such as 2027-01-31T09:00Z") from None


Blank = BeforeValidator(lambda text: text or None)  # A form sends its empty fields too.
Moment = Annotated[datetime | None, BeforeValidator(moment)]
Id = Annotated[int, Path(ge=1, le=LARGEST_ID)]
BodyId = Annotated[int, Field(ge=1, le=LARGEST_ID)]
Limit = Annotated[int, Query(ge=1, le=500)]
Cursor = Annotated[str, Query(max_length=8000, description="The `nextCursor` of the page before.")]
Search = Annotated[str, Query(max_length=500)]


@dataclass(frozen=True)
class Page(Generic[Item]):
    items: list[Item]
    next_cursor: str | None


class RequestBody(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, alias_generator=to_camel)


def cursor_for(*position: object) -> str:
    return base64.urlsafe_b64encode("|".join(map(str, position)).encode()).decode().rstrip("=")


def page_of(items: list[Item], limit: int, position: Callable[[Item], tuple[object, ...]]) -> Page[Item]:
    """Takes one item more than the limit, if there is one."""
    return Page(items[:limit], cursor_for(*position(items[limit - 1])) if len(items) > limit else None)


def keyed_page(found: list[tuple[Item, str | int]], limit: int, id_of: Callable[[Item], int]) -> Page[Item]:
    """For items that come with the key that they are sorted by."""
    page = page_of(found, limit, lambda pair: (pair[1], id_of(pair[0])))
    return Page([item for item, _ in page.items], page.next_cursor)


def number_position_in(cursor: str) -> tuple[int, int] | None:
    return _read(cursor, lambda text: -_id(text[1:]) if text[:1] == "-" else _id(text), _id) if cursor else None


def id_in(cursor: str) -> int | None:
    return _read(cursor, _id)[0] if cursor else None


def text_in(cursor: str) -> str:
    return _read(cursor, clean)[0] if cursor else ""


def position_in(cursor: str) -> tuple[datetime, int] | None:
    return _read(cursor, lambda text: moment(text or "?"), _id) if cursor else None


def position_and_text_in(cursor: str) -> tuple[datetime, int, str]:
    position: tuple[datetime, int, str] = _read(cursor, lambda text: moment(text or "?"), _id, clean)
    return position


def text_position_in(cursor: str) -> tuple[str, int] | None:
    return _read(cursor, clean, _id) if cursor else None


def texts_in(cursor: str) -> tuple[str, str]:
    return _read(cursor, clean, clean) if cursor else ("", "")


def _id(text: str) -> int:
    if not 0 <= int(text) <= LARGEST_ID:
        raise ValueError
    return int(text)


def _read(cursor: str, *readers: Callable[[str], Any]) -> Any:
    try:
        text = base64.b64decode(cursor + "=" * (-len(cursor) % 4), b"-_", validate=True).decode()
        parts = text.rsplit("|", len(readers) - 1)
        return tuple(read(part) for read, part in zip(readers, parts, strict=True))
    except ValueError:
        raise Invalid("That cursor is not one of this list's; send its nextCursor unchanged, or none.") from None
