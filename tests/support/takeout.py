"""Invented Takeout exports."""

from datetime import UTC, datetime

RECEIVED = datetime(2024, 3, 5, 10, tzinfo=UTC)


def filed(raw, labels, gmail_id, received_at=RECEIVED):
    """One message of an mbox, as Takeout writes it."""
    line = f"From {int(gmail_id, 16)}@xxx {received_at:%a %b %d %H:%M:%S %z %Y}\r\nX-GM-THRID: 17\r\n"
    escaped = raw.replace(b"\nFrom ", b"\n>From ").replace(b"\n", b"\r\n")
    return f"{line}X-Gmail-Labels: {labels}\r\n".encode() + escaped + b"\r\n"


def takeout(*labelled):
    """From (labels, message) pairs, under ids that no mailbox has."""
    return b"".join(filed(raw, labels, f"17{number:x}") for number, (labels, raw) in enumerate(labelled))
