"""Ingestion, Feeds and Health never say that all is well when they cannot know."""

import asyncio
import re
from contextlib import ExitStack

import pytest
from anyio.from_thread import start_blocking_portal
from playwright.sync_api import expect

from gmail_labels.standin import Fault
from tests.support.browser import follow, notice, press, refresh_now
from tests.support.ingestion import running
from tests.support.letters import NO_SENDER, numbered
from tests.support.waiting import wait_for


@pytest.fixture
def scheduled(environment):
    environment["REP_SCHEDULE"] = "0 0 1 1 *"


@pytest.fixture
def start_polling(console):
    """Returns once a cycle has been summed up."""
    tasks = []

    async def start():
        tasks.append(asyncio.create_task(console.poller.run_forever()))

    async def stop():
        console.poller.control.stop()
        await asyncio.gather(*tasks)

    def start_polling():
        console.run(start())
        wait_for(lambda: console.poller.state.feeds["rep"].last_run)

    yield start_polling
    console.run(stop())


def fill(gmail, numbers, **options):
    return [gmail.mailbox.add(numbered(n), [gmail.rep], **options) for n in numbers]


def rep_feed(console):
    return console.get("/api/ingestion/feeds")["feeds"][0]


def test_completeness_speaks_only_for_the_last_full_listing(page, console, gmail, start_polling):
    first = fill(gmail, range(5))
    start_polling()
    wait_for(lambda: rep_feed(console)["processed"] == 5)
    page.goto("/ingestion/feeds")
    verdict = page.locator("#feed-rep .verdict")
    expect(verdict).to_contain_text(re.compile("The full listing at .+ had 5 messages"))
    expect(verdict.locator(".good")).to_have_count(1)

    fill(gmail, range(5, 8))
    fill(gmail, range(8, 12), record=False)
    gmail.mailbox.delete(first[0])
    wait_for(lambda: rep_feed(console)["processed"] == 8)
    refresh_now(page)
    expect(verdict).to_contain_text("3 more came since; whether that is all is unknown")
    expect(verdict.locator(".good")).to_have_count(0)

    press(page, "Run Now")
    wait_for(lambda: rep_feed(console)["processed"] == 12)
    refresh_now(page)
    expect(verdict).to_contain_text("had 11 messages")
    expect(notice(page)).to_be_hidden()
    follow(page, "12 processed")
    expect(page).to_have_url(re.compile(r"/messages\?state=processed&feed=rep"))
    expect(page.locator("tbody tr")).to_have_count(12)


@pytest.mark.parametrize("cause", ["pause", "outage", "revoked token"])
def test_nothing_is_up_to_date_while_gmail_is_not_checked(page, console, gmail, start_polling, cause):
    start_polling()
    page.goto("/ingestion")
    expect(page.locator("#backlog")).to_contain_text("up to date")
    if cause == "pause":
        press(page, "Pause Ingestion")
    else:
        gmail.revoke() if cause == "revoked token" else gmail.fail(Fault.UNAVAILABLE, times=None)
    wait_for(lambda: not rep_feed(console)["current"])
    refresh_now(page)
    expect(page.locator("#backlog")).to_contain_text(re.compile(r"Not checked since .*\d"))
    page.goto("/ingestion/feeds")
    expect(page.locator("#feed-rep .verdict")).to_contain_text("Unknown. Not checked since")
    expect(page.locator("main .good")).to_have_count(0)
    page.goto("/ingestion/health")
    expect(page.locator("h1")).to_contain_text("Unknown" if cause == "pause" else "Warning")


def test_sentences_about_waiting_mail_stand_apart(page, console, gmail, start_polling):
    start_polling()
    wait_for(lambda: rep_feed(console)["completeness"]["listedAt"])
    console.poller.control.set_delay(10_000)
    fill(gmail, range(5))
    wait_for(lambda: rep_feed(console)["waiting"])
    page.goto("/messages?q=ferry")
    expect(page.locator("#unfetched")).to_contain_text("to be fetched. Mail that")
    page.goto("/ingestion/feeds")
    expect(page.locator("#feed-rep .verdict")).to_contain_text(re.compile(r"to be fetched\.\s+\d more came since"))


