"""The stand-in speaks plain HTTP, and Gmail does not: these put it behind TLS."""

import asyncio
import ssl

import httplib2
import pytest

from gmail_labels.credentials import SignIn
from gmail_labels.errors import Transient
from gmail_labels.standin import Fault
from gmail_labels.standin.server import Server
from tests.support.certificates import self_signed
from tests.support.waiting import eventually


@pytest.fixture
def certificate(tmp_path):
    return self_signed(tmp_path)


@pytest.fixture
def connect_securely(connect, standin, sign_in, certificate, monkeypatch):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate)

    def accept(server):
        connection, address = server.socket.accept()
        return context.wrap_socket(connection, server_side=True), address

    def connect_securely(trusted=True, **options):
        if trusted:
            monkeypatch.setattr(httplib2, "CA_CERTS", str(certificate))
        api_url, token_url = (url.replace("http:", "https:") for url in (standin.api_url, standin.token_url))
        return connect(SignIn(sign_in.token_file, token_url=token_url), api_url=api_url, **options)

    monkeypatch.setattr(Server, "get_request", accept)
    return connect_securely


async def test_fetching_and_reconnecting(connect_securely, standin, mailbox):
    client, raw = connect_securely(), bytes(range(256)) * 4000
    for _ in range(2):
        assert (await client.fetch(mailbox.add(raw))).raw == raw
        standin.drop_connections()


async def test_an_untrusted_server_gets_no_token(connect_securely, standin):
    with pytest.raises(Transient, match="certificate verify failed"):
        await connect_securely(trusted=False).profile()
    assert standin.token_requests == 0


async def test_a_dripping_reply_ends(connect_securely, standin):
    standin.fail(Fault.DRIP)
    with pytest.raises(Transient, match="too slowly"):
        await connect_securely(timeout=0.5).profile()


async def test_closing_ends_a_hung_call(connect_securely, standin):
    standin.fail(Fault.HANG)
    client = connect_securely()
    call = asyncio.create_task(client.profile())
    await eventually(lambda: standin.calls)
    client.close()
    with pytest.raises(Transient):
        await asyncio.wait_for(call, 10)
