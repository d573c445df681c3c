"""Each quick way gives what the long way gives."""

import email.utils
import random
import re

from gmail_ingest.contacts.domains import has_known_ending, registered_domain
from gmail_ingest.mail.header_block import find_blank_line
from gmail_ingest.mail.mime import addresses
from gmail_ingest.mail.mime.headers import Headers


def test_a_plain_from_is_read_as_the_library_reads_it():
    chance, plain = random.Random(1), 0
    for _ in range(3000):
        quote = chance.choice(["", '"'])
        name = "".join(chance.choices(["Kim", "é", *" .'-,=\\(@:<"], k=chance.randrange(4)))
        local = "".join(chance.choices("kk.+=-", k=chance.randrange(1, 4)))
        header = f"{quote}{name}{quote} <{local}@acme.example>"
        if found := addresses._PLAIN_MAILBOX.fullmatch(header):
            plain += 1
            ((shown, address),) = email.utils.getaddresses([addresses._with_names_quoted(header)], **addresses._LENIENT)
            assert ((found["quoted"] or found["name"] or "").split(), found["address"]) == (shown.split(), address)
    assert plain > 500


def test_a_header_is_found_by_its_whole_name_alone():
    headers = Headers(b"Topic: original-to\nX-Note: one\n to: two\nTO : Kim\n\tLee\nX-Original-From: a\nto: Sam")
    assert headers.every("to") == [" Kim\n\tLee", " Sam"]
    assert headers.get("to") == "Kim Lee"
    assert headers.names_with("original-") == ["x-original-from"]
    assert "topic" in headers
    assert "top" not in headers


def test_suffixes_are_known_in_punycode_too():
    assert registered_domain("news.acme.xn--55qx5d.cn") == "acme.xn--55qx5d.cn"
    assert has_known_ending("acme.xn--p1ai")


def test_a_blank_line_is_found_as_a_pattern_finds_it():
    chance = random.Random(1)
    for _ in range(5000):
        raw = bytes(chance.choices(b"a\r\n", k=12))
        start, end = sorted(chance.choices(range(13), k=2))
        found = re.compile(rb"\n\r?\n").search(raw, start, end)
        assert find_blank_line(raw, start, end) == (found and found.span())
