import pytest

from gmail_ingest.base.sources import Source
from gmail_ingest.contacts.claims import Authority, Field, Strength
from tests.extract.letters import KIM, READER, all_claims, contacts, extraction, letter, organization, person


@pytest.mark.parametrize(
    ("display", "name"),
    [
        ('"Lee, Kim"', "Kim Lee"),
        ("Lee, Kim A.", "Kim A. Lee"),
        ('"LEE, KIM (Sales)"', "Kim Lee"),
        ('"Dr. Kim Lee, Ph.D."', "Kim Lee"),
        ('"Prof. Dr.-Ing. Kim Lee"', "Kim Lee"),
        ('"Lee, Kim, Jr."', "Kim Lee Jr."),
        ('"van der Berg, Anke"', "Anke van der Berg"),
        ('"Ortega Ruiz, Lucía"', "Lucía Ortega Ruiz"),
        ("Ursula von Tarn", "Ursula von Tarn"),
        ("Mary Beth O'Dell-Pike", "Mary Beth O'Dell-Pike"),
        ("Phil Ma", "Phil Ma"),
        ("kim lee", "Kim Lee"),
        ("Kim.Lee", "Kim Lee"),
        ("Kim Lee2", "Kim Lee"),
        ("Kim Lee/Sales/Acme", "Kim Lee"),
        ('"Kim Lee (she/her)"', "Kim Lee"),
        ("Kim Lee 🌻", "Kim Lee"),
        ("=?utf-8?b?5bGx55Sw6Iqx5a2Q?=", "山田花子"),
        ("Ольга Ветрова", "Ольга Ветрова"),
        ("ليلى حداد", "ليلى حداد"),
        ("प्रिया शर्मा", "प्रिया शर्मा"),
        ("Kim Lee 李金", "Kim Lee"),
        (f'"{KIM}"', None),
        ("", None),
    ],
)
def test_display_names(display, name):
    assert contacts(letter(sender=f"{display} <{KIM}>")) == {KIM: person(name)}


@pytest.mark.parametrize(
    ("display", "local", "name"),
    [
        ("Kim Lee Gmail", "kl77", "Kim Lee"),
        ("Kim Lee Work", "kl77", "Kim Lee"),
        ("Kim's iPad", "kl77", "Kim"),
        ("Yahoo Mail", "kl77", None),
        ("Mom", "kl77", None),
        ("Mary Ann Work", "mwork77", "Mary Ann Work"),
        ("Kim and Sam Lee", "kl77", "Kim & Sam Lee"),
    ],
)
def test_a_private_account_is_a_persons_whatever_it_is_called(display, local, name):
    (contact,) = contacts(letter(sender=f'"{display}" <{local}@gmail.com>')).values()
    assert (contact["kind"], contact.get("name"), contact.get("organization")) == ("person", name, None)


def test_a_full_name_is_stronger_than_a_first_name():
    def name_claim(text):
        claims = all_claims(letter(text, sender=f"Kim <{KIM}>"))
        return next((claim.value, claim.strength) for claim in claims if claim.field is Field.NAME)

    assert name_claim("Hello.") == ("Kim", Strength.WEAK)
    assert name_claim("Hello.\n\nRegards,\nKim Lee") == ("Kim Lee", Strength.STRONG)


@pytest.mark.parametrize(
    ("sender", "expected"),
    [
        ("Acme Press Office <press@acme.example>", organization("Acme Press Office")),
        ("Blue Heron <hello@blueheron.example>", organization("Blue Heron")),
        ("Kim Lee <info@acme.example>", organization(name="Kim Lee")),
        ("info@acme.example", organization()),
        ("Kim Pressley <pressley@acme.example>", person("Kim Pressley")),
        ("Kim Post <kim.post@acme.example>", person("Kim Post")),
        ("Kim Root <kim.root@acme.example>", person("Kim Root")),
        ("Kim Lee <example4f9a1c77be02@gmail.com>", person("Kim Lee")),
        ("Kim Lee <kim@acme.example.co.uk>", person("Kim Lee")),
    ],
)
def test_people_and_shared_mailboxes(sender, expected):
    assert list(contacts(letter(sender=sender)).values()) == [expected]


@pytest.mark.parametrize(
    "address",
    [
        "no-reply@acme.example",
        "donotuse@acme.example",
        "do_not_reply@acme.example",
        "ne-pas-repondre@acme.example",
        "bounce-1234@acme.example",
        "news-unsubscribe@acme.example",
        "owner-harbor@acme.example",
        "notifications@acme.example",
        "reply+2ab9x&k3j4&&77aa31c0de@mg1.acme.example",
        "4f9a1c77be02d3a1@acme.example",
        "7.31055.12-xk2@acme.example",
        "kim@localhost",
    ],
)
def test_machines_are_no_contacts(address):
    assert contacts(letter(sender=f"Acme <{address}>")) == {}


def test_recipients_and_the_envelope_sender_are_no_contacts():
    raw = letter(Cc="Dana Orr <dana@other.example>", Return_Path="<b-77@mailer.example>", Sender="s@mailer.example")
    assert list(contacts(raw)) == [KIM]


def test_the_mailbox_itself_is_no_contact():
    assert contacts(letter(sender="Me <desk+notes@reader.example>", Delivered_To=READER)) == {}


