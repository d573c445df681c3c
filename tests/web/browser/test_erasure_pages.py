"""Erasing and forgetting in a browser, and the routes behind those pages."""

import asyncio

from playwright.sync_api import expect

from gmail_ingest.ingest.erasing.scan import Scan
from gmail_ingest.web.pages import erase_pages
from tests.support import curating
from tests.support.browser import button, follow, notice, press, refresh_now
from tests.support.letters import letter, signed

KIM = "kim@acme.example"
BO = "Bo Chen <bo@globex.example>"
MAIL = (signed(), letter(BO, "Yes.\n\n> Ask Kim Lee"), letter("Kim Lee <kim@home.example>"))


def listed(console):
    return {contact["email"]: contact["id"] for contact in console.get("/api/contacts")["items"]}


def test_erase_shows_what_goes_and_again_when_that_changes(page, console):
    console.take_in(*MAIL)
    page.goto(f"/contacts/{listed(console)[KIM]}/erase")
    expect(page.locator("#goes")).to_contain_text("1 own message:", timeout=20_000)
    follow(page, "Same person: erase too")
    expect(page.locator("#goes")).to_contain_text("2 own messages:")
    console.take_in(letter(BO, subject="About Kim Lee"))
    press(page, "Erase for good")
    expect(page.get_by_text("has changed since it was shown")).to_be_visible()
    expect(page.locator("#goes")).to_contain_text("2 other messages:")
    assert len(listed(console)) == 3
    button(page, "Erase for good").dblclick()
    expect(page.get_by_text("The contact is erased: the text of 2 own messages is gone")).to_be_visible()
    assert list(listed(console)) == ["bo@globex.example"]


def test_a_long_scan_shows_progress_and_a_second_tab_gets_no_error(page, open_tab, console, monkeypatch):
    console.take_in(*MAIL)
    go_on, go_through = asyncio.Event(), Scan._go_through

    async def held(*arguments):
        await go_on.wait()
        await go_through(*arguments)

    async def hold(is_held):
        go_on.clear() if is_held else go_on.set()

    monkeypatch.setattr(Scan, "_go_through", held)
    monkeypatch.setattr(erase_pages, "_SECONDS_WITHOUT_PROGRESS", 0.5)
    page.goto(address := f"/contacts/{listed(console)[KIM]}/erase")
    expect(page.get_by_text("0 of 3 messages read")).to_be_visible()
    console.run(hold(False))
    expect(button(page, "Erase for good")).to_be_visible(timeout=20_000)
    (other := open_tab()).goto(address)
    expect(button(other, "Erase for good")).to_be_visible()
    console.run(hold(True))
    press(page, "Erase for good")
    expect(page.get_by_role("heading", name="Erasing…")).to_be_visible()
    console.run(hold(False))
    refresh_now(page)
    expect(page.get_by_text("The contact is erased: the text of 1 own message is gone")).to_be_visible()
    press(other, "Erase for good")
    expect(notice(other)).to_contain_text("erased already")


def test_forget_names_who_goes_and_who_stays(page, console):
    (outcome,) = console.take_in(letter(BO, "Contacts:\n\nAna Ruiz\nEditor\nana@news.example"))
    page.goto(f"/messages/{outcome.message_id}/forget")
    expect(page.locator("#goes")).to_contain_text("ana@news.example")
    console.run(curating.edit(console.database, "ana@news.example", note=["Met her"]))
    press(page, "Forget for good")
    expect(notice(page)).to_contain_text("has changed since it was shown")
    expect(page.locator("#stays")).to_contain_text("ana@news.example, because the team has edited it")
    button(page, "Forget for good").dblclick()
    expect(notice(page)).to_contain_text("forgotten, with 1 contact known from it alone")
    assert list(listed(console)) == ["ana@news.example"]


def test_the_api_acts_on_the_preview_that_it_gave(console):
    console.take_in(*MAIL)
    post, person = console.api.post, {"emails": [KIM]}
    assert post("/api/erasures/preview", json={"emails": ["@acme.example"]}).status_code == 422
    shown = post("/api/erasures/preview", json=person, timeout=30).json()
    assert (shown["ownMessages"], shown["duplicates"][0]["email"]) == (1, "kim@home.example")
    (outcome,) = console.take_in(letter("cy@x.example", subject="About Kim Lee"))
    assert post("/api/erasures", json=person | {"token": shown["token"]}).status_code == 409
    shown = post("/api/erasures/preview", json=person).json()
    assert post("/api/erasures", json=person | {"token": shown["token"]}).json() == shown
    message = f"/api/messages/{outcome.message_id}"
    assert console.get(message)["message"]["subject"] == "About [erased]"
    assert console.api.delete(message, params={"token": "old"}).status_code == 409
    token = console.get(f"{message}/forget")["token"]
    assert console.api.delete(message, params={"token": token}).json()["contactsRemoved"] == 1
