"""What a mailing's display name, small print and disguised addresses do and do not show."""

import pytest

from tests.extract.letters import contacts, letter, newsletter, organization, person

NEWS = "news@harbornotes.example"


@pytest.mark.parametrize("shown", ["Mailer", "Sales Department", "Customer Care Center", "Press Office"])
def test_what_a_mailbox_is_for_is_nobodys_organization(shown):
    found = newsletter("Send your entry to jobs@harbornotes.example", sender=f"{shown} <{NEWS}>")
    assert found == {NEWS: {"kind": "organization", "name": shown}, "jobs@harbornotes.example": organization()}


@pytest.mark.parametrize(
    ("foot", "owner"),
    [
        ("This is copyrighted (c) 2026 by the\nCoalition for Clean Harbors.", "Coalition for Clean Harbors"),
        ("Press release from the Tidewater Institute\n12 Dock Street\nPortland, ME 04101", "Tidewater Institute"),
        ("© c 2026", "Harbor Notes"),
        ("Copyright ÿFFFFA9 2026", "Harbor Notes"),
        ("© 2026 Info", "Harbor Notes"),
    ],
)
def test_the_owner_in_the_small_print(foot, owner):
    assert newsletter(f"The news.\n\n{foot}")[NEWS]["organization"] == owner


def test_a_brand_with_an_apostrophe_names_its_mailbox():
    found = newsletter("New from O'Harra this week. Write to orders@oharra.example")
    assert found["orders@oharra.example"] == organization("O'Harra")


def test_english_words_that_an_address_spells_are_no_person():
    found = newsletter("Printer Cartridges: printercartridges@tidewater.example")
    assert "name" not in found["printercartridges@tidewater.example"]


def test_a_person_whose_names_are_english_words_stays_one():
    sender = "Fennel Sparrow <fennel.sparrow@acme.example>"
    assert contacts(letter(sender=sender)) == {"fennel.sparrow@acme.example": person("Fennel Sparrow")}


@pytest.mark.parametrize(("shown", "name"), [("Dr.Kim Lee", "Kim Lee"), ("Niall Ó Briain", "Niall Ó Briain")])
def test_a_name_is_whole_and_without_its_honorific(shown, name):
    assert contacts(letter(sender=f'"{shown}" <x1@acme.example>'))["x1@acme.example"] == person(name)


@pytest.mark.parametrize(
    "text",
    [
        "Jo Park (Eastfold University), jpark at eastfold.example",
        "Email: jpark at eastfold.example",
        "Send it to Prof. Jo Park at jpark AT eastfold.example.",
        "Write to {jpark, scho}@eastfold.example",
    ],
)
def test_a_disguised_address_is_read(text):
    assert "jpark@eastfold.example" in newsletter(text)


@pytest.mark.parametrize(
    "text", ["Jo Park, editor at eastfold.example", "Read more at eastfold.example", "Contact: us at eastfold.example"]
)
def test_words_before_a_site_are_no_address(text):
    assert list(newsletter(text)) == [NEWS]


@pytest.mark.parametrize("block", ["联系人：林晓梅", "林晓梅小姐", "联 系 人: 林晓梅女士"])
def test_a_label_or_a_form_of_address_marks_a_chinese_name(block):
    found = newsletter(f"欢迎咨询\n\n{block}\n邮箱：hy88@tidewater.example")
    assert found["hy88@tidewater.example"] == person("林晓梅")


def test_a_surname_with_a_form_of_address_is_no_name():
    assert "name" not in newsletter("联系人：林小姐\n邮箱：hy88@tidewater.example")["hy88@tidewater.example"]


@pytest.mark.parametrize(
    "text", ["For details, call 207-555-0143.", "If you have a question, please call us at\n(207) 555-0143."]
)
def test_a_closing_invitation_gives_the_publishers_number(text):
    assert newsletter(f"The news.\n\n{text}")[NEWS]["phone"] == ["+12075550143"]


def test_a_number_for_leaving_is_not_the_publishers():
    assert "phone" not in newsletter("The news.\n\nTo be removed, call 207-555-0143.")[NEWS]


def test_a_number_under_a_foreign_towns_name_is_not_american():
    found = contacts(letter("Regards,\nKim Lee\nColombia, Bogotá: (571) 555 0143"))
    assert "phone" not in found["kim.lee@acme.example"]


def test_a_list_known_only_by_its_owner_is_no_contact():
    found = newsletter("Hello.", Sender="owner-tides@eastfold.example", Reply_To="tides@eastfold.example")
    assert list(found) == [NEWS]


def test_a_reply_address_that_is_only_for_leaving_is_no_contact():
    found = newsletter("To be removed, write to xq7@tidewater.example", Reply_To="xq7@tidewater.example")
    assert list(found) == [NEWS]
