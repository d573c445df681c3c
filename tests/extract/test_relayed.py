"""Forwards, automatic replies, bounces and vCards."""

from email import message_from_bytes, policy

import pytest

from gmail_ingest.base.sources import Source
from gmail_ingest.contacts.claims import Authority, Field, Strength
from tests.extract.letters import KIM, READER, all_claims, contacts, extraction, letter, organization, person

DANA = "dana@other.example"
ORIGINAL = "Can we talk about the harbor bill some time this week?\n\nDana Orr\nDirector\nOther Corp\n202-555-0199"
DANAS = person("Dana Orr", title="Director", organization="Other Corp", phone=["+12025550199"])
FORWARDS = {
    "gmail": f"---------- Forwarded message ---------\nFrom: Dana Orr <{DANA}>\nDate: Mon, Feb 3, 2025\n"
    f"Subject: Bill\nTo: <{KIM}>,\n<sam@third.example>\n\n{ORIGINAL}",
    "outlook": f"{'_' * 32}\nFrom: Orr, Dana <{DANA}>\nSent: Monday\nTo: Kim Lee\nSubject: Bill\n\n{ORIGINAL}",
    "old outlook": f"-----Original Message-----\nFrom: Dana Orr [mailto:{DANA}]\nSent: Monday\n"
    f"Subject: Bill\n\n{ORIGINAL}",
    "apple": f"Begin forwarded message:\n\n> From: Dana Orr <{DANA}>\n> Subject: Bill\n>\n> "
    + ORIGINAL.replace("\n", "\n> "),
    "apple, all quoted": f"> Begin forwarded message:\n>\n> From: Dana Orr <{DANA}>\n> Subject: Bill\n>\n> "
    + ORIGINAL.replace("\n", "\n> "),
    "thunderbird": f"-------- Forwarded Message --------\nSubject: \tBill\nFrom: \tDana Orr <{DANA}>\n\n{ORIGINAL}",
    "notes": f'----- Forwarded by Kim Lee/Acme on 02/03/2025 10:00 AM -----\n\n"Dana Orr" <{DANA}>\n'
    f"02/03/2025 09:00 AM\n\nTo: <{KIM}>\ncc:\nSubject: Bill\n\n{ORIGINAL}",
    "german": f"-------- Weitergeleitete Nachricht --------\nBetreff: Bill\nVon: Dana Orr <{DANA}>\n\n{ORIGINAL}",
    "french": f"---------- Message transféré ---------\nDe : Dana Orr <{DANA}>\nObjet : Bill\n\n{ORIGINAL}",
    "spanish": f"---------- Mensaje reenviado ---------\nDe: Dana Orr <{DANA}>\nAsunto: Bill\n\n{ORIGINAL}",
}


@pytest.mark.parametrize("client", FORWARDS)
def test_a_forward_gives_its_author_their_own_signature(client):
    raw = letter(f"See below.\n\nKim Lee\nEditor\n\n{FORWARDS[client]}", subject="Fwd: Bill")
    assert contacts(raw) == {KIM: person("Kim Lee", title="Editor"), DANA: DANAS}


def test_an_attached_message_is_a_forward():
    attached = message_from_bytes(letter(ORIGINAL, sender=f"Dana Orr <{DANA}>"), policy=policy.default)
    assert contacts(letter(attach=[(attached, None)])) == {KIM: person("Kim Lee"), DANA: DANAS}


def test_a_reply_to_a_forward_is_no_forward():
    assert list(contacts(letter(f"Thanks.\n\n{FORWARDS['outlook']}", subject="Re: Fwd: Bill"))) == [KIM]


def test_an_address_in_the_body_is_not_the_author_of_a_forward():
    assert list(contacts(letter(f"I had this from {DANA} today.", subject="Fwd: Bill"))) == [KIM]


def test_a_forwarded_newsletter_belongs_to_its_publisher():
    text = (
        "---------- Forwarded message ---------\nFrom: Harbor Notes <news@harbornotes.example>\nSubject: Issue 4\n"
        "To: <kim@home.example>\n\nThe news of the week.\n\nkim@home.example | Unsubscribe"
    )
    raw = letter(text, subject="Fwd: Issue 4")
    assert contacts(raw, Source.NEWSLETTER) == {"news@harbornotes.example": organization("Harbor Notes")}
    assert extraction(raw, Source.NEWSLETTER).publication == "news@harbornotes.example"


