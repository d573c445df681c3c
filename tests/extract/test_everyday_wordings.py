"""Everyday ways to name a contact, an owner or a number."""

import pytest

from tests.extract.letters import KIM, contacts, letter, newsletter, organization, person

NEWS = "news@harbornotes.example"


@pytest.mark.parametrize(
    ("text", "email", "name"),
    [
        ("Write to Robert Orr at {}.", "bob@acme.example", "Robert Orr"),
        ("Edited by Thomas Kerr <{}>", "tom.kerr@acme.example", "Thomas Kerr"),
        ("Call Jim Walsh or e-mail {} for details.", "james.walsh@acme.example", "Jim Walsh"),
        ("Please ask Tony ({}) about it.", "anthony.ray@acme.example", "Tony"),
        ("Write to Robert Orr at {}.", "liz@acme.example", None),
    ],
)
def test_an_address_may_use_another_form_of_the_given_name(text, email, name):
    assert newsletter(text.format(email))[email].get("name") == name


@pytest.mark.parametrize(
    ("text", "field", "value"),
    [
        ("Ask Jo Park, jo@acme.example, or HR Partner Sam Pike, {}", "title", "HR Partner"),
        ("Sam Pike ({}) is the founder of Acme and the author of a book.\nMore.", "title", "founder"),
    ],
)
def test_words_around_an_address(text, field, value):
    assert newsletter(text.format("spike@acme.example"))["spike@acme.example"][field] == value


@pytest.mark.parametrize(("email", "owner"), [("help@efb.example", "Eastfold Food Bank"), ("help@tide.example", None)])
def test_the_body_that_a_sentence_says_to_write_to_needs_its_domain(email, owner):
    assert newsletter(f"To volunteer, email the Eastfold Food Bank at {email}.")[email].get("organization") == owner


@pytest.mark.parametrize(
    ("footer", "owner"),
    [
        ("This email was sent to desk@reader.example by Tide Media, Inc., 12 Harbor Street", "Tide Media, Inc."),
        ("Harbor Notes is produced by Tide Media LLC.", "Tide Media LLC"),
        ("Harbor Notes is the official newsletter of the Tide Pilots Association.", "Tide Pilots Association"),
        ("A publication of the Tide Pilots Association", "Tide Pilots Association"),
        ("Harbor Notes is a trading name of Tide Media Limited, registered in England.", "Tide Media Limited"),
        ("SOURCE Tide Gas Corp.", "Tide Gas Corp."),
        ("All contents copyright Tide Media, Inc.", "Tide Media, Inc."),
        ("Tide Media Group\n12 Harbor Street, Portland, ME 04101", "Tide Media Group"),
        ("Harbor Notes, a Tide Media Company", "Harbor Notes"),
    ],
)
def test_more_ways_to_state_an_owner(footer, owner):
    assert newsletter(f"Hello.\n\n{footer}")[NEWS]["organization"] == owner


@pytest.mark.parametrize(
    ("sender", "text", "owner"),
    [
        ("news@tp.example", "Sincerely,\nYour Tide Pilots Association", "Tide Pilots Association"),
        ("tp88@mailer.example", "We are Tide Pump Co., Ltd, a maker of pumps.", "Tide Pump Co., Ltd"),
        ("TIDE Publicity <tide.publicity@mailer.example>", "Call for papers.", "TIDE Publicity"),
    ],
)
def test_the_body_behind_a_mailbox_that_states_no_owner(sender, text, owner):
    (contact,) = newsletter(f"Hello.\n\n{text}", sender=sender).values()
    assert contact == {"kind": "organization", "organization": owner}


@pytest.mark.parametrize(
    "text",
    [
        "For the latest issue, send any message to {} and it will come.",
        "If this offer has reached you in error and you would prefer not to receive our messages, please be so kind as "
        "to send a short note about it to {} today.",
    ],
)
def test_addresses_that_take_commands(text):
    assert list(newsletter(text.format("desk9@tide.example"))) == [NEWS]


@pytest.mark.parametrize(
    ("name", "phones"), [("Harbor Notes", ["+12025550101"]), ("Tide Software", None)], ids=["its own", "another's"]
)
def test_a_publisher_gives_its_number_under_its_own_name(name, phones):
    assert newsletter(f"With questions, contact {name} at (202) 555-0101.")[NEWS].get("phone") == phones


@pytest.mark.parametrize(
    ("email", "line", "field", "number"),
    [
        (KIM, "Fax orders to: 202-555-0101", "fax", "+12025550101"),
        ("kim.lee@acme.example.tr", "Tel: 312 555 01 43", "phone", "+903125550143"),
        ("kim.lee@example.com.co", "Cel: 310 555 0143", "phone", "+573105550143"),
    ],
)
def test_numbers(email, line, field, number):
    contact = contacts(letter(f"Hello.\n\nKim Lee\n{line}", sender=f"Kim Lee <{email}>"))[email]
    assert contact == {"kind": "person", "name": "Kim Lee", field: [number]}


