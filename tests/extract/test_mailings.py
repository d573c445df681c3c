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


LIST = {"List_Post": "<mailto:tides@lists.eastfold.example>"}
JO = "jo.park@tidewater.example"


def test_an_address_whose_country_has_only_second_level_domains_is_read():
    assert "jo.park@tidewater.ac.za" in newsletter("Write to jo.park@tidewater.ac.za")


@pytest.mark.parametrize(
    "sender",
    ["zhang wei <zhangwei88@eastfold.example>", '"Lee, Kim" <lee.42@eastfold.example>', "lee.42@eastfold.edu"],
)
def test_a_persons_numbered_address_is_not_taken_for_one_issues(sender):
    assert len(newsletter("Hello.", sender=sender)) == 1


@pytest.mark.parametrize("text", ["See CAxb7_kq9Zr@mail.gmail.com", "Clone git@codehub.example:tides/data.git"])
def test_a_message_id_or_a_repository_is_no_address(text):
    assert list(newsletter(text)) == [NEWS]


def test_an_unfamiliar_name_on_a_post_to_a_list_is_a_persons():
    found = newsletter("Hello.", sender="Dayv Ostrangay <nq@eastfold.example>", **LIST)
    assert found == {"nq@eastfold.example": person("Dayv Ostrangay")}


def test_an_answer_on_a_list_does_not_offer_those_it_quotes():
    text = f"I agree.\n\n> Jo Park\n> {JO}\n> Tel 207-555-0143"
    found = newsletter(text, sender="Kim Lee <kim@acme.example>", subject="[tides] Re: Dates", **LIST)
    assert found == {"kim@acme.example": person("Kim Lee")}


@pytest.mark.parametrize(
    "message",
    [
        {
            "text": f"Contact: Sam Cho              Jo Park\n         Science Writer       Press Officer\n"
            f"         207-555-0116         207-555-0117\n         scho@tidewater.example    {JO}"
        },
        {
            "text": f"* Sam Cho, Science Writer     Jo Park, Press Officer *\n* scho@tidewater.example      {JO} *\n"
            "* 207-555-0116                207-555-0117 *"
        },
        {
            "html": "<table><tr><td>Sam Cho<br>Science Writer<br>scho@tidewater.example<br>207-555-0116</td>"
            f"<td>Jo Park<br>Press Officer<br>{JO}<br>207-555-0117</td></tr></table>"
        },
        {
            "text": "Contacts:\nSam Cho, Science Writer, scho@tidewater.example, (207)\n555-0116\n"
            f"Jo Park, Press Officer, {JO}, (207)\n555-0117"
        },
    ],
)
def test_neighbours_keep_their_own_details(message):
    found = newsletter(**message)
    assert found["scho@tidewater.example"] == person("Sam Cho", title="Science Writer", phone=["+12075550116"])
    assert found[JO] == person("Jo Park", title="Press Officer", phone=["+12075550117"])


@pytest.mark.parametrize(
    "text",
    [
        f"The news.\n\nPress Officer\nJo Park\n{JO}",
        f"Press Officer | Jo Park | {JO}",
        f"Press Officer.......Jo Park.....{JO}",
        f"Jo Park <mailto:{JO}> | Press Officer\n\nThat is all.",
        f"To reschedule, please contact your Press Officer,\nJo Park, at {JO}.",
        f"Want to help? Our Press Officer Jo Park would love to hear from you: {JO}",
        f"Jo Park is the Press Officer. Reach her at {JO}",
    ],
)
def test_a_title_beside_a_name_in_the_text(text):
    assert newsletter(text)[JO] == person("Jo Park", title="Press Officer")


@pytest.mark.parametrize(
    ("text", "email", "name"),
    [
        (f"Park, Jo <{JO}>", JO, "Jo Park"),
        (f"Write to Sam Cho (scho@tidewater.example) or Jo\nPark ({JO}).", JO, "Jo Park"),
        (f"Investors\nJo Park\n{JO}", JO, "Jo Park"),
        (f"Sam Cho\nChairman\n\nFor information: Jo Park,\n{JO}", JO, "Jo Park"),
        ("Piet de Wit, p.dewit@tidewater.example", "p.dewit@tidewater.example", "Piet de Wit"),
        (f"Sam Cho\nSenior Fellow\nFor media, contact Jo Park at {JO}", JO, "Jo Park"),
    ],
)
def test_the_name_of_an_address_in_the_text(text, email, name):
    assert newsletter(text)[email] == person(name)


def test_a_staffers_direct_line_is_not_the_publishers_too():
    text = "Ask Jo Park at jpark@harbornotes.example or 207-555-0144.\nHarbor Notes | 9 Dock St | Portland, ME 04101"
    found = newsletter(text)
    assert found["jpark@harbornotes.example"]["phone"] == ["+12075550144"]
    assert "phone" not in found[NEWS]


def test_the_last_line_is_the_publishers_although_an_event_stands_above_it():
    found = newsletter("The council meets at 7 p.m.\n\nHarbor Notes | 9 Dock St | Portland, ME 04101 | 207-555-0105")
    assert found[NEWS]["phone"] == ["+12075550105"]


def test_a_company_under_the_text_owns_the_mailbox():
    assert newsletter("We move on Friday.\n\nHarbor Notes Ltd")[NEWS]["organization"] == "Harbor Notes Ltd"


def test_staff_work_for_a_union_whose_name_the_newsletter_bears():
    found = newsletter("CONTACT: Jo Park, jpark@dw17.example", sender="Dock Workers Local 1740 <news@dw17.example>")
    assert found["jpark@dw17.example"]["organization"] == "Dock Workers Local 1740"


@pytest.mark.parametrize(
    "after",
    [".  All other questions should go to the control room at\n207-555-0109.", "\nCirculation: 207-555-0109"],
)
def test_another_desks_number_below_an_address_is_not_its_owners(after):
    assert "phone" not in newsletter(f"Contact Jo Park at {JO}{after}")[JO]


def test_the_signature_below_a_quoted_forward_is_not_the_publishers():
    text = f"Begin forwarded message:\n\n> From: Harbor Notes <{NEWS}>\n> Subject: Fares\n>\n> The news.\n\n-- \n"
    found = newsletter(f"{text}Kim Lee\nTel 207-555-0149", sender="Kim Lee <kim@acme.example>", subject="Fwd: Fares")
    assert found == {NEWS: organization("Harbor Notes")}


def test_a_committees_next_role_is_not_the_authors():
    text = f"Kim Lee, Eastfold University\nkim@acme.example\nProgram Chair\nJo Park, Tarn University <{JO}>"
    found = newsletter(text, sender="Kim Lee <kim@acme.example>")
    assert ("title" in found["kim@acme.example"], found[JO]["title"]) == (False, "Program Chair")


def test_a_chinese_name_before_its_title():
    found = newsletter("報名洽詢\n\n林曉梅 經理\nhy88@tidewater.example")
    assert found["hy88@tidewater.example"] == person("林曉梅", title="經理")
