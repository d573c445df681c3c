"""Sets the stand-in and a throwaway database up, and keeps mail arriving."""

import asyncio
import random
import tempfile
from collections.abc import Callable, Mapping
from datetime import datetime, timedelta
from pathlib import Path

from gmail_ingest import clock, service
from gmail_ingest.admin.server import bind
from gmail_ingest.demo import post
from gmail_ingest.errors import Misconfigured
from gmail_ingest.logs import configure_logs
from gmail_ingest.settings.loading import load_settings
from gmail_ingest.settings.model import Settings
from gmail_ingest.state import StateFolder
from gmail_labels.standin import StandIn

# No other setting is taken, so that the demo can never reach a real mailbox or database.
_HARMLESS_SETTINGS = ("ADMIN_LISTEN", "ADMIN_TOKEN", "LOG_LEVEL", "LOG_FORMAT")
_SECONDS_BETWEEN_ARRIVALS = 6


class Correspondents:
    def __init__(self, gmail: StandIn) -> None:
        self._mailbox = gmail.mailbox
        self._chance = random.Random(1)
        self.rep_label = gmail.mailbox.create_label("Representatives")
        self.newsletter_label = gmail.mailbox.create_label("Newsletters")

    def write_past_mail(self) -> None:
        for hours in range(600, 0, -10):
            self._write(clock.now() - timedelta(hours=hours))
        self._mailbox.add(post.unreadable(clock.now()), [self.rep_label])

    async def keep_writing(self) -> None:
        while True:
            await asyncio.sleep(_SECONDS_BETWEEN_ARRIVALS)
            self._write(clock.now())

    def _write(self, sent: datetime) -> None:
        if self._chance.random() < 0.6:
            author = post.person(self._chance.randrange(90))
            self._mailbox.add(post.letter(author, sent, self._chance), [self.rep_label], sent)
        else:
            self._mailbox.add(post.newsletter(sent, self._chance), [self.newsletter_label], sent)


async def run_demo(environment: Mapping[str, str], announce: Callable[[str, Path], None]) -> None:
    """`announce` is given the sign-in link and the state folder."""
    with tempfile.TemporaryDirectory(prefix="gmail-ingest-demo-") as folder, StandIn(post.OWNER, latency=0.1) as gmail:
        correspondents = Correspondents(gmail)
        correspondents.write_past_mail()
        settings = load_settings(
            {
                "STATE_DIRECTORY": folder,
                "GMAIL_API_URL": gmail.api_url,
                "GMAIL_TOKEN_URL": gmail.token_url,
                "GMAIL_QUOTA_UNITS_PER_MINUTE": "60000",
                "REP_LABEL_ID": correspondents.rep_label,
                "NEWSLETTER_LABEL_ID": correspondents.newsletter_label,
                "NEWSLETTER_RATE_LIMIT_MS": "200",
                "POLL_INTERVAL_SECONDS": "5",
                "ADMIN_LISTEN": _free_address(),
            }
            | {name: environment[name] for name in _HARMLESS_SETTINGS if environment.get(name)}
        )
        gmail.write_token(settings.token_path)
        configure_logs(settings)
        token = StateFolder(settings).ensure_admin_token()
        writing = asyncio.create_task(correspondents.keep_writing())
        try:
            await service.run_daemon(settings, lambda url: announce(f"{url}/sign-in?token={token}", Path(folder)))
        finally:
            writing.cancel()


def _free_address() -> str:
    try:
        with bind(Settings.admin_listen):
            return str(Settings.admin_listen)
    except Misconfigured:
        return "127.0.0.1:0"
