"""Cleaning and searching text."""

import re
from collections.abc import Iterable
from functools import partial

import stringzilla

_SURROGATE = re.compile("[\ud800-\udfff]")


def clean(text: str) -> str:
    """Drops NUL and replaces lone surrogates, which PostgreSQL and JSON refuse."""
    if "\0" in text:
        text = text.replace("\0", "")
    if text.isascii():
        return text
    try:
        text.encode()  # many times faster than searching
    except UnicodeEncodeError:
        return _SURROGATE.sub("\ufffd", text)
    return text


def holds_any(text: str, pieces: Iterable[str]) -> bool:
    """On long text, many times quicker than `in` or a pattern."""
    return any(map(partial(stringzilla.contains, text), pieces))
