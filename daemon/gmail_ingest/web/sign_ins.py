"""The cookies that signing in gives, and whose token each stands for."""

import hmac
import secrets
from contextlib import suppress
from datetime import timedelta
from typing import NamedTuple

from starlette.requests import Request

from gmail_ingest.base import clock
from gmail_ingest.base.users import token_hash
from gmail_ingest.settings.state_folder import StateFolder

LIFETIME = timedelta(days=14)
_FILE = "console-sign-ins"
_MOST_PER_USER = 100


class ConsoleSignIn(NamedTuple):
    expires: float
    user_token_hash: bytes  # empty for ADMIN_TOKEN


def cookie_name(request: Request) -> str:
    """Browsers keep cookies by host alone, so the port tells two instances apart."""
    port = request.headers.get("host", "").rpartition(":")[2]
    return f"gmail_ingest_{port if port.isdecimal() else 80}"


def cookie_of(request: Request) -> str:
    return request.cookies.get(cookie_name(request), "")


class SignIns:
    """They outlive a restart. The file holds hashes, so it signs nobody in, and a new ADMIN_TOKEN ends them all."""

    def __init__(self, admin_token: str, state: StateFolder) -> None:
        self._admin_token = admin_token.encode()
        self._state = state
        self._by_cookie: dict[str, ConsoleSignIn] = {}
        with suppress(ValueError, OSError):  # A damaged file only means signing in again.
            for key, expires, *user in map(str.split, (state.recall(_FILE) or "").splitlines()):
                self._by_cookie[key] = ConsoleSignIn(float(expires), bytes.fromhex("".join(user)))

    def is_admin_token(self, offered: str) -> bool:
        return hmac.compare_digest(self._hash(offered.strip()), self._hash(self._admin_token.decode().strip()))

    def find(self, cookie: str) -> ConsoleSignIn | None:
        found = self._by_cookie.get(self._hash(cookie))
        return found if found and found.expires > _now() else None

    def begin(self, token: str) -> str:
        """Returns the cookie's value."""
        cookie = secrets.token_urlsafe(32)
        user = b"" if self.is_admin_token(token) else token_hash(token.strip())
        self._by_cookie[self._hash(cookie)] = ConsoleSignIn(_now() + LIFETIME.total_seconds(), user)
        for key in [key for key, other in self._by_cookie.items() if other.user_token_hash == user][:-_MOST_PER_USER]:
            del self._by_cookie[key]
        self._save()
        return cookie

    def end(self, cookie: str) -> None:
        if self._by_cookie.pop(self._hash(cookie), None):
            self._save()

    def _hash(self, text: str) -> str:
        return hmac.new(self._admin_token, text.encode(errors="replace"), "sha256").hexdigest()

    def _save(self) -> None:
        self._by_cookie = {key: sign_in for key, sign_in in self._by_cookie.items() if sign_in.expires > _now()}
        lines = (f"{key} {expires:.0f} {user.hex()}" for key, (expires, user) in self._by_cookie.items())
        with suppress(OSError):  # With a full disk the operator needs the console most.
            self._state.remember(_FILE, "\n".join(lines))


def _now() -> float:
    return clock.now().timestamp()
