"""Who is behind a mailing: stated owners, legislators, mastheads and long lists."""

import pytest

from gmail_ingest.base.sources import Source
from gmail_ingest.contacts.claims import OWNER, Field, Strength
from tests.extract.letters import all_claims, letter, newsletter, organization, person

NEWS = "news@harbornotes.example"


def said(text, sender=f"Harbor Notes <{NEWS}>"):
    claims = all_claims(letter(text, sender=sender), Source.NEWSLETTER)
    return {claim.field: (claim.value, claim.label, claim.strength) for claim in claims}


def test_what_a_shared_mailbox_displays_is_a_weak_organization():
    claims = said("Hello.")
    assert claims[Field.DISPLAY_NAME][0] == "Harbor Notes"
    assert claims[Field.ORGANIZATION] == ("Harbor Notes", "", Strength.WEAK)


@pytest.mark.parametrize(
    ("footer", "owner", "strength"),
    [
        ("Paid for by Orr for Ohio", "Orr for Ohio", Strength.STRONG),
        ("PAID FOR BY DANA ORR FOR CONGRESS", "Dana Orr for Congress", Strength.STRONG),
        (
            "Paid for by Dr. Dana Orr for Congress. Gifts are not deductible.",
            "Dr. Dana Orr for Congress",
            Strength.STRONG,
        ),
        ("Paid for by Dana Orr for\nCongress", "Dana Orr for Congress", Strength.STRONG),
        ("Paid for by Orr 2028\n© 2027 Orr 2028", "Orr 2028", Strength.STRONG),
        ("[image: Paid for by Harbor PAC]", "Harbor PAC", Strength.STRONG),
        ("PAID FOR BY THE HDCC | 12 S HARBOR ST", "HDCC", Strength.STRONG),
        ("Paid for by Harbor Action and not authorized by any candidate.", "Harbor Action", Strength.STRONG),
        ("Paid for and authorized by the Elm Party, Sam Pike, Chair", "Elm Party", Strength.STRONG),
        ("Promoted by Sam Pike on behalf of the Elm Party, 1 High St", "Elm Party", Strength.STRONG),
        ("Harbor Notes is published by Tide Media LLC.", "Tide Media LLC", Strength.STRONG),
        ("Herausgeber: Nordlicht Verlag GmbH", "Nordlicht Verlag GmbH", Strength.STRONG),
        ("Copyright©2026 Tide Media, Inc. All rights reserved.", "Tide Media, Inc.", Strength.FAIR),
        ("(C) 2026, Tide Media LLC.", "Tide Media LLC", Strength.FAIR),
        ("Tide Media © 2026", "Tide Media", Strength.FAIR),
        ("Tide Institute\n12 Harbor Street\nPortland, ME 04101", "Tide Institute", Strength.FAIR),
        ("Regards,\nCustomer Service\nTide Media Ltd", "Tide Media Ltd", Strength.FAIR),
    ],
)
def test_a_stated_owner_replaces_the_display_name(footer, owner, strength):
    claims = said(f"Hello.\n\n{footer}")
    assert claims[Field.ORGANIZATION] == (owner, OWNER, strength)
    assert claims[Field.DISPLAY_NAME][0] == "Harbor Notes"


@pytest.mark.parametrize(
    "text", ["The bridge was paid for by the State of Ohio. It opens in May.", "Photo © Tide Images", "© 2026 Kim Lee"]
)
def test_words_that_state_no_owner(text):
    assert said(text)[Field.ORGANIZATION] == ("Harbor Notes", "", Strength.WEAK)


@pytest.mark.parametrize("sender", ["Sam Pike <info@orr.example>", "Sam Pike <go@orr.example>"])
def test_a_campaigns_mailbox_is_an_organization_under_a_staffers_name(sender):
    (contact,) = newsletter(
        "Chip in.\n\nSam Pike\nFinance Director\n\nPaid for by Orr for Ohio", sender=sender
    ).values()
    assert contact == organization("Orr for Ohio", name="Sam Pike")


def test_a_legislators_campaign_is_not_their_office():
    (contact,) = newsletter("Paid for by Orr for Ohio", sender="Senator Dana Orr <info@orr.example>").values()
    assert contact == organization("Orr for Ohio", name="Senator Dana Orr")


