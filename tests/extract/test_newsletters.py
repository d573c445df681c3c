import pytest

from gmail_ingest.base.sources import Source
from gmail_ingest.contacts.claims import Field, Strength
from tests.extract.letters import READER, all_claims, contacts, extraction, letter, newsletter, organization, person

NEWS = "news@harbornotes.example"
STORY = "<p>The council met on Tuesday and, after a long debate about the cost of it, agreed to dredge the harbor.</p>"


def test_substack():
    assert newsletter(
        html=f"{STORY}<p>© 2025 Kim Lee<br>548 Market Street PMB 72296, San Francisco, CA 94104<br>Unsubscribe</p>",
        sender="Kim Lee from Harbor Notes <harbornotes-example@substack.com>",
        Reply_To="Kim Lee <reply+2ab9x&k3j4&&77aa31c0de@mg1.substack.com>",
    ) == {"harbornotes-example@substack.com": person("Kim Lee", organization="Harbor Notes")}


def test_beehiiv():
    assert newsletter(
        html=f"{STORY}<p>Want to advertise? <a href='mailto:ads@tidetable.example?subject=Hi'>Get in touch</a></p>"
        "<p>© 2025 Tide Table</p><p>228 Park Ave S, #29976, New York, New York 10003, United States</p>",
        sender="Tide Table <tidetable-example@mail.beehiiv.com>",
        Reply_To="Tide Table <hello@tidetable.example>",
    ) == dict.fromkeys(
        ["tidetable-example@mail.beehiiv.com", "hello@tidetable.example", "ads@tidetable.example"],
        organization("Tide Table"),
    )


def test_ghost():
    assert newsletter(
        html=f"{STORY}<p>Name: Desk</p><p>Email: <a href='mailto:{READER}'>{READER}</a></p><p>Harbor Notes © 2025</p>",
        sender="Harbor Notes <noreply@harbornotes.example>",
        Reply_To="editor@harbornotes.example",
    ) == {"editor@harbornotes.example": organization("Harbor Notes")}


def test_kit():
    assert newsletter(
        html=f"{STORY}<p>Talk soon,<br>Kim</p><p>Unsubscribe | 113 Cherry St #92768, Seattle, WA 98104</p>",
        sender="Kim Lee <kim@kimlee.example>",
    ) == {"kim@kimlee.example": person("Kim Lee")}


def test_mailchimp():
    assert newsletter(
        html=f"{STORY}<p>Copyright © 2025 Harbor Trust, All rights reserved.<br>Our mailing address is:<br>Harbor Trust"
        "<br>12 Harbor Street<br>Portland, ME 04101<br>Add us to your address book</p><img src='logo@2x.png'>"
        "<p>This email was sent to desk+harbor@reader.example</p>",
        sender="Kim Lee <info@harbortrust.example>",
        Delivered_To=READER,
    ) == {
        "info@harbortrust.example": organization(
            "Harbor Trust", name="Kim Lee", address="12 Harbor Street, Portland, ME 04101"
        )
    }


def test_constant_contact():
    assert newsletter(
        html=f"{STORY}<p>Harbor Trust | 12 Harbor Street | Portland, ME 04101 US | (207) 555-0143</p>"
        f"<p>Unsubscribe {READER}</p><p>Sent by office@harbortrust.example powered by</p>",
        sender="Harbor Trust <office-harbortrust.example@shared1.ccsend.com>",
        Reply_To="office@harbortrust.example",
    ) == {
        "office@harbortrust.example": organization(
            "Harbor Trust", address="12 Harbor Street, Portland, ME 04101", phone=["+12075550143"]
        )
    }


def test_govdelivery():
    assert newsletter(
        html=f"{STORY}<p>Media contact: Dana Orr, Public Information Officer, 207-555-0199, "
        "dana.orr@eastfold.example</p>"
        "<p>If you have problems with the subscription service, please contact subscriberhelp@govdelivery.com.</p>"
        f"<p>This email was sent to {READER} using GovDelivery Communications Cloud on behalf of: City of Eastfold"
        " · 1 Main Street · Eastfold, ME 04101 · 207-555-0143</p>",
        sender="City of Eastfold <eastfold-example@public.govdelivery.com>",
    ) == {
        "eastfold-example@public.govdelivery.com": organization(
            "City of Eastfold", address="1 Main Street, Eastfold, ME 04101", phone=["+12075550143"]
        ),
        "dana.orr@eastfold.example": person(
            "Dana Orr", title="Public Information Officer", organization="City of Eastfold", phone=["+12075550199"]
        ),
    }


