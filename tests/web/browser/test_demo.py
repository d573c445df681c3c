"""The main flows in a real browser, against the demo."""

import re
import threading
from datetime import timedelta
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from playwright.sync_api import expect

from gmail_ingest.base import clock
from gmail_ingest.store.overview.activity import ACTIVITY_TYPES
from tests.support.browser import follow, needs_chromium, press, tab
from tests.support.program import Program
from tests.support.waiting import wait_for
from tests.web.serving import PAGES

pytestmark = needs_chromium


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    environment = {"ADMIN_LISTEN": "127.0.0.1:0", "ADMIN_TOKEN": "a+b&c", "STATE_DIRECTORY": str(folder)}
    with Program(environment, folder) as program:
        daemon = program.start("demo")
        daemon.get("/api/ingestion/control")  # By its answer the link has been printed.
        daemon.link = re.search(r"http\S+/sign-in\S+", daemon.log.read_text())[0]
        yield daemon


@pytest.fixture
def page(browser, demo):
    with tab(browser, base_url=demo.url, timezone_id="Asia/Kolkata") as opened:
        opened.goto(demo.link)
        yield opened


@pytest.fixture
def other_port(demo, tmp_path):
    """Of another site, which links and posts to the console."""
    form = f'<form method="post" action="{demo.url}/ingestion/control"><button name="action" value="pause">Go'
    (tmp_path / "index.html").write_text(f'<a href="{demo.link}">Console</a>{form}</button></form>')
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever).start()
        yield server.server_port
        server.shutdown()


def test_the_link_works_from_another_site_which_cannot_post(browser, demo, other_port):
    with tab(browser) as page:
        page.goto(f"http://localhost:{other_port}/")
        follow(page, "Console")
        expect(page).to_have_url(re.compile(f"{demo.url}/(?!sign-in)"))
        assert page.evaluate("document.cookie") == ""
        page.goto(f"http://127.0.0.1:{other_port}/")
        press(page, "Go")
        expect(page.get_by_text("came from another site")).to_be_visible()
    assert not demo.get("/api/ingestion/control")["paused"]


def test_the_demo_has_every_kind_of_change_and_a_link_for_each_role(browser, demo):
    wait_for(lambda: demo.get("/api/publications", silent=True)["items"])
    week = demo.get("/api/activity", since=(clock.now() - timedelta(7)).isoformat(), limit=500)["items"]
    assert {item["type"] for item in week} == set(ACTIVITY_TYPES)
    assert demo.get("/api/contacts", q="joel@")["items"][0]["organizationLearnt"]
    assert demo.get("/api/publications", q="cole")["items"][0]["name"] == "Cole for Mayor"
    for link, name in zip(re.findall(r"http\S+/sign-in\S+", demo.log.read_text())[1:], ("Ana", "Ben"), strict=True):
        with tab(browser) as page:
            page.goto(link)
            expect(page.locator(".account")).to_have_text(name)
            assert bool(page.locator(".quoted").count()) == (name == "Ana")


def test_sign_out_and_in_by_keyboard(page, demo):
    press(page, "Sign out")
    page.goto("/messages?q=ferry")
    page.get_by_label("Token").press_sequentially(demo.token)
    page.keyboard.press("Enter")
    expect(page).to_have_url(f"{demo.url}/messages?q=ferry")


def test_pause_resume_and_typing_through_a_refresh(page, demo):
    follow(page, "Operations")
    press(page, "Pause Ingestion")
    expect(page.get_by_text("A restart of the daemon resumes")).to_be_visible()
    expect(page.get_by_role("button", name="Resume Ingestion")).to_have_css("background-color", "rgb(21, 128, 61)")
    page.get_by_label("Delay between fetches").fill("25")
    demo.post("/api/ingestion/control", {"action": "resume"})
    expect(page.get_by_role("button", name="Pause Ingestion")).to_have_css("background-color", "rgb(245, 158, 11)")
    page.keyboard.type("00\n")
    expect(page.get_by_text("At most 24 messages a minute")).to_be_visible()
    follow(page, "Success")
    expect(page.get_by_text("Duplicates, already known")).to_be_visible()
    expect(page.locator("time").first).to_have_attribute("title", re.compile(r"GMT\+5:30"))
    follow(page, "Feeds")
    press(page, "Run Now")
    expect(page.get_by_text("The rep feed is running now.")).to_be_visible()


def test_find_export_and_edit_a_contact(page, demo):
    page.goto("/contacts")
    page.keyboard.type("/OKONK")
    expect(page.locator("tbody tr")).to_have_count(1)
    page.locator("#export summary").click()
    with page.expect_download() as download:
        page.locator("button[value=vcard]").click()
    assert re.findall("FN:(.*)", Path(download.value.path()).read_text()) == ["Nadia Okonkwo"]
    page.keyboard.press("Escape")
    follow(page, "Nadia Okonkwo")
    expect(page.locator("#field-organization")).to_contain_text("Harbor City Council")
    follow(page, "Edit")
    page.get_by_label("Title").fill("Chief of Staff")
    page.get_by_label("Faxes").fill("12")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("is not a phone number")
    page.get_by_label("Faxes").fill("")
    press(page, "Save")
    expect(page.locator("#field-title .lead")).to_have_text("Chief of Staff")
    expect(page.get_by_role("button", name="Follow the mail again")).to_have_count(1)
    press(page, "Follow the mail again")
    expect(page.locator("#field-title .lead")).to_have_text("Policy Director")


def test_merge_undo_and_erase(page, demo):
    page.goto("/contacts/duplicates")
    kept = page.locator(".comparison a.lead").first.get_attribute("href")
    press(page, "Merge")
    expect(page.get_by_text("Merged.")).to_be_visible()
    page.goto(kept)
    press(page, "Undo merge")
    expect(page.get_by_text("is a contact of its own again")).to_be_visible()
    path = page.url.replace(demo.url, "/api")
    follow(page, "Erase…")
    assert demo.request("GET", path).status_code == 200
    press(page, "Erase for good")
    expect(page.get_by_text("The contact is erased")).to_be_visible()
    assert demo.request("GET", path).status_code == 404


def test_every_page_is_filled_and_fits_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 700})
    for path in PAGES:
        assert page.goto(path).ok
        assert page.locator(".empty").count() == 0, path
        assert page.evaluate("document.documentElement.scrollWidth") == 360, path


def test_an_alert_shows_on_every_page(browser, gmail, program):
    gmail.revoke()
    daemon = program.start()
    with tab(browser, base_url=daemon.url) as page:
        page.goto(f"/sign-in?token={daemon.token}")
        for path in PAGES:
            page.goto(path)
            expect(page.locator("#alerts")).to_contain_text("gmail-ingest auth")
        page.goto("/ingestion")
        daemon.stop()
        expect(page.get_by_text("The daemon does not answer.")).to_be_visible()
