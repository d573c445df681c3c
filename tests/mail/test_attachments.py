"""Stored text without attachments, wrapped content, and the text that a page shows."""

import base64
import hashlib
import random
import struct
import tracemalloc

import compressed_rtf
import pytest
from asn1crypto import cms

from gmail_ingest.base.sources import Source
from gmail_ingest.ingest.workers.jobs import Job, unpack
from gmail_ingest.ingest.workers.worker import parse
from gmail_ingest.mail import fingerprint as fingerprints
from gmail_ingest.mail.fingerprint import fingerprint
from gmail_ingest.mail.mime.attachments import Attachment
from gmail_ingest.mail.mime.display import read_for_display
from gmail_ingest.mail.mime.reader import read_mail
from tests.mail import hostile

FROM = b"From: Kim Lee <kim@acme.example>\nSubject: Bill\n"
TEXT = b"Content-Type: text/plain\n\nSee the file.\n\nKim Lee\nEditor\n202-555-0143\n"
FILE = random.Random(1).randbytes(50_000)
CARD = b"Content-Type: text/vcard\n\nBEGIN:VCARD\nFN:Jo Pike\nEMAIL:jo@third.example\nEND:VCARD\n"


def encoded(content_type, data):
    return b"Content-Type: %s\nContent-Transfer-Encoding: base64\n\n%s" % (content_type, base64.encodebytes(data))


def mixed(*parts, boundary=b"b", subtype=b"mixed"):
    body = b"".join(b"--%s\n%s\n" % (boundary, part) for part in parts)
    return b"Content-Type: multipart/%s; boundary=%s\n\n%s--%s--\n" % (subtype, boundary, body, boundary)


def signed(content):
    inner = {"content_type": "data", "content": content}
    data = {"version": "v1", "digest_algorithms": [], "encap_content_info": inner, "signer_infos": []}
    return encoded(b"application/pkcs7-mime", cms.ContentInfo({"content_type": "signed_data", "content": data}).dump())


def winmail(*attributes):
    items = (struct.pack("<BHHI", level, name, 6, len(data)) + data + b"\0\0" for level, name, data in attributes)
    return encoded(b"application/ms-tnef", b"\x78\x9f\x3e\x22\0\0" + b"".join(items))


def rich_text(rtf):
    packed = compressed_rtf.compress(rtf, compressed=True)
    return 1, 0x9003, struct.pack("<IHHII", 1, 0x102, 0x1009, 1, len(packed)) + packed + bytes(-len(packed) % 4)


