"""A mailing list's digest in plain text."""

import pytest

from gmail_ingest.base.sources import Source
from gmail_ingest.contacts.claims import Authority, Field
from tests.extract.letters import KIM, contacts, extraction, letter, person

LIST = "talk@eastfold.example"
SAM = "sam.pike@tide.example"
SIGNATURE = "\n\nBest,\nKim Lee\nPress Secretary\nAcme Corporation\n(202) 555-0143"
SIGNED_KIM = person("Kim Lee", title="Press Secretary", organization="Acme Corporation", phone=["+12025550143"])


def post(sender, text, to=LIST):
    head = f"Message: 1\nDate: Mon, 4 Jan 2027 10:00:00 -0500\nFrom: {sender}\nTo: {to}\nSubject: [Talk] The ferry"
    return f"{head}\nMessage-ID:\n\t<spring.draft@host.example>\nContent-Type: text/plain\n\n{text}"


def digest_text(*posts, footer="Subject: Digest Footer\n\nTalk mailing list\n"):
    contents = f"Send Talk mailing list submissions to\n\t{LIST}\n\nToday's Topics:\n\n   1. The ferry (Kim Lee)"
    written = f"\n\n{'-' * 30}\n\n".join([*posts, footer, ""] if footer else posts)
    return f"{contents}\n\n{'-' * 70}\n\n{written}\nEnd of Talk Digest, Vol 3, Issue 1\n{'*' * 34}"


def digest(*posts, **headers):
    headers = {"Reply_To": LIST, "List_Id": "<talk.eastfold.example>"} | headers
    return letter(digest_text(*posts), sender="talk-request@eastfold.example", subject="Talk Digest", **headers)


@pytest.mark.parametrize("source", list(Source))
def test_each_author_gets_their_own_signature(source):
    raw = digest(post(f"Kim Lee <{KIM}>", f"It is late.{SIGNATURE}"), post(f'"Pike, Sam" <{SAM}>', "So it is."))
    assert contacts(raw, source) == {KIM: SIGNED_KIM, SAM: person("Sam Pike")}
    assert extraction(raw, source).publication == "talk.eastfold.example"


@pytest.mark.parametrize("source", list(Source))
def test_recipients_and_quoted_people_are_no_contacts(source):
    quotation = "So it is.\n\n> Write to Jo Park at jo.park@tarn.example\n> Kim Lee\n> Press Secretary"
    posts = (post(f"Sam Pike <{SAM}>", quotation, to=f"{KIM}, dana@lago.example"), post(f"Kim Lee <{KIM}>", "Yes."))
    assert contacts(digest(*posts), source) == {SAM: person("Sam Pike"), KIM: person("Kim Lee")}


def test_the_last_post_needs_no_footer_below_it():
    text = digest_text(post(f"Kim Lee <{KIM}>", f"No.{SIGNATURE}"), footer="")
    assert contacts(letter(text, sender="talk-request@eastfold.example")) == {KIM: SIGNED_KIM}


def test_the_note_on_a_removed_attachment_is_no_signature():
    note = "Thanks,\n-------------- next part --------------\nA non-text attachment was scrubbed...\nName: tide.png"
    assert contacts(digest(post("于小明 <yxm@tide.example>", note))) == {"yxm@tide.example": person("于小明")}


def test_a_later_post_adds_the_signature():
    assert contacts(digest(post(f"Kim Lee <{KIM}>", "Yes."), post(KIM, f"No.{SIGNATURE}"))) == {KIM: SIGNED_KIM}


def test_a_post_is_never_authenticated():
    passed = "mx.google.com; dmarc=pass header.from=acme.example"
    text = digest_text(post(f"Kim Lee <{KIM}>", f"No.{SIGNATURE}"), post(f"Sam Pike <{SAM}>", "Yes."))
    claims = extraction(letter(text, Authentication_Results=passed)).claims
    assert {claim.authority for claim in claims[SAM]} == {Authority.UNAUTHENTICATED}
    assert not [claim for claim in claims[KIM] if claim.field is Field.TITLE]


def test_a_request_in_a_post_is_no_opt_out():
    assert contacts(digest(post(f"Sam Pike <{SAM}>", "Please remove me from your list."))) == {SAM: person("Sam Pike")}


def test_a_list_without_list_headers_is_no_contact():
    raw = letter(digest_text(post(f"Sam Pike <{SAM}>", "Yes.")), sender="talk-request@eastfold.example", Reply_To=LIST)
    assert list(contacts(raw, Source.NEWSLETTER)) == [SAM]


@pytest.mark.parametrize(
    "opening",
    [
        "-----Original Message-----\nFrom: talk-request@eastfold.example\nSubject: Talk Digest",
        "On Mon, 4 Jan 2027, talk-request@eastfold.example wrote:",
    ],
)
def test_a_reply_that_quotes_a_digest_is_its_authors_alone(opening):
    text = f"I agree.{SIGNATURE}\n\n{opening}\n\n{digest_text(post(f'Sam Pike <{SAM}>', 'Yes.'))}"
    assert contacts(letter(text, subject="Re: Talk Digest")) == {KIM: SIGNED_KIM}


def test_whoever_pastes_a_digest_keeps_their_own_words():
    text = f"Please remove me from your list.{SIGNATURE}\n\n{digest_text(post(f'Sam Pike <{SAM}>', 'Yes.'))}"
    found = contacts(letter(text))
    assert (found[KIM]["title"], Field.OPTED_OUT in found[KIM]) == ("Press Secretary", True)
    assert found[SAM] == person("Sam Pike")


def test_a_forwarded_digest_is_read():
    head = "---------- Forwarded message ---------\nFrom: <talk-request@eastfold.example>\nSubject: Talk Digest"
    text = f"{head}\n\n{digest_text(post(f'Sam Pike <{SAM}>', 'Yes.'))}"
    assert contacts(letter(text, subject="Fwd: Talk Digest"))[SAM] == person("Sam Pike")
