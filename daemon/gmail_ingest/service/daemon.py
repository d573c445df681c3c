"""The daemon from start to stop."""

import asyncio
import signal
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager, closing, suppress

import structlog

from gmail_ingest.base.errors import DatabaseAway, Failure, Misconfigured
from gmail_ingest.base.sources import Source
from gmail_ingest.health.monitors import load_monitors
from gmail_ingest.health.watch import Watch
from gmail_ingest.ingest.reprocess import finish_upgrade
from gmail_ingest.ingest.workers.jobs import Job
from gmail_ingest.ingest.workers.pool import Parsers
from gmail_ingest.outlets.webhook.receiver import receiver_of
from gmail_ingest.outlets.webhook.sender import WebhookSender
from gmail_ingest.polling.feed import why_nothing_to_poll
from gmail_ingest.polling.gmail_access import sign_in
from gmail_ingest.polling.poller import Poller
from gmail_ingest.service import systemd
from gmail_ingest.service.heap import return_free_memory
from gmail_ingest.service.housekeeping import (
    catch_up_on_erasures,
    keep_erasures,
    keep_house,
    tidy,
    upgrade_stored_mail,
)
from gmail_ingest.settings.model import Settings
from gmail_ingest.settings.state_folder import StateFolder
from gmail_ingest.store.postgres.database import open_database
from gmail_labels.credentials import load_credentials
from gmail_labels.errors import NeedsOperator

log = structlog.get_logger()

_STATEMENT_SECONDS = 60  # after which a database that does not answer is away
_ONCE_DELIVERY_SECONDS = 5  # What the webhook has not taken by then waits for the next run.
_ONCE_CONTACT_WEBHOOK_SECONDS = 60


def check_set_up(settings: Settings) -> None:
    """Names the steps that are still to do, without contacting anybody."""
    steps = []
    try:
        load_credentials(sign_in(settings))
    except NeedsOperator as error:
        steps.append(str(error))
    if reason := why_nothing_to_poll(settings):
        steps.append(reason)
    try:
        load_monitors(settings.monitors_file)
    except Misconfigured as error:
        steps.append(str(error))
    if steps:
        raise Misconfigured("\n".join(steps))


async def run_once(settings: Settings) -> bool:
    """Returns False if a feed is left in error."""
    signalled = asyncio.Event()
    async with _poller(settings, signalled.set) as poller:
        await poller.database.ensure_ready()  # Without a database there is no point in asking Gmail.
        await catch_up_on_erasures(settings, poller.database, poller.parsers)
        watch = Watch(settings, poller.database, poller.state, poller.quota_units_used)
        succeeded = await poller.run_once()
        if sender := _contact_webhook(poller):
            await _until(signalled, sender.run_once(_ONCE_CONTACT_WEBHOOK_SECONDS))
        if not poller.state.standing_by:
            async with watch.delivering(_ONCE_DELIVERY_SECONDS):
                watch.after_cycle()
                await watch.evaluate()
        if succeeded and not poller.state.standing_by:
            await tidy(settings, poller.database)
            await finish_upgrade(poller.database, poller.parsers, beside_polling=False)
        return succeeded


async def run_daemon(settings: Settings, on_ready: Callable[[str], None] = lambda url: None) -> None:
    """Until SIGTERM or SIGINT. `on_ready` is given the console's address."""
    from gmail_ingest.web import server  # `run --once` is quicker without the web framework.
    from gmail_ingest.web.app import create_app

    state = StateFolder(settings)
    with server.bind(settings.admin_listen) as listener:
        async with _poller(settings) as poller:
            try:
                # A mistake in DATABASE_URL ends the start. An outage does not.
                await systemd.while_starting(poller.database.ensure_ready())
            except DatabaseAway as error:
                log.error("database_away", error=str(error))
            url = server.local_url(listener)
            watch = Watch(settings, poller.database, poller.state, poller.quota_units_used)
            async with (
                server.serving(create_app(poller, state.ensure_admin_token(), watch), listener),
                watch.delivering(),
                _in_background(
                    systemd.feed_watchdog(),
                    keep_house(settings, poller.database),
                    return_free_memory(),
                    keep_erasures(settings, poller.database, poller.parsers),
                    upgrade_stored_mail(poller.database, poller.parsers),
                    watch.run(),
                    *([sender.run()] if (sender := _contact_webhook(poller)) else []),
                    _start_parser(poller.parsers),
                ),
            ):
                state.remember("console", url)
                log.info("daemon_started", console=url, state_directory=str(state.path))
                systemd.notify("READY=1")
                on_ready(url)
                await poller.run_forever(watch.after_cycle)
    log.info("daemon_stopped")


def _contact_webhook(poller: Poller) -> WebhookSender | None:
    receiver = receiver_of(poller.settings)
    return WebhookSender(receiver, poller.database, StateFolder(poller.settings)) if receiver else None


async def _until(signalled: asyncio.Event, work: Coroutine[None, None, None]) -> None:
    working, waiting = asyncio.create_task(work), asyncio.create_task(signalled.wait())
    await asyncio.wait([working, waiting], return_when=asyncio.FIRST_COMPLETED)
    waiting.cancel()
    if not working.cancel():
        working.result()


@asynccontextmanager
async def _poller(settings: Settings, on_signal: Callable[[], None] = lambda: None) -> AsyncIterator[Poller]:
    StateFolder(settings).create()
    async with open_database(settings, create=True, statement_seconds=_STATEMENT_SECONDS) as database:
        with (
            Parsers(settings.phone_region, processes=1) as parsers,
            closing(Poller(settings, database, parsers)) as poller,
        ):

            def stop() -> None:
                systemd.notify("STOPPING=1")
                poller.control.stop()
                on_signal()

            for number in (signal.SIGTERM, signal.SIGINT):
                asyncio.get_running_loop().add_signal_handler(number, stop)
            yield poller


async def _start_parser(parsers: Parsers) -> None:
    """While the first poll waits for Gmail, so that the first messages need not wait for the parser."""
    with suppress(Failure):  # The first message will report it.
        await parsers.parse([Job(b"From: nobody@nowhere.example\n\nHello.\n", Source.REP, pack=False)])


@asynccontextmanager
async def _in_background(*chores: Coroutine[None, None, None]) -> AsyncIterator[None]:
    tasks = [asyncio.create_task(chore) for chore in chores]
    try:
        yield
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks, timeout=0.5)
