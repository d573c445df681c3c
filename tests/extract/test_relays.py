"""Privacy relays, web forms, tickets, bots and sender addresses that change."""

import pytest

from gmail_ingest.base.sources import Source
from gmail_ingest.contacts.claims import Authority, Field
from tests.extract.letters import KIM, READER, all_claims, contacts, extraction, letter, organization, person

PASSED = "mx.google.com; dkim=pass header.i=@{}"
SIGNED = "Can we talk on Thursday?\n\nBest,\nKim Lee\nEditor\n202-555-0143"
RELAYS = {
    "hide my email": {
        "sender": "Kim Lee <kim_lee_at_acme_example_k7d2m9_52c8@icloud.com>",
        "X_ICLOUD_HME": f"p=otter@icloud.com; d=; f={READER}; r=to; s={KIM}",
    },
    "firefox": {"sender": f'"{KIM} [via Relay]" <x8k2@mozmail.com>', "Reply_To": "replies@relay.firefox.com"},
    "firefox, resent": {"sender": "Kim Lee <x8k2@mozmail.com>", "To": "x8k2@mozmail.com", "Resent_From": KIM},
    "firefox, named": {"sender": f'"Kim Lee <{KIM}> [via Relay]" <replies@relay.firefox.com>'},
    "simplelogin": {"sender": '"Kim Lee - kim.lee at acme.example" <vqhxzrtw@simplelogin.co>'},
    "simplelogin, (a)": {"sender": '"Kim Lee - kim.lee(a)acme.example" <ra+vqhxzr@simplelogin.co>'},
    "simplelogin, header": {"sender": "Kim Lee <vqhxzr@passmail.net>", "X_SimpleLogin_Original_From": KIM},
    "addy": {"sender": "Kim Lee <shop+kim.lee=acme.example@desk.anonaddy.com>"},
    "addy, own domain": {"sender": f"Kim Lee <{READER}>", "X_AnonAddy_Original_Sender": KIM},
    "duck": {"sender": "Kim Lee <kim.lee_at_acme.example_desk@duck.com>"},
    "33mail": {"sender": f"\"Kim Lee '{KIM}' via 33Mail\" <sender@mailer1.33mail.com>"},
    "forwarder": {"sender": f'"Kim Lee at {KIM}" <relay@reader.example>', "Reply_To": KIM},
    "srs": {"sender": "Kim Lee <SRS0=x7Tq=2B=acme.example=kim.lee@forward.example>"},
    "dmarc suffix": {"sender": f"Kim Lee <{KIM}.INVALID>"},
    "dmarc escape": {"sender": "Kim Lee <kim.lee=40acme.example@dmarc.lists.example>"},
    "in the user's name": {"sender": "Kim Lee <hello@tool.example>", "Reply_To": KIM},
}


@pytest.mark.parametrize("relay", RELAYS)
def test_the_person_behind_a_relay(relay):
    assert contacts(letter(SIGNED, **RELAYS[relay])) == {KIM: person("Kim Lee", title="Editor", phone=["+12025550143"])}


@pytest.mark.parametrize(
    ("sender", "expected"),
    [
        ("Kim Lee <kim_lee_at_acme_example_k7d2m9_52c8@icloud.com>", []),
        ('"Kim Lee [via Relay]" <x8k2@mozmail.com>', []),
        ("Kim Lee via Desk <rt@acme.example>", []),
        ("Kim Lee <kim_at_the_beach@yahoo.com>", ["kim_at_the_beach@yahoo.com"]),
        ("Kim Lee <kimlee@duck.com>", ["kimlee@duck.com"]),
        (f'"{KIM}" <dana@other.example>', ["dana@other.example"]),
        ("Kim at Acme.example <noreply@acme.example>", []),
    ],
)
def test_no_address_is_guessed(sender, expected):
    assert list(contacts(letter(sender=sender))) == expected


@pytest.mark.parametrize("header", ["Reply_To", "X_Original_From", "X_SimpleLogin_Original_From"])
def test_a_person_stays_the_author_of_their_own_mail(header):
    assert list(contacts(letter(SIGNED, **{header: "Dana Orr <dana@other.example>"}))) == [KIM]