@pytest.mark.parametrize(
    ("text", "title", "employer"),
    [
        ("Hello.\n\nKim Lee\nM.Tech (VLSI), IIT Eastfold", None, "IIT Eastfold"),
        ("Hello.\n\nKim Lee\nPrincipal\nOrr + Pike Architects", "Principal", "Orr + Pike Architects"),
        ("Hello.\n\nKim Lee\nFreelance journalist\nWords in Tidal, Harbor Notes", "Freelance journalist", None),
        ("Hello.\n\nKim Lee\nEditor\n© 2026 Tide Media, Inc.", "Editor", "Tide Media, Inc."),
        ("I am working as a Research Fellow in Eastfold University.", "Research Fellow", "Eastfold University"),
        ("I'm currently a reporter covering energy for the Eastfold Herald.", "reporter", "Eastfold Herald"),
        ("I am the sales manager of Tide Pump Co., Ltd.", "sales manager", "Tide Pump Co., Ltd."),
        ("Kim here from Tide Systems.", None, "Tide Systems"),
    ],
)
def test_what_authors_say_of_their_work(text, title, employer):
    contact = contacts(letter(text))[KIM]
    assert (contact.get("title"), contact.get("organization")) == (title, employer)


@pytest.mark.parametrize(
    ("email", "lines", "title", "employer"),
    [
        ("klee77@gmail.com", "Owner, Redwood Design", "Owner", "Redwood Design"),
        (KIM, "Founder & CEO\nRedwood Design", "Founder & CEO", "Redwood Design"),
        (KIM, "Product Owner, Redwood Design", "Product Owner, Redwood Design", None),
        ("klee77@gmail.com", "Brightwell Engineering\nCell: 202-555-0143", None, "Brightwell Engineering"),
        (KIM, "Brightwell Engineering\nCell: 202-555-0143", None, None),
        ("klee77@gmail.com", "Radar Engineering\nCell: 202-555-0143", None, None),
    ],
)
def test_a_firm_may_be_named_like_a_department(email, lines, title, employer):
    contact = contacts(letter(f"Hello.\n\nKim Lee\n{lines}", sender=f"Kim Lee <{email}>"))[email]
    assert (contact.get("title"), contact.get("organization")) == (title, employer)


@pytest.mark.parametrize(
    "line",
    [
        "Parent, Eastfold Elementary School",
        "Patient of Dr. Orr, Eastfold General Hospital",
        "Graduate of Eastfold University",
        "Eastfold University Class of 1985",
        "Retired, Tide Systems Inc.",
        "Harbor Sailing Club Member",
        "Proud supporter of Dana Orr for Congress",
        "Vote Dana Orr for Congress",
        "Donate to Harbor Foundation",
        "on behalf of Senator Dana Orr",
        "Call Congress: 202-555-0143",
        "Call your Senator at 202-555-0143",
        "My husband's cell: 202-555-0143",
        "Account No. 202-555-0143",
    ],
)
def test_a_constituents_ties_and_appeals_are_not_their_details(line):
    assert contacts(letter(f"Hello.\n\nSincerely,\nKim Lee\n{line}"))[KIM] == person("Kim Lee")


@pytest.mark.parametrize("title", ["Parent Coordinator", "Patient Advocate", "Graduate Student", "Resident Physician"])
def test_a_job_may_open_as_a_tie_does(title):
    contact = contacts(letter(f"Hello.\n\nSincerely,\nKim Lee\n{title}, Eastfold University"))[KIM]
    assert contact == person("Kim Lee", title=title, organization="Eastfold University")


@pytest.mark.parametrize(
    ("shown", "signed", "name"),
    [
        ("Zhang Ruolan", "Ruolan", "Ruolan Zhang"),
        ("Taro Yamada", "Yamada", "Taro Yamada"),
        ("Kim Lee", "Lee", "Kim Lee"),
    ],
)
def test_a_signed_given_name_shows_the_order_of_a_display_name(shown, signed, name):
    (contact,) = contacts(letter(f"Hello.\n\nThanks,\n{signed}", sender=f"{shown} <x12@acme.example>")).values()
    assert contact["name"] == name


def test_a_directorys_mark_for_outside_staff_is_no_title():
    assert "title" not in contacts(letter(sender=f'"Lee, Kim - Contractor" <{KIM}>'))[KIM]


def test_a_handle_at_a_mail_provider_is_no_organization():
    assert list(newsletter(sender="joyful <x12.example@hotmail.com>").values()) == [{"kind": "person"}]


