"""Small print, staged forwards, and the people and projects that an announcement names."""

import pytest

from gmail_ingest.base.sources import Source
from gmail_ingest.contacts.claims import Field, Strength
from tests.extract.letters import all_claims, letter, newsletter, organization, person

NEWS = "news@harbornotes.example"
BULK = {"List_Unsubscribe": "<https://harbornotes.example/leave>"}


@pytest.mark.parametrize(
    "text",
    [
        "Click <mailto:{}> here to unsubscribe.",
        "Clic <mailto:{}> aquí para darse de baja.",
        "Press here <mailto:{}?Subject=Remove> and send.",
        "Not interested? Reply to {} with REMOVE in the subject.",
        "To leave, send a blank email to {}",
        "To unsubscribe from this group, send an email to:\n\n{}",
        "If you do not want to receive further emails from us, please send a short note saying so to our office at {}",
        "Per non ricevere più questa newsletter scrivi a {}",
        "如需退订请发邮件至 {}",
        "You are registered as {}",
        "Dear {},\nHere is the news.",
        "Recipient: {}",
        "Please add {} to your contacts.",
        "Write to {}.u today.",
        "To be excluded from our mailings, please email us at {}",
        "To be taken out of this database:\n\n{}",
        "Send a message with REMOVE in the subject line to: {}",
        "Delete <mailto:{}>",
        "mailto:{}?subject=exclude",
        'Send an email to "{}"\nif you no longer wish to receive these.',
        '<form action="mailto:{}" method="post">',
        "Why keep a long address like {}?",
        "Tides mailing list <{}>",
        "> From:\tJo Park [SMTP:{}]",
    ],
)
def test_an_address_for_leaving_or_the_readers_own_is_no_contact(text):
    assert list(newsletter(text.format("jo@tidewater.example"))) == [NEWS]


@pytest.mark.parametrize(
    "text",
    [
        "Write to {} to book a place. To unsubscribe, use the link.",
        "Contact us <mailto:{}> | Unsubscribe",
        "To unsubscribe, use the link below\nFor anything else that comes to mind, please write to {}",
        "Please write to {} if you would like to speak.",
        "Ask for an interview <mailto:{}?subject=Exclusive>",
        "Sign the letter <mailto:{}?subject=Stop the bill>",
        "Write to {} for details of the offer.",
    ],
)
def test_an_address_near_an_unsubscribe_notice_is_still_a_contact(text):
    assert "jo@tidewater.example" in newsletter(text.format("jo@tidewater.example"))


@pytest.mark.parametrize(
    "sender", ["news.at.harbor.com@box.relay.example", "Lee.&.Park@mx.reader.example", "bajas@tidewater.example"]
)
def test_a_sender_that_a_server_made_up_is_no_contact(sender):
    assert newsletter("Hello.", sender=sender) == {}


@pytest.mark.parametrize("header", ["", "From: Orr HQ\nSubject: Deadline\n", "From: <hq@orr.example>\nSubject: Hi\n"])
def test_the_sponsor_below_a_staged_forward_is_the_senders(header):
    text = f"Did you see this?\n\n---- Forwarded message ----\n{header}\nChip in.\n\nPaid for by Orr for Ohio"
    found = newsletter(text, sender="Sam Park <hello@orr.example>", **BULK)
    assert found["hello@orr.example"]["organization"] == "Orr for Ohio"


def test_the_sponsor_of_somebody_elses_forwarded_mail_is_not():
    text = "Look!\n\n---- Forwarded message ----\nFrom: <info@orr.example>\nSubject: Hi\n\nPaid for by Orr for Ohio"
    found = newsletter(text, **BULK)
    assert found[NEWS] == organization("Harbor Notes")
    assert found["info@orr.example"] == organization("Orr for Ohio")


def test_a_candidates_reply_to_gets_the_sponsor():
    text = "Thank you.\n\nPaid for by Orr for Ohio\nPO Box 12, Dayton, OH 45402"
    found = newsletter(text, sender="Dana Orr <dana@orr.example>", Reply_To="info@orr.example")
    assert found["info@orr.example"] == organization("Orr for Ohio")


@pytest.mark.parametrize(
    ("notice", "owner"),
    [
        ("Finally, Tidewater Media Ltd accepts no liability for errors.", "Tidewater Media Ltd"),
        ("Tidewater Media Ltd. All rights reserved.", "Tidewater Media Ltd"),
        ("Tidewater Media Limited is registered in England.", "Tidewater Media Limited"),
        ("The Editor accepts no liability for errors.", "Harbor Notes"),
    ],
)
def test_the_company_in_a_legal_notice_owns_the_mailing(notice, owner):
    assert newsletter(f"Hello.\n\n{notice}")[NEWS]["organization"] == owner


def test_the_domain_of_reply_to_is_the_publishers_too():
    text = "Ask Kim Lee at klee@twm.example.\n\n© 2025 Tidewater Media Ltd"
    found = newsletter(text, Reply_To="help@twm.example")
    assert found["help@twm.example"]["organization"] == found["klee@twm.example"]["organization"]
    assert found["klee@twm.example"]["organization"] == "Tidewater Media Ltd"