PDF = encoded(b'application/pdf; name="=?utf-8?q?Ma=C3=9Fe.pdf?="', FILE)
DANAS = b"From: Dana Orr <dana@other.example>\nSubject: Plan\n" + mixed(b"\nThe plan.", PDF, boundary=b"inner")
WINMAIL_FILE = [(2, 0x9002, bytes(14)), (2, 0x8010, "Maße.pdf\0".encode()), (2, 0x800F, FILE)]
SHAPES = {
    "plain": FROM + mixed(TEXT, PDF, CARD),
    "CRLF": (FROM + mixed(TEXT, PDF, CARD)).replace(b"\n", b"\r\n"),
    "CR": (FROM + mixed(TEXT, PDF)).replace(b"\n", b"\r"),
    "after a separator": b"\xef\xbb\xbfFrom kim Mon Feb  3 10:00:00 2025\n" + FROM + mixed(PDF, TEXT),
    "nothing else": FROM + PDF,
    "unclosed": FROM + mixed(TEXT, PDF).removesuffix(b"--b--\n"),
    "attached": FROM + mixed(TEXT, b"Content-Type: message/rfc822\n\n" + DANAS),
    "attached and encoded": FROM + mixed(TEXT, encoded(b"application/octet-stream; name=a.eml", DANAS)),
    "digest": FROM + mixed(b"\n" + DANAS, subtype=b"digest"),
    "signed": FROM + signed(mixed(TEXT, PDF)),
    "winmail": FROM + mixed(b"\n", winmail((1, 0x800C, b"Hello\n\nKim Lee\nEditor"), *WINMAIL_FILE)),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_stored_text_lacks_the_attachment_and_is_the_same_message_in_all_else(shape):
    raw = SHAPES[shape]
    first = parse(Job(raw, Source.REP), "US")
    stored = unpack(first.packed)
    again = parse(Job(stored, Source.REP), "US")
    assert len(stored) < 2000
    assert (again.claims, again.problem, again.packed) == (first.claims, None, first.packed)
    assert fingerprint(stored) == fingerprint(raw)
    assert read_for_display(stored) == read_for_display(raw)
    assert [file.size for file in read_for_display(stored).attachments if file.name == "Maße.pdf"] == [len(FILE)]


def test_mail_without_attachments_is_stored_as_it_came():
    raw = FROM + mixed(TEXT, CARD)
    assert unpack(parse(Job(raw, Source.REP), "US").packed) == raw


def test_a_text_file_is_an_attachment_too():
    table = b"Content-Type: text/csv\nContent-Disposition: attachment; filename=a.csv\n\njo@third.example,555-0142"
    stored = unpack(parse(Job(FROM + mixed(TEXT, table), Source.REP), "US").packed)
    assert b"third.example" not in stored
    assert read_for_display(stored).attachments == (Attachment("a.csv", "text/csv", 25),)


def test_a_large_attachment_is_never_copied():
    raw = FROM + mixed(TEXT, encoded(b"text/csv", b"jo@third.example,1\n" * 500_000), encoded(b"image/png", FILE * 200))
    parse(Job(FROM + TEXT, Source.REP), "US")
    tracemalloc.start()
    parse(Job(raw, Source.REP), "US")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(raw) / 4


def test_the_fingerprint_is_the_same_wherever_the_body_is_cut(monkeypatch):
    monkeypatch.setattr(fingerprints, "_PIECE_BYTES", 3)
    choose = random.Random(2).choices
    for _ in range(500):
        body = bytes(choose(b"a> \t\r\n\x0b\x0c\x1c", k=14))
        whole = hashlib.sha256(b"From:k\0" + body.translate(None, b"\r>").strip())
        assert fingerprint(b"From: k\n\n" + body) == whole.digest()[:16]


def test_a_sender_cannot_state_the_fingerprint():
    assert fingerprint(b"Received: by mx\nX-Gmail-Ingest-Fingerprint: " + b"0" * 32 + b"\n" + FROM) != bytes(16)


@pytest.mark.parametrize(
    ("body", "text"),
    [
        (signed(b"Content-Type: text/html\n\n<p>Hello</p>"), "Hello"),
        (winmail((1, 0x800C, b"Hello")), "Hello"),
        (winmail(rich_text(rb"{\rtf1\ansi\ansicpg1252 Gr\'fc\'dfe\par Kim}")), "Grüße\nKim"),
        (mixed(b"\nHello", winmail((1, 0x800C, b"Hello"))), "Hello"),
        (mixed(b"\nHello", encoded(b"application/ms-tnef", b"damaged")), "Hello"),
        (encoded(b"application/pkcs7-mime; smime-type=enveloped-data", FILE), ""),
    ],
    ids=["signed", "winmail", "rich text", "the text twice", "damaged", "encrypted"],
)
def test_wrapped_text(body, text):
    mail = read_mail(FROM + body)
    assert (mail.text, mail.damage) == (text, None)


@pytest.mark.parametrize(
    "body", [b"Content-Type: text/plain; charset=gb2312\n\nHi", mixed(b"Content-Type: text/plain; charset=gbk\n\nHi")]
)
def test_a_raw_header_is_in_the_charset_of_the_body(body):
    assert read_mail("From: 李金 <kim@acme.example>\n".encode("gbk") + body).sender.name == "李金"


@pytest.mark.parametrize("count", [2, 6000])
@pytest.mark.parametrize(
    "hidden", ['style="display: none"', 'style="max-height:0;overflow:hidden"', 'class="a preheader"', "hidden"]
)
def test_a_newsletter_is_shown_in_paragraphs_without_its_preview(hidden, count):
    html = f"<div {hidden}>Preview <b>text</b></div><h1>News</h1>" + "<p>One<br>two</p>" * count
    shown = read_for_display(FROM + b"Content-Type: text/html\n\n" + html.encode()).text
    assert shown.startswith("News\n\nOne\ntwo\n\nOne\ntwo")
    assert shown.count("two\n\nOne") >= count * 0.99 - 1


def test_an_attached_message_is_shown():
    shown = read_for_display(SHAPES["attached"]).text
    assert shown.endswith("From: Dana Orr <dana@other.example>\nSubject: Plan\n\nThe plan.")


def test_a_dead_letter_is_decoded():
    assert read_for_display(b"From: Kim\n" + encoded(b"text/plain", b"Hello")).text == "From: Kim\n\nHello"
    crowded = read_for_display(FROM + mixed(encoded(b"text/plain", b"Hello"), *[b"\nHi"] * 6000))
    assert crowded.text.startswith("Hello") and crowded.is_cut
    assert read_for_display(b"\x89PNG\r\n") is None
    assert read_for_display(hostile.nested(200)) is None


def test_the_size_of_an_attachment_that_was_read_in_part_is_unknown():
    assert read_for_display(SHAPES["plain"][:9000], is_cut=True).attachments[0].size is None
