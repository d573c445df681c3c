"""Finding and reading mail."""

import re
from email import message_from_bytes, policy

from playwright.sync_api import expect

from tests.support.browser import PHONE, follow
from tests.support.letters import letter, signed

# The words that a line break divides, other than at a mark that a word may break at.
BROKEN_WORDS = """(selector) => [...document.querySelectorAll(selector)].flatMap((element) => {
    const texts = document.createTreeWalker(element, NodeFilter.SHOW_TEXT), broken = [];
    while (texts.nextNode()) for (const word of texts.currentNode.data.matchAll(/\\w+/g)) {
        const range = new Range();
        range.setStart(texts.currentNode, word.index);
        range.setEnd(texts.currentNode, word.index + word[0].length);
        if (range.getClientRects().length > 1) broken.push(word[0]);
    }
    return broken;
})"""


def test_what_happened_to_the_mail_from_someone(page, console, gmail):
    gmail.mailbox.add(letter(subject="来週の予算会議について"), [gmail.rep])
    spam = gmail.mailbox.add(letter("Zoë Roy <zoe@port.example>", subject="Ferry times"), [gmail.rep, "SPAM"])
    console.poll()
    page.goto("/messages")
    page.get_by_label("Search messages").fill("zoe")
    expect(page.locator("tbody tr")).to_contain_text([re.compile(r"Ferry times.*Skipped.*it is in Spam", re.DOTALL)])
    link = page.get_by_role("link", name="Open in Gmail")
    expect(link).to_have_attribute("href", re.compile(rf"^https://mail\.google\.com/mail/\?authuser=.+#all/{spam}$"))
    page.get_by_label("Search messages").fill("予算")
    expect(page.locator("tbody a.lead")).to_have_text(["来週の予算会議について"])
    page.get_by_label("Search messages").fill("")
    page.get_by_label("State").select_option("Skipped")
    expect(page).to_have_url("/messages?state=skipped")
    follow(page, "Ferry times")
    expect(page.locator("#fate")).to_contain_text("Skipped: it is in Spam")


def test_an_evidence_link_marks_its_line_and_attachments_are_named(page, console):
    message = message_from_bytes(signed(), policy=policy.default)
    message.set_content("Ask the Press Secretary.\n" + "More words.\n" * 80 + message.get_content())
    message.add_attachment(b"%PDF" * 500, "application", "pdf", filename="Budget <2027>.pdf")
    console.take_in(message.as_bytes())
    page.goto("/contacts")
    follow(page, "Kim Lee")
    page.locator("a[href*='line=Press']").first.click()
    expect(page.locator("mark")).to_have_text("Press Secretary")
    expect(page.locator("mark")).to_be_in_viewport()
    assert "Kim Lee\n<mark" in page.locator("pre").inner_html()
    expect(page.get_by_label("Attachments")).to_contain_text("Budget <2027>.pdf")


def test_on_a_phone_the_fate_is_near_the_top_and_no_word_breaks(open_tab, console):
    address = "communications.department@metropolitan-transportation.example"
    console.take_in(letter(address, "A line.\n" * 200, "Intergovernmental recommendations for the coming year"))
    phone = open_tab(**PHONE)
    phone.goto("/messages/1")
    expect(phone.locator("#fate .badge")).to_be_in_viewport()
    for page in (phone, open_tab(viewport={"width": 1400, "height": 800})):
        for path in ("/messages/1", "/messages", "/contacts", "/admin/dlq", "/admin/users"):
            page.goto(path)
            assert page.evaluate(BROKEN_WORDS, "h1, .heading p, td") == [], path
            assert page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"], path
