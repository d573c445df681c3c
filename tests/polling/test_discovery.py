"""Whatever gets a label is found, once."""

from datetime import UTC, datetime

import pytest

from gmail_ingest.polling import discovery
from gmail_ingest.polling.discovery import UnknownLabel
from gmail_labels.standin import Fault
from tests.support.ingestion import emails, fates, fetches, has_contacts, run_once, running, totals
from tests.support.letters import NO_SENDER, letter, numbered
from tests.support.waiting import eventually


async def test_takes_in_what_is_there_and_a_second_run_fetches_nothing(gmail, environment, sql):
    wanted = [gmail.mailbox.add(numbered(n), [gmail.rep if n % 2 else gmail.newsletter]) for n in range(6)]
    gmail.mailbox.add(letter("private@home.example"), ["INBOX"])
    assert await run_once(environment)
    assert await run_once(environment)
    assert sorted(fetches(gmail)) == sorted(wanted)
    assert await emails(sql) == {f"pat{n}@acme.example" for n in range(6)}
    assert await totals(sql, "found", "processed", "added", "duplicates") == (6, 6, 6, 0)


async def test_finds_mail_that_arrives_labelled_or_is_labelled_later(gmail, environment, sql):
    old = gmail.mailbox.add(numbered(1), ["INBOX"], datetime(2009, 1, 1, tzinfo=UTC))
    async with running(environment) as poller:
        await eventually(lambda: poller.state.feeds["rep"].last_run)
        gmail.mailbox.add(numbered(2), [gmail.newsletter])
        gmail.mailbox.label(old, gmail.rep)
        await eventually(lambda: has_contacts(sql, 2))
    assert sum(call.method == "messages.list" for call in gmail.calls) == 2


async def test_an_idle_poll_is_one_history_call(gmail, environment):
    async with running(environment) as poller:
        await eventually(lambda: poller.state.feeds["rep"].last_run)
        before = len(gmail.calls)
        await eventually(lambda: len(gmail.calls) >= before + 2)
    assert {(call.method, call.units) for call in gmail.calls[before:]} == {("history.list", 2)}


async def test_a_message_under_both_labels_is_fetched_once_and_belongs_to_both(gmail, environment, sql):
    both = gmail.mailbox.add(letter(), [gmail.rep, gmail.newsletter])
    bad = gmail.mailbox.add(NO_SENDER, [gmail.rep, gmail.newsletter])
    await run_once(environment)
    assert sorted(fetches(gmail)) == sorted([both, bad])
    assert sorted(call.message_id for call in gmail.calls if call.message_id) == sorted([both, bad])
    assert await fates(sql) == {
        (feed, gmail_id): fate
        for feed in ("rep", "newsletter")
        for gmail_id, fate in ((both, "processed"), (bad, "quarantined"))
    }
    assert await sql.fetchval("SELECT feeds FROM contacts") == ["newsletter", "rep"]
    assert await sql.fetchval("SELECT count(*) FROM dead_letters") == 1


async def test_expired_history_leads_to_a_full_listing(gmail, environment, sql):
    async with running(environment) as poller:
        await eventually(lambda: poller.state.feeds["rep"].last_run)
        gmail.mailbox.add(numbered(1), [gmail.rep], record=False)
        gmail.mailbox.add(numbered(2), ["INBOX"])
        gmail.mailbox.expire_history()
        await eventually(lambda: has_contacts(sql, 1))
        gmail.mailbox.add(numbered(3), [gmail.rep])
        await eventually(lambda: has_contacts(sql, 2))


async def test_the_timed_listing_finds_what_history_omitted(gmail, environment, sql):
    async with running(environment, RECONCILE_INTERVAL_SECONDS="1") as poller:
        await eventually(lambda: poller.state.feeds["rep"].last_run)
        gmail.mailbox.add(letter(), [gmail.rep], record=False)
        await eventually(lambda: has_contacts(sql, 1))
    assert await sql.fetchval("SELECT unannounced_in FROM ledger")


