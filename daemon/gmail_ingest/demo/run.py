"""Sets the stand-in and a throwaway database up, and keeps mail arriving."""

import asyncio
import random
import tempfile
from collections.abc import Callable, Mapping
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from urllib.parse import urlencode

import dotenv

from gmail_ingest.base import clock
from gmail_ingest.base.errors import Misconfigured
from gmail_ingest.base.sources import Source
from gmail_ingest.base.users import Role
from gmail_ingest.demo import newsletters, post, team
from gmail_ingest.demo.past import PastMessage, replay
from gmail_ingest.demo.post import Writer
from gmail_ingest.demo.stories import STORIES
from gmail_ingest.ingest.workers.pool import Parsers
from gmail_ingest.service import daemon
from gmail_ingest.service.logs import configure_logs
from gmail_ingest.settings.loading import load_settings
from gmail_ingest.settings.model import DEFAULT_LISTEN
from gmail_ingest.settings.state_folder import StateFolder
from gmail_ingest.store.postgres.database import open_database
from gmail_ingest.web.server import bind
from gmail_labels.standin import Fault, StandIn

# No other setting is taken, so that the demo can never reach a real mailbox or database.
_HARMLESS_SETTINGS = ("ADMIN_LISTEN", "ADMIN_TOKEN", "LOG_LEVEL", "LOG_FORMAT")
_SECONDS_BETWEEN_ARRIVALS = 12
_BACKLOG = 100
_PEOPLE = 45


class Correspondents:
    def __init__(self, gmail: StandIn) -> None:
        self._gmail = gmail
        self._chance = random.Random(1)
        self.labels = {
            Source.REP: gmail.mailbox.create_label("Outreach/Representatives"),
            Source.NEWSLETTER: gmail.mailbox.create_label("Outreach/Newsletters"),
        }

    def write_past_mail(self, now: datetime) -> list[PastMessage]:
        """A first letter from each regular, the newsletters, and for the last two weeks five or so bursts a day."""
        chance = self._chance
        bursts = [(hours + chance.uniform(0, 3), self._author()[0]) for hours in range(1, 330, 5)]
        planned = [(hours, Source.REP, write) for hours, write in STORIES]
        planned += [(hours, Source.NEWSLETTER, write) for hours, write in newsletters.past_issues(chance)]
        planned += [(24 * chance.uniform(15, 400), Source.REP, _letter_from(number)) for number in range(_PEOPLE)]
        for hours, source in bursts:
            planned += [(hours, *self._author(source)) for _ in range(chance.choice((1, 1, 1, 2, 2, 5)))]
        mail = []
        for hours, source, write in planned:
            sent = now - timedelta(hours=hours, seconds=chance.uniform(0, 300))
            raw = write(sent, chance)
            mail.append(PastMessage(self._gmail.mailbox.add(raw, [self.labels[source]], sent), source, sent, raw))
        return mail

    def write_backlog(self, now: datetime) -> None:
        """Older mail, which history does not name: the first listing finds it."""
        for number in range(_BACKLOG):
            source, write = self._author(people=3 * _PEOPLE)
            sent = now - timedelta(days=15 + number / 4)
            labels = [self.labels[source], *(["DRAFT"] if number % 50 == 3 else [])]
            self._gmail.mailbox.add(partial(write, sent, random.Random(number)), labels, sent, record=False)

    def write_one_that_gmail_withholds(self, attempts: int) -> None:
        """It passes through the retry queue into quarantine, and Retry then brings it in."""
        self._gmail.fail(Fault.BACKEND_ERROR, method="messages.get", message_id=self.write(), times=attempts)

    def write(self) -> str:
        source, write = self._author(people=3 * _PEOPLE)
        return self._gmail.mailbox.add(write(clock.now(), self._chance), [self.labels[source]])

    async def keep_writing(self) -> None:
        while True:
            self.write()
            await asyncio.sleep(_SECONDS_BETWEEN_ARRIVALS)

    def _author(self, source: Source | None = None, people: int = _PEOPLE) -> tuple[Source, Writer]:
        source = source or (Source.REP if self._chance.random() < 0.65 else Source.NEWSLETTER)
        return source, _letter_from(self._chance.randrange(people)) if source == Source.REP else newsletters.news_alert


def _letter_from(number: int) -> Writer:
    return partial(post.letter, post.person(number), as_html=number % 3 == 0)


async def run_demo(environment: Mapping[str, str], announce: Callable[[dict[Role, str], Path], None]) -> None:
    """`announce` is given a sign-in link for each role, and a settings file with which commands reach the demo."""
    with tempfile.TemporaryDirectory(prefix="gmail-ingest-demo-") as folder, StandIn(post.OWNER, latency=0.1) as gmail:
        correspondents = Correspondents(gmail)
        variables = {
            "STATE_DIRECTORY": folder,
            "GMAIL_API_URL": gmail.api_url,
            "GMAIL_TOKEN_URL": gmail.token_url,
            "REP_LABEL_ID": correspondents.labels[Source.REP],
            "NEWSLETTER_LABEL_ID": correspondents.labels[Source.NEWSLETTER],
            "RETRY_MAX_ATTEMPTS": "3",
            "POLL_INTERVAL_SECONDS": "10",
            "ADMIN_LISTEN": _free_address(),
        } | {name: environment[name] for name in _HARMLESS_SETTINGS if environment.get(name)}
        settings = load_settings(variables)
        env_file = Path(folder, "demo.env")
        for name, value in variables.items():
            dotenv.set_key(env_file, name, value)
        gmail.write_token(settings.token_path)
        configure_logs(settings)
        StateFolder(settings).create()
        tokens = {Role.ADMIN: StateFolder(settings).ensure_admin_token()}

        def announce_links(url: str) -> None:
            announce({role: f"{url}/sign-in?{urlencode({'token': token})}" for role, token in tokens.items()}, env_file)

        async with open_database(settings, create=True) as database:
            now = clock.now()
            with Parsers(settings.phone_region, processes=1) as parsers:
                mail = correspondents.write_past_mail(now)
                await replay(database, parsers, mail, correspondents.labels, str(gmail.mailbox.history_id), now)
            tokens |= await team.work_in_the_list(database, Path(folder), now)
            correspondents.write_backlog(now)
            correspondents.write_one_that_gmail_withholds(settings.retry_max_attempts)
            writing = asyncio.create_task(correspondents.keep_writing())
            try:
                await daemon.run_daemon(settings, announce_links)
            finally:
                writing.cancel()


def _free_address() -> str:
    try:
        with bind(DEFAULT_LISTEN):
            return str(DEFAULT_LISTEN)
    except Misconfigured:
        return "127.0.0.1:0"
