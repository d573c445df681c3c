"""The people who may use the console and the API."""

import hashlib
import re
import secrets
import unicodedata
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from gmail_ingest.base.errors import Invalid

TOKEN_PREFIX = "giu_"  # By it, a token that is nobody's is refused without asking the database.

_NAME = re.compile(r"\w[\w .@'+-]{0,63}")  # No colon, which ends the name in HTTP Basic.


class Role(StrEnum):
    """Each may do all that the one before it may."""

    VIEWER = "viewer"
    EDITOR = "editor"
    ADMIN = "admin"


@dataclass(frozen=True)
class User:
    name: str
    role: Role
    added_at: datetime | None = None
    added_by: str | None = None

    def has_role(self, least: Role | str) -> bool:
        roles = list(Role)
        return roles.index(self.role) >= roles.index(Role(least))


ADMIN = User("admin", Role.ADMIN)  # whoever has ADMIN_TOKEN


def tidy_name(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).replace("’", "'").split())


def user_key(name: str) -> str:
    """Names with equal keys are one user."""
    return tidy_name(name).casefold()


def checked_name(name: str) -> str:
    if not _NAME.fullmatch(name := tidy_name(name)):
        raise Invalid("That cannot be a user's name; use 1 to 64 letters, digits, spaces and . @ ' + - _ signs.")
    if user_key(name) == ADMIN.name:
        raise Invalid("The name admin belongs to ADMIN_TOKEN; choose another.")
    return name


def new_token() -> str:
    return TOKEN_PREFIX + secrets.token_hex(24)


def token_hash(token: str) -> bytes:
    """A token is random and long, so a slow hash would add nothing."""
    return hashlib.sha256(token.encode(errors="replace")).digest()
