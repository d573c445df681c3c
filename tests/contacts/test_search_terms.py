"""What is typed into a search, as people type and paste it."""

import pytest

from gmail_ingest.contacts.search_keys import name_key, stored_form
from gmail_ingest.contacts.search_terms import search_terms


@pytest.mark.parametrize(
    ("typed", "stored", "is_found"),
    [
        ("ジョン・スミス", "ジョン・スミス", True),
        ("김민수", "김 민수", True),
        ("山田\u3000花子", "山田花子", True),
        ("O´Brien", "O’Brien", True),
        ("\uff08617\uff09", "+16175550102", True),
        ("(617)", "+12026175550", False),
        ("(617)", "+496172000000", False),
        ("(020) 7946", "+442079460617", True),
        ("(06)", "+390669880000", True),
        ("(2024)", "Campaign (2024)", True),
        ("@house.example", "kim@lighthouse.example", False),
        ("Portland OR", "Portland, Oregon", True),
        ("“Kim Lee”\u00a0<mailto:kim@acme.example>;", "Kim Lee kim@acme.example", True),
    ],
)
def test_spellings(typed, stored, is_found):
    (terms,) = search_terms(typed)
    assert all(term.is_in(stored_form(stored)) for term in terms) == is_found


def test_a_japanese_name_is_a_duplicate_with_or_without_its_space_and_in_either_order():
    assert len({name_key({"kind": "person", "name": name}) for name in ("山田 花子", "山田花子", "花子 山田")}) == 1