@pytest.mark.parametrize(
    ("text", "headers"),
    [
        (
            f"Back on Monday. For urgent matters contact Dana Orr at {DANA} or 202-555-0199.",
            {"Auto_Submitted": "auto-replied"},
        ),
        (f"Please reach out to Dana Orr ({DANA}, 202-555-0199).", {"subject": "Automatic reply: Bill"}),
        (f"I am on leave until May. My deputy is:\n\nDana Orr\n{DANA}\n202-555-0199", {}),
        (f"Bitte wenden Sie sich an Frau Dana Orr, Tel. +1 202 555 0199, {DANA}.", {"subject": "Abwesenheitsnotiz"}),
    ],
)
def test_an_auto_reply_offers_its_alternate(text, headers):
    assert contacts(letter(text, **headers)) == {
        KIM: person("Kim Lee"),
        DANA: person("Dana Orr", phone=["+12025550199"]),
    }


def test_an_address_merely_mentioned_in_personal_mail_is_no_contact():
    assert list(contacts(letter(f"I heard it from Dana Orr ({DANA})."))) == [KIM]


def report(action, status):
    return (
        f"From: Mail Delivery Subsystem <mailer-daemon@mx.example>\nTo: {READER}\nSubject: Delivery Status\n"
        'Content-Type: multipart/report; report-type=delivery-status; boundary="b"\n\n'
        "--b\n\nAsk help@mx.example.\n--b\n"
        f"Content-Type: message/delivery-status\n\nReporting-MTA: dns; mx.example\n\nFinal-Recipient: rfc822; {DANA}\n"
        f"Action: {action}\nStatus: {status}\n--b\nContent-Type: message/rfc822\n\nFrom: Kim Lee <{KIM}>\n\nHi\n--b--\n"
    ).encode()


def test_a_hard_bounce_only_marks_the_address():
    claims = extraction(report("failed", "5.1.1")).claims
    assert [(key, c.field, c.value, c.authority) for key, said in claims.items() for c in said] == [
        (DANA, Field.BOUNCED, "5.1.1", Authority.THIRD_PARTY)
    ]


@pytest.mark.parametrize(
    ("action", "status"), [("delayed", "4.4.1"), ("failed", "5.2.2"), ("failed", "5.7.1"), ("delivered", "2.0.0")]
)
def test_a_delay_a_full_mailbox_or_a_spam_filter_marks_nobody(action, status):
    assert extraction(report(action, status)).claims == {}


def test_a_bounce_in_plain_words():
    text = f"<{DANA}>:\nSorry, no such user here. Ask help@mx.example.\n\n--- Below this line is a copy.\nFrom: {KIM}"
    assert contacts(letter(text, sender="MAILER-DAEMON@mx.example")) == {DANA: {"bounced": "failed"}}


def test_the_senders_vcard_is_as_strong_as_a_signature():
    card = (
        "BEGIN:VCARD\nVERSION:2.1\nN:Lee;Kim\nORG:Acme\\, Inc.;Press\n"
        "TITLE;CHARSET=UTF-8;ENCODING=QUOTED-PRINTABLE:Attach=C3=A9e de =\npresse\nTEL;CELL:(202) 555-0143\n"
        "TEL;WORK;FAX:+1 202 555 0145\nADR;WORK:;;12 Harbor Street;Washington;DC;\n 20001;\n"
        f"item1.EMAIL;INTERNET:{KIM}\nURL:https://acme.example\nEND:VCARD\n"
    )
    raw = letter(attach=[(card, "x-vcard")])
    assert contacts(raw)[KIM] == person(
        "Kim Lee",
        organization="Acme, Inc.",
        title="Attachée de presse",
        phone=["+12025550143"],
        fax=["+12025550145"],
        address="12 Harbor Street, Washington, DC, 20001",
        website=["https://acme.example"],
    )
    assert {claim.strength for claim in all_claims(raw)} == {Strength.STRONG}


def test_someone_elses_vcard_is_hearsay():
    card = f"BEGIN:VCARD\nVERSION:4.0\nFN:Dana Orr\nEMAIL:{DANA}\nTEL;VALUE=uri:tel:+1-202-555-0199\nEND:VCARD\n"
    raw = letter(attach=[(card, "vcard")])
    assert contacts(raw) == {KIM: person("Kim Lee"), DANA: person("Dana Orr", phone=["+12025550199"])}
    assert {claim.authority for claim in extraction(raw).claims[DANA]} == {Authority.THIRD_PARTY}


def test_a_forward_of_a_forward_reaches_the_first_author():
    middle = "-----Original Message-----\nFrom: Sam Pike\nSent: Monday\nSubject: FW: Bill\n\n"
    assert contacts(letter(middle + FORWARDS["outlook"], subject="FW: Bill")) == {KIM: person("Kim Lee"), DANA: DANAS}
