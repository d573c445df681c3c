"""`doctor`"""

import asyncio
import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

import click

from gmail_ingest.base import clock
from gmail_ingest.base.errors import Failure, Misconfigured
from gmail_ingest.base.wording import counted, printable
from gmail_ingest.cli import webhook
from gmail_ingest.cli.common import current_settings, for_instance, settings_options
from gmail_ingest.cli.gmail_calls import with_gmail
from gmail_ingest.cli.remote import RunningDaemon
from gmail_ingest.health.monitors import load_monitors
from gmail_ingest.outlets.webhook.receiver import WebhookReceiver, receiver_of
from gmail_ingest.outlets.webhook.status import WebhookStatus, status_of
from gmail_ingest.polling.feed import why_nothing_to_poll
from gmail_ingest.polling.gmail_access import sign_in, with_retries
from gmail_ingest.polling.own_mailbox import require_own_mailbox
from gmail_ingest.settings import instances
from gmail_ingest.settings.model import FeedSettings, Settings
from gmail_ingest.settings.state_folder import StateFolder
from gmail_ingest.store.ledger import mailboxes
from gmail_ingest.store.postgres import embedded, schema
from gmail_ingest.store.postgres.database import NoDatabase, open_database
from gmail_ingest.web.server import bind
from gmail_labels.client import Gmail
from gmail_labels.errors import GmailError
from gmail_labels.labels import resolve_label

_LEAST_FREE_BYTES = 200_000_000
# Lines that we accept in a settings file, but that systemd drops or takes with their remark.
_MISREAD_BY_SYSTEMD = re.compile(
    r"""\ufeff\s*\w+\s*=|\s*export\s|\s*\w*[a-z]\w*\s*=|\s*\w+\s*=(\s*"[^"]*"\s*|\s*'[^']*'\s*|[^"']*\s)\#"""
)


class Diagnosis(NamedTuple):
    verdict: Literal["ok", "warning", "problem", "skipped"]
    subject: str
    text: str


@click.command("doctor")
@click.option("--resend-webhook", is_flag=True, help="If all is well, send every contact to the webhook again.")
@settings_options
def command(resend_webhook: bool) -> None:
    """Check settings, state folder, token, labels, database, console port and monitors; say how to mend each.

    If the contact webhook is on, its receiver is sent a test event.
    """
    try:
        settings = current_settings()
    except Misconfigured as error:
        _show(Diagnosis("problem", "Settings", str(error)))
        raise Misconfigured("The other checks need sound settings; mend them and run this again.") from None
    checks: dict[str, Callable[[Settings], Iterator[Diagnosis]]] = {
        "Settings": _settings,
        "State folder": _state_folder,
        "Gmail": _gmail,
        "Database": _database,
        "Console": _console,
        "Monitors": _monitors,
        "Contact webhook": _contact_webhook,
    }
    problems = 0
    for subject, check in checks.items():
        for finding in _guarded(subject, check(settings)):
            _show(finding)
            problems += finding.verdict == "problem"
    if problems:
        raise Failure(f"Found {counted(problems, 'problem')}; mend what is marked and run this again.")
    if resend_webhook:
        click.get_current_context().invoke(webhook.resend)


def _guarded(subject: str, findings: Iterator[Diagnosis]) -> Iterator[Diagnosis]:
    try:
        yield from findings
    except (Failure, GmailError) as error:
        yield Diagnosis("problem", subject, str(error))
    except OSError as error:
        yield Diagnosis("problem", subject, f"Cannot use {error.filename} ({error.strerror}); check who owns it.")


def _show(finding: Diagnosis) -> None:
    colour = {"ok": "green", "warning": "yellow", "problem": "red", "skipped": None}[finding.verdict]
    text = "\n".join(map(printable, for_instance(finding.text).split("\n")))
    click.echo(f"{click.style(f'{finding.verdict:<8}', fg=colour)} {finding.subject:<20} {text}")


def _settings(settings: Settings) -> Iterator[Diagnosis]:
    name = click.get_current_context().meta.get("instance")
    if name and (lines := lines_misread_by_systemd(path := instances.SETTINGS_FOLDER / f"{name}.env")):
        raise Misconfigured(
            f"systemd would misread line {', '.join(map(str, lines))} of {path}; write NAME=value with the name in "
            "capitals, and without `export`, a remark on the same line or a byte-order mark."
        )
    yield Diagnosis("ok", "Settings", "All values are valid.")


def lines_misread_by_systemd(path: Path) -> list[int]:
    lines = path.read_text(encoding="utf-8").splitlines()
    return [number for number, line in enumerate(lines, 1) if _MISREAD_BY_SYSTEMD.match(line)]


def _state_folder(settings: Settings) -> Iterator[Diagnosis]:
    found = partial(Diagnosis, subject="State folder")
    state = StateFolder(settings)
    nearest = next(path for path in (state.path, *state.path.parents) if path.exists())
    if nearest == state.path:
        state.create()
    elif not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        raise Misconfigured(f"Cannot create {state.path}; set STATE_DIRECTORY to a folder that this user may write to.")
    if (free := shutil.disk_usage(nearest).free) < _LEAST_FREE_BYTES:
        yield found("problem", text=f"Only {free // 10**6} MB are free for {state.path}; make room on that disk.")
    elif nearest != state.path:
        yield found("ok", text=f"{state.path} will be created.")
    elif state.path.stat().st_mode & 0o077:
        yield found("warning", text=f"{state.path} is open to other users; run `chmod 700` on it.")
    else:
        yield found("ok", text=f"{state.path} is private, with {free / 10**9:.1f} GB free.")