@pytest.mark.parametrize(
    ("opening", "domain", "employer"),
    [
        ("This month Zentrix has new printers.", "zentrix", {"organization": "Zentrix"}),
        ("This month we have new printers.", "zentrix", {}),
        ("This month we meet in Freiburg.", "freiburg", {}),
    ],
)
def test_people_work_for_the_company_whose_domain_they_have_if_the_text_names_it(opening, domain, employer):
    found = newsletter(f"{opening}\n\nNorth | Kim Lee | (klee@{domain}.example)")
    assert found[f"klee@{domain}.example"] == person("Kim Lee", **employer)


@pytest.mark.parametrize(
    ("text", "email", "name"),
    [
        ("Tides\nBy Kim Lee\n\nThe sea rose.", "kim@harbornotes.example", "Kim Lee"),
        ("The sea rose.\nSee you soon,\nKim Lee\n", "kim@harbornotes.example", "Kim Lee"),
        ("Picks\nKim\nLee\nThe sea rose.", "kim.lee@harbornotes.example", "Kim Lee"),
        ("Tides\nBy Kim Lee\n\nWinds\nBy Kim Park\n", "kim@harbornotes.example", None),
        ("Tides\nKim Lee sailed round the cape last week.", "kim@harbornotes.example", None),
    ],
)
def test_a_byline_names_the_address_that_spells_it(text, email, name):
    assert newsletter(f"{text}\n\n{'The tide came in. ' * 30}\n\nComments to {email}")[email].get("name") == name


@pytest.mark.parametrize(
    ("text", "details"),
    [
        (
            "Please write to Dana Orr ({}), Head of Research at the Tidewater Institute.",
            {"title": "Head of Research", "organization": "Tidewater Institute"},
        ),
        ("Please write to Dana Orr ({}), Kim Lee, Head of Research, or the office.", {}),
        ("Please write to Dana Orr of the Tidewater Institute at {}.", {"organization": "Tidewater Institute"}),
        ("Please write to Dana Orr of Ohio at {}.", {}),
        ("Dana Orr, TU Eastfold <{}>", {"organization": "TU Eastfold"}),
        ("Dana Orr (Eastfold University) co-chair\n\nWrite to Dana Orr ({}).", {"organization": "Eastfold University"}),
    ],
)
def test_what_a_sentence_says_of_a_contact(text, details):
    assert newsletter(text.format("dorr@post.example"))["dorr@post.example"] == person("Dana Orr", **details)


def test_somebody_in_cc_counts_if_the_announcement_names_them_with_their_address():
    copied = "Dana Orr <dorr@post.example>, Sam Park <spark@post.example>"
    found = newsletter("Enquiries: Dana Orr, dorr@post.example", Cc=copied)
    assert list(found) == [NEWS, "dorr@post.example"]


@pytest.mark.parametrize(
    ("subject", "text", "email", "name"),
    [
        ("HARBEX 2025: call for papers", "Write to {}", "harbex2025@gmail.com", "HARBEX"),
        ("Harbex 2025: call for papers", "Write to {}", "harbex25@post.example", "Harbex"),
        ("Call for papers", "Tracks\nWQMS: {}", "society.wqms@gmail.com", "WQMS"),
        ("Coastal Water Quality Systems 2025", "Contact: {}", "cwqs@post.example", "Coastal Water Quality Systems"),
    ],
)
def test_a_projects_mailbox_bears_its_name(subject, text, email, name):
    assert newsletter(text.format(email), subject=subject)[email] == organization(name)


def test_numbers_above_a_web_address_and_after_a_slash_are_the_contacts():
    text = "Hello.\n\nTel: +44 20 7946 0958 / 7946 0959\nWeb: http://post.example/\nE-mail: sales@post.example"
    assert newsletter(text)["sales@post.example"]["phone"] == ["+442079460958", "+442079460959"]


def test_a_number_before_an_aside_is_the_contacts():
    text = "Ring Zentrix on 202-555-0143 (calls are free. Lines open every day) or write to help@post.example"
    assert newsletter(text)["help@post.example"]["phone"] == ["+12025550143"]


@pytest.mark.parametrize(("subject", "employer"), [("News", {"organization": "Zentrix"}), ("[Talk] News", {})])
def test_an_unsubscribe_footer_is_the_writers_own_unless_a_list_added_it(subject, employer):
    text = "Zentrix has new printers.\n\nTo unsubscribe, use the link."
    found = newsletter(text, sender="Kim Lee <klee@zentrix.example>", subject=subject)
    assert found == {"klee@zentrix.example": person("Kim Lee", **employer)}


def test_an_address_may_be_spelled_with_angle_brackets():
    assert newsletter("Ask Dana Orr (d dot orr <at> post dot example)")["d.orr@post.example"] == person("Dana Orr")


def test_all_of_a_legislators_offices_rank_alike():
    offices = "".join(
        f"DISTRICT OFFICE\n{n} Main Street\nDayton, OH 45402\nPhone: (202) 555-010{n}\n" for n in range(1, 9)
    )
    raw = letter(f"News.\n\nSincerely,\nDana Orr\n{offices}", sender="Rep. Dana Orr <orr@house.example>")
    phones = [claim for claim in all_claims(raw, Source.NEWSLETTER) if claim.field is Field.PHONE]
    assert [claim.strength for claim in phones] == [Strength.STRONG] * 8
