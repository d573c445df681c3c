"""DATABASE_URL as hosted services print it, for libpq and for other drivers, turned into what asyncpg takes."""

import re
from typing import NamedTuple
from urllib.parse import parse_qsl, urlencode, urlsplit

_CONNECT_SECONDS = 5
_AS_PRINTED = re.compile(r"""(?:psql\s+)?(['"]?)(?:jdbc:)?postgres(?:ql)?(?:\+\w+)?://(?P<rest>.*)\1""", re.IGNORECASE)
_HOW_TO_WRITE = "write postgresql://user:password@host:5432/name, with @ / # ? in the password %-encoded"
# Options for a client, which asyncpg would send to the server as settings.
_FOR_OTHER_CLIENTS = re.compile(
    "channel_binding|gssencmode|keepalives.*|tcp_user_timeout|sslsni|sslcompression|load_balance_hosts"  # libpq
    "|fallback_application_name|client_encoding"
    "|pgbouncer|connection_limit|pool_timeout|socket_timeout|statement_cache_size|supa|uselibpqcompat"  # Prisma, Node
)
# Checks of the server that asyncpg lacks. To connect without one would pretend to a safety that is not there.
_NOT_ENFORCEABLE = re.compile(r"(?:channel_binding|gssencmode)=(?!(?:prefer|disable)$).+|require(?:_auth|peer)=.+")


class DatabasePlace(NamedTuple):
    address: str  # up to the options
    options: dict[str, str]
    connect_seconds: float

    @property
    def dsn(self) -> str:
        return f"{self.address}?{urlencode(self.options)}"


def parse_database_url(text: str) -> DatabasePlace:
    """Raises a ValueError that quotes nothing of the text."""
    try:
        match = _AS_PRINTED.fullmatch(text)
        parts = urlsplit(f"postgresql://{match['rest']}" if match else "")
        options = dict(parse_qsl(parts.query.strip("&"), strict_parsing=True))
        # With a bare @ / or ? in the password, a part of it would be looked up as the host.
        stray_at = "@" in parts.netloc.partition("@")[2] + (parts.path or parts.query) + "".join(options)
        sound = match and not (stray_at or parts.fragment or parts.port == 0)
    except ValueError:
        sound = False
    if not sound:
        raise ValueError(_HOW_TO_WRITE)
    for name, value in options.items():
        if _NOT_ENFORCEABLE.fullmatch(f"{name}={value}"):
            raise ValueError(
                f"the database driver cannot enforce {name}, so replace that option with sslmode=verify-full, "
                "which proves the server by its certificate"
            )
    if not re.fullmatch("[0-9]{1,4}", seconds := options.pop("connect_timeout", "0")):
        raise ValueError("write connect_timeout as a whole number of seconds")
    if options.pop("ssl", "false").lower() not in ("false", "0", "disable"):
        options.setdefault("sslmode", "require")
    if options.get("sslmode") == "no-verify":
        options["sslmode"] = "require"
    if (schema := options.pop("schema", "public")) != "public":
        options.setdefault("search_path", schema)
    ours = {name: value for name, value in options.items() if not _FOR_OTHER_CLIENTS.fullmatch(name)}
    return DatabasePlace(f"postgresql://{parts.netloc}{parts.path}", ours, int(seconds) or _CONNECT_SECONDS)


def check_database_url(text: str) -> str:
    parse_database_url(text)
    return text
