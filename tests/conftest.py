"""Real PostgreSQL, the Gmail stand-in and the installed program, for any test that asks."""

import gc
import itertools
import os
from pathlib import Path

import asyncpg
import pytest
from hypothesis import settings as hypothesis_settings

from gmail_ingest.settings.loading import VARIABLES, load_settings
from gmail_ingest.store.postgres.database import open_database
from tests.support.postgres import ExternalServer, scratch_folder
from tests.support.program import Program
from tests.support.shared_workers import sharing_workers

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")

_database_numbers = itertools.count()


def pytest_configure(config):
    config.addinivalue_line("markers", "empty_database: the test's database has no tables yet")


def pytest_collection_finish():
    gc.freeze()  # Otherwise each full collection goes through all the modules and tests again.


@pytest.fixture(scope="session", autouse=True)
def no_outside_settings():
    """The developer's own settings must never point a test at a real mailbox or database."""
    for name in VARIABLES:
        os.environ.pop(name, None)


@pytest.fixture(scope="session", autouse=True)
def shared_workers():
    with sharing_workers():
        yield


@pytest.fixture(scope="session")
def postgres():
    with scratch_folder() as folder, ExternalServer(Path(folder)) as server:
        yield server


@pytest.fixture
def database_url(postgres, request):
    """A database with the tables and no rows, or with nothing at all for a test marked `empty_database`."""
    name = f"test_{next(_database_numbers)}"
    yield postgres.create_database(name, migrated=not request.node.get_closest_marker("empty_database"))
    postgres.drop_database(name)


@pytest.fixture
def environment(tmp_path, database_url):
    """The settings of this test, as variables. Change it before asking for what depends on it."""
    return {"STATE_DIRECTORY": str(tmp_path / "state"), "DATABASE_URL": database_url, "ADMIN_LISTEN": "127.0.0.1:0"}


@pytest.fixture
def gmail(environment, tmp_path):
    """The stand-in, signed in, with the labels `gmail.rep` and `gmail.newsletter`, at the fastest pace."""
    from gmail_labels.standin import StandIn

    with StandIn() as standin:
        standin.rep = standin.mailbox.create_label("Representatives")
        standin.newsletter = standin.mailbox.create_label("Newsletters")
        standin.write_token(tmp_path / "token.json")
        environment.update(
            GMAIL_API_URL=standin.api_url,
            GMAIL_TOKEN_URL=standin.token_url,
            GMAIL_TOKEN_FILE=str(tmp_path / "token.json"),
            GMAIL_QUOTA_UNITS_PER_MINUTE="100000000",
            REP_LABEL_ID=standin.rep,
            NEWSLETTER_LABEL_ID=standin.newsletter,
            NEWSLETTER_RATE_LIMIT_MS="100",
            POLL_INTERVAL_SECONDS="1",
        )
        yield standin


@pytest.fixture
async def database(environment):
    async with open_database(load_settings(environment), create=True) as opened:
        await opened.ensure_ready()
        yield opened


@pytest.fixture
def program(environment, tmp_path):
    """Runs `gmail-ingest`, with `environment` as it stands at each call."""
    with Program(environment, tmp_path) as running:
        yield running


@pytest.fixture
async def sql(database_url):
    """A plain connection, as an operator's psql would have."""
    connection = await asyncpg.connect(database_url)
    yield connection
    await connection.close()