def test_a_congressional_office_keeps_its_offices_and_not_the_numbers_it_passes_on():
    html = (
        "<p>If your power is still out after the storm, you should call the utility at (207) 555-0190.</p>"
        "<p>Town hall: Monday, March 3 at 6 pm<br>40 School Road<br>Eastfold, ME 04102<br>(207) 555-0191</p>"
        f"{STORY}<p>If you need help with an agency, please call my district office at (207) 555-0146.</p>{STORY}"
        "<table><tr><td>Washington Office<br>100 Cannon HOB<br>Washington, DC 20515<br>Phone: (202) 555-0143<br>"
        "Fax: (202) 555-0144</td><td>Eastfold Office<br>1 Main Street<br>Eastfold, ME 04101<br>(207) 555-0145</td></tr>"
    )
    assert newsletter(html=html, sender="Congresswoman Dana Orr <ME09DO.Outreach@house.example>") == {
        "me09do.outreach@house.example": person(
            "Dana Orr",
            title="Congresswoman",
            organization="Office of Representative Dana Orr",
            address="100 Cannon HOB, Washington, DC 20515",
            phone=["+12025550143", "+12075550145", "+12075550146"],
            fax=["+12025550144"],
        )
    }


def test_an_officeholders_own_address_is_a_person():
    assert newsletter(sender="Senator Dana Orr <senator.orr@senate.example>") == {
        "senator.orr@senate.example": person("Dana Orr", title="Senator", organization="Office of Senator Dana Orr")
    }


@pytest.mark.parametrize("source", Source)
@pytest.mark.parametrize(
    "block",
    [
        "Dana Orr\nPress Secretary\n{dana}\n(202) 555-0199\n\nOyelaran Abiodun\n{other}\n(202) 555-0198",
        "Dana Orr, Press Secretary\n202-555-0199\n{dana}\nOyelaran Abiodun\n202-555-0198\n{other}",
        "Dana Orr\nPress Secretary\n{dana}\n202-555-0199\nOyelaran Abiodun\n{other}\n202-555-0198",
        "Dana Orr | Press Secretary | {dana} | 202-555-0199\nOyelaran Abiodun | {other} | 202-555-0198",
        "Dana Orr, Press Secretary, 202-555-0199, {dana}; Oyelaran Abiodun, 202-555-0198, {other}",
        "Press Secretary Dana Orr ({dana}, 202-555-0199) or Oyelaran Abiodun ({other}, 202-555-0198)",
    ],
)
def test_a_press_release_with_media_contacts(block, source):
    block = block.format(dana="dorr@agency.example", other="oabiodun@agency.example")
    text = f"FOR IMMEDIATE RELEASE\nMarch 3, 2025\n\nMedia Contacts:\n{block}\n\nHarbor Opens\n\n###"
    assert contacts(letter(text, sender="Acme Newsroom <newsroom@acme.example>"), source) == {
        "newsroom@acme.example": organization("Acme Newsroom"),
        "dorr@agency.example": person("Dana Orr", title="Press Secretary", phone=["+12025550199"]),
        "oabiodun@agency.example": person("Oyelaran Abiodun", phone=["+12025550198"]),
    }


@pytest.mark.parametrize(
    "offer",
    [
        "Tips to tips [at] harbornotes [dot] example",
        "Tips to tips(at)harbornotes.example",
        "Write to tips at harbornotes dot example.",
        "<a href='mailto:tips%40harbornotes.example'>Send a tip</a>",
        '<a href="&#109;&#97;&#105;&#108;&#116;&#111;:tips&#64;harbornotes.example">Send a tip</a>',
        "Tips should be sent to <b>tips</b>@harbornotes.example.Thank you.",
    ],
)
def test_ways_to_spell_an_address(offer):
    assert newsletter(html=STORY + offer) == dict.fromkeys(
        [NEWS, "tips@harbornotes.example"], organization("Harbor Notes")
    )


