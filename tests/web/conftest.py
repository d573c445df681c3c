"""The application on a real socket and a real database, in the test's own process."""

import pytest

from tests.support.ingestion import session_for
from tests.web.serving import serving


@pytest.fixture
async def session(gmail, environment, database):
    async with session_for(environment, delay_ms=100) as opened:
        yield opened


@pytest.fixture
async def client(session):
    """Sends the bearer token."""
    async with serving(session) as served:
        yield served
