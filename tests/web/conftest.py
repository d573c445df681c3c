"""The application on a real socket and a real database, in the test's own process."""

import pytest

from tests.support.ingestion import poller_for
from tests.web.serving import serving


@pytest.fixture
async def poller(gmail, environment, database):
    async with poller_for(environment, delay_ms=100) as opened:
        yield opened


@pytest.fixture
async def client(poller):
    """Sends the bearer token."""
    async with serving(poller) as served:
        yield served
