"""Text that PostgreSQL and JSON accept."""

import re

_SURROGATE = re.compile("[\ud800-\udfff]")


def clean(text: str) -> str:
    """Drops NUL and replaces lone surrogates."""
    if "\0" in text:
        text = text.replace("\0", "")
    if text.isascii():
        return text
    try:
        text.encode()  # many times faster than searching
    except UnicodeEncodeError:
        return _SURROGATE.sub("\ufffd", text)
    return text