@pytest.mark.parametrize(
    ("display", "text", "title", "office"),
    [
        ("Congressman Dana Orr", "", "Congressman", "Office of Representative Dana Orr"),
        ("Rep. Dana Orr", "", "Representative", "Office of Representative Dana Orr"),
        (
            "Rep. Dana Orr",
            "Sent by the Office of Congresswoman Dana Orr.",
            "Representative",
            "Office of Congresswoman Dana Orr",
        ),
        ("Office of Congressman Dana Orr", "", "Congressman", "Office of Congressman Dana Orr"),
        ("U.S. Senator Dana Orr", "", "U.S. Senator", "Office of Senator Dana Orr"),
        ("Senator Orr Press", "Today Senator Dana Orr spoke.", "Senator", "Office of Senator Dana Orr"),
        ('"State Rep. Dana Orr (HD-14)"', "", "State Representative", "Office of State Representative Dana Orr"),
        ("Council Member Dana Orr", "", "Councilmember", "Office of Councilmember Dana Orr"),
    ],
)
@pytest.mark.parametrize("mailbox", ["press", "me09do.outreach", "dana.orr"])
def test_mail_under_a_legislators_name_is_theirs(display, text, title, office, mailbox):
    (contact,) = newsletter(text or "Hello.", sender=f"{display} <{mailbox}@house.example>").values()
    assert contact == person("Dana Orr", title=title, organization=office)


def test_a_legislator_keeps_the_offices_below_an_unsubscribe_line():
    text = "Hello.\nTo unsubscribe click here.\n\n100 Cannon HOB\nWashington, DC 20515\n(202) 555-0143"
    (contact,) = newsletter(text, sender="Rep. Dana Orr <news@house.example>").values()
    assert contact["phone"] == ["+12025550143"]


@pytest.mark.parametrize("display", ["Oyelaran Abiodun", "Oyelaran Abiodun from Tide Table"])
def test_a_writer_whose_name_is_in_no_list(display):
    (contact,) = newsletter("© 2026 Oyelaran Abiodun", sender=f"{display} <tidetable-example@substack.com>").values()
    assert (contact["kind"], contact["name"]) == ("person", "Oyelaran Abiodun")
    assert contact.get("organization") == (display.partition(" from ")[2] or None)


@pytest.mark.parametrize(
    ("shown", "host", "owner"),
    [
        ("Tidecorp News", "tidecorp.example", "Tidecorp"),
        ("Tide News", "tidenews.example", "Tide News"),
        ("Buffalo News", "buffalo.example", "Buffalo News"),
    ],
)
def test_a_firms_news_is_not_the_owner_of_its_other_mailboxes(shown, host, owner):
    found = newsletter(f"Europe\nsales@{host}\n+011.44.20.7946.0143", sender=f"{shown} <list@{host}>")
    assert found[f"sales@{host}"] == organization(owner, phone=["+442079460143"])


def test_a_masthead_gives_names_and_titles_but_not_the_mailers_name():
    text = (
        "Staff Writers\nDana Orr dana@mailer.example\nSam Pike sam@mailer.example\n\n"
        "Managing Editor: Lou Ray (lou@mailer.example)"
    )
    assert newsletter(text, sender="Daily Harbor Digest <list@mailer.example>") == {
        "list@mailer.example": organization("Daily Harbor Digest"),
        "dana@mailer.example": person("Dana Orr", title="Staff Writer"),
        "sam@mailer.example": person("Sam Pike", title="Staff Writer"),
        "lou@mailer.example": person("Lou Ray", title="Managing Editor"),
    }


@pytest.mark.parametrize(
    "entry",
    [
        "Dana Orr, Eastfold University, Norway",
        "* Dana Orr (Eastfold University, Norway)",
        "Dana Orr - Eastfold University",
        "Dana Orr Eastfold University",
    ],
)
def test_an_employer_from_a_list_of_speakers(entry):
    found = newsletter(f"Speakers\n\n{entry}\nSam Pike, Westmark College\n\nAsk Dana Orr (d7@other.example).")
    assert found["d7@other.example"] == person("Dana Orr", organization="Eastfold University")


