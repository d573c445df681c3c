"""DATABASE_URL."""

from urllib.parse import urlsplit


def check_database_url(text: str) -> str:
    try:
        parts = urlsplit(text)
        sound = parts.scheme in ("postgres", "postgresql") and not parts.fragment and parts.port != 0
    except ValueError:
        sound = False
    if not sound:
        raise ValueError("write postgresql://user:password@host:5432/name, with @ / # ? in the password %-encoded")
    return text
