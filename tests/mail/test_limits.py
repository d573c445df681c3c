import subprocess
import sys

import pytest

from gmail_ingest.mail.limits import MAX_TEXT_CHARACTERS
from gmail_ingest.mail.mime.reader import read_mail
from tests.mail import hostile
from tests.support.erasing import holds


def capped(case):
    return subprocess.run(
        [sys.executable, "-m", hostile.__name__, case], capture_output=True, text=True, check=True
    ).stdout.strip()


@pytest.mark.parametrize(
    ("case", "outcome"),
    [
        ("size", "refused too_large"),
        ("headers", "refused headers_too_large"),
        ("contacts", "refused too_many_contacts"),
        ("part headers", "kept kim@acme.example headers_too_large"),
        ("parts", "kept kim@acme.example too_many_parts"),
        ("nesting", "kept kim@acme.example too_deeply_nested"),
        ("attached nesting", "kept kim@acme.example too_deeply_nested"),
        ("most parts", "read"),
        ("deepest", "read"),
        ("most contacts", "read"),
        ("unclosed styles", "read"),
        ("attributes", "read"),
        ("largest", "read"),
    ],
)
def test_limits_under_a_cap_on_memory_and_time(case, outcome):
    assert capped(case) == outcome


def test_no_repetition_takes_quadratic_time():
    assert int(capped("repetition")) == len(hostile.REPEATED) * (3 + len(hostile.HEADERS))


def test_a_very_long_text_is_abridged_but_all_of_it_is_searched_for_erasure():
    half = b"word " * (MAX_TEXT_CHARACTERS // 5)
    mail = read_mail(hostile.FROM + b"\nFirst " + half + b"dana@other.example " + half + b"last")
    assert mail.text.startswith("First") and mail.text.endswith("last")
    assert len(mail.text) < MAX_TEXT_CHARACTERS + 10
    assert holds(mail.root.raw, "dana@other.example")
