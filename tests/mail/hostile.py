"""Messages built to be slow or large. Run as a program, it reads them under a cap on memory and CPU time."""

import resource
import sys

from gmail_ingest.base.sources import Source
from gmail_ingest.extract.message import extract
from gmail_ingest.mail import limits
from gmail_ingest.mail.mime.reader import read_mail
from gmail_ingest.mail.problems import Unreadable
from tests.support.erasing import holds

FROM = b"From: Kim Lee <kim@acme.example>\n"
REPEATED = [
    *("1", "1 ", "202-555-0143 ", "(", "+1", "a", "A", "a.", "a@", "@a.", "a-", "Aa ", "Kim Lee\n", "-- \n", "\n", " "),
    *("<", "<div>", "<a ", '<a href="mailto:', '<p "', "<!--", "<style>", "<blockquote>", "<pre>", "<img ", "&#1", "&"),
    *("> ", ">\n", "-", "From: a\n", "To: a\n", "a [at] ", "a at a dot ", "=?a?q?", "=?utf-8?q?a?= ", '"', "\\", ";a="),
    *("dana@other.example ", "Tel 202-555-0143\n", "wrote:\n", "BEGIN:VCARD\n", "Copyright 1 ", "www.a.", "é", ","),
    *("remove me, ", "I have left ", "Name: a\n", "contact a@b.example ", "a_at_"),
    "---------- Forwarded message ---------\nFrom: Dana <dana@other.example>\nSubject: Fwd: a\n\n",
]
HEADERS = ("From", "Reply-To", "To", "Subject", "Content-Type", "List-Id", "Authentication-Results", "Received")


def shapes(piece, size):
    filler = (piece * (size // len(piece))).encode()
    for subtype in (b"plain", b"html", b"vcard"):
        yield FROM + b"Subject: Fwd: a\nContent-Type: text/" + subtype + b"\n\nKim Lee\n" + filler
    for header in HEADERS:
        yield header.encode() + b": <a@acme.example> " + filler.replace(b"\n", b"\n ") + b"\n" + FROM + b"\nHi"


def nested(depth):
    return FROM + b"".join(b"Content-Type: multipart/mixed; boundary=b%dx\n\n--b%dx\n" % (n, n) for n in range(depth))


def with_parts(count):
    return FROM + b"Content-Type: multipart/mixed; boundary=b\n\n" + b"--b\n\nHi\n" * count


def with_contacts(count):
    return FROM + b"\n" + b"".join(b"Write to dana@host%d.example\n" % n for n in range(count))


def numbered_html(start, piece, count):
    return FROM + b"Content-Type: text/html\n\n" + start + b"".join(piece % n for n in range(count)) + b">"


CASES = {
    "size": lambda: FROM + b"\n" + bytes(limits.MAX_MESSAGE_BYTES),
    "headers": lambda: FROM + b"X: y\n" * limits.MAX_HEADER_BYTES + b"\nHi",
    "part headers": lambda: with_parts(0) + (b"--b\n" + b"X: y\n" * 200_000 + b"\nHi\n") * 100,
    "parts": lambda: with_parts(1_000_000),
    "nesting": lambda: nested(100_000),
    "attached nesting": lambda: (FROM + b"Content-Type: message/rfc822\n\n") * 100_000,
    "contacts": lambda: with_contacts(50_000),
    "most parts": lambda: with_parts(limits.MAX_PARTS),
    "deepest": lambda: nested(limits.MAX_NESTING) + b"\nHi",
    "most contacts": lambda: with_contacts(limits.MAX_CONTACTS - 1),
    "unclosed styles": lambda: numbered_html(b"", b"<b a=%d>x<p>", 50_000),
    "attributes": lambda: numbered_html(b"<a ", b"a%d ", 90_000),
    "largest": lambda: FROM + b"Content-Type: application/pdf\n\n" + b"A" * (150 * 1024 * 1024),
}


def outcome(raw):
    try:
        mail = read_mail(raw)
        holds(raw, "kim@acme.example", mail)
        for source in Source:
            claims = extract(mail, source, "US").claims
    except Unreadable as refusal:
        return f"refused {refusal.reason}"
    return f"kept {next(iter(claims))} {mail.damage.reason}" if mail.damage else "read"


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_AS, (600 * 1024 * 1024,) * 2)
    if sys.argv[1] == "repetition":
        # Anything quadratic takes far longer than the cap at this size.
        resource.setrlimit(resource.RLIMIT_CPU, (25, 25))
        print(sum(bool(outcome(raw)) for piece in REPEATED for raw in shapes(piece, 200_000)))
    else:
        resource.setrlimit(resource.RLIMIT_CPU, (10, 10))
        print(outcome(CASES[sys.argv[1]]()))
