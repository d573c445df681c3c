"""Retry and discard do what the page said, and say what they did."""

import asyncio
import re
from datetime import timedelta

import pytest
from playwright.sync_api import expect

from gmail_ingest.base import clock
from gmail_ingest.ingest import retry
from gmail_ingest.web.pages import dlq_pages
from gmail_labels.standin import Fault
from tests.support.browser import PHONE, button, follow, notice, press, refresh_now
from tests.support.letters import NO_SENDER, numbered


@pytest.fixture
def environment(environment):
    environment["RETRY_MAX_ATTEMPTS"] = "1"
    return environment


@pytest.fixture(autouse=True)
def patient_notice(monkeypatch):
    monkeypatch.setattr(dlq_pages, "QUICK_RETRY_SECONDS", 15)


def unreadable(*numbers):
    return [NO_SENDER + b"%d" % number for number in numbers]


def quarantined(console):
    return [letter["id"] for letter in console.get("/api/dlq")["items"]]


def test_discard_all_names_its_count_and_leaves_what_came_later(page, console):
    console.take_in(*unreadable(1, 2), imported=True)
    page.goto("/admin/dlq?reason=no_sender")
    console.take_in(*unreadable(3))
    press(page, "Discard all 2…")
    expect(page.get_by_role("heading", name="Discard 2 dead letters?")).to_be_visible()
    expect(page.locator("form.dialog")).to_contain_text("2 messages came from imported files")
    expect(page.locator("form.dialog")).not_to_contain_text("Gmail")
    console.take_in(*unreadable(4))
    button(page, "Discard 2").dblclick()
    expect(notice(page)).to_have_text("Discarded 2 dead letters.")
    expect(page).to_have_url("/admin/dlq?reason=no_sender")
    assert quarantined(console) == [4, 3]


def test_a_stale_tick_does_not_refuse_the_rest_and_a_failed_retry_is_not_green(open_tab, console):
    console.take_in(*unreadable(1, 2, 3))
    page = open_tab(**PHONE)
    page.goto("/admin/dlq")
    box = page.get_by_label("Select dead letter 1")
    assert min(box.locator("..").bounding_box()[side] for side in ("width", "height")) >= 44
    page.get_by_label("Select all on this page").tap()
    expect(page.get_by_text("3 selected")).to_be_visible()
    box.press("Enter")
    console.api.post("/api/dlq/2/discard")
    press(page, "Retry selected")
    expect(notice(page)).to_have_text("Retried: 2 failed again. 1 more had left the queue already.")
    expect(notice(page)).not_to_have_class(re.compile("good"))
    assert [letter["attempts"] for letter in console.get("/api/dlq")["items"]] == [2, 2]
    expect(page.locator("[data-tick]:checked")).to_have_count(0)


def test_a_discard_is_dated_when_it_happened(page, console, gmail, monkeypatch):
    gmail.mailbox.add(NO_SENDER, [gmail.rep])
    console.poll()
    later = clock.now() + timedelta(days=3)
    monkeypatch.setattr(clock, "now", lambda: later)
    page.goto("/admin/dlq/1")
    press(page, "Discard…")
    follow(page, "Cancel")
    expect(page).to_have_url("/admin/dlq/1")
    press(page, "Discard…")
    expect(page.locator("form.dialog")).to_contain_text("1 message came from Gmail")
    press(page, "Discard 1")
    expect(notice(page)).to_have_text("Discarded 1 dead letter.")
    page.goto("/admin/dlq/1")
    expect(page.get_by_text("It was discarded.")).to_be_visible()
    follow(page, "Open the message")
    expect(page.locator("#fate time").first).to_have_attribute("datetime", later.isoformat("T", "seconds"))


def test_a_letter_that_is_fetched_again_keeps_its_id_and_its_page(page, console, gmail):
    gmail.mailbox.add(numbered(1), [gmail.rep])
    console.poll()
    bad = gmail.mailbox.add(numbered(2), [gmail.rep])
    gmail.fail(Fault.BACKEND_ERROR, method="messages.get", message_id=bad, times=None)
    console.poll()
    (number,) = quarantined(console)
    page.goto(f"/admin/dlq/{number}")
    press(page, "Retry")
    expect(page.get_by_text("It is in the queue, to be fetched again.")).to_be_visible()
    console.poll()
    assert quarantined(console) == [number]
    refresh_now(page)
    press(page, "Retry")
    expect(page.get_by_text("It is in the queue, to be fetched again.")).to_be_visible()
    gmail.clear_faults()
    console.poll()
    refresh_now(page)
    expect(page.get_by_text("It was processed.")).to_be_visible()
    expect(page).to_have_url(f"/admin/dlq/{number}")
    assert console.get(f"/api/messages/{bad}")["message"]["id"] == number


def test_a_long_retry_shows_its_progress_and_then_its_outcome(page, console, monkeypatch):
    console.take_in(*unreadable(1, 2, 3))
    turns, store = asyncio.Semaphore(1), retry.store_arrivals

    async def held(*arguments, **options):
        await turns.acquire()
        return await store(*arguments, **options)

    async def let_go():
        turns.release()
        turns.release()

    monkeypatch.setattr(retry, "store_arrivals", held)
    monkeypatch.setattr(dlq_pages, "QUICK_RETRY_SECONDS", 0)
    page.goto("/admin/dlq")
    press(page, "Retry all 3")
    expect(notice(page)).to_contain_text("Retrying 3 dead letters.")
    expect(page.locator("#retry")).to_contain_text("1 of 3 done")
    console.run(let_go())
    expect(page.locator("#retry")).to_contain_text("Retried: 3 failed again.")
    expect(notice(page)).to_have_count(0)
