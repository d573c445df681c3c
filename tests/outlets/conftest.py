import pytest

from tests.outlets.crm import Crm
from tests.web.conftest import client, poller  # noqa: F401 - fixtures


@pytest.fixture
def crm(environment):
    """The webhook points at it. Ask for it before anything that reads the settings."""
    with Crm() as receiver:
        environment.update(receiver.settings)
        yield receiver