async def test_trash_is_taken_and_spam_and_drafts_are_skipped_once(gmail, environment, sql):
    ids = {name: gmail.mailbox.add(numbered(n), [gmail.rep, name]) for n, name in enumerate(("TRASH", "SPAM", "DRAFT"))}
    await run_once(environment)
    await run_once(environment)
    assert await fates(sql) == {
        ("rep", ids["TRASH"]): "processed",
        ("rep", ids["SPAM"]): "spam",
        ("rep", ids["DRAFT"]): "draft",
    }
    assert len(fetches(gmail)) == 3
    assert await totals(sql, "processed", "skipped") == (1, 2)


@pytest.mark.parametrize("in_history", [True, False])
async def test_mail_rescued_from_spam_is_taken_up_again(gmail, environment, sql, in_history):
    spam = gmail.mailbox.add(letter(), [gmail.rep, "SPAM"])
    await run_once(environment)
    gmail.mailbox.unlabel(spam, "SPAM", record=in_history)
    await run_once(environment)
    assert await emails(sql) == {"kim@acme.example"}


async def test_mail_unlabelled_before_its_turn_is_not_stored_until_labelled_again(gmail, environment, sql):
    await run_once(environment)
    message = gmail.mailbox.add(letter(), [gmail.rep])
    gmail.mailbox.unlabel(message, gmail.rep)
    await run_once(environment)
    assert await fates(sql) == {("rep", message): "unlabelled"}
    assert await sql.fetchval("SELECT count(*) FROM messages") == 0
    gmail.mailbox.label(message, gmail.rep)
    await run_once(environment)
    assert await fates(sql) == {("rep", message): "processed"}


async def test_removing_a_label_or_a_message_deletes_nothing_here(gmail, environment, sql):
    first, second = (gmail.mailbox.add(numbered(n), [gmail.rep]) for n in range(2))
    await run_once(environment)
    gmail.mailbox.unlabel(first, gmail.rep)
    gmail.mailbox.delete(second)
    await run_once(environment)
    assert await has_contacts(sql, 2)


async def test_backfill_since_spares_old_mail_but_not_mail_labelled_later(gmail, environment, sql):
    long_ago = datetime(2015, 1, 1, tzinfo=UTC)
    gmail.mailbox.add(numbered(1), [gmail.rep], long_ago)
    later = gmail.mailbox.add(numbered(2), ["INBOX"], long_ago)
    gmail.mailbox.add(numbered(3), [gmail.rep])
    await run_once(environment, BACKFILL_SINCE="2020-01-01")
    gmail.mailbox.label(later, gmail.rep)
    await run_once(environment, BACKFILL_SINCE="2020-01-01")
    assert await emails(sql) == {"pat2@acme.example", "pat3@acme.example"}


async def test_enabling_a_feed_lists_what_came_while_it_was_off(gmail, environment, sql):
    await run_once(environment, REP_ENABLED="false")
    gmail.mailbox.add(letter(), [gmail.rep])
    await run_once(environment, REP_ENABLED="false")
    assert await has_contacts(sql, 0)
    assert await sql.fetchval("SELECT count(*) FROM ingestion_runs WHERE source_id = 'rep'") == 0
    await run_once(environment)
    assert await has_contacts(sql, 1)


async def test_a_label_that_never_existed_ends_the_start_and_lists_the_labels(gmail, environment):
    with pytest.raises(UnknownLabel, match=r"REP_LABEL_ID.*Newsletters.*Representatives"):
        await run_once(environment, REP_LABEL_ID="Reps")


async def test_a_deleted_label_stops_its_own_feed_alone_and_recovers(gmail, environment, sql):
    environment["REP_LABEL_ID"] = "representatives"
    await run_once(environment)
    gmail.mailbox.delete_label(gmail.rep)
    gmail.mailbox.add(numbered(1), [gmail.newsletter])
    assert not await run_once(environment)
    assert await has_contacts(sql, 1)
    async with running(environment) as poller:
        feed = poller.state.feeds["rep"]
        await eventually(lambda: feed.last_run)
        assert (feed.last_run.status, poller.state.feeds["newsletter"].last_run.status) == ("error", "success")
        gmail.mailbox.add(numbered(2), [gmail.mailbox.create_label("Representatives")], record=False)
        await eventually(lambda: has_contacts(sql, 2))


