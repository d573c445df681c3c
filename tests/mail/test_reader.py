import base64
import pickle
from datetime import UTC, datetime

import pytest

from gmail_ingest.base.text import clean
from gmail_ingest.mail.mime.markup import html_to_text
from gmail_ingest.mail.mime.reader import read_mail
from gmail_ingest.mail.problems import Reason, Unreadable
from tests.support.erasing import holds

KIM = ("kim@acme.example", "Kim Lee")
FROM = b"From: Kim Lee <Kim@Acme.Example>\n"


def multipart(subtype, *parts, boundary=b"b"):
    body = b"".join(b"--" + boundary + b"\n" + part + b"\n" for part in parts)
    return b'Content-Type: multipart/%s; boundary="%s"\n\n%s--%s--\n' % (subtype, boundary, body, boundary)


@pytest.mark.parametrize(
    "saved",
    [
        lambda raw: raw,
        lambda raw: raw.replace(b"\n", b"\r\n"),
        lambda raw: raw.replace(b"\n", b"\r"),
        lambda raw: b"\xef\xbb\xbf" + raw,
        lambda raw: b"\n\n" + raw,
        lambda raw: b"From kim@acme.example Mon Feb  3 10:00:00 2025\n" + raw,
    ],
)
def test_a_message_as_programs_save_it(saved):
    mail = read_mail(saved(FROM + b"Subject: One\n two\n" + multipart(b"mixed", b"\nHello\nthere")))
    assert (mail.sender, mail.subject, mail.text, mail.damage) == (KIM, "One two", "Hello\nthere", None)


@pytest.mark.parametrize(
    ("header", "name"),
    [
        (b"kim@acme.example (Kim Lee)", "Kim Lee"),
        (b"Kim Lee kim@acme.example", "Kim Lee"),
        (b"Lee, Kim <kim@acme.example>,", "Lee, Kim"),
        (b"Kim Lee <kim@acme.example", "Kim Lee"),
        (b'"Kim Lee <kim@acme.example>', "Kim Lee"),
        (b"Kim Lee (Acme, Inc.) <kim@acme.example>", "Kim Lee (Acme, Inc.)"),
        (b"Acme: Kim @ Home [News] <kim@acme.example>", "Acme: Kim @ Home [News]"),
        (b"Kim Lee <mailto:kim@acme.example>", "Kim Lee"),
        (b"kim@acme.example, Dana <dana@other.example>", ""),
        (b'"Kim Lee" kim@acme.example', "Kim Lee"),
        (b"kim@acme.example (Dana <dana@other.example>)", "Dana <dana@other.example>"),
        (b"Kim (<dana@other.example>) <kim@acme.example>", "Kim (<dana@other.example>)"),
        (b"kim@acme.example dana@other.example", ""),
        (b"dana@other.example <kim@acme.example>", "dana@other.example"),
        (b'"Kim \\"K\\" Lee" <kim@acme.example>', 'Kim "K" Lee'),
        (b"=?utf-8?q?Kim?= =?utf-8?b?A?= <kim@acme.example>", "Kim"),
        ("=?utf-8?q?Ким?= <kim@acme.example>".encode(), "Ким"),
        (b'"dana@other.example" <kim@acme.example>', "dana@other.example"),
        (b'"Dana <dana@other.example>" <kim@acme.example>', "Dana <dana@other.example>"),
        (b"=?utf-8?q?Dana_<dana@other.example>?= <kim@acme.example>", "Dana <dana@other.example>"),
        (b"Kim Lee <kim@acme.example>, <>, Dana <dana@other.example>", "Kim Lee"),
        (b"=?utf-8?q?Kim=0ALee?= <kim@acme.example>", "Kim Lee"),
        (b"=?utf-8?q?Kim=00_Lee?= <kim@acme.example>", "Kim Lee"),
        (b"=?utf-8?q?Zo=C3?=\n =?UTF-8?q?=AB?= <kim@acme.example>", "Zoë"),
        (b"=?x-unknown?b?Wm/Dqw?= <kim@acme.example>", "Zoë"),
        (b"Zo\xc3\xab <kim@acme.example>", "Zoë"),
        (b"Zo\xeb <kim@acme.example>", "Zoë"),
        (b"=?utf-8?b?" + base64.b64encode(b"Kim Lee <kim@acme.example>") + b"?=", "Kim Lee"),
    ],
)
def test_awkward_senders(header, name):
    assert read_mail(b"From: " + header + b"\n\nHello").sender == ("kim@acme.example", name)


