"""The templates' filters."""

import pytest

from gmail_ingest.web.pages.wording import breakable


@pytest.mark.parametrize(
    ("text", "wrapped"),
    [
        ("kim.lee@news.acme.example", "kim|.lee@|news|.acme.example"),
        ("Write to kim@acme.example.", "Write to kim@|acme.example."),
        ("Outreach/Representatives", "Outreach/|Representatives"),
    ],
)
def test_text_wraps_at_its_joints_and_never_before_a_last_label(text, wrapped):
    assert str(breakable(text)).replace("<wbr>", "|") == wrapped