def test_a_link_gives_its_text_as_the_name():
    found = newsletter(html="<p>Edited by <a href='mailto:dana@other.example'>Dana Orr</a>.</p>")
    assert found["dana@other.example"] == person("Dana Orr")


@pytest.mark.parametrize(
    "text",
    [
        "This email was sent to alias@elsewhere.example.",
        "You are subscribed as alias@elsewhere.example",
        "Dieser Newsletter wurde versendet an: alias@elsewhere.example",
        "To unsubscribe, write to stop@harbornotes.example",
        "Report abuse to abuse@mailer.example",
        "Sign in with yourname@work.example",
        "See logo@2x.png and https://social.example/kim@town.example",
        "Follow us on Mastodon: @harbor@town.example",
        "Look at harbornotes.example for more",
    ],
)
def test_addresses_that_are_not_offered(text):
    assert list(newsletter(text)) == [NEWS]


def test_a_german_imprint():
    text = "Impressum\nNordlicht GmbH · Hafenstraße 12 · 10115 Berlin\nkontakt@nordlicht.example\nTel. 030 23125 143"
    assert newsletter(text, sender="Nordlicht Newsletter <news@nordlicht.example>") == {
        "news@nordlicht.example": organization(
            "Nordlicht GmbH", name="Nordlicht Newsletter", address="Hafenstraße 12, 10115 Berlin"
        ),
        "kontakt@nordlicht.example": organization("Nordlicht GmbH", phone=["+493023125143"]),
    }


def test_a_name_is_never_made_from_an_address():
    assert newsletter("Ask dana.orr@other.example.")["dana.orr@other.example"] == person()


def test_the_publication_survives_changes_of_name_and_address():
    def publication(**headers):
        return extraction(letter(**headers), Source.NEWSLETTER).publication

    listed = {"List_Id": "Harbor Notes <Notes.Harbor.Example>"}
    assert publication(sender="A <4f9a1c77be02d3a1@mailer.example>", **listed) == "notes.harbor.example"
    assert publication(sender="B <77be02d3a14f9a1c@mailer.example>", **listed) == "notes.harbor.example"
    assert publication(sender=f"Kim Lee <{NEWS}>") == publication(sender=f"Last chance <{NEWS}>") == NEWS


@pytest.mark.parametrize(
    ("text", "owners"),
    [
        ("Got a tip? Reach Dana Orr at dorr@other.example.", ["Dana Orr"]),
        ("Write to Dana at dana@other.example.", ["Dana"]),
        ("Sam Pike or Dana Orr (spike@other.example, dorr@other.example)", ["Sam Pike", "Dana Orr"]),
        ("dorr@other.example - Dana Orr\nspike@other.example - Sam Pike", ["Dana Orr", "Sam Pike"]),
        ("Dana Orr is away. Write to dana.pike@other.example.", [None]),
    ],
)
def test_whose_address_it_is(text, owners):
    assert [contact.get("name") for email, contact in newsletter(text).items() if email != NEWS] == owners


def test_a_kind_guessed_from_a_bare_address_is_weak():
    claims = all_claims(letter("Ask dorr@other.example or press@other.example."), Source.NEWSLETTER)
    assert [claim.strength for claim in claims if claim.field is Field.KIND][1:] == [Strength.WEAK, Strength.FAIR]


def test_a_title_under_a_linked_name():
    link = "<a href='mailto:dana@other.example'>Dana Orr</a>"
    assert newsletter(html=f"{link}<br>Senior Editor{STORY}")["dana@other.example"]["title"] == "Senior Editor"
    assert "title" not in newsletter(html=f"{link}<br>Publisher<br>Sam Pike{STORY}")["dana@other.example"]


def test_a_town_in_common_does_not_make_the_publisher_an_employer():
    contacts = newsletter(
        html=f"{STORY}<p>Contact: Dana Whitfield, dana@springfield-police.example</p>{STORY}"
        "<p>Contact: Omar Haddad, omar@springfield-tenants-union.example</p>",
        sender="Springfield Tenants Union <news@tenants.example>",
    )
    assert contacts["dana@springfield-police.example"].get("organization") is None
    assert contacts["omar@springfield-tenants-union.example"]["organization"] == "Springfield Tenants Union"
