"""Invented mail."""

from email.message import EmailMessage
from pathlib import Path

import pytest

CORPUS = Path(__file__).resolve().parents[3] / "shared" / "corpus"
needs_corpus = pytest.mark.skipif(not CORPUS.is_dir(), reason="../shared/corpus is absent, so corpus checks skip")

NO_SENDER = b"Subject: From nobody\r\n\r\nThis one has no sender.\r\n"


def letter(sender="Kim Lee <kim@acme.example>", body="Hello.", subject="Hello", authenticated=False, **headers):
    message = EmailMessage()
    if authenticated:
        domain = sender.rpartition("@")[2].rstrip(">")
        message["Authentication-Results"] = (
            f"mx.google.com; dkim=pass header.i=@{domain}; dmarc=pass header.from={domain}"
        )
    message["From"] = sender
    message["Subject"] = subject
    for name, value in ({"to": "owner@team.example"} | headers).items():
        message[name.replace("_", "-").title()] = value
    message.set_content(body)
    return message.as_bytes()


def numbered(number):
    """From a sender of its own."""
    return letter(f"Pat Doe <pat{number}@acme.example>", subject=f"Letter {number}")


def signed(title="Press Secretary", organization="Acme Corporation", phone="Office: (202) 555-0143", **options):
    """From Kim Lee, with a signature."""
    return letter(body=f"Hello.\n\nBest regards,\nKim Lee\n{title}\n{organization}\n{phone}\n", **options)
