"""The stand-in's OAuth server: consent, tokens and revocation."""

import base64
import hashlib
import secrets
from typing import Any
from urllib.parse import urlencode

from gmail_labels.standin.faults import present
from gmail_labels.standin.server import Request, Response

SCOPE = "https://www.googleapis.com/auth/gmail.readonly"
CLIENT = {"client_id": "stand-in.apps.example", "client_secret": "stand-in-client-secret"}
_JWT_BEARER = "urn:ietf:params:oauth:grant-type:jwt-bearer"


class Accounts:
    def __init__(self, address: str) -> None:
        self.consents = True  # What the owner answers on the consent page,
        self.granted_scope = SCOPE  # and which boxes they leave ticked.
        self.gives_refresh_token = True
        self.testing_mode = False
        self.delegated = True  # Whether service accounts may act as the owner.
        self._address = address
        self._consent_requests: dict[str, Request] = {}
        self._refresh_tokens: dict[str, str] = {}  # Each with its scope.
        self._access_tokens: dict[str, str] = {}
        self._public_keys: dict[str, bytes] = {}

    def scope_of(self, request: Request) -> str | None:
        return self._access_tokens.get(request.authorization.removeprefix("Bearer "))

    def new_refresh_token(self, scope: str = SCOPE) -> str:
        token = f"stand-in-refresh-{secrets.token_hex(12)}"
        self._refresh_tokens[token] = scope
        return token

    def new_service_account(self) -> dict[str, str]:
        from cryptography.hazmat.primitives import serialization as formats
        from cryptography.hazmat.primitives.asymmetric import rsa

        key, key_id = rsa.generate_private_key(65537, 2048), secrets.token_hex(20)
        self._public_keys[key_id] = key.public_key().public_bytes(formats.Encoding.PEM, formats.PublicFormat.PKCS1)
        private_key = key.private_bytes(formats.Encoding.PEM, formats.PrivateFormat.PKCS8, formats.NoEncryption())
        return {
            "type": "service_account",
            "private_key_id": key_id,
            "private_key": private_key.decode(),
            "client_email": "reader@stand-in.example",
            "client_id": "100000000000000000001",
        }

    def expire_access_tokens(self) -> None:
        self._access_tokens.clear()

    def revoke(self) -> None:
        self._refresh_tokens.clear()
        self._public_keys.clear()
        self.expire_access_tokens()

    def consent(self, request: Request) -> Response:
        """Answers at once, as an owner who is signed in and clicks through."""
        if request.get("client_id") != CLIENT["client_id"]:
            return Response(401, b"<p>The OAuth client was not found.")
        answer = {"error": "access_denied"}
        if self.consents:
            answer = {"code": f"4/{secrets.token_urlsafe(24)}", "scope": self.granted_scope}
            self._consent_requests[answer["code"]] = request
        query = urlencode({"state": request.get("state"), **answer})
        return Response(302, headers={"Location": f"{request.get('redirect_uri')}?{query}"})

    def token(self, request: Request) -> Response:
        grant_type = request.get("grant_type")
        if grant_type == _JWT_BEARER:
            return self._delegate(request.get("assertion"))
        basic = base64.b64decode(request.authorization.removeprefix("Basic ")).decode()
        if (basic or f"{request.get('client_id')}:{request.get('client_secret')}") != ":".join(CLIENT.values()):
            return _refuse("invalid_client", "Unauthorized", 401)
        if grant_type == "authorization_code":
            return self._exchange(request)
        if grant_type != "refresh_token":
            return _refuse("unsupported_grant_type", f"Invalid grant_type: {grant_type}")
        if scope := self._refresh_tokens.get(request.get("refresh_token")):
            return self._grant(scope)
        return _refuse("invalid_grant", "Token has been expired or revoked.")

    def _exchange(self, request: Request) -> Response:
        asked = self._consent_requests.pop(request.get("code"), None)
        if not asked:
            return _refuse("invalid_grant", "Malformed auth code.")
        if asked.get("redirect_uri") != request.get("redirect_uri"):
            return _refuse("redirect_uri_mismatch", "Bad Request")
        digest = hashlib.sha256(request.get("code_verifier").encode()).digest()
        if base64.urlsafe_b64encode(digest).decode().rstrip("=") != asked.get("code_challenge"):
            return _refuse("invalid_grant", "Invalid code verifier.")
        offline = self.gives_refresh_token and asked.get("access_type") == "offline"
        return self._grant(
            self.granted_scope,
            refresh_token=self.new_refresh_token(self.granted_scope) if offline else None,
            refresh_token_expires_in=604_799 if self.testing_mode else None,
        )

    def _delegate(self, assertion: str) -> Response:
        from google.auth import jwt

        try:
            claims = jwt.decode(assertion, certs=self._public_keys)  # type: ignore[no-untyped-call]
        except ValueError:
            return _refuse("invalid_grant", "Invalid JWT Signature.")
        if claims.get("sub", "").lower() != self._address.lower():
            return _refuse("invalid_grant", "Invalid email or User ID")
        if not self.delegated:
            return _refuse("unauthorized_client", "Client is unauthorized to retrieve access tokens.", 401)
        return self._grant(claims["scope"])

    def _grant(self, scope: str, **more: Any) -> Response:
        token = f"stand-in-access-{secrets.token_hex(12)}"
        self._access_tokens[token] = scope
        return Response(200, present(access_token=token, expires_in=3599, scope=scope, token_type="Bearer", **more))


def _refuse(error: str, description: str, status: int = 400) -> Response:
    return Response(status, {"error": error, "error_description": description})
