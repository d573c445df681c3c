import asyncio
import random
import subprocess
import sys
import threading
import time
from datetime import UTC, datetime, timedelta

import pytest

from gmail_labels.credentials import SignIn
from gmail_labels.errors import NeedsOperator, Transient
from gmail_labels.labels import Label
from gmail_labels.standin import Fault
from tests.support.waiting import eventually

NOON = datetime(2026, 3, 2, 12, tzinfo=UTC)


class Paused(Exception):
    pass


async def list_all(client, label_ids, **options):
    ids, token = [], None
    while True:
        page = await client.list_messages(label_ids, page_token=token, **options)
        ids += page.ids
        if not (token := page.next_token):
            return ids


async def test_profile_labels_and_counts(client, mailbox, label):
    mailbox.add(b"one", [label])
    profile = await client.profile()
    assert (profile.address, profile.history_id) == ("owner@team.example", str(mailbox.history_id))
    assert {Label(label, "Press", False), Label("INBOX", "INBOX", True)} <= set(await client.labels())
    assert await client.label_count(label) == 1


async def test_a_trailing_slash_is_optional(connect, standin):
    assert (await connect(api_url=standin.api_url.rstrip("/")).profile()).address == standin.address


async def test_a_deleted_label_needs_the_operator(client, mailbox, label):
    mailbox.delete_label(label)
    for call in (client.label_count(label), client.list_messages([label])):
        with pytest.raises(NeedsOperator) as caught:
            await call
        assert caught.value.code == "label_missing"


async def test_listing_pages_by_500_and_includes_spam_and_trash(client, standin, mailbox, label):
    assert await list_all(client, [label]) == []
    ids = [mailbox.add(b"x", [label, ("INBOX", "SPAM", "TRASH")[n % 3]], NOON) for n in range(1001)]
    mailbox.add(b"unlabelled", ["INBOX"])
    standin.calls.clear()
    assert await list_all(client, [label]) == ids[::-1]
    assert len(standin.calls) == 3
    standin.quirks.empty_pages = True
    assert await list_all(client, [label]) == ids[::-1]
    assert len(standin.calls) == 3 + 5


async def test_listing_after_a_time_includes_that_time(client, mailbox, label):
    ids = [mailbox.add(b"x", [label], NOON + timedelta(hours=hours)) for hours in (-1, 0, 1)]
    assert await list_all(client, [label], after=NOON) == [ids[2], ids[1]]


@pytest.mark.parametrize("unpadded", [False, True])
async def test_fetch_returns_the_exact_bytes(client, standin, mailbox, label, unpadded):
    standin.quirks.unpadded = unpadded
    for size in (0, 1, 2, 3, 1000, 2_000_000):
        raw = random.Random(size).randbytes(size)
        message = await client.fetch(mailbox.add(raw, [label, "INBOX"], NOON))
        assert (message.raw, message.label_ids, message.received_at) == (raw, {label, "INBOX"}, NOON)


async def test_a_size_is_learnt_without_a_download(client, standin, mailbox):
    assert await client.message_size(mailbox.add(bytes(1234))) == 1234
    assert [(call.format, call.units) for call in standin.calls] == [("minimal", 20)]


async def test_a_large_message_that_compresses_well_downloads(client, standin, mailbox):
    standin.quirks.compressed = True
    raw = bytes(15_000_000)
    assert (await client.fetch(mailbox.add(raw))).raw == raw


async def test_concurrent_fetches_each_get_their_own_message(client, mailbox):
    ids = [mailbox.add(str(number).encode()) for number in range(200)]
    messages = await asyncio.gather(*map(client.fetch, ids))
    assert [int(message.raw) for message in messages] == list(range(200))


async def test_slow_fetches_are_bounded_and_leave_room_for_discovery(connect, standin, mailbox):
    client = connect(concurrency=2)
    standin.fail(Fault.HANG, method="messages.get", times=None)
    fetches = asyncio.gather(*(client.fetch(mailbox.add(b"x")) for _ in range(5)), return_exceptions=True)
    await eventually(lambda: len(standin.calls) == 2)
    await asyncio.wait_for(client.profile(), 10)
    assert [call.method for call in standin.calls] == ["messages.get", "messages.get", "getProfile"]
    client.close()
    assert all(isinstance(outcome, Transient) for outcome in await asyncio.wait_for(fetches, 10))


