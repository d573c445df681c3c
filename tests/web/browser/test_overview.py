"""The everyday questions, asked in a browser."""

import re
from pathlib import Path

from playwright.sync_api import expect

from tests.support.browser import PHONE, button, follow, notice, press, refresh_now
from tests.support.news import OPT_OUT, add_a_week_of_news


def test_from_an_empty_home_to_the_week_and_its_evidence(page, console):
    page.goto("/")
    expect(page.locator("#welcome").get_by_role("link", name="Import a list")).to_be_visible()
    expect(page.locator("#health")).to_contain_text("Gmail has not been checked yet")
    console.run(add_a_week_of_news(console.database))
    console.poll()
    refresh_now(page)
    expect(page.locator("#people li")).to_have_count(4)
    expect(page.locator("#silent")).to_contain_text("Acme Weekly went silent")
    page.locator("#period-year").press("Enter")
    expect(page.locator("#total-added .figure")).to_have_text("6")
    expect(page.locator("#period-year")).to_be_focused()
    page.locator("#total-opted_out").press("Enter")
    expect(page.locator("#results li")).to_have_count(1)
    follow(page, f"“{OPT_OUT}”")
    expect(page.locator("mark")).to_have_text(OPT_OUT)

    page.goto("/")
    follow(page, "Acme Weekly")
    expect(page.locator("#rhythm")).to_contain_text("Silent since")
    expect(page.locator(".rhythm rect")).to_have_count(5)
    expect(page.locator("#named")).to_contain_text("Pia Wu")


def test_an_editor_renames_and_joins_and_takes_both_back(open_tab, console):
    console.run(add_a_week_of_news(console.database))
    page = open_tab(console.add_user("ana", "editor"))
    page.goto("/organizations")
    page.keyboard.type("/ACME")
    expect(page.locator("tbody tr")).to_have_count(1)
    page.locator("tbody a").press("Enter")
    expect(page.locator("#people tbody tr")).to_have_count(5)
    before = page.locator("h1").inner_text()
    page.locator("#name").fill("Acme <Group>")
    button(page, "Rename").dblclick()
    expect(page.locator("h1")).to_have_text("Acme <Group>")
    assert len(console.get("/api/activity", type="edited")["items"]) == 1
    press(page, "Undo")
    expect(page.locator("h1")).to_have_text(before)

    page.locator("#domain").fill("nobody.example")
    page.keyboard.press("Enter")
    expect(notice(page)).to_contain_text("No organization has the domain")
    page.locator("#domain").fill(" @Globex.example")
    page.keyboard.press("Enter")
    expect(page.locator("#people")).to_contain_text("Ola Berg")
    press(page, "Undo")
    expect(page.locator("#people tbody tr")).to_have_count(5)


def test_a_viewer_on_a_phone_exports_whom_not_to_mail(open_tab, console):
    console.run(add_a_week_of_news(console.database))
    page = open_tab(console.add_user("ben", "viewer"), color_scheme="dark", **PHONE)
    (acme,) = console.get("/api/publications")["items"]
    for path in (f"/publications/{acme['id']}", f"/organizations/{acme['organizationId']}", "/"):
        assert page.goto(path).ok
        assert page.evaluate("document.documentElement.scrollWidth") == 360, path
        expect(page.locator('main a[href^="/messages"], main form[method=post]')).to_have_count(0)
    follow(page, "Whom must we not mail?")
    expect(page.locator("#count")).to_have_text("3 addresses")
    page.get_by_label("Search these addresses").fill("roth")
    with page.expect_download() as download:
        follow(page, "Export addresses")
    assert Path(download.value.path()).read_text() == "max@acme.example\n"
    assert re.fullmatch(r"do-not-mail-[\d-]+\.txt", download.value.suggested_filename)


def test_an_issue_leads_to_its_publication(page, console):
    console.run(add_a_week_of_news(console.database))
    (publication,) = console.get("/api/publications", q="acme weekly")["items"]
    issue = console.get(f"/api/publications/{publication['id']}/issues")["items"][0]
    page.goto(f"/messages/{issue['id']}")
    follow(page, "Acme Weekly")
    expect(page).to_have_url(f"/publications/{publication['id']}")


def test_the_chart_of_waits_dates_an_issue_as_the_list_does(open_tab, console):
    console.run(add_a_week_of_news(console.database))
    page = open_tab(timezone_id="Pacific/Auckland")
    page.goto("/publications/1")
    date = page.locator("#issues time").first
    expect(date).to_contain_text(",")
    assert page.locator("rect.processed title").last.text_content().endswith(f"until {date.inner_text()}")
