"""Each kind of error meets its own remedy."""

import sys
from datetime import timedelta

import pytest

from gmail_ingest.ingest.retry import retry_dead_letters
from gmail_ingest.ingest.workers.pool import Parsers
from gmail_ingest.polling import fetch, problems
from gmail_ingest.store.ledger import mailbox_lock
from gmail_labels.standin import Fault
from tests.support.ingestion import fates, fetches, has_contacts, run_once, running, totals
from tests.support.letters import NO_SENDER, letter, numbered
from tests.support.waiting import eventually


async def test_unreadable_mail_is_quarantined_whole_while_the_rest_flows(gmail, environment, sql):
    for raw in (numbered(1), NO_SENDER, numbered(2)):
        gmail.mailbox.add(raw, [gmail.rep])
    assert await run_once(environment)
    assert await has_contacts(sql, 2)
    assert tuple(await sql.fetchrow("SELECT reason_code, raw_payload FROM dead_letters")) == ("no_sender", NO_SENDER)
    assert await totals(sql, "processed", "failed", "quarantined") == (2, 1, 1)


async def test_a_message_that_fails_while_others_succeed_is_quarantined_and_can_be_retried(gmail, environment, sql):
    gmail.mailbox.add(numbered(1), [gmail.rep])
    bad = gmail.mailbox.add(numbered(2), [gmail.rep])
    gmail.fail(Fault.BACKEND_ERROR, method="messages.get", message_id=bad, times=None)
    async with running(environment, RETRY_MAX_ATTEMPTS="2") as poller:
        await eventually(lambda: has_contacts(sql, 1))
        letter = await eventually(lambda: sql.fetchrow("SELECT * FROM dead_letters"))
        assert (letter["reason_code"], letter["attempts"], letter["gmail_id"]) == ("fetch_failed", 2, bad)
        gmail.clear_faults()
        with Parsers("US") as parsers:
            assert (await retry_dead_letters(poller.database, parsers, [letter["id"]])).queued == 1
        await eventually(lambda: has_contacts(sql, 2))
    assert await sql.fetchval("SELECT count(*) FROM dead_letters") == 0


@pytest.mark.parametrize("fault", [Fault.UNAVAILABLE, Fault.RATE_LIMIT, Fault.INSUFFICIENT_SCOPE])
async def test_an_outage_uses_up_no_attempts(gmail, environment, sql, fault):
    gmail.mailbox.add(numbered(1), [gmail.rep])
    await run_once(environment)
    gmail.mailbox.add(numbered(2), [gmail.rep])
    gmail.fail(fault, method="messages.get", times=None)
    async with running(environment, RETRY_MAX_ATTEMPTS="1"):
        await eventually(lambda: sql.fetchval("SELECT max(failures) >= 2 FROM ledger"))
        gmail.clear_faults()
        await eventually(lambda: has_contacts(sql, 2))
    assert await sql.fetchval("SELECT max(attempts) FROM ledger") == 0


async def test_throttling_holds_every_call_back_until_the_time_given(gmail, environment, sql):
    gmail.mailbox.add(letter(), [gmail.rep])
    gmail.fail(Fault.RETRY_AFTER_429, method="messages.get", retry_after=2.5)
    async with running(environment):
        await eventually(lambda: has_contacts(sql, 1))
    refused = next(call.at for call in gmail.calls if call.status == 429)
    assert not [call for call in gmail.calls if refused + 0.5 < call.at < refused + 2.4]


async def test_a_vanished_message_is_looked_for_twice_and_then_skipped(gmail, environment, sql):
    await run_once(environment)
    gone = gmail.mailbox.add(letter(), [gmail.rep])
    gmail.mailbox.delete(gone)
    async with running(environment):
        await eventually(lambda: sql.fetchval("SELECT skip_reason FROM ledger"))
    assert await fates(sql) == {("rep", gone): "gone"}
    assert [call.status for call in gmail.calls if call.message_id == gone] == [404, 404]


async def test_a_revoked_token_is_an_error_with_its_remedy_until_it_is_replaced(gmail, environment, sql, tmp_path):
    async with running(environment) as poller:
        feed = poller.state.feeds["rep"]
        await eventually(lambda: feed.last_run)
        gmail.revoke()
        gmail.mailbox.add(letter(), [gmail.rep])
        await eventually(lambda: feed.last_run.status == "error")
        assert "gmail-ingest auth" in feed.last_run.error
        gmail.write_token(tmp_path / "token.json")
        await eventually(lambda: has_contacts(sql, 1))
        await eventually(lambda: feed.last_run.status == "success")


async def test_run_once_fails_when_a_feed_is_in_error(gmail, environment):
    gmail.revoke()
    assert not await run_once(environment)


@pytest.mark.parametrize(("harmless_bytes", "fate"), [(10, "quarantined"), (10_000, "processed")])
async def test_only_a_large_message_is_blamed_for_dead_daemons(
    gmail, environment, sql, monkeypatch, harmless_bytes, fate
):
    monkeypatch.setattr(fetch, "_HARMLESS_BYTES", harmless_bytes)
    message = gmail.mailbox.add(letter(), [gmail.rep])
    await run_once(environment, REP_SCHEDULE="0 0 1 1 *")
    await sql.execute("UPDATE ledger SET unfinished = 4")
    await run_once(environment)
    assert await fates(sql) == {("rep", message): fate}


async def test_a_second_daemon_stands_by_and_takes_over(gmail, environment, sql):
    first = running(environment)
    holder = await first.__aenter__()
    await eventually(lambda: holder.state.feeds["rep"].last_run)
    async with running(environment) as second:
        await eventually(lambda: second.state.feeds["rep"].last_run)
        assert second.state.feeds["rep"].last_run.status == "locked"
        assert (await second.feed_statuses())[0].lock_expires_at
        gmail.mailbox.add(numbered(1), [gmail.rep])
        await eventually(lambda: has_contacts(sql, 1))
        await first.__aexit__(None, None, None)
        gmail.mailbox.add(numbered(2), [gmail.rep])
        await eventually(lambda: has_contacts(sql, 2))
    assert len(fetches(gmail)) == 2


async def test_run_once_fails_when_no_fetch_succeeds(gmail, environment, monkeypatch):
    monkeypatch.setattr(problems, "_FIRST_BACKOFF_SECONDS", 0.05)
    gmail.mailbox.add(letter(), [gmail.rep])
    gmail.fail(Fault.UNAVAILABLE, method="messages.get", times=None)
    assert not await run_once(environment)


async def test_a_parser_that_cannot_start_is_no_messages_fault(gmail, environment, sql, monkeypatch):
    monkeypatch.setattr(problems, "_FIRST_BACKOFF_SECONDS", 0.05)
    monkeypatch.setattr(sys, "executable", "/no/such/python")
    message = gmail.mailbox.add(letter(), [gmail.rep])
    assert not await run_once(environment, RETRY_MAX_ATTEMPTS="1")
    assert await fates(sql) == {("rep", message): "waiting"}


async def test_a_holder_that_shows_no_life_loses_the_lock(database, monkeypatch):
    frozen, standby = mailbox_lock.MailboxLock(database), mailbox_lock.MailboxLock(database)
    monkeypatch.setattr(mailbox_lock, "EXPIRY", timedelta(seconds=2))  # sooner than its next heartbeat
    assert await frozen.acquire(1)
    assert not await standby.acquire(1)
    await eventually(lambda: standby.acquire(1))
    await eventually(lambda: not frozen.held)
    for lock in (frozen, standby):
        lock.release()
