"""Which words in a text are the erased person's."""

import json

import pytest

from gmail_ingest.contacts.erasure_marks import Marks
from gmail_ingest.ingest.erasing.blanker import Blanker
from gmail_ingest.ingest.erasing.clues import Clues
from gmail_ingest.ingest.erasing.finder import Finder
from gmail_ingest.mail.mime.addresses import unspell
from gmail_ingest.mail.mime.markup import html_to_text

CLUES = Clues.of(
    ["kim@acme.example", "jm@werk.example", "hanako@会社.example", "sob@gmail.com", "ana.ruiz@acme.example"],
    ["Kim Lee", "Jörg van Müller", "山田 花子", "Sean O'Brien"],
    ["2025550143", "2079460958"],
)
PEOPLE = [
    Marks.of(["kim@acme.example"], names=["Kim Lee"], mobiles=["2025550143"], details=["Press Secretary"]),
    Marks.of(["jm@werk.example"], names=["Jörg van Müller"], phones=["2079460958"]),
    Marks.of(["hanako@会社.example"], names=["山田 花子"]),
    Marks.of(["sob@gmail.com"], names=["Sean O'Brien"]),
    Marks.of(["ed@acme.example"], names=["Ed Ward"]),
    Marks.of(["ana.ruiz@acme.example"]),
]
FINDER = Finder(PEOPLE)


def blanked(text):
    return Blanker(FINDER, [text]).blank(text).replace("[erased]", "#")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Kim Lee--kim@acme.example", "#--#"),
        ("Ask KIM@Acme.Example.", "Ask #."),
        ("kim+work@acme.example, s.o.b+x@googlemail.com", "#, #"),
        ("https://x.example/?u=kim%40acme.example&l=1", "https://x.example/?u=#&l=1"),
        ("<list-bounces+kim=acme.example@lists.example>", "<list-bounces+#@lists.example>"),
        ("<hanako@会社.example>", "<#>"),
        ('"Lee, Kim" and LEE Kim and kim lee', '"#" and # and #'),
        ("Kim J. Lee or Kim Marie Lee and Kim\n> Lee's desk", "# or # and #'s desk"),
        ('"Kim","Lee",1\nLee,Kim,2', '"#",1\n#,2'),
        ("linkedin.com/in/kim-lee-12 www.kimlee.example", "linkedin.com/in/#-12 www.#.example"),
        ("JÖRG VAN MÜLLER, Joerg Mueller, Jo\u0308rg Muller; van Müller, Jörg.", "#, #, #; #."),
        ("来週は山田花子さんと山田\u3000花子", "来週は#さんと#"),
        ("Sean O’Brien", "#"),
        ("(202) 555-0143, 202.555.0143, +1 202 555 0143, tel:+12025550143", "#, #, #, tel:#"),
        ("202\u2011555\u20110143 or 001 (202)\n> 555 0143 or ２０２５５５０１４３", "# or # or #"),
        ("202-555-0100 / 202-555-0143 20001", "202-555-0100 / # 20001"),
        ("+44 (0)20 7946 0958 or 020 7946 0958", "# or #"),
        ("> Kim Lee\n> Acme Corporation\n> Press Secretary\n", "> #\n> Acme Corporation\n> #\n"),
        ("Press Secretary Kim Lee, or Kim Lee, our press secretary", "# #, or #, our #"),
        ("Ana Ruiz <ana.ruiz@acme.example> wrote. Thank Ana Ruiz.", "# <#> wrote. Thank #."),
        ("Kim Lee <kl@other.example>, Kim Lee <kim@acme.example>", "Kim Lee <kl@other.example>, # <#>"),
        ("Ask Kim Lee or bo.lee@x.example", "Ask # or bo.lee@x.example"),
        ("Kim Lee <press@acme.example>", "# <press@acme.example>"),
        ("Thank Kim Lee.\n\nBo Chen\nPress Secretary", "Thank #.\n\nBo Chen\nPress Secretary"),
    ],
)
def test_the_person_is_blanked(text, expected):
    assert blanked(text) == expected
    again = expected.replace("#", "[erased]")
    assert not Blanker(FINDER, [again]).finds_somebody
    for hit in FINDER.hits(text):
        assert CLUES.are_in(found := text[hit.start : hit.end])
        assert list(CLUES.sift([(1, "Bo Chen"), row := (2, json.dumps([found], ensure_ascii=False))])) == [row]


@pytest.mark.parametrize(
    "text",
    [
        "bo.kim@acme.example, jo-kim@acme.example, kim@acme.example.org, kim.lee@other.example",
        "Kim and Lee; Kim, Lee and Bo. Thanks, Kim. Lee will come.",
        "Bo Lee, Kim Park",
        "Kim Lee-Park, Kim Leeds, Joakim Lee, Edward",
        "212-555-0143, 202-555-01439, order 990012025550143000",
        "Our Press Secretary",
        "Kim Lee\nDentist\nklee@smile.example\n\nAsk Kim Lee.",
    ],
)
def test_others_are_left_alone(text):
    assert blanked(text) == text


@pytest.mark.parametrize(
    "html",
    [
        f"<span>K</span>im <b style='{'color:red;' * 30}'>L</b>ee",
        "J&ouml;rg&nbsp;M&#252;ller",
        "Kim" + "&nbsp;" * 20 + "Lee",
        "a < b, says Kim Lee > c",
        "&lt;<b>ki</b>m@acme.example&gt;",
        '<img alt="Kim Lee">',
        '<a href="mailto:%6b%69%6d@acme.example">Write</a>',
        '<a href="https://linkedin.com/in/j%C3%B6rg-m%C3%BCller">Profile</a>',
        "ana [dot] ruiz [at] <i>acme</i> [dot] example",
        "<b>202</b> 555<!-- x -->-0143",
        "٢٠٢٥٥٥٠١٤٣",
    ],
)
def test_the_clues_pass_html_in_which_the_person_is_found(html):
    assert FINDER.hits(unspell(html_to_text(html)))
    assert CLUES.are_in_html(html)


def test_the_clues_rule_out_other_text():
    assert not CLUES.are_in_html("<p>Ask Bo Chen, or kim@other.example on 202 555 0144.</p>")