async def test_a_stray_failure_does_not_spoil_a_poll(gmail, environment, sql):
    gmail.mailbox.add(letter(), [gmail.rep])
    gmail.fail(Fault.PRECONDITION_FAILED, method="history.list")
    gmail.fail(Fault.BACKEND_ERROR, method="messages.list")
    assert await run_once(environment, POLL_INTERVAL_SECONDS="15")
    assert await has_contacts(sql, 1)
    assert await sql.fetchval("SELECT count(*) FROM ingestion_runs WHERE status <> 'success'") == 0


async def test_the_mailbox_and_the_addresses_it_sends_as_are_no_contacts(gmail, environment, sql):
    gmail.mailbox.add(letter("Ann Ray <ann@alias.example>", to="kim@acme.example"), [gmail.rep, "SENT"])
    gmail.mailbox.add(letter("Ann Ray <ann@alias.example>", subject="From the web form"), [gmail.rep])
    gmail.mailbox.add(letter("Own Er <owner+press@team.example>", to="list@acme.example"), [gmail.rep])
    await run_once(environment)
    assert await emails(sql) == {"kim@acme.example"}  # to whom the mailbox wrote


async def test_spam_that_loses_its_label_is_not_fetched_at_every_listing(gmail, environment):
    spam = gmail.mailbox.add(letter(), [gmail.rep, "SPAM"])
    await run_once(environment)
    gmail.mailbox.unlabel(spam, gmail.rep)
    for _ in range(3):
        await run_once(environment)
    assert len(fetches(gmail)) == 2


async def test_a_second_label_that_is_taken_off_again_counts_for_nothing(gmail, environment, sql):
    message = gmail.mailbox.add(letter(), [gmail.rep])
    await run_once(environment)
    gmail.mailbox.label(message, gmail.newsletter)
    gmail.mailbox.unlabel(message, gmail.newsletter)
    await run_once(environment)
    assert await fates(sql) == {("rep", message): "processed", ("newsletter", message): "unlabelled"}


@pytest.mark.parametrize(("wrong", "right"), [("rep", "newsletter"), ("newsletter", "rep")])
async def test_new_mail_that_is_moved_before_its_turn_belongs_to_one_feed(gmail, environment, sql, wrong, right):
    await run_once(environment)
    message = gmail.mailbox.add(letter(), [getattr(gmail, wrong)])
    gmail.mailbox.label(message, getattr(gmail, right))
    gmail.mailbox.unlabel(message, getattr(gmail, wrong))
    await run_once(environment)
    assert await fates(sql) == {(right, message): "processed", (wrong, message): "unlabelled"}


async def test_a_second_label_that_is_taken_off_many_counts_for_nothing(gmail, environment, sql, monkeypatch):
    monkeypatch.setattr(discovery, "FEW", 1)
    messages = [gmail.mailbox.add(numbered(n), [gmail.rep]) for n in range(2)]
    await run_once(environment)
    for message in messages:
        gmail.mailbox.label(message, gmail.newsletter)
        gmail.mailbox.unlabel(message, gmail.newsletter)
    await run_once(environment)
    assert [(await fates(sql))["newsletter", message] for message in messages] == ["unlabelled"] * 2


@pytest.mark.parametrize(
    ("fault", "times", "fate"),
    [
        (Fault.BACKEND_ERROR, 1, "unlabelled"),
        (Fault.TOO_MANY_CONCURRENT, 1, "unlabelled"),
        (Fault.BACKEND_ERROR, None, "processed"),
    ],
)
async def test_a_second_label_is_taken_unchecked_only_if_gmail_withholds_that_message_alone(
    gmail, environment, sql, fault, times, fate
):
    message, _ = (gmail.mailbox.add(numbered(n), [gmail.rep]) for n in range(2))
    await run_once(environment)
    gmail.mailbox.label(message, gmail.newsletter)
    gmail.mailbox.unlabel(message, gmail.newsletter)
    gmail.fail(fault, message_id=message, times=times)
    async with running(environment):

        async def is_settled():
            return (await fates(sql)).get(("newsletter", message), "waiting") != "waiting"

        await eventually(is_settled)
    assert (await fates(sql))["newsletter", message] == fate