@pytest.mark.parametrize("relay", RELAYS)
def test_an_unauthenticated_relay_ranks_below_the_persons_own_word(relay):
    own = min(claim.authority for claim in all_claims(letter(SIGNED)))
    relayed = all_claims(letter(SIGNED, **RELAYS[relay]))
    assert all(claim.authority < own for claim in relayed if claim.field is not Field.EMAIL)


FORMS = [
    f"Name: Kim Lee\nEmail: {KIM}\nPhone: 202-555-0143\nMessage: A yard sign, please.",
    f"First Name\nKim\n\nLast Name\nLee\n\nEmail Address\n{KIM}\n\nPhone Number\n(202) 555-0143",
    f"*Your name:* Kim Lee\n*Your email:* {KIM}\n*Cell:* 202 555 0143\n\n--\nSent from Hollis Inc., 202-555-0100",
    f"Vorname: Kim\nNachname: Lee\nE-Mail-Adresse: {KIM}\nTelefon: +1 202 555 0143",
    f"Prénom : Kim\nNom : Lee\nCourriel : {KIM}\nTéléphone : +1 202 555 0143",
    f"Nombre | Kim\nApellidos | Lee\nCorreo electrónico | {KIM}\nTeléfono | +1 202 555 0143",
    f"What's your name?\nKim Lee\n\nWhat's your email address?\n{KIM}\n\nPhone (optional)\n202-555-0143",
    f"Invitee:\nKim Lee\n\nInvitee Email:\n{KIM}\n\nPhone Number:\n+1 202-555-0143",
    f"From: Kim Lee <{KIM}>\nSubject: Forum\nPhone: 202-555-0143\n\nMessage Body:\nIs it open?",
]


@pytest.mark.parametrize("text", FORMS)
@pytest.mark.parametrize(
    "headers",
    [
        {"sender": "Hollis for Council <wordpress@hollis.example>", "Reply_To": KIM},
        {"sender": "Formly <submissions@formly.example>", "Reply_To": KIM},
        {"sender": "Formly <no-reply@formly.example>"},
        {"sender": f"Web site <{READER}>"},
    ],
)
def test_whoever_filled_in_a_form(text, headers):
    raw = letter(text, subject="New form submission", **headers)
    assert contacts(raw) == {KIM: person("Kim Lee", phone=["+12025550143"])}


def test_what_is_typed_into_a_form_is_hearsay_however_well_the_service_is_authenticated():
    raw = letter(FORMS[0], sender="noreply@formly.example", Authentication_Results=PASSED.format("formly.example"))
    assert {claim.authority for claim in all_claims(raw) if claim.field is not Field.EMAIL} == {Authority.THIRD_PARTY}


def test_a_booking_notice_gives_the_guest_and_not_the_service():
    text = f"Your event has been scheduled.\n\nWho: Kim Lee {KIM}\n\nRegards,\nBookly Inc.\n202-555-0100"
    raw = letter(text, sender="Bookly <hello@bookly.example>", Reply_To=f"Kim Lee <{KIM}>")
    assert contacts(raw) == {KIM: person("Kim Lee")}


@pytest.mark.parametrize(
    "headers",
    [
        {"sender": "Kim Lee via Signly <dse@signly.example>"},
        {"sender": "Hollis <website@hollis.example>", "subject": "Contact form"},
        {"sender": "Hollis <info@hollis.example>", "subject": "New message from Kim Lee"},
    ],
)
def test_a_services_signature_is_not_its_users(headers):
    raw = letter(
        "Kim Lee sent you this.\n\nThank you,\nSignly Inc.\n202-555-0100", Reply_To=f"Kim Lee <{KIM}>", **headers
    )
    assert contacts(raw) == {KIM: person("Kim Lee")}


def test_a_site_that_puts_its_visitor_into_from():
    raw = letter(f"Name: Kim Lee\nEmail: {KIM}\nMessage: Hi\n\n--\nHollis Inc.\n202-555-0100", subject="Contact form")
    assert contacts(raw) == {KIM: person("Kim Lee")}


def test_a_signature_with_labels_is_no_form():
    text = "The form is attached.\n\nName: Kim Lee\nEmail: kim@home.example"
    assert list(contacts(letter(text, subject="The form", Reply_To="kim@home.example"))) == [KIM]