async def test_a_cancelled_call_frees_its_place_and_its_thread(connect, standin, mailbox):
    client, message_id, before = connect(concurrency=1), mailbox.add(b"x"), set(threading.enumerate())
    standin.fail(Fault.HANG)
    hung = asyncio.create_task(client.fetch(message_id))
    await eventually(lambda: standin.calls)
    hung.cancel()
    assert (await asyncio.wait_for(client.fetch(message_id), 10)).raw == b"x"
    client.close()
    await eventually(lambda: set(threading.enumerate()) <= before, 10)


def test_a_hung_call_does_not_keep_the_process_alive(standin, sign_in):
    standin.fail(Fault.HANG)
    script = f"""
import asyncio, pathlib, sys
from gmail_labels.client import Gmail, SignIn
async def main():
    sign_in = SignIn(pathlib.Path({str(sign_in.token_file)!r}), token_url={standin.token_url!r})
    call = asyncio.create_task(Gmail(sign_in, api_url={standin.api_url!r}).profile())
    await asyncio.to_thread(sys.stdin.read)
asyncio.run(main())
"""
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE) as process:
        while not standin.calls and process.poll() is None:
            time.sleep(0.02)
        process.stdin.close()
        assert process.wait(10) == 0


async def test_the_gate_is_asked_again_after_the_quota_wait(connect, standin, mailbox):
    events = []

    def gate():
        if "pause" in events:
            raise Paused

    client = connect(gate=gate, units_per_minute=6000)
    await client.profile()
    fetch = asyncio.create_task(client.fetch(mailbox.add(b"x"), on_start=lambda: events.append("start")))
    await asyncio.sleep(0)
    events.append("pause")
    with pytest.raises(Paused):
        await fetch
    assert (events, len(standin.calls), client.units_used()) == (["pause"], 1, 1)


async def test_a_closed_gate_stops_token_requests_too(connect, standin):
    def gate():
        raise Paused

    with pytest.raises(Paused):
        await connect(gate=gate).profile()
    assert (standin.calls, standin.token_requests) == ([], 0)


async def test_every_resend_is_metered_and_starts_once(client, standin, mailbox):
    message_id, starts = mailbox.add(b"x"), []
    standin.fail(Fault.DROPPED)
    await client.fetch(message_id, on_start=lambda: starts.append(len(standin.calls)))
    standin.accounts.expire_access_tokens()
    await client.fetch(message_id, on_start=lambda: starts.append(len(standin.calls)))
    assert [call.status for call in standin.calls] == [0, 200, 401, 200]
    assert (starts, client.units_used()) == ([0, 2], 240)


async def test_a_connection_closed_while_idle_costs_no_error(client, standin):
    await client.profile()
    standin.drop_connections()
    assert (await client.profile()).address == standin.address


async def test_calls_at_once_share_one_token_refresh(client, standin):
    await asyncio.gather(*(client.profile() for _ in range(5)))
    assert standin.token_requests == 1


async def test_a_revoked_token_is_replaced_without_a_restart(client, standin, sign_in):
    written = sign_in.token_file.read_bytes()
    await client.profile()
    standin.revoke()
    with pytest.raises(NeedsOperator, match="gmail-ingest auth") as caught:
        await client.labels()
    assert caught.value.code == "token_revoked"
    assert sign_in.token_file.read_bytes() == written
    standin.write_token(sign_in.token_file)
    assert await client.labels()


async def test_a_token_for_another_mailbox_is_refused_before_any_fetch(client, standin, sign_in, mailbox):
    client.stay_with((await client.profile()).address)
    standin.address = "other@team.example"
    standin.write_token(sign_in.token_file)
    with pytest.raises(NeedsOperator, match=r"other@team\.example") as caught:
        await client.fetch(mailbox.add(b"x"))
    assert caught.value.code == "wrong_mailbox"
    assert {call.method for call in standin.calls} == {"getProfile"}


async def test_a_missing_token_shows_at_the_first_call(connect, tmp_path):
    client = connect(SignIn(tmp_path / "absent.json"))
    with pytest.raises(NeedsOperator) as caught:
        await client.profile()
    assert caught.value.code == "token_missing"


async def test_service_account(connect, standin, tmp_path):
    key = standin.write_service_account(tmp_path / "key.json")

    async def profile_as(user):
        return await connect(SignIn(tmp_path / "absent.json", key, user, standin.token_url)).profile()

    assert (await profile_as(standin.address)).address == standin.address
    with pytest.raises(NeedsOperator, match="GMAIL_USER"):
        await profile_as("nobody@team.example")
    standin.accounts.delegated = False
    with pytest.raises(NeedsOperator, match="domain-wide delegation"):
        await profile_as(standin.address)
