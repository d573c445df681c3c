"""Whatever the input, the only failure is Unreadable and the output can be stored."""

from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

from gmail_ingest.base.sources import Source
from gmail_ingest.contacts.claims import Field
from gmail_ingest.extract.message import extract
from gmail_ingest.mail.mime.reader import read_mail
from gmail_ingest.mail.problems import Unreadable
from tests.extract.letters import letter
from tests.extract.test_relayed import FORWARDS, report
from tests.support.erasing import holds

PIECES = [
    *(
        "Kim Lee",
        "Lee, Kim",
        "Dr.",
        "Jr.",
        "Ph.D.",
        "Senator",
        "Editor",
        "Acme, Inc.",
        "University of",
        "at",
        "of",
        "via",
    ),
    *("Thanks,", "-- ", "Media contact:", "dana@other.example", "kim.lee@acme.example", "tips [at] acme.example"),
    *(
        "Tel:",
        "202-555-0143",
        "+44 20 7946 0143",
        "12 Harbor Street",
        "Portland, ME 04101",
        "www.acme.example",
        "© 2025",
    ),
    *(
        "\n",
        "\n",
        "\n\n",
        " ",
        ",",
        "|",
        "(",
        ")",
        "<",
        ">",
        '"',
        "*",
        "-",
        ".",
        "/",
        ":",
        "_",
        "\0",
        "İß",
        "山田",
        "²",
    ),
    *("<br>", "<td>", "<a href='mailto:%00%ff@acme.example'>", "&#xD800;", "=?utf-7?q?+2AA-?=", "[image: Acme]"),
    *("BEGIN:VCARD\nEMAIL:dana@other.example\nFN:", "\nORG:", "\nTEL:", FORWARDS["gmail"], "x" * 250),
]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=25).flatmap(
    lambda pieces: st.sampled_from([" ".join(pieces), "".join(pieces), "\n".join(pieces)])
)
SAMPLES = [
    letter(FORWARDS["outlook"], subject="Fwd: Bill", Date="Mon, 3 Feb 2025 10:00:00 +0000"),
    letter(html="<p>Kim Lee<br>Editor | Acme<br>202-555-0143", attach=[("BEGIN:VCARD\nFN:Kim Lee\n", "vcard")]),
    report("failed", "5.1.1"),
]


def check(raw):
    try:
        mail = read_mail(raw)
        extractions = [extract(mail, source, "US") for source in Source]
    except Unreadable:
        return
    strings = [*mail.sender, mail.subject, mail.text]
    assert mail.date is None or mail.date.tzinfo
    for by_address, publication in extractions:
        claims = [(key, claim) for key, said in by_address.items() for claim in said]
        strings += [publication or "", *(text for key, c in claims for text in (key, c.value, c.label, c.line))]
        assert all(holds(raw, key, mail) for key in list(by_address)[:5])  # Erasure can find whoever is a contact.
        counts = Counter((key, claim.field) for key, claim in claims)
        for key, claim in claims:
            assert key == key.lower() and len(key) <= 254
            assert 0 < len(claim.value) <= (254 if claim.field is Field.EMAIL else 200) and len(claim.line) <= 300
            if claim.field is not Field.BOUNCED:
                assert counts[key, Field.EMAIL] == counts[key, Field.KIND] == 1
            if claim.field in (Field.NAME, Field.ORGANIZATION, Field.TITLE, Field.ADDRESS):
                assert counts[key, claim.field] == 1
    assert b"\0" not in "".join(strings).encode()  # Encoding fails on a lone surrogate.


@settings(max_examples=300)
@given(texts, texts, st.sampled_from(["plain", "html", "vcard"]), st.sampled_from(["kim.lee", "info", "noreply"]))
def test_any_text(display, body, subtype, mailbox):
    display = display.replace("\n", " ")
    check(
        f"From: {display} <{mailbox}@acme.example>\nReply-To: {display}\nSubject: Fwd: {display}\nList-Id: {display}\n"
        f"Organization: {display}\nContent-Type: text/{subtype}\n\n{body}".encode()
    )


@settings(max_examples=300)
@given(
    st.sampled_from(SAMPLES),
    st.lists(st.tuples(st.integers(0, 700), st.integers(0, 20), st.binary(max_size=6)), max_size=6),
)
def test_damaged_bytes(raw, damage):
    for at, length, replacement in damage:
        raw = raw[:at] + replacement + raw[at + length :]
    check(raw)