@pytest.mark.parametrize(
    "header",
    [
        b"To: \xff\xfe <d\xe9sk@reader.example>",
        b"Cc: group:;;, <@>, (",
        b"Message-ID: <[a1b2==@mail.example]>",
        b"Content-Type: text/plain; name*0*; charset*=''; =",
        b"Content-Type: ;",
        b"Content-Transfer-Encoding: eight bits",
        b"a line that is no header",
        b"X-Long: " + b"word\n " * 80_000,
    ],
    ids=lambda header: repr(header[:20]),
)
def test_one_bad_header_costs_nothing_else(header):
    mail = read_mail(b"Subject: Hi\n" + header + b"\n" + FROM + b"\nHello")
    assert (mail.sender, mail.subject, mail.text, mail.damage) == (KIM, "Hi", "Hello", None)


@pytest.mark.parametrize(
    "raw", [b"", b"\x89PNG\r\n", b"From: Kim Lee\n\nHi", b"From: <>\n\nHi", b"To: a@b.example\n\n" + FROM]
)
def test_no_sender(raw):
    with pytest.raises(Unreadable) as refusal:
        read_mail(raw)
    assert refusal.value.reason is Reason.NO_SENDER
    assert "Kim" not in refusal.value.detail


@pytest.mark.parametrize(
    ("charset", "body", "text"),
    [
        (b"utf-8", "Grüße".encode(), "Grüße"),
        (b"us-ascii", "Grüße".encode(), "Grüße"),
        (b"utf-8", "Grüße".encode("latin-1"), "Grüße"),
        (b"no-such-charset", "Grüße".encode(), "Grüße"),
        (b"iso-8859-1", "It’s".encode("cp1252"), "It’s"),
        (b"koi8-r", "Привет".encode("koi8-r"), "Привет"),
        (b"gb2312", "镕基".encode("gbk"), "镕基"),
        (b"utf-16", "Grüße".encode("utf-16"), "Grüße"),
        (b"utf-7", b"Half a pair of surrogates: +2AA-", "Half a pair of surrogates: \ufffd"),
        (b"unicode_escape", rb"\ud800", r"\ud800"),
        (b"utf-8", b"Hel\0lo", "Hello"),
    ],
)
def test_charsets(charset, body, text):
    assert read_mail(FROM + b"Content-Type: text/plain; charset=" + charset + b"\n\n" + body).text == text


@pytest.mark.parametrize(
    ("headers", "date"),
    [
        (b"Received: by b; Mon, 3 Feb 2025 02:00:00 -0800 (PST)\nReceived: by a; 1 Feb 2025 10:00 +0000\n", 10),
        (b"Received: by b\nDate: Mon, 3 Feb 2025 12:00:00 +0100\n", 11),
        (b"Date: Mon, 3 Feb 2025 12:00:00 +0100 +0200\n", 11),
        (b"Date: Mon, 3 Feb 2025 12:00:00\n", 12),
        (b"Date: Mon, 33 Feb 2025 12:00:00 +9999\n", None),
        (b"Date: 1 Jan 99999999999999999999 00:00 +0000\n", None),
        (b"", None),
    ],
)
def test_the_date_is_of_receipt_and_never_now(headers, date):
    assert read_mail(headers + FROM + b"\nHi").date == (date and datetime(2025, 2, 3, date, tzinfo=UTC))


@pytest.mark.parametrize(
    "body",
    [
        b"Content-Type: multipart/mixed\n\nHello",
        b"Content-Type: multipart/mixed; boundary=b\n\nHello",
        b"Content-Type: multipart/mixed; boundary=b\n\n--b\n\nHello",
        b"Content-Type: multipart/mixed; boundary=b\n\n--other\nContent-Type: text/plain\n\nHello\n--other--",
        b"Content-Type: multipart/mixed; boundary*0=a; boundary*1=b\n\n--ab\n\nHello\n--ab--",
        b'Content-Type: multipart/mixed boundary="a;b"\n\n--a;b\n\nHello\n--a;b--',
        b"Content-Transfer-Encoding: base64\n\nSGVs\n!bG8",
        b"Content-Transfer-Encoding: Quoted-Printable\n\nHel=\nl=6F",
        multipart(
            b"mixed", multipart(b"alternative", b"\nStub", b"Content-Type: text/html\n\n<p>Hello", boundary=b"b2")
        ),
        multipart(b"alternative", b"\nHello", b"Content-Type: text/html\n\n"),
        multipart(b"alternative", b"\nHello", b"Content-Type: text/html\n\n<html><body></body></html>"),
        multipart(b"mixed", b"\nHello", b"Content-Disposition: attachment\n\nA log", b"Content-Type: image/png\n\nPNG"),
    ],
)
def test_bodies(body):
    mail = read_mail(FROM + body)
    assert (mail.text, mail.damage) == ("Hello", None)


