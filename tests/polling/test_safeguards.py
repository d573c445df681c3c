"""Another account's token, a wrong clock, large messages, and what is kept of mail that is not taken."""

import asyncio
from datetime import UTC, datetime, timedelta

import pytest
import time_machine

from gmail_ingest.base.sources import Source
from gmail_ingest.polling.fetch import Fetch
from gmail_labels import transport
from gmail_labels.refusals import classify
from gmail_labels.standin import Fault
from tests.support.ingestion import emails, fetches, has_contacts, run_once, running
from tests.support.letters import letter, numbered
from tests.support.waiting import eventually

DAY = timedelta(days=1)


@pytest.mark.parametrize("change", [("switch", "Other@Team.example"), ("remove", "--yes", "owner@team.example")])
async def test_another_accounts_token_is_refused_until_the_change_is_meant(gmail, program, sql, change):
    program.run("run", "--once")
    gmail.address = "other@team.example"
    gmail.mailbox.add(letter(), [gmail.rep])
    for command in (("run", "--once"), ("run",)):
        refusal = program.run(*command, status=2, process=command == ("run",)).stderr
        assert "belongs to owner@team.example" in refusal
    assert "mailboxes switch other@team.example" in program.run("doctor", status=1).stdout
    assert (fetches(gmail), await sql.fetchval("SELECT count(*) FROM mailboxes")) == ([], 1)
    program.run("mailboxes", *change)
    program.run("run", "--once")
    assert await emails(sql) == {"kim@acme.example"}


async def test_mail_found_while_the_clock_was_fast_does_not_wait_for_tomorrow(gmail, environment, sql):
    for number in range(4):
        gmail.mailbox.add(numbered(number), [gmail.rep])
    gmail.fail(Fault.NOT_FOUND, method="messages.get")
    with time_machine.travel(datetime.now(UTC) + DAY):
        async with running(environment, delay_ms=300_000):
            await eventually(lambda: sql.fetchval("SELECT sum(failures) FROM ledger"))
    assert await run_once(environment)
    assert await has_contacts(sql, 4)
    assert await sql.fetchval("SELECT bool_and(discovered_at <= settled_at) FROM ledger")


async def test_a_schedule_follows_a_clock_that_is_put_back(gmail, environment):
    with time_machine.travel(datetime.now(UTC) + DAY):
        await run_once(environment, REP_SCHEDULE="0 * * * *")
    async with running(environment, REP_SCHEDULE="0 * * * *") as poller:
        tick = await eventually(lambda: poller.state.feeds["rep"].next_tick)
    assert tick <= datetime.now(UTC) + timedelta(hours=1)


def test_a_slow_clock_does_not_lengthen_the_wait_that_gmail_asks_for():
    body = b'{"error": {"message": "User-rate limit exceeded.  Retry after 2040-01-01T00:15:00.000Z"}}'
    assert classify("messages.get", 429, {"date": "Sun, 01 Jan 2040 00:00:00 GMT"}, body).retry_after == 900


async def test_run_now_ends_the_wait_for_a_retry(gmail, environment, sql):
    gmail.mailbox.add(letter(), [gmail.rep])
    await run_once(environment, REP_SCHEDULE="0 0 1 1 *")
    await sql.execute("UPDATE ledger SET failures = 12, due_at = now() + interval '50 minutes'")
    async with running(environment) as poller:
        await eventually(lambda: poller.state.feeds["rep"].last_run)
        assert not fetches(gmail)
        poller.run_now(Source.REP)
        await eventually(lambda: has_contacts(sql, 1))


@pytest.mark.parametrize("compressed", [False, True])
async def test_large_messages_are_held_one_at_a_time(gmail, environment, sql, monkeypatch, compressed):
    monkeypatch.setattr(transport, "LARGE_REPLY", 50_000)
    gmail.quirks.compressed = compressed
    held, most, take_in = set(), [], Fetch._take_in

    async def slowly(fetch, message):
        held.add(message.id)
        await asyncio.sleep(0.1)
        await take_in(fetch, message)
        most.append(len(held))
        held.remove(message.id)

    monkeypatch.setattr(Fetch, "_take_in", slowly)
    for number in range(5):
        gmail.mailbox.add(numbered(number) + b"Many words.\n" * 20_000, [gmail.rep])
    assert await run_once(environment)
    assert most == [1] * 5


async def test_a_damaged_message_under_both_labels_gives_its_sender_both_feeds(gmail, environment, sql):
    nested = b"".join(b"Content-Type: multipart/mixed; boundary=b%d\n\n--b%d\n" % (n, n) for n in range(200))
    gmail.mailbox.add(b"From: Kim Lee <kim@acme.example>\n" + nested, [gmail.rep, gmail.newsletter])
    await run_once(environment)
    assert await sql.fetchval("SELECT feeds FROM contacts") == ["newsletter", "rep"]
    assert [row["attempts"] for row in await sql.fetch("SELECT attempts FROM dead_letters")] == [1]
    assert len(fetches(gmail)) == 1


async def test_skipped_mail_keeps_its_heading_unless_it_names_an_erased_person(gmail, environment, sql, program):
    program.run("contacts", "erase", "--yes", "pat1@acme.example")
    received = datetime(2024, 3, 5, tzinfo=UTC)
    spam = gmail.mailbox.add(letter(subject="Grüße"), [gmail.rep, "SPAM"], received)
    gmail.mailbox.add(numbered(1), [gmail.rep, "SPAM"], received)
    await run_once(environment)
    headings = "SELECT sender, sender_name, subject, received_at FROM ledger ORDER BY gmail_id"
    assert list(map(tuple, await sql.fetch(headings))) == [
        ("kim@acme.example", "Kim Lee", "Grüße", received),
        (None, None, None, received),
    ]
    gmail.mailbox.unlabel(spam, "SPAM")
    await run_once(environment)
    assert tuple(await sql.fetchrow(headings)) == (None,) * 4


async def test_status_says_when_the_download_allowance_is_why_mail_waits(gmail, environment, program, sql):
    await run_once(environment, NEWSLETTER_ENABLED="false")
    await sql.execute("UPDATE ingestion_runs SET fetched_bytes = 2000000000")
    gmail.mailbox.add(letter(), [gmail.newsletter], record=False)
    program.start()
    await eventually(lambda: "its share of Gmail's daily download allowance" in program.run("status").stdout)
    assert not fetches(gmail)