@pytest.mark.parametrize("tag", ["id48213", "ticket-77", "a8f3k2"])
def test_a_ticket_address_is_its_desks(tag):
    address = f"support+{tag}@acme.desk.example"
    raw = letter(sender=f'"Kim Lee (Acme Support)" <{address}>', Reply_To=address)
    assert contacts(raw) == {"support@acme.desk.example": organization("Acme Support")}


@pytest.mark.parametrize(
    "sender",
    [
        "Acme <ticket-48213@acme.example>",
        "Acme <case-1027@acme.example>",
        "WordPress <wordpress@acme.example>",
        "Acme <list.root@acme.example>",
        "Acme <baja@acme.example>",
        "kernel test robot <lkp@acme.example>",
        "Acme Syncbot <acmesyncbot@gmail.com>",
        '"renovate[bot]" <renovate@acme.example>',
        "Release Bot <releng@acme.example>",
        "Jenkins <builds@acme.example>",
    ],
)
def test_no_one_is_behind_these(sender):
    assert contacts(letter(sender=sender)) == {}


@pytest.mark.parametrize(
    "sender",
    [
        "Maria Baja <maria.baja@acme.example>",
        "Ann Mailer <ann_mailer@acme.example>",
        "Kim Talbot <ktalbot@acme.example>",
        "Yann Le Bot <yann.lebot@acme.example>",
        "Kim Jenkins <jenkins@acme.example>",
        "Kim Lee <kim+lists2@acme.example>",
        "Kim Case <case12@acme.example>",
    ],
)
def test_people_whose_names_look_like_machines(sender):
    assert list(contacts(letter(sender=sender))) == [sender.partition("<")[2][:-1]]


@pytest.mark.parametrize(
    ("pattern", "contact"),
    [
        ("issue-{}@harbor.example", None),
        ("newsletter{}@harbor.example", None),
        ("weekly.{}@mail{}.harbor.example", None),
        ("harbor{}@harbor.example", None),
        ("news-march-20{}@harbor.example", None),
        ("news@issue{}.harbor.example", None),
        ("n-x{}k2p@harbor.example", None),
        ("digest-2027-01-{}@harbor.example", None),
        ("news+issue{}@harbor.example", "news@harbor.example"),
    ],
)
def test_a_new_sender_address_for_each_issue_is_one_publication(pattern, contact):
    issues = [letter(sender=f"Harbor Notes <{pattern.format(number, number)}>") for number in range(1, 31)]
    found = [extraction(raw, Source.NEWSLETTER) for raw in issues]
    assert {issue.publication for issue in found} == {contact or "harbor-notes.harbor.example"}
    assert {key for issue in found for key in issue.claims} == {contact} - {None}


@pytest.mark.parametrize(
    "sender", ["Kim Lee <lee.42@acme.example>", "Ward News <ward-3@city.example>", "Acme <team.2028@acme.example>"]
)
def test_a_number_that_stays(sender):
    assert len(contacts(letter(sender=sender), Source.NEWSLETTER)) == 1


def test_relayed_newsletters_keep_their_own_publications():
    raw = letter(sender='"noreply@harbor.example [via Relay]" <x8k2@mozmail.com>')
    assert extraction(raw, Source.NEWSLETTER) == ({}, "noreply@harbor.example")


def test_from_and_to_of_a_journey_are_no_quotation():
    raw = letter("We can deliver.\n\nFrom: Chicago\nTo: Portland\nDate: Tuesday\n\nBest,\nKim Lee\nEditor")
    assert contacts(raw) == {KIM: person("Kim Lee", title="Editor")}


@pytest.mark.parametrize(
    "headers",
    [
        {},
        {"X_Failed_Recipients": "dana@other.example"},
        {"Return_Path": "<>", "subject": "Automatic reply: Undeliverable: our parcel"},
        {"sender": "Shop <noreply@shop.example>", "Auto_Submitted": "auto-generated"},
    ],
)
def test_only_a_mail_server_marks_an_address_as_bounced(headers):
    raw = letter(
        "The courier says dana@other.example was not found.", **{"subject": "Undeliverable: our parcel"} | headers
    )
    assert Field.BOUNCED not in {claim.field for claim in all_claims(raw)}
    assert (KIM in contacts(raw)) is ("sender" not in headers)
