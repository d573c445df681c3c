"""Working in the contact list."""

import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from playwright.sync_api import expect

from gmail_ingest.store.contacts import listing
from gmail_ingest.web.pages import contact_list_pages
from tests.support.browser import PHONE, button, follow, notice, press
from tests.support.letters import letter
from tests.support.storing import START, take_in
from tests.support.team_list import add_people


@pytest.fixture
def people(console):
    return console.run(add_people(console.database))


def names(page):
    return page.locator("tbody a.lead")


def exported(page):
    if not page.locator("#export[open]").count():
        page.locator("#export summary").click()
    with page.expect_download() as download:
        page.locator("button[value=vcard]").click()
    page.keyboard.press("Escape")
    return re.findall("FN:(.*)", Path(download.value.path()).read_text())


def test_the_export_button_says_what_the_file_holds(page, people):
    page.goto("/contacts")
    expect(page.locator("#export summary")).to_have_text("Export 5 without 1 bounced and 1 do not mail")
    assert len(exported(page)) == 5
    page.get_by_label("Search contacts").fill("marsh")
    expect(page.locator("#export summary")).to_have_text("Export 0 without 1 bounced")
    page.locator("#export summary").click()
    expect(page.locator("#export")).to_contain_text("The file would be empty")
    follow(page, "Include the bounced")
    expect(page.locator("#export summary")).to_have_text("Export 1")
    expect(page.locator("select[name=bounced]")).to_have_value("include")
    assert exported(page) == ["Dee Marsh"]


def test_a_count_that_stopped_early_says_so(page, people, monkeypatch):
    monkeypatch.setattr(listing, "MOST_COUNTED", 3)
    page.goto("/contacts?q=example")
    expect(page.locator("#count")).to_contain_text("More than 3 contacts")
    expect(page.locator("#export summary")).to_contain_text("Export at least")
    follow(page, "Count them all")
    expect(page.locator("#count")).to_contain_text("7 contacts")


def test_controls_rows_and_address_stay_one_query(page, people):
    page.goto("/contacts?doNotMail=false&tag=press&tag=vip&createdSince=2001-01-01T09:00Z")
    page.get_by_label("Search contacts").fill("(617)")
    expect(page).to_have_url(re.compile(r"617.*tag=press&tag=vip&doNotMail=exclude&createdSince=2001-01-01T09"))
    expect(page.locator("tbody td.whole")).to_contain_text("+1 617 555 0102 mobile")
    follow(page, "Clear")
    expect(names(page)).to_have_count(7)
    expect(page.get_by_label("Search contacts")).to_have_value("")
    follow(page, "Contact")
    expect(names(page).first).to_have_text("Ann O'Brien")
    expect(page.get_by_label("Order")).to_have_value("name")
    follow(page, "Contact")
    expect(names(page).first).to_have_text("山田 花子")
    page.go_back()
    expect(names(page).first).to_have_text("Ann O'Brien")
    assert exported(page)[0] == "Ann O'Brien"
    follow(page, "Ann O'Brien")
    expect(page.get_by_role("heading", level=1)).to_have_text("Ann O'Brien")


@pytest.mark.parametrize(("zone", "hours"), [("America/Los_Angeles", -7), ("Asia/Kolkata", 5.5)])
def test_a_date_filter_means_the_day_that_the_rows_show(open_tab, console, zone, hours):
    midnight = (datetime(2025, 7, 6, tzinfo=UTC) - timedelta(hours=hours) - START) / timedelta(days=1)
    for sender, days in (("Al Roy <al@acme.example>", -0.01), ("Bo Roy <bo@acme.example>", 0.01)):
        console.run(take_in(console.database, letter(sender), midnight + days))
    page = open_tab(timezone_id=zone)
    page.goto("/contacts")
    page.get_by_text("Filters", exact=True).click()
    since = page.get_by_label("Heard from since", exact=True)
    since.fill("2025-07-06")
    expect(page.locator("#count")).to_contain_text("1 contact · last seen since 2025-07-06")
    expect(page.locator("[data-name='Last seen']")).to_have_text("Jul 6, 2025")
    page.reload()
    expect(since).to_have_value("2025-07-06")
    assert exported(page) == ["Bo Roy"]
    page.get_by_text("Save as a list").click()
    page.get_by_label("Name of the list").fill("Recent")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("Recent")
    expect(page.locator("#count")).to_have_text("1 contact · last seen since 2025-07-06")