def test_health_warns_from_the_first_failed_poll(page, console, gmail, start_polling):
    gmail.fail(Fault.UNAVAILABLE, times=None)
    start_polling()
    health = console.get("/api/health")
    assert (health["status"], health["alerts"]) == ("warning", [])
    page.goto("/ingestion/health")
    expect(page.locator("#summary")).to_contain_text("Gmail could not answer")
    gmail.clear_faults()
    wait_for(lambda: console.get("/api/health")["summary"]["level"] == "ok")


def test_a_scheduled_feed_shows_its_tick_and_its_whole_run(scheduled, page, console, gmail, start_polling):
    fill(gmail, range(12))
    console.poller.control.set_delay(200)
    start_polling()
    page.goto("/ingestion")
    expect(page.locator("#backlog")).to_contain_text("12 for the next run of Representatives, at")
    expect(page.locator("#backlog")).not_to_contain_text("left")
    page.goto("/ingestion/feeds")
    expect(page.locator("#feed-rep")).to_contain_text("None recorded yet")

    press(page, "Run Now")
    ended = wait_for(lambda: (feed := rep_feed(console))["processed"] == 12 and feed["betweenRuns"] and feed)
    wait_for(lambda: rep_feed(console)["checkedAt"] > ended["checkedAt"])
    rep, newsletter = console.get("/api/ingestion/feeds")["feeds"]
    (run,) = (run for run in console.get("/api/ingestion/runs")["items"] if run["trigger"] == "manual")
    assert rep["lastRunAt"] == ended["lastRunAt"] == run["startedAt"]
    assert console.get("/api/health")["feeds"][0]["messagesLastRun"] == 12
    assert rep["lastDurationMs"] == run["durationMs"] >= 11 * 200 > newsletter["lastDurationMs"]
    page.goto("/ingestion")
    row = page.get_by_role("row").filter(has_text="Run Now")
    expect(row.locator("[data-unit=processed]")).to_have_text("12")
    expect(row).to_contain_text("Success")


def test_a_pause_on_a_standby_daemon_says_what_it_does(page, environment, start_polling):
    with start_blocking_portal() as portal, ExitStack() as stack:
        holder = stack.enter_context(portal.wrap_async_context_manager(running(environment)))
        wait_for(lambda: holder.state.feeds["rep"].last_run)
        start_polling()
        page.goto("/ingestion")
        press(page, "Pause Ingestion")
        expect(page.get_by_text("a pause here does not stop it. This one will not take over")).to_be_visible()
        expect(page.locator("#heading")).to_contain_text("Standing by")
        expect(page.locator("body")).not_to_contain_text(re.compile("Ingestion is paused|up to date"))


def test_a_run_whose_messages_all_failed_is_not_green(page, console, gmail):
    gmail.mailbox.add(NO_SENDER, [gmail.rep])
    console.poll()
    page.goto("/ingestion")
    expect(page.locator("#feeds")).to_contain_text("Messages failing")
    follow(page, "Failed")
    expect(page.locator("h1 .bad")).to_have_text("Failed")


def test_an_alert_names_its_monitor_and_hides_no_other_fault(page, console, gmail, start_polling):
    start_polling()
    gmail.revoke()
    wait_for(lambda: rep_feed(console)["error"])
    console.run(console.watch.evaluate())
    page.goto("/ingestion")
    alerts = page.locator("#alerts")
    expect(alerts).to_contain_text("Monitor token_revoked")
    expect(alerts.locator("code").first).to_contain_text("gmail-ingest")
    expect(page.locator("#problems")).to_contain_text("Google no longer accepts the token")
    follow(page, "Open Feeds")
    expect(page.locator("#feed-rep .banner")).to_contain_text("Google no longer accepts the token")
    page.goto("/ingestion/health")
    (alert,) = console.get("/api/health")["alerts"]
    expect(page.locator("tbody tr").first).to_contain_text(alert["description"])
    expect(page.locator("body")).not_to_contain_text(re.compile("<code>|`"))
