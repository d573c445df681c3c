import pytest
from playwright.sync_api import expect

from tests.outlets.crm import PATH, Crm, refusing
from tests.outlets.test_webhook import add, sending
from tests.support.browser import PHONE, follow, notice, press, refresh_now
from tests.support.waiting import wait_for


@pytest.fixture
def crm(environment):
    with Crm() as receiver:
        environment.update(receiver.settings)
        yield receiver


def test_from_a_receiver_that_is_down_to_one_that_has_everything(crm, console, open_tab, environment):
    page = open_tab()

    def shows(state, words):
        wait_for(lambda: console.get("/api/webhook").items() >= state.items())
        refresh_now(page)
        expect(page.locator("#summary")).to_contain_text(words)

    console.run(add(console.database, "bad", "ann"))
    crm.answer = lambda _: 503
    with console._portal.wrap_async_context_manager(sending(console.database, environment)):
        page.goto("/admin/webhook")
        shows({"state": "failing"}, "HTTP 503")
        expect(page.locator("#waiting")).to_have_text("2")
        press(page, "Send a test event")
        expect(notice(page)).to_contain_text("did not take the test event (HTTP 503")

        crm.answer = refusing("bad")
        press(page, "Try now")
        shows({"state": "up_to_date"}, "1 refused change is set aside")
        expect(page.locator("#set-aside tbody")).to_contain_text("bad@bad.example")
        (phone := open_tab(**PHONE)).goto("/admin/webhook")
        assert phone.evaluate("document.documentElement.scrollWidth") <= PHONE["viewport"]["width"]
        assert PATH not in page.content()

        crm.answer = lambda _: 200
        press(page, "Send again")
        wait_for(lambda: crm.people == {"ann", "bad"})
        shows({"state": "up_to_date"}, "The receiver has every change.")
        expect(page.locator("#set-aside")).to_have_count(0)

        follow(page, "Send everything again…")
        press(page, "Send everything")
        expect(notice(page)).to_contain_text("everything again")
        wait_for(lambda: len(crm.events) == 4)


def test_it_says_how_to_turn_it_on(page):
    page.goto("/admin/webhook")
    expect(page.locator("main")).to_contain_text("set CONTACT_WEBHOOK_URL")
    expect(page.locator("main").get_by_role("button")).to_have_count(0)
