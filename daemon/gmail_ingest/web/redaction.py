"""Keeps the words of stored mail from those whose role does not let them read it."""

from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar

from gmail_ingest.base.users import Role, User

Answer = TypeVar("Answer")

_QUOTING_FIELDS = ("line", "subject")


def as_seen_by(user: User, answer: Answer) -> Answer:
    """For a viewer, empties each dataclass field named `line` or `subject`, however deep it lies."""
    seen: Answer = answer if user.has_role(Role.EDITOR) else _without_mail(answer)
    return seen


def _without_mail(value: Any) -> Any:
    if isinstance(value, list):
        return [_without_mail(item) for item in value]
    if isinstance(value, dict):
        return {key: _without_mail(item) for key, item in value.items()}
    if is_dataclass(value) and not isinstance(value, type):
        given = {field.name: getattr(value, field.name) for field in fields(value)}
        emptied = {name: "" for name in _QUOTING_FIELDS if given.get(name)}
        return replace(value, **_without_mail(given) | emptied)
    return value