@pytest.mark.parametrize("body", [b"!!! ???", base64.b64encode(bytes(range(32)) * 20)])
def test_an_unreadable_body_keeps_the_sender(body):
    mail = read_mail(FROM + b"Content-Transfer-Encoding: base64\n\n" + body)
    assert (mail.sender, mail.text, mail.damage.reason) == (KIM, "", Reason.UNREADABLE_BODY)


@pytest.mark.parametrize("body", [b"", b"\n \n", b"Content-Type: application/pdf\n\n%PDF\x01\x02"])
def test_a_message_without_text_is_not_damaged(body):
    assert read_mail(FROM + body).damage is None


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<style>p{}</style><!--[if mso]><p>x</p><![endif]--><p>A<b>cm</b>e &amp;\n Co</p>", "Acme & Co"),
        ("<div>a</div><div><br></div><div>b<br>c<br></div>", "a\n\nb\nc"),
        ("<tr><td>a</td><td>&nbsp;</td><td>b</td></tr><tr><td>c</td></tr>", "a | b\nc"),
        ("a<blockquote>b<blockquote>c</blockquote>d</blockquote>e", "a\n> b\n> c\n> d\ne"),
        ("<pre>a\nb</pre>", "a\nb"),
        ('<p title="a">1 < 2 &lt;i&gt;</p>', "1 < 2 <i>"),
        ('<a href="mailto:kim@acme.example">Write</a>', "Write <mailto:kim@acme.example>"),
        ('<p title="a > b">c</p>', "c"),
        (
            "<img title='>' ALT='Acme'><a title='>' href=tel:+12025550143>Call</a>",
            "[image: Acme] Call <tel:+12025550143>",
        ),
        ('<a href="tel:+12025550143">202-555-0199</a>', "202-555-0199"),
        ("<title/><p>a</p>", "a"),
        ("<pre>a\n<pre><b>b\nc</b></pre></pre>", "a\nb\nc"),
        ("20&zwnj;25 &zwnj; &zwnj; می&zwnj;شود", "2025 می\u200cشود"),
        ("<div>" * 20_000 + "deep", "deep"),
        ('a<img src="data:image/png;base64,' + "A" * 400_000 + '">b', "ab"),
        ("a&#" + "9" * 5000 + "b", "ab"),
    ],
    ids=lambda value: value[:20],
)
def test_html(html, text):
    assert html_to_text(html) == text


@pytest.mark.parametrize("word", ["a", "a" * 500], ids=["many tags", "many characters"])
def test_long_html_keeps_its_quote_and_table(word):
    rows = f"<tr><td>{word}<br></td></tr>" * 2000
    lines = html_to_text(f"<blockquote><table>{rows}</table></blockquote>Kim").split("\n")
    assert [line for line in lines if line != "> "] == [f"> {word}"] * 2000 + ["Kim"]


def test_every_named_address_is_found():
    attached = b"Content-Type: message/rfc822\n\nFrom: e@x.example\nContent-Transfer-Encoding: base64\n\n"
    mail = read_mail(
        FROM
        + b"Cc: A@X.example\nSubject: =?utf-8?b?" + base64.b64encode(b"b@x.example") + b"?=\n"
        + multipart(
            b"mixed",
            multipart(
                b"alternative",
                b"\nOnly here: c@x.example and i [at] x.example",
                b'Content-Type: text/html\n\n<a href="https://x.example/?u=d%40x.example">h<b>&#64;</b>x.example</a>',
                boundary=b"inner",
            ),
            attached + base64.b64encode(b"Ask f@x.example."),
            b"Content-Type: text/vcard\n\nBEGIN:VCARD\nEMAIL:g@x.exa\n mple\nEND:VCARD",
        )
    )  # fmt: skip
    assert [letter for letter in "abcdefghij" if not holds(mail.root.raw, f"{letter}@x.example")] == ["j"]


def test_clean_text():
    assert clean("a\0b\ud800é") == "ab\ufffdé"


@pytest.mark.parametrize("reason", Reason)
def test_a_refusal_explains_itself_and_crosses_processes(reason):
    copy = pickle.loads(pickle.dumps(Unreadable(reason)))
    assert (copy.reason, copy.detail) == (reason, reason.explanation)