def _gmail(settings: Settings) -> Iterator[Diagnosis]:
    yield from with_gmail(settings, partial(_ask_gmail, settings))
    if reason := why_nothing_to_poll(settings):
        yield Diagnosis("problem", "Labels", reason)


async def _ask_gmail(settings: Settings, gmail: Gmail) -> list[Diagnosis]:
    feeds = [feed for feed in settings.feeds if feed.label]
    try:
        address = (await with_retries(gmail.profile)).address
        with suppress(OSError):  # The state folder has a check of its own.
            require_own_mailbox(settings, address, await _stored_mailboxes(settings))
    except GmailError as error:
        unchecked = [Diagnosis("skipped", feed.label_setting, "Needs a working sign-in.") for feed in feeds]
        return [Diagnosis("problem", "Sign-in", str(error)), *unchecked]
    findings = [Diagnosis("ok", "Sign-in", f"Can read {address}.")]
    if (secret := sign_in(settings).file).stat().st_mode & 0o007:
        findings.append(Diagnosis("warning", "Sign-in", f"{secret} is open to other users; run `chmod o=` on it."))
    return findings + [await _label(gmail, feed) for feed in feeds]


async def _stored_mailboxes(settings: Settings) -> list[str]:
    if not (settings.database_url or StateFolder(settings).recall("mailbox")):
        with suppress(Failure):  # The database has a check of its own.
            async with open_database(settings, create=False) as database, database.reading() as connection:
                return await mailboxes.addresses(connection)
    return []


async def _label(gmail: Gmail, feed: FeedSettings) -> Diagnosis:
    if not feed.enabled:
        return Diagnosis("skipped", feed.label_setting, "The feed is switched off.")
    try:
        label = resolve_label(feed.label or "", await with_retries(gmail.labels))
        count = await with_retries(partial(gmail.label_count, label.id))
    except GmailError as error:
        return Diagnosis("problem", feed.label_setting, str(error))
    return Diagnosis("ok", feed.label_setting, f'"{label.name}" ({label.id}) holds {counted(count, "message")}.')


def _database(settings: Settings) -> Iterator[Diagnosis]:
    try:
        yield Diagnosis("ok", "Database", asyncio.run(_describe_database(settings)))
    except NoDatabase:
        yield Diagnosis("ok", "Database", f"The first run will create one with {embedded.server_programs()}.")


async def _describe_database(settings: Settings) -> str:
    async with open_database(settings, create=False, statement_seconds=10) as database:
        connection = await database.connect()
        try:
            with database.outages():
                version = await schema.version(connection)
                if not 0 < version <= schema.LATEST:
                    # A rehearsal, never committed, meets whatever would stop the real thing.
                    await connection.transaction().start()
                    await schema.migrate(connection)
        finally:
            connection.terminate()
    where = "at DATABASE_URL" if settings.database_url else "in the state folder"
    tables = {0: "will get its tables at the first run", schema.LATEST: "is up to date"}
    major = connection.get_server_version().major
    return f"PostgreSQL {major} {where} {tables.get(version, 'will be upgraded at the next run')}."


def _console(settings: Settings) -> Iterator[Diagnosis]:
    try:
        bind(settings.admin_listen).close()
    except Misconfigured:
        if not (url := _own_daemon(settings)):
            raise
        yield Diagnosis("ok", "Console", f"The daemon is running at {url}.")
    else:
        yield Diagnosis("ok", "Console", f"{settings.admin_listen} is free.")


def _monitors(settings: Settings) -> Iterator[Diagnosis]:
    monitors = counted(len(load_monitors(settings.monitors_file)), "monitor")
    where = "ALERT_WEBHOOK_URL" if settings.alert_webhook_url else "the log and the console alone"
    yield Diagnosis("ok", "Monitors", f"{monitors} will send alerts to {where}.")


def _contact_webhook(settings: Settings) -> Iterator[Diagnosis]:
    if not (receiver := receiver_of(settings)):
        return
    found = partial(Diagnosis, subject="Contact webhook")
    with suppress(Failure):  # The database has a check of its own.
        if status := asyncio.run(_webhook_status(settings, receiver)):
            needs_care = status.refused or status.list_overruled or status.state == "failing"
            is_broken = status.state == "list_missing"
            yield found("problem" if is_broken else "warning" if needs_care else "ok", text=status.sentence)
    asyncio.run(receiver.send_test())
    yield found("ok", text="The receiver took a test event.")


async def _webhook_status(settings: Settings, receiver: WebhookReceiver) -> WebhookStatus | None:
    async with open_database(settings, create=False, statement_seconds=10) as database:
        connection = await database.connect()  # which, unlike reading, upgrades nothing
        try:
            with database.outages():
                is_current = await schema.version(connection) == schema.LATEST
                return await status_of(connection, receiver, clock.now()) if is_current else None
        finally:
            connection.terminate()


def _own_daemon(settings: Settings) -> str | None:
    with suppress(Failure, OSError):
        url = StateFolder(settings).recall("console")
        if url and url.endswith(f":{settings.admin_listen.port}"):
            RunningDaemon().ask("/api/ingestion/control")
            return url
    return None
