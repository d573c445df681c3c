"""OAuth consent for the read-only scope, on a desktop or on a machine without a browser."""

import json
import os
import queue
import socketserver
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any, Self
from urllib.parse import parse_qsl, urlsplit

from google_auth_oauthlib.flow import Flow
from oauthlib.oauth2 import OAuth2Error

from gmail_labels.credentials import READ_ONLY_SCOPE, SCOPES_THAT_READ, load_client_secret
from gmail_labels.errors import NeedsOperator, Transient
from gmail_labels.refusals import quote

DEFAULT_PORT = 8424
_AGAIN = "run `gmail-ingest auth` again"
_PASSING = ("missing_token", "internal_failure", "server_error", "temporarily_unavailable")


@dataclass(frozen=True)
class Grant:
    token_json: str = field(repr=False)  # what belongs in the token file
    lasts_days: float | None  # Set where Google says that the token will expire, as it does in Testing mode.


class Consent:
    """Open `url` in any browser. Its answer comes back by the loopback redirect, or by `offer` or `read_pasted`."""

    def __init__(self, client_secret_file: Path, *, port: int | None = None, token_url: str | None = None) -> None:
        document = load_client_secret(client_secret_file)
        self._client = document["installed"]
        if token_url:
            self._client["token_uri"] = token_url
        _check_endpoints(self._client["auth_uri"], self._client["token_uri"])
        self._answers: queue.SimpleQueue[dict[str, str]] = queue.SimpleQueue()
        self._server = _listen(port, self.offer)
        self.port: int = self._server.server_address[1]
        self._flow = Flow.from_client_config(document, [READ_ONLY_SCOPE], redirect_uri=f"http://127.0.0.1:{self.port}/")
        # Without a fresh consent, Google gives a returning user no refresh token.
        self.url, self._state = self._flow.authorization_url(prompt="select_account consent")

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    def offer(self, address: str) -> str | None:
        """Takes the address that the browser was sent on to, or returns why it will not do."""
        answer = dict(parse_qsl(address.strip().strip("\"'<>").rpartition("?")[2].partition("#")[0]))
        if "code" not in answer and "error" not in answer:
            return "That address holds no answer from Google; copy all of the one that starts with http://127.0.0.1."
        if answer.get("state") != self._state:
            return "That address is incomplete or from an earlier attempt; open the newest link and try again."
        self._answers.put(answer)
        return None

    def read_pasted(self, descriptor: int, complain: Callable[[str], None]) -> None:
        """Offers each line that is typed, in the background."""

        def read() -> None:
            # Unbuffered, because a thread that holds sys.stdin's lock would crash the interpreter's exit.
            with suppress(OSError), open(descriptor, "rb", buffering=0, closefd=False) as lines:
                for line in filter(bytes.strip, lines):
                    if not (objection := self.offer(line.decode(errors="replace"))):
                        return
                    complain(objection)

        threading.Thread(target=read, daemon=True).start()

    def finish(self, *, timeout: float = 900) -> Grant:
        """Waits for the answer, and exchanges it for a token."""
        try:
            answer = self._answers.get(timeout=timeout)
        except queue.Empty:
            raise NeedsOperator(f"No answer came from the browser in time; {_AGAIN}.", "consent_missing") from None
        if "error" in answer:
            raise NeedsOperator(
                f"Google did not grant access ({quote(answer['error'])}); check that the app's audience admits "
                f"this account, then {_AGAIN} and allow it.",
                "consent_refused",
            )
        token = self._exchange(answer["code"])
        scopes = list(token.get("scope", [READ_ONLY_SCOPE]))
        if SCOPES_THAT_READ.isdisjoint(scopes):
            raise NeedsOperator(
                f"The permission to read mail was not granted; {_AGAIN} and tick its box.", "missing_scope"
            )
        if not token.get("refresh_token"):
            raise NeedsOperator(
                "Google gave no refresh token, so access would end within the hour; "
                f"remove the app at https://myaccount.google.com/connections and {_AGAIN}.",
                "consent_incomplete",
            )
        client = {key: self._client[key] for key in ("client_id", "client_secret", "token_uri")}
        saved = {"type": "authorized_user", **client, "refresh_token": token["refresh_token"], "scopes": scopes}
        seconds = token.get("refresh_token_expires_in")
        return Grant(json.dumps(saved, indent=2) + "\n", float(seconds) / 86_400 if seconds else None)

    def _exchange(self, code: str) -> dict[str, Any]:
        try:
            return dict(self._flow.fetch_token(code=code, include_client_id=True, timeout=60))
        except Warning as scopes_differ:  # Raised, with the token, whether more or less was granted.
            return dict(scopes_differ.token)  # type: ignore[attr-defined]
        except (OSError, TypeError, ValueError, OAuth2Error) as error:
            reason = getattr(error, "error", None)
        if not isinstance(reason, str) or reason in _PASSING:
            raise Transient(f"Google's sign-in service gave no usable answer; check the network and {_AGAIN}.")
        remedy = "download the client secret anew and " if reason == "invalid_client" else ""
        raise NeedsOperator(f"Google refused the answer ({quote(reason)}); {remedy}{_AGAIN}.", "consent_refused")


def _check_endpoints(*urls: str) -> None:
    for url in map(urlsplit, urls):
        if url.scheme == "http" and url.hostname in ("127.0.0.1", "::1", "localhost"):
            os.environ["OAUTHLIB_INSECURE_TRANSPORT"] = "1"  # The library's only switch for a stand-in.
        elif url.scheme != "https":
            raise NeedsOperator(
                "The client secret file names a server without https; download it anew from Google Cloud.",
                "client_secret_invalid",
            )


class _Listener(socketserver.ThreadingTCPServer):
    """Threaded, because browsers open spare connections and send nothing on them."""

    daemon_threads = True
    allow_reuse_address = True


def _listen(port: int | None, offer: Callable[[str], str | None]) -> _Listener:
    class Redirect(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            objection = offer(self.path)
            text = (
                objection or "gmail-ingest has Google's answer. Close this tab and return to the terminal."
            ).encode()
            with suppress(OSError):
                self.send_response(400 if objection else 200)
                self.send_header("Content-Type", "text/plain; charset=utf-8")
                self.send_header("Content-Length", str(len(text)))
                self.end_headers()
                self.wfile.write(text)

        def log_message(self, format: str, *args: Any) -> None:
            pass  # The address holds the code.

    try:
        return _Listener(("127.0.0.1", DEFAULT_PORT if port is None else port), Redirect)
    except OSError as error:
        if port is None:
            return _listen(0, offer)
        raise NeedsOperator(
            f"Cannot listen on port {port} ({error.strerror}); choose another with --port.", "port_taken"
        ) from None
