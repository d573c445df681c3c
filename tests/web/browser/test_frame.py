"""What the frame gives every page."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from gmail_ingest.base.errors import DatabaseAway
from gmail_ingest.store import users
from tests.support.browser import PHONE, button, follow, notice, press, refresh_now
from tests.support.letters import letter, numbered, signed
from tests.support.waiting import wait_for

SELECT_RESULTS = "getSelection().selectAllChildren(document.querySelector('tbody'))"


def test_typing_and_exporting_at_once_gives_what_was_typed(page, console):
    console.take_in(*map(numbered, range(3)), letter("Kim Lee <kim@acme.example>"))
    page.goto("/contacts")
    page.evaluate("""() => {
        const box = document.querySelector("[name=q]");
        window.typeAndExport = () => {
            box.value = "kim";
            box.dispatchEvent(new Event("input", {bubbles: true}));
            document.querySelector("button[value=vcard]").click();
        };
    }""")
    with page.expect_download() as download:
        page.evaluate("typeAndExport()")
    assert re.findall("FN:(.*)", Path(download.value.path()).read_text()) == ["Kim Lee"]
    expect(page).to_have_url("/contacts?q=kim")
    expect(page.locator("tbody tr")).to_have_count(1)


def test_neither_selected_text_nor_a_focused_link_freezes_a_list(page, console):
    console.take_in(*map(numbered, range(3)))
    page.goto("/messages")
    page.get_by_label("Search messages").fill("pat1")
    page.get_by_role("link", name="Letter 2").focus()
    page.evaluate(SELECT_RESULTS)
    expect(page.locator("tbody a.lead")).to_have_text(["Letter 1"])
    assert page.evaluate("document.activeElement !== document.body")


def test_paging_and_going_back_keep_the_search_and_the_focus(page, console):
    console.take_in(*map(numbered, range(52)), letter(subject="Other"))
    page.goto("/messages")
    page.keyboard.type("/letter")
    expect(page.locator("tbody a.lead").first).to_have_text("Letter 51")
    page.get_by_role("link", name="Older").press("Enter")
    expect(page.locator("tbody a.lead")).to_have_text(["Letter 1", "Letter 0"])
    assert page.evaluate("document.activeElement.matches('.pager')")
    follow(page, "Letter 0")
    follow(page, "Forget…")
    follow(page, "Cancel")
    page.locator("a.back").click()
    expect(page).to_have_url(re.compile(r"/messages\?q=letter&cursor="))
    expect(page.get_by_role("link", name="Letter 0")).to_be_focused()
    follow(page, "Newest")
    expect(page.locator("tbody tr")).to_have_count(50)
    page.get_by_label("Search messages").fill("other")
    expect(page.locator("tbody tr")).to_have_count(1)
    page.go_back()
    expect(page.locator("tbody tr")).to_have_count(2)
    expect(page.get_by_label("Search messages")).to_have_value("letter")


def test_offline_a_page_says_so_and_then_catches_up(page, console):
    console.take_in(*map(numbered, range(2)))
    page.goto("/messages")
    console.stop()
    page.get_by_label("Search messages").fill("pat0")
    expect(page.get_by_text("The daemon does not answer.")).to_be_visible()
    console.start()
    expect(page.locator("tbody a.lead")).to_have_text(["Letter 0"])
    expect(page.get_by_text("The daemon does not answer.")).to_be_hidden()


def test_pause_keeps_the_address_and_the_focus_and_a_slow_double_click_does_not_resume(page, console):
    page.goto("/ingestion?period=30d")
    button(page, "Pause Ingestion").hover()
    page.mouse.down()
    page.mouse.up()
    expect(button(page, "Resume Ingestion")).to_be_focused()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    page.reload()
    expect(page).to_have_url("/ingestion?period=30d")
    assert console.poller.control.paused


@pytest.mark.parametrize("scripts", [True, False])
def test_a_double_click_acts_once_and_going_back_never_resubmits(open_tab, console, scripts):
    page = open_tab(java_script_enabled=scripts)
    page.goto("/admin/users")
    page.get_by_label("Name").fill("kim")
    button(page, "Add user").dblclick()
    token = page.get_by_label("Their token").input_value()
    assert console.api.get("/api/me", headers={"Authorization": f"Bearer {token}"}).json()["name"] == "kim"
    follow(page, "Done")
    assert page.go_back().request.method == "GET"
    page.goto("/admin/users/remove?name=kim")
    button(page, "Remove").dblclick()
    expect(notice(page)).to_have_text("Removed kim.")


def test_a_refused_form_keeps_what_was_typed(page):
    page.goto("/admin/users")
    page.get_by_label("Name").fill("Admin")
    press(page, "Add user")
    expect(notice(page)).to_contain_text("belongs to ADMIN_TOKEN")
    expect(page.get_by_label("Name")).to_have_value("Admin")
    press(page, "Dismiss")
    expect(notice(page)).to_have_count(0)


def test_an_ended_sign_in_says_what_was_not_done(page, console):
    console.take_in(letter())
    page.goto("/ingestion?period=30d")
    page.context.clear_cookies()
    press(page, "Pause Ingestion")
    expect(page.get_by_role("alert")).to_contain_text("was not done")
    page.get_by_label("Token").fill(console.token)
    page.keyboard.press("Enter")
    expect(page).to_have_url("/ingestion?period=30d")
    expect(notice(page)).to_contain_text("was not done")
    assert not console.poller.control.paused

    page.goto("/contacts?q=kim")
    page.context.clear_cookies()
    refresh_now(page)
    expect(page.get_by_role("link", name="Sign in again")).to_be_visible()
    page.evaluate("document.querySelector('button[value=vcard]').click()")
    expect(page.get_by_role("alert")).to_contain_text("was not done")


def test_banners_stay_true_on_a_page_that_does_not_refresh(page, console):
    page.goto("/messages")
    console.api.post("/api/ingestion/control", json={"action": "pause"})
    expect(page.locator("#banners")).to_contain_text("Ingestion is paused")
    console.poller.state.standing_by = True
    refresh_now(page)
    expect(page.locator("#banners")).to_contain_text("a pause here does not stop it")
    expect(page.locator("#banners")).not_to_contain_text("Ingestion is paused")


def test_pages_offer_only_what_the_role_may_do(open_tab, console):
    console.take_in(letter(subject="A private matter"))
    page = open_tab(console.add_user("vi", "viewer"), **PHONE)
    page.goto("/contacts")
    expect(page.get_by_role("link", name=re.compile("Messages|Operations"))).to_have_count(0)
    follow(page, "Kim Lee")
    expect(page.get_by_role("heading", name="Kim Lee")).to_be_visible()
    expect(page.locator("main form[method=post], main a[href^='/messages'], main a[href$=edit]")).to_have_count(0)
    assert "private matter" not in page.content()
    console.api.delete("/api/users/vi")
    page.reload()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()


def test_the_page_that_says_the_database_is_away_gives_way_when_it_is_back(open_tab, console, monkeypatch):
    async def away(*_):
        raise DatabaseAway("The database is away.")

    page = open_tab(console.add_user("ed", "editor"))
    with monkeypatch.context() as patch:
        patch.setattr(users, "with_token_hash", away)
        assert page.goto("/messages?q=kim").status == 503
    expect(page.get_by_label("Search messages")).to_have_value("kim")


def test_what_is_typed_before_the_scripts_have_come_is_kept_and_searched_for(console, page):
    console.take_in(signed(), numbered(1))
    held = []
    page.route("**/static/query.js", lambda route: held.append(route))
    page.goto("/contacts", wait_until="commit")
    (search := page.get_by_role("searchbox")).fill("kim")
    wait_for(lambda: page.wait_for_timeout(10) or held)
    held[0].continue_()
    expect(page.get_by_text("pat1@acme.example")).to_have_count(0)
    expect(page.get_by_text("kim@acme.example")).to_be_visible()
    expect(search).to_have_value("kim")


def test_the_header_fits_a_narrow_phone_whatever_the_name(open_tab, console):
    page = open_tab(console.add_user("Alexandra Richardson", "editor"), **PHONE)
    for width in (320, 360):
        page.set_viewport_size({"width": width, "height": 700})
        page.goto("/contacts")
        assert page.evaluate("document.documentElement.scrollWidth") == width
        assert button(page, "Sign out").bounding_box()["y"] < page.locator(".brand").bounding_box()["y"] + 10
