"""What a receiver's answers do to the queue of alerts, and the HTTP client beneath it."""

import asyncio
import socket
import ssl
import time
from contextlib import asynccontextmanager, closing
from email.utils import formatdate

import pytest
from structlog.testing import capture_logs

from gmail_ingest.base import http_client
from gmail_ingest.base.http_client import CallFailed, Endpoint
from gmail_ingest.health.notifications import Webhook
from tests.health.receiver import SECRET, Receiver
from tests.support.certificates import self_signed
from tests.support.waiting import eventually


@pytest.fixture
def receiver():
    with Receiver() as listening:
        yield listening


def notice(monitor, status="firing"):
    return {"alert": {"id": monitor + status, "monitor": monitor, "source_id": None, "status": status}}


@asynccontextmanager
async def delivering(receiver, *notices):
    webhook = Webhook(receiver.url, list(notices), lambda: None)
    task = asyncio.create_task(webhook.run())
    try:
        yield webhook
    finally:
        task.cancel()
        webhook.endpoint.close()


async def failure_of(url, seconds=10):
    with closing(Endpoint(url, seconds)) as endpoint, pytest.raises(CallFailed) as raised:
        await endpoint.call(b"{}")
    return raised.value


async def test_a_notice_that_is_always_refused_holds_up_no_other(receiver):
    refusal = (400, {}, b"invalid_payload")
    receiver.refusals = [refusal, (200, {}, b"ok"), refusal]
    with capture_logs() as logs:
        async with delivering(receiver, notice("a"), notice("b"), notice("c")) as webhook:
            await webhook.finish(5)
    assert receiver.told == [("b", "firing"), ("c", "firing")]
    assert (webhook.undelivered, webhook.error) == ([], None)
    assert [(line["event"], line.get("error") or line["reason"]) for line in logs] == [
        ("alert_delivery_failed", "HTTP 400: invalid_payload"),
        ("alert_dropped", "HTTP 400: invalid_payload"),
    ]


async def test_what_a_wrong_address_refuses_is_kept_and_never_sent_out_of_date(receiver):
    receiver.refusals = [(410, {}, b"channel_is_archived")] * 2
    async with delivering(receiver, notice("a"), notice("b")) as webhook:
        await webhook.finish(5)
        assert (len(receiver.requests), len(webhook.undelivered)) == (2, 2)
        assert webhook.error == "HTTP 410: channel_is_archived"
        webhook.post(notice("a", "recovered"))
        await webhook.finish(5)
    assert (receiver.told, webhook.undelivered) == ([("a", "recovered"), ("b", "firing")], [])


async def test_retry_after_is_heeded_and_order_is_kept(receiver):
    receiver.refusals = [(429, {"Retry-After": "2"}, b"rate_limited")]
    began = time.monotonic()
    async with delivering(receiver, notice("a"), notice("b")):
        await eventually(lambda: len(receiver.posts) == 2)
    assert time.monotonic() - began >= 2  # The first backoff is 1.2 s at most.
    assert receiver.told == [("a", "firing"), ("b", "firing")]


async def test_retry_after_as_a_date_or_as_nonsense(receiver):
    receiver.refusals = [(503, {"Retry-After": text}, b"") for text in (formatdate(time.time() + 90), "soon")]
    assert 60 < (await failure_of(receiver.url)).retry_after <= 90
    assert (await failure_of(receiver.url)).retry_after == 0


async def test_a_reason_is_short_and_does_not_repeat_the_address(receiver):
    receiver.refusals = [(404, {}, f"Cannot POST\n\x1b/{SECRET} ".encode() + b"x" * 100_000)]
    reason = str(await failure_of(receiver.url))
    assert reason.startswith("HTTP 404: Cannot POST") and reason.isprintable() and len(reason) < 250
    assert not [part for part in SECRET.split("/") if part in reason]


async def test_neither_a_redirect_nor_a_proxy_is_followed(receiver, monkeypatch):
    with Receiver() as elsewhere:
        monkeypatch.setenv("http_proxy", elsewhere.url)
        receiver.refusals = [(307, {"Location": elsewhere.url}, b"")]
        assert (await failure_of(receiver.url)).permanent
        assert (len(receiver.requests), elsewhere.requests) == (1, [])


async def test_a_closed_port_and_a_server_without_tls_are_named(receiver):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        failure = await failure_of(f"http://127.0.0.1:{unused.getsockname()[1]}/{SECRET}")
    assert (str(failure), failure.permanent) == ("Connection refused", False)
    assert str(await failure_of(receiver.url.replace("http:", "https:"))).startswith("TLS failed")


async def test_a_connection_is_kept_and_an_answer_that_drips_is_cut_off():
    connections, hung_up = [], asyncio.Event()

    async def serve(reader, writer):
        connections.append(writer)
        await reader.readuntil(b"{}")
        writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok")
        await reader.readuntil(b"{}")
        writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: 999\r\n\r\n")
        while not (reader.at_eof() or writer.is_closing()):
            writer.write(b".")
            await asyncio.sleep(0.05)
        writer.close()
        hung_up.set()

    async with await asyncio.start_server(serve, "127.0.0.1", 0) as server:
        endpoint = Endpoint(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}", 1)
        await endpoint.call(b"{}")
        with pytest.raises(CallFailed, match="no answer in time"):
            await endpoint.call(b"{}")
        await asyncio.wait_for(hung_up.wait(), 5)
    assert len(connections) == 1


async def test_https_needs_an_authority_that_the_machine_trusts(tmp_path, monkeypatch):
    async def serve(reader, writer):
        await reader.readuntil(b"{}")
        writer.write(b"HTTP/1.1 204 No Content\r\n\r\n")
        writer.close()

    (context := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(certificate := self_signed(tmp_path))
    monkeypatch.setattr(http_client, "_tls", http_client._tls.__wrapped__)
    async with await asyncio.start_server(serve, "127.0.0.1", 0, ssl=context) as server:
        url = f"https://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        assert str(await failure_of(url)) == "TLS failed: CERTIFICATE_VERIFY_FAILED"
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        with closing(Endpoint(url)) as endpoint:
            await endpoint.call(b"{}")
