"""Whose request this is. A named user is looked up every time, so that a removal holds at once."""

import base64

from starlette.requests import Request

from gmail_ingest.base.users import ADMIN, TOKEN_PREFIX, User, token_hash, user_key
from gmail_ingest.store import users
from gmail_ingest.web.backend import Backend
from gmail_ingest.web.sign_ins import cookie_of


async def user_of(request: Request, backend: Backend, *, basic: bool = False) -> User | None:
    scheme, _, offered = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return await user_with_token(backend, offered)
    # Any other Basic header may be meant for a proxy in front, so the cookie still counts.
    if basic and scheme.lower() == "basic" and (user := await _user_with_basic(backend, offered)):
        return user
    if not (sign_in := backend.sign_ins.find(cookie_of(request))):
        return None
    return await _stored_user(backend, sign_in.user_token_hash) if sign_in.user_token_hash else ADMIN


async def user_with_token(backend: Backend, token: str) -> User | None:
    if backend.sign_ins.is_admin_token(token):
        return ADMIN
    token = token.strip()
    return await _stored_user(backend, token_hash(token)) if token.startswith(TOKEN_PREFIX) else None


async def _user_with_basic(backend: Backend, encoded: str) -> User | None:
    try:
        name, _, token = base64.b64decode(encoded).partition(b":")
    except ValueError:
        return None
    user = await user_with_token(backend, token.decode(errors="replace"))
    names = {user_key(name.decode(charset, "replace")) for charset in ("utf-8", "latin-1")}  # Clients differ.
    return user if user and user_key(user.name) in names else None


async def _stored_user(backend: Backend, hashed: bytes) -> User | None:
    return await backend.read(lambda db: users.with_token_hash(db, hashed))
