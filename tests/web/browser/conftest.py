"""A real browser on the application, which runs in a thread of the test's own process. Tests here are not async."""

from contextlib import ExitStack

import httpx
import pytest
from anyio.from_thread import start_blocking_portal
from playwright.sync_api import expect

from gmail_ingest.polling.poller import Poller
from gmail_ingest.web import server
from gmail_ingest.web.app import create_app
from tests.support.browser import CHROMIUM, chromium, tab
from tests.support.ingestion import poller_for, run_once, watch_over
from tests.support.storing import take_in

expect.set_options(timeout=15_000)


class Console:
    """Nothing polls unless the test calls `poll`."""

    token = "open-sesame"

    def __init__(self, portal, poller: Poller, environment):
        self._environment = environment
        self._portal = portal
        self.poller, self.database, self.watch = poller, poller.database, watch_over(poller)
        self._listen = poller.settings.admin_listen
        self._serving = ExitStack()
        self.start()
        self.api = httpx.Client(
            base_url=self.url, headers={"Authorization": f"Bearer {self.token}"}, trust_env=False, verify=False
        )

    def start(self):
        """After `stop`, at the same address."""
        listener = self._serving.enter_context(server.bind(self._listen))
        self._listen = self._listen._replace(port=listener.getsockname()[1])
        self.url = server.local_url(listener)
        app = create_app(self.poller, self.token, self.watch)
        self._serving.enter_context(self._portal.wrap_async_context_manager(server.serving(app, listener)))

    def stop(self):
        self._serving.close()

    def run(self, coroutine):
        """On the application's event loop."""
        return self._portal.call(lambda: coroutine)

    def poll(self):
        return self.run(self._poll())

    async def _poll(self):
        """A poller runs once, so later polls are another daemon's, and leave this one's state alone."""
        if not self.poller.control.stopping:
            return await self.poller.run_once()
        self.poller._resources.lock.release()
        return await run_once(self._environment)

    def take_in(self, *letters, **options):
        """Each is a day newer than the one before."""
        return [self.run(take_in(self.database, raw, day, **options)) for day, raw in enumerate(letters)]

    def get(self, path, **parameters):
        return self.api.get(path, params=parameters or None).raise_for_status().json()

    def add_user(self, name, role):
        """Returns the token."""
        return self.api.post("/api/users", json={"name": name, "role": role}).raise_for_status().json()["token"]


@pytest.fixture(scope="module")
def browser():
    """It ends with each file, since async tests cannot run beside it."""
    if not CHROMIUM:
        pytest.skip("there is no chromium on PATH, so browser checks skip")
    with chromium() as launched:
        yield launched


@pytest.fixture
def console(gmail, environment):
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(poller_for(environment)) as poller,
    ):
        console = Console(portal, poller, environment)
        with console.api:
            yield console
        console.stop()


@pytest.fixture
def open_tab(browser, console):
    """Signs in with a token, the admin's by default. The options are those of Playwright's contexts."""
    with ExitStack() as tabs:

        def open_tab(token=console.token, **options):
            page = tabs.enter_context(tab(browser, base_url=console.url, **options))
            page.set_default_timeout(15_000)
            page.request.get("/sign-in", params={"token": token}, max_redirects=0)
            return page

        yield open_tab


@pytest.fixture
def page(open_tab):
    """Blank, and signed in as admin."""
    return open_tab()