@pytest.mark.parametrize(
    ("text", "title", "employer"),
    [
        ("Engineer - Radar Systems\nMission Systems Division", "Engineer", None),
        ("Candidate for State Senate", "Candidate for State Senate", None),
        ("Parliamentary Assistant to Dana Orr MP", "Parliamentary Assistant", "Dana Orr MP"),
        ("Office of Dana Orr MP\nMember of Parliament for Eastfold", None, "Office of Dana Orr MP"),
        ("The Harbor Street Journal\n202-555-0101", None, "The Harbor Street Journal"),
    ],
)
def test_a_signature_gives_nobody_elses_office(text, title, employer):
    contact = contacts(letter(f"Hello.\n\nKim Lee\n{text}"))[KIM]
    assert (contact.get("title"), contact.get("organization")) == (title, employer)


@pytest.mark.parametrize(
    ("text", "email", "name", "employer"),
    [
        ("CONTACT: Jo Park (Pike), {}", "jo_park@pike.example.gov", "Jo Park", None),
        ("Chairs: Dana Orr, Sam Pike\nEmail: {}", "conf27@lago.example", None, None),
        ("Ask Dana Orr or Sam Pike at dana@tide.example and {}.", "sam@tide.example", "Sam Pike", None),
        ("Nguyễn Văn An ({})", "annv@tide.example", "Nguyễn Văn An", None),
        ("Wang Xiaoming ({})", "xmwang@tide.example", "Wang Xiaoming", None),
        ("Eastfold Rowing Club ({}) meets today.", "eastfoldrowing@gmail.com", None, "Eastfold Rowing Club"),
        ("Tickets: Eastfold Playhouse, {}", "tickets@eastfoldplay.example", None, "Eastfold Playhouse"),
    ],
)
def test_whose_address_it_is(text, email, name, employer):
    contact = newsletter(f"Hello.\n\n{text.format(email)}")[email]
    assert (contact.get("name"), contact.get("organization")) == (name, employer)


@pytest.mark.parametrize(
    ("sender", "contact"),
    [
        ("Tide Fund (Dana Orr) <dorr@tidefund.example>", person("Dana Orr", organization="Tide Fund")),
        ("Dana Orr MP <news@orr.example>", person("Dana Orr", title="MP", organization="Office of Dana Orr MP")),
        ("Charlotte Agenda <ca@charlotteagenda.example>", organization("Charlotte Agenda")),
        ("Servicio al Cliente <sac@tide.example>", organization(name="Servicio al Cliente")),
        ("Al <al@tide.example>", person("Al")),
    ],
)
def test_who_a_newsletters_display_name_is(sender, contact):
    assert list(newsletter(sender=sender).values()) == [contact]


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("Tell Senator Jo Park to vote no: email {}.", "Senator"),
        ("Please write to Jo Park, our new Director, at {}.", "Director"),
        ("To apply for the Development Director position, email Jo Park at {}.", None),
        ("Jo Park, who previously worked at Tide Systems Inc., can be reached at {}.", None),
    ],
)
def test_the_rest_of_the_sentence_is_no_title_or_employer(text, title):
    contact = newsletter(text.format("jpark@acme.example"))["jpark@acme.example"]
    assert (contact["name"], contact.get("title"), contact.get("organization")) == ("Jo Park", title, None)


@pytest.mark.parametrize(
    ("text", "is_offered"),
    [
        ("Beware of mail from {}, which is not us.", False),
        ("Scammers are using the address {} to ask for gift cards.", False),
        ("Our old address, {}, no longer works.", False),
        ("Follow us at {} on Mastodon.", False),
        ("If you get a fake invoice, report it to {}.", True),
        ("Beware of scams: we only write from {}.", True),
        ("Please replace our old address with {}.", True),
    ],
)
def test_an_address_that_the_text_warns_of_is_no_contact(text, is_offered):
    assert ("office@acme.example" in newsletter(text.format("office@acme.example"))) is is_offered


def test_a_letterhead_ends_above_the_addressee():
    text = (
        "Kim Lee\n202-555-0143\n\nThe Honorable Dana Orr\nUnited States Senate\n202-555-0188\n\nDear Senator Orr,\n\n"
        "I object to the plan that you sent to us last week, and will say so.\n\nSincerely,\nKim Lee"
    )
    assert contacts(letter(text))[KIM] == person("Kim Lee", phone=["+12025550143"])


def test_whoever_signs_for_another_does_not_get_their_title():
    text = "Hello.\n\nThanks,\nKim\non behalf of\nSam Pike\nPresident\nHarbor Foundation"
    assert contacts(letter(text))[KIM] == person("Kim Lee")