def test_a_mailbox_takes_the_name_that_the_text_has_for_its_domain_or_its_event():
    text = "Tide Networks Ltd will replace the cable.\nWrite to noc@tidenetworks.example or expo2027@host.example."
    found = newsletter(text + "\n\nOr to info@unnamed.example.", subject="EXPO 2027")
    assert found["noc@tidenetworks.example"] == organization("Tide Networks Ltd")
    assert found["expo2027@host.example"] == organization("EXPO")
    assert found["info@unnamed.example"] == organization()


def test_offices_by_town():
    text = "Hello.\n\nLondon: 020 7946 0143\nParis: 01 99 00 01 43\nNew York: 212-555-0143\nFax: 212-555-0144"
    assert newsletter(text)[NEWS] == organization(
        "Harbor Notes", phone=["+442079460143", "+33199000143", "+12125550143"], fax=["+12125550144"]
    )


@pytest.mark.parametrize(
    "row",
    [
        "{name}, Editor, Harbor Gazette, {email}, {phone}",
        "{name} | Editor | Harbor Gazette | {phone} | {email}",
        "{name}\nEditor\nHarbor Gazette\n{email}\n{phone}\n",
        "Editor: {name}, Harbor Gazette, {phone}, {email}",
    ],
)
def test_a_long_list_reads_as_a_short_one_does(row):
    surnames = [
        f"{first}{last}"
        for first in ("Or", "Pi", "Va", "Mo", "Ke", "Su")
        for last in ("dik", "lun", "mek", "rov", "tan", "zel", "bik", "nor")
    ]
    people = [
        (f"Dana {name}", f"d{name.lower()}@other.example", f"202-555-01{at:02}") for at, name in enumerate(surnames)
    ]
    found = newsletter("\n".join(row.format(name=name, email=email, phone=phone) for name, email, phone in people))
    for name, email, phone in people:
        number = "+1" + phone.replace("-", "")
        assert found[email] == person(name, title="Editor", organization="Harbor Gazette", phone=[number])


def test_a_long_list_does_not_take_in_the_subscribers_address():
    rows = "\n".join(f"club{number}@other.example" for number in range(60))
    found = newsletter(f"{rows}\nThis email was sent to alias@elsewhere.example")
    assert len(found) == 61
    assert "alias@elsewhere.example" not in found


def test_a_number_between_the_name_and_the_address():
    found = newsletter("Contact Dana Orr at 202-555-0143 x12 or zq@other.example.")
    assert found["zq@other.example"] == person("Dana Orr", phone=["+12025550143"])


def test_two_addresses_of_one_person():
    found = newsletter("Dana Orr, Editor, dorr@one.example; dana77@two.example; sam@two.example")
    assert found["dana77@two.example"] == found["dorr@one.example"] == person("Dana Orr", title="Editor")
    assert found["sam@two.example"] == person()


def test_a_guests_contact_block_is_read_whole_and_is_not_the_publishers():
    block = (
        "Cody Orr, M.Sc.\nSystems Engineer\n\nEastfold Institute\n12 Harbor Street\nPortland, ME 04101\n\n"
        "ocody@other.example\nWeb: www.other.example\nPhone: 207-555-0143"
    )
    found = newsletter(f"Hello.\n\n{block}")
    assert found["ocody@other.example"] == person(
        "Cody Orr", title="Systems Engineer", organization="Eastfold Institute", phone=["+12075550143"]
    )
    assert (found[NEWS]["organization"], found[NEWS].get("phone")) == ("Harbor Notes", None)


@pytest.mark.parametrize(
    ("sender", "text", "name"),
    [
        ("李小明 <xm0982@gangwan.example>", "Hello.", "李小明"),
        ("Ratanak Guptil <ratagupt@acme.example>", "Hello.", "Ratanak Guptil"),
        ("Kanorr <led02@acme.example>", "Hello.\n\nBest regards,\nKanorr", "Kanorr"),
    ],
)
def test_people_who_send_bulk_mail(sender, text, name):
    assert list(newsletter(text, sender=sender).values()) == [person(name)]
