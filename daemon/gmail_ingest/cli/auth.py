"""`auth`"""

import os
import sys
import tempfile
import threading
import webbrowser
from functools import partial
from pathlib import Path

import click

from gmail_ingest.base.errors import Failure, Misconfigured
from gmail_ingest.base.private_file import write_private
from gmail_ingest.base.wording import printable
from gmail_ingest.cli.common import current_settings, settings_options
from gmail_ingest.cli.gmail_calls import mailbox_address
from gmail_ingest.polling.own_mailbox import WrongMailbox, require_own_mailbox
from gmail_ingest.settings.model import Settings
from gmail_ingest.settings.state_folder import StateFolder
from gmail_labels.consent import DEFAULT_PORT, Consent, Grant
from gmail_labels.credentials import check_token_destination
from gmail_labels.errors import GmailError, NeedsOperator

_say = partial(click.echo, err=True)

_INSTRUCTIONS = """\
Open this link in a browser on any computer, and allow read-only access to the mailbox:

{url}

If the browser then cannot reach 127.0.0.1, that is expected: copy the whole address from its address bar,
paste it here and press Enter. (With `ssh -L {port}:127.0.0.1:{port}` there is nothing to paste.)
"""
_LASTING_AUDIENCE = "make the app Internal, Personal or In production in Google Cloud and run `gmail-ingest auth` again"


@click.command("auth")
@click.option("--no-browser", is_flag=True, help="Only print the link, as on a machine without a desktop.")
@click.option("--port", type=click.IntRange(0, 65535), help=f"For the browser's answer.  [default: {DEFAULT_PORT}]")
@settings_options
def command(no_browser: bool, port: int | None) -> None:
    """Give read-only access to a mailbox, and save the token. Works over SSH too."""
    settings = current_settings()
    if settings.gmail_service_account_file:
        click.echo(f"The service account can read {printable(mailbox_address(settings))}; no consent is needed.")
        return
    grant = _ask_for_consent(settings, port, open_browser=not no_browser and _has_desktop())
    try:
        address = printable(mailbox_address(settings))
    except GmailError as error:
        raise Failure(f"The token is saved in {settings.token_path}, but does not work yet. {error}") from None
    click.echo(f"Signed in to {address}, read-only. The token is in {settings.token_path}.")
    try:
        require_own_mailbox(settings, address)
    except WrongMailbox as error:
        _say(f"Warning: nothing will be polled yet. {error}")
    if grant.lasts_days:
        _say(f"Warning: this token expires in {grant.lasts_days:.0f} days, as in Testing mode; {_LASTING_AUDIENCE}.")
    else:
        _say(f"If the app is in Testing mode, the token expires in 7 days; in that case {_LASTING_AUDIENCE}.")


def _ask_for_consent(settings: Settings, port: int | None, *, open_browser: bool) -> Grant:
    if not settings.gmail_client_secret_file:
        raise Misconfigured(
            "GMAIL_CLIENT_SECRET_FILE is not set; create a Desktop OAuth client in Google Cloud "
            "(docs/google-setup.md has the steps) and set it to the path of the client's JSON file."
        )
    try:
        check_token_destination(settings.token_path)
        consent = Consent(settings.gmail_client_secret_file, port=port, token_url=settings.gmail_token_url)
    except NeedsOperator as error:
        raise Misconfigured(str(error)) from None
    with consent:
        if not settings.gmail_token_file:
            StateFolder(settings).create()
        _check_writable(settings.token_path)
        _say(_INSTRUCTIONS.format(url=consent.url, port=consent.port))
        consent.read_pasted(0, _say)
        if open_browser:  # Some launchers return only when the browser closes.
            threading.Thread(target=webbrowser.open, args=(consent.url,), daemon=True).start()
        grant = consent.finish()
    write_private(settings.token_path, grant.token_json)
    return grant


def _check_writable(token_file: Path) -> None:
    """Now, rather than after the trip through Google's pages."""
    if token_file.is_dir():
        raise Misconfigured(f"{token_file} is a folder; set GMAIL_TOKEN_FILE to the path of a file.")
    try:
        token_file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=token_file.parent).close()
    except OSError as error:
        raise Misconfigured(
            f"Cannot write the token to {token_file} ({error.strerror}); set GMAIL_TOKEN_FILE to another place."
        ) from None


def _has_desktop() -> bool:
    # Without one, the library would start a text browser, in which Google's pages do not work.
    on_a_mac = sys.platform == "darwin" and "SSH_CONNECTION" not in os.environ
    return on_a_mac or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))