def test_save_use_delete_and_restore_a_list(page, people):
    page.goto("/contacts")
    page.get_by_text("Filters", exact=True).click()
    page.get_by_label("Title has").fill("press OR communications")
    page.get_by_label("Added since").fill("2001-01-01")
    page.get_by_text("Save as a list").click()
    page.get_by_label("Name of the list").fill("Press & co")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("Press & co")
    expect(page.get_by_label("Title has")).to_have_value("")
    expect(names(page)).to_have_count(3)
    assert exported(page) == ["Ann O'Brien", "Émile Roth"]
    press(page, "Delete this list")
    expect(names(page)).to_have_count(7)
    press(page, "Undo")
    expect(page.get_by_role("heading", level=1)).to_have_text("Press & co")
    expect(names(page)).to_have_count(3)


def test_ticked_rows_are_hidden_with_one_undo(open_tab, people):
    page = open_tab(**PHONE)
    page.goto("/contacts?q=house")
    page.get_by_label("Select Ann O'Brien").check()
    page.get_by_label("Select cyd Reyes").check()
    page.get_by_label("What to do with them").select_option("Hide")
    button(page, "Apply").dblclick()
    expect(notice(page)).to_contain_text("Hid 2 contacts")
    expect(names(page)).to_have_text(["Bob | Stone"])
    press(page, "Undo")
    expect(names(page)).to_have_count(3)
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_all_matches_means_those_that_were_shown(page, console, people, monkeypatch):
    monkeypatch.setattr(contact_list_pages, "PAGE_SIZE", 2)
    page.goto("/contacts?q=house")
    page.get_by_label("Select all on this page").check()
    page.get_by_label("All 3 matches").check()
    page.get_by_label("Select cyd Reyes").uncheck()
    page.get_by_label("Select cyd Reyes").check()
    expect(page.get_by_label("All 3 matches")).not_to_be_checked()
    page.get_by_label("All 3 matches").check()
    console.api.post("/api/contacts", json={"email": "late@house.example"})
    page.get_by_label("Tag or organization").fill("hill")
    page.keyboard.press("Enter")
    expect(notice(page)).to_contain_text("Tagged 3 contacts “hill”")
    assert console.get("/api/contacts/count", tag="hill")["matches"] == 3
    expect(page).to_have_url("/contacts?q=house")
    expect(notice(page)).to_be_focused()
    page.keyboard.press("Tab")
    expect(button(page, "Undo")).to_be_focused()


def test_edit_in_the_list_by_keyboard(page, console, people):
    page.goto("/contacts")
    page.get_by_label("Edit Dee Marsh").press("Enter")
    row = page.locator("tr.editing")
    expect(row.get_by_label("Name")).to_be_focused()
    row.get_by_label("Phones").fill("12")
    row.get_by_label("Tags").fill('local, "Smith, Jones"')
    page.keyboard.press("Enter")
    expect(notice(page)).to_contain_text("not a phone number")
    row.get_by_label("Phones").fill("202 555 0177 cell")
    press(page, "Save")
    expect(page.get_by_label("Edit Dee Marsh")).to_be_focused()
    expect(page).to_have_url(re.compile(r"/contacts\??$"))
    contact = console.get(f"/api/contacts/{people['dee']}")["contact"]
    assert (contact["tags"], contact["phoneTypes"]) == (["Smith, Jones", "local"], {"+12025550177": "mobile"})
    page.keyboard.press("Enter")
    expect(row.get_by_label("Name")).to_be_focused()
    page.keyboard.press("Escape")
    expect(row).to_have_count(0)


def test_a_viewer_finds_and_exports_and_is_offered_no_change(open_tab, console, people):
    console.api.put("/api/lists/Hill", params={"domain": "house.example"})
    console.api.post("/api/contacts", json={"email": "ann@home.example", "name": "Ann OBrien"})
    console.api.post("/api/hidden", json={"pattern": "@verlag.example"})
    page = open_tab(console.add_user("vi", "viewer"))
    for path in ("/duplicates", "/hidden", f"/{people['bob']}", "?list=hill&q=ann&edit=2"):
        assert page.goto(f"/contacts{path}").ok
        expect(page.locator("main form[method=post], main [data-tick], main a[href$=new]")).to_have_count(0)
    assert exported(page) == ["Ann O'Brien"]
