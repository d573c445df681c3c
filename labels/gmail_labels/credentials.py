"""Reads token, client-secret and service-account files, and says what is wrong with a bad one."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from google.auth.credentials import Credentials
from google.oauth2 import credentials as user_account
from google.oauth2 import service_account

from gmail_labels.errors import NeedsOperator

READ_ONLY_SCOPE = "https://www.googleapis.com/auth/gmail.readonly"
SCOPES_THAT_READ = frozenset(
    {READ_ONLY_SCOPE, "https://www.googleapis.com/auth/gmail.modify", "https://mail.google.com/"}
)


@dataclass(frozen=True)
class SignIn:
    """How to sign in: with a token file or, if one is named, a service account that acts as `user`."""

    token_file: Path
    service_account_file: Path | None = None
    user: str | None = None
    token_url: str | None = None

    @property
    def file(self) -> Path:
        return self.service_account_file or self.token_file


@dataclass(frozen=True)
class _FileKind:
    """One of Google's three JSON files, which look alike and get mixed up."""

    code: str
    name: str
    setting: str
    remedy: str

    def error(self, path: Path, problem: str, state: str = "invalid") -> NeedsOperator:
        return NeedsOperator(f"The {self.name} file {path} {problem}; {self.remedy}.", f"{self.code}_{state}")


_TOKEN = _FileKind("token", "token", "GMAIL_TOKEN_FILE", "run `gmail-ingest auth`")
_CLIENT_SECRET = _FileKind(
    "client_secret",
    "client secret",
    "GMAIL_CLIENT_SECRET_FILE",
    "download the JSON of a Desktop OAuth client from Google Cloud and name it in GMAIL_CLIENT_SECRET_FILE",
)
_SERVICE_ACCOUNT = _FileKind(
    "service_account",
    "service-account key",
    "GMAIL_SERVICE_ACCOUNT_FILE",
    "download a JSON key for the service account from Google Cloud and name it in GMAIL_SERVICE_ACCOUNT_FILE",
)


def load_credentials(sign_in: SignIn) -> Credentials:
    """Reads the credentials without touching the network. Raises NeedsOperator."""
    if sign_in.service_account_file:
        return _load_service_account(sign_in)
    return _load_token(sign_in)


def load_client_secret(path: Path) -> dict[str, Any]:
    """The OAuth client's description, as Google's consent flow takes it. Raises NeedsOperator."""
    document = _read(path, _CLIENT_SECRET)
    if "installed" not in document and "web" in document:
        raise _CLIENT_SECRET.error(path, "describes a Web client, not a Desktop one")
    _require(document.get("installed"), path, _CLIENT_SECRET, "client_id", "client_secret", "auth_uri", "token_uri")
    return document


def check_token_destination(path: Path) -> None:
    """Raises NeedsOperator if saving a token at `path` would destroy one of the other two files."""
    try:
        _read(path, _TOKEN)
    except NeedsOperator as error:
        if isinstance(error, _MixedUp):
            raise


class _MixedUp(NeedsOperator):
    """A sound file under the wrong setting."""


def _load_token(sign_in: SignIn) -> Credentials:
    path = sign_in.token_file
    document = _read(path, _TOKEN)
    _require(document, path, _TOKEN, "refresh_token", "client_id", "client_secret")
    # A refresh that names no scopes gets all that were granted, and so cannot ask for too much.
    scopes = document.pop("scopes", None)
    try:
        if scopes and SCOPES_THAT_READ.isdisjoint(scopes.split() if isinstance(scopes, str) else scopes):
            raise NeedsOperator(
                f"The token in {path} does not allow reading mail; run `gmail-ingest auth`.", "missing_scope"
            )
        loaded = user_account.Credentials.from_authorized_user_info(document)  # type: ignore[no-untyped-call]
    except (AttributeError, TypeError, ValueError):
        raise _TOKEN.error(path, "has a damaged `expiry` or `scopes`") from None
    credentials: Credentials = loaded.with_token_uri(sign_in.token_url) if sign_in.token_url else loaded
    credentials.expiry = loaded.expiry  # The copy forgets it.
    return credentials


def _load_service_account(sign_in: SignIn) -> Credentials:
    path = sign_in.file
    document = _read(path, _SERVICE_ACCOUNT)
    if sign_in.token_url:
        document["token_uri"] = sign_in.token_url
    _require(document, path, _SERVICE_ACCOUNT, "client_email", "private_key", "token_uri")
    if not sign_in.user:
        raise NeedsOperator(
            "A service account has no mailbox of its own; set GMAIL_USER to the address to read.", "user_missing"
        )
    try:
        credentials: Credentials = service_account.Credentials.from_service_account_info(  # type: ignore[no-untyped-call]
            document, scopes=[READ_ONLY_SCOPE], subject=sign_in.user
        )
    except ValueError:
        raise _SERVICE_ACCOUNT.error(path, "has a damaged private key") from None
    return credentials


def _read(path: Path, expected: _FileKind) -> dict[str, Any]:
    try:
        document = json.loads(path.read_bytes())
    except FileNotFoundError:
        raise expected.error(path, "does not exist", "missing") from None
    except OSError as error:
        raise NeedsOperator(
            f"The {expected.name} file {path} cannot be read ({error.strerror}); "
            f"check {expected.setting}, and that the account that runs gmail-ingest owns the file.",
            f"{expected.code}_unreadable",
        ) from None
    except json.JSONDecodeError as error:
        problem = f"is not valid JSON (line {error.lineno}, column {error.colno})" if error.doc.strip() else "is empty"
        raise expected.error(path, problem) from None
    except (ValueError, RecursionError):
        raise expected.error(path, "is not JSON text") from None
    if not isinstance(document, dict):
        raise expected.error(path, "does not hold a JSON object")
    found = _kind_of(document)
    if found and found is not expected:
        raise _MixedUp(
            f"{path} is a {found.name} file, not a {expected.name} file; "
            f"name it in {found.setting}, not in {expected.setting} (are the two swapped?).",
            f"{expected.code}_invalid",
        )
    return document


def _kind_of(document: dict[str, Any]) -> _FileKind | None:
    if "installed" in document or "web" in document:
        return _CLIENT_SECRET
    if "private_key" in document:
        return _SERVICE_ACCOUNT
    return _TOKEN if "refresh_token" in document else None


def _require(document: object, path: Path, kind: _FileKind, *keys: str) -> None:
    values = document if isinstance(document, dict) else {}
    if missing := [f"`{key}`" for key in keys if not (isinstance(values.get(key), str) and values[key].strip())]:
        raise kind.error(path, f"has no {', '.join(missing)}")
