"""Who may use the console: whoever sends the admin token, or the cookie that signing in with it gave."""

import hmac
import secrets
from contextlib import suppress
from datetime import timedelta

from starlette.requests import Request

from gmail_ingest.base import clock
from gmail_ingest.settings.state_folder import StateFolder

LIFETIME = timedelta(days=14)
_FILE = "console-sign-ins"
_MOST = 100


def cookie_name(request: Request) -> str:
    """Browsers keep cookies by host alone, so the port tells two instances apart."""
    port = request.headers.get("host", "").rpartition(":")[2]
    return f"gmail_ingest_{port if port.isdecimal() else 80}"


class SignIns:
    """They outlive a restart. The file holds keyed hashes, so it signs nobody in and a new token ends them all."""

    def __init__(self, token: str, state: StateFolder) -> None:
        self._token = token.encode()
        self._state = state
        self._expiries: dict[str, float] = {}
        with suppress(ValueError, OSError):  # A damaged file only means signing in again.
            self._expiries = {key: float(at) for key, at in map(str.split, (state.recall(_FILE) or "").splitlines())}

    def is_token(self, offered: str) -> bool:
        return hmac.compare_digest(self._hash(offered.strip()), self._hash(self._token.decode().strip()))

    def admits(self, request: Request) -> bool:
        scheme, _, offered = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return self.is_token(offered)
        return self._expiries.get(self._hash(request.cookies.get(cookie_name(request), "")), 0) > _now()

    def begin(self) -> str:
        """Returns the cookie's value."""
        cookie = secrets.token_urlsafe(32)
        self._expiries[self._hash(cookie)] = _now() + LIFETIME.total_seconds()
        self._save()
        return cookie

    def end(self, cookie: str) -> None:
        if self._expiries.pop(self._hash(cookie), None):
            self._save()

    def _hash(self, text: str) -> str:
        return hmac.new(self._token, text.encode(errors="replace"), "sha256").hexdigest()

    def _save(self) -> None:
        self._expiries = dict([(key, at) for key, at in self._expiries.items() if at > _now()][-_MOST:])
        with suppress(OSError):  # With a full disk the operator needs the console most.
            self._state.remember(_FILE, "\n".join(f"{key} {at:.0f}" for key, at in self._expiries.items()))


def _now() -> float:
    return clock.now().timestamp()
