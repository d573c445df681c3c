from contextlib import ExitStack, closing

import pytest

from gmail_labels.client import Gmail
from gmail_labels.credentials import SignIn
from gmail_labels.standin import StandIn


@pytest.fixture
def standin():
    with StandIn() as server:
        yield server


@pytest.fixture
def mailbox(standin):
    return standin.mailbox


@pytest.fixture
def label(mailbox):
    return mailbox.create_label("Press")


@pytest.fixture
def sign_in(standin, tmp_path):
    return SignIn(standin.write_token(tmp_path / "token.json"), token_url=standin.token_url)


@pytest.fixture
def connect(standin, sign_in):
    """Makes clients of the stand-in, by default with the quota out of the way."""
    with ExitStack() as clients:

        def connect(sign_in=sign_in, **options):
            options = {"api_url": standin.api_url, "units_per_minute": 10**9} | options
            return clients.enter_context(closing(Gmail(sign_in, **options)))

        yield connect


@pytest.fixture
def client(connect):
    return connect()