def test_a_sender_who_writes_to_themselves_with_blind_copies_is_a_contact():
    assert list(contacts(letter(To=KIM, Delivered_To=READER))) == [KIM]


LIST = {"List_Id": "Harbor talk <talk.harbor.example>", "List_Post": "<mailto:talk@harbor.example>"}


@pytest.mark.parametrize(
    "headers",
    [
        {"sender": "Kim Lee via Talk <talk@harbor.example>", "Reply_To": f"Kim Lee <{KIM}>", **LIST},
        {"sender": "\"'Kim Lee' via Talk\" <talk@harbor.example>", "X_Original_Sender": KIM, **LIST},
        {"sender": "Talk <talk@harbor.example>", "X_Original_From": f"Kim Lee <{KIM}>", **LIST},
        {"sender": "Kim Lee via Talk <talk@harbor.example>", "Cc": f"Kim Lee <{KIM}>", **LIST},
        {"sender": "Kim Lee <kim.lee-acme.example@shared1.ccsend.com>", "Reply_To": KIM},
        {"sender": "Kim Lee <kim.lee=acme.example@mail77.mcsv.net>"},
        {"sender": "Web form <noreply@forms.example>", "Reply_To": f"Kim Lee <{KIM}>"},
    ],
)
def test_the_true_author_of_rewritten_mail(headers):
    assert contacts(letter(**headers)) == {KIM: person("Kim Lee")}


def test_a_list_that_hides_its_author_gives_no_contact():
    found = extraction(letter(sender="Kim Lee via Talk <talk@harbor.example>", Reply_To="talk@harbor.example", **LIST))
    assert found == ({}, "talk.harbor.example")


def test_personal_mail_has_no_publication():
    assert extraction(letter()).publication is None


@pytest.mark.parametrize(
    ("results", "is_authenticated"),
    [
        ("mx.google.com; dkim=pass header.i=@acme.example header.s=s1", True),
        ("mx.google.com;\n dmarc=pass (p=NONE sp=NONE) header.from=acme.example", True),
        ('mx.google.com; spf=pass (google.com: permitted) smtp.mailfrom="b+a=c@acme.example"', True),
        ('mx.google.com; dkim=pass header.i=@acme.example header.b="a/b+"; arc=pass (i=1 spf=pass)', True),
        ("mx.google.com; spf=pass smtp.mailfrom=a@tenant.acme.example", False),
        ("mx.google.com; dkim=pass header.i=@tenant.acme.example", False),
        ("mx.google.com; spf=none (a (b); dkim=pass header.d=acme.example ) smtp.mailfrom=a@other.example", False),
        ("mx.google.com; spf=none (a\\); dkim=pass header.d=acme.example ) smtp.mailfrom=a@other.example", False),
        ('mx.google.com; spf=pass smtp.mailfrom="a@acme.example"@other.example', False),
        (f"mx.google.com; dkim=pass header.s={'s' * 7944} header.d=acme.example.other.example", False),
        ("mx.google.com; dkim=pass header.i=@notacme.example", False),
        ("mx.google.com; dkim=fail header.i=@acme.example", False),
        ("mx.google.com; spf=pass smtp.mailfrom=a@mail.acme.example; dmarc=fail header.from=acme.example", False),
        ('mx.google.com; spf=none smtp.mailfrom="; dkim=pass header.d=acme.example "@other.example', False),
        ("mx.google.com; spf=none (; dkim=pass header.d=acme.example ) smtp.mailfrom=a@other.example", False),
        ("mx.google.com.other.example; dkim=pass header.i=@acme.example", False),
        ("mx.google.com; none\nAuthentication-Results: mx.google.com; dkim=pass header.i=@acme.example", False),
    ],
)
def test_only_gmails_topmost_aligned_verdict_authenticates(results, is_authenticated):
    authorities = {claim.authority for claim in all_claims(letter(Authentication_Results=results))}
    assert authorities == {Authority.AUTHENTICATED if is_authenticated else Authority.UNAUTHENTICATED}


@pytest.mark.parametrize(
    ("result", "authority"),
    [
        ("dmarc=pass header.from=acme.example", Authority.AUTHENTICATED),
        ("dkim=pass header.i=@acme.example", Authority.UNAUTHENTICATED),
    ],
)
def test_only_dmarc_speaks_for_a_subdomain(result, authority):
    raw = letter(sender="kim@news.acme.example", Authentication_Results=f"mx.google.com; {result}")
    assert {claim.authority for claim in all_claims(raw)} == {authority}


def test_authentication_covers_the_sender_alone():
    passed = "mx.google.com; dkim=pass header.i=@acme.example"
    raw = letter("Write to tips@acme.example.", Authentication_Results=passed, Reply_To="dana@acme.example")
    assert {(key, c.authority) for key, said in extraction(raw, Source.NEWSLETTER).claims.items() for c in said} == {
        (KIM, Authority.AUTHENTICATED),
        ("dana@acme.example", Authority.THIRD_PARTY),
        ("tips@acme.example", Authority.THIRD_PARTY),
    }
    relayed = letter(sender="Acme <noreply@acme.example>", Reply_To=KIM, Authentication_Results=passed)
    assert {claim.authority for claim in all_claims(relayed)} == {Authority.UNAUTHENTICATED}
