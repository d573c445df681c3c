"""Keeps an access token at hand, and follows the credentials file when it is replaced."""

from typing import Any

import google_auth_httplib2
import httplib2
from google.auth.credentials import Credentials
from google.auth.exceptions import RefreshError

from gmail_labels.credentials import READ_ONLY_SCOPE, SignIn, load_credentials
from gmail_labels.errors import GmailError, NeedsOperator, Transient
from gmail_labels.refusals import quote


class Access:
    def __init__(self, sign_in: SignIn) -> None:
        self._sign_in = sign_in
        self._loaded: tuple[object, Credentials] | None = None

    def credentials(self) -> Credentials:
        """The credentials as they are on disk now: the same object for as long as the file is unchanged."""
        try:
            status = self._sign_in.file.stat()
            version: object = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        except OSError:
            version = object()  # Loading says what is wrong.
        if self._loaded is None or self._loaded[0] != version:
            self._loaded = (version, load_credentials(self._sign_in))
        return self._loaded[1]

    def refresh(self, credentials: Credentials, http: httplib2.Http) -> None:
        """Asks Google for a new access token. Blocks."""
        try:
            credentials.refresh(google_auth_httplib2.Request(http))  # type: ignore[no-untyped-call]
        except RefreshError as error:
            # Not chained: the library's error can hold the whole reply, tokens included.
            raise self._explain(error) from None
        except OSError:
            raise  # A bad certificate is a ValueError too.
        except (AttributeError, KeyError, TypeError, ValueError):
            raise _unavailable() from None

    def _explain(self, error: RefreshError) -> GmailError:
        reply: dict[str, Any] = next((part for part in error.args if isinstance(part, dict)), {})
        # The library reports an expired Workspace session in words alone.
        code = "invalid_grant" if str(error).startswith("Reauthentication") else reply.get("error")
        if error.retryable or not isinstance(code, str) or code == "rate_limit_exceeded":
            return _unavailable()
        said = quote(f"{code}: {reply['error_description']}" if reply.get("error_description") else code)
        if code in ("admin_policy_enforced", "org_internal"):
            return NeedsOperator(
                f"The Workspace domain does not allow this app ({said}); ask its administrator to trust the client.",
                "domain_policy",
            )
        if self._sign_in.service_account_file:
            return self._explain_for_service_account(code, said)
        if code == "invalid_grant":
            return NeedsOperator(
                "Google no longer accepts the token (it was revoked, the password changed, or the app is in Testing "
                "mode, where tokens last 7 days); run `gmail-ingest auth`.",
                "token_revoked",
            )
        return NeedsOperator(
            f"Google refused the token's OAuth client ({said}); "
            "check that the client still exists in Google Cloud, then run `gmail-ingest auth`.",
            "token_invalid",
        )

    def _explain_for_service_account(self, code: str, said: str) -> NeedsOperator:
        if code in ("unauthorized_client", "access_denied"):
            return NeedsOperator(
                f"The service account may not act as {self._sign_in.user}; a Workspace super admin must grant its "
                f"client id the scope {READ_ONLY_SCOPE} under domain-wide delegation.",
                "delegation_missing",
            )
        return NeedsOperator(
            f"Google refused the service account ({said}); check that GMAIL_USER is a mailbox of the domain, "
            "that the key still exists and that this machine's clock is right.",
            "service_account_invalid",
        )


def _unavailable() -> Transient:
    return Transient("Google's sign-in service gave no usable answer; this usually passes by itself.")
