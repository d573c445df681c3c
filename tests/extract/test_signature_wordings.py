"""Signatures whose words or numbers could be taken for something else."""

import pytest

from tests.extract.letters import KIM, contacts, letter, person


def signed(*lines, sender=f"Kim Lee <{KIM}>"):
    [contact] = contacts(letter("\n".join(["Thank you for the invitation.", "", *lines]), sender=sender)).values()
    return contact


@pytest.mark.parametrize(
    "title", ["Staff Photojournalist", "Geochronologist", "Archéologue", "Specjalista ds. sprzedaży", "Bibliotecário"]
)
def test_a_trade_under_the_name_is_a_title(title):
    assert signed("Kim Lee", title, "Acme Inc.") == person("Kim Lee", title=title, organization="Acme Inc.")


@pytest.mark.parametrize(
    ("lines", "employer"),
    [
        (["Vehicle Solutions Company", "Acme Electronics"], "Acme Electronics"),
        (["Acme Scientific, a Dorrance company"], "Acme Scientific"),
        (["Acme Fiber (AS64512)"], "Acme Fiber"),
        (["Universidade Federal do Vale Alto"], "Universidade Federal do Vale Alto"),
        (["St. Brendan Parish"], "St. Brendan Parish"),
        (["Quillhaven, Ohio"], None),
    ],
)
def test_the_employer_among_its_neighbours(lines, employer):
    assert signed("Kim Lee", "Director", *lines).get("organization") == employer


@pytest.mark.parametrize(
    "line",
    [
        "Secretariat (Mrs Koch): 207-555-0109",
        "To schedule, call my assistant at 207-555-0109.",
        "ON SITE: Sam Park, 207-555-0109",
        "Sam Park  207-555-0109",
        "Seminar-Nr. 207-555-0109",
        "Faks: 207-555-0109",
    ],
)
def test_another_number_in_the_signature_is_not_the_authors_phone(line):
    assert signed("Kim Lee", "Director", "Tel 207-555-0107", line)["phone"] == ["+12075550107"]


@pytest.mark.parametrize(
    ("ending", "line", "phones"),
    [
        ("fr", "01 99 00 27 83 / 06 12 34 56 78", ["+33199002783", "+33612345678"]),
        ("in", "98450 55501", ["+919845055501"]),
        ("com.br", "(11) 3555-0170", ["+551135550170"]),
    ],
)
def test_a_national_number_needs_no_label(ending, line, phones):
    assert signed("Kim Lee", "Director", line, sender=f"Kim Lee <kim@acme.{ending}>")["phone"] == phones


@pytest.mark.parametrize(
    ("sender", "lines", "expected"),
    [
        ("bigdog57@mail.example", ["Sam Park"], person("Sam Park")),
        ("spwrites@mail.example", ["Sam Park", "Reporter"], person("Sam Park", title="Reporter")),
        (f"Kim Lee <{KIM}>", ["李 琴 / Kim Lee", "Director"], person("Kim Lee", title="Director")),
        ("Keisha Orr <ko@acme.example>", ["Ms. Keisha Orr, M.Ed., NBCT"], person("Keisha Orr")),
        ("Nate Temple <nt@acme.example>", [], person("Nate Temple")),
        (
            "Sam Church <sc@acme.example>",
            ["Sam Church", "Pastor", "Bethel Church"],
            person("Sam Church", title="Pastor", organization="Bethel Church"),
        ),
        (
            "Skye Orr Photography <skye@skyeorr.example>",
            ["Skye Orr", "Owner", "Skye Orr Photography"],
            person("Skye Orr", title="Owner", organization="Skye Orr Photography"),
        ),
    ],
)
def test_the_authors_name(sender, lines, expected):
    assert signed(*lines, sender=sender) == expected


@pytest.mark.parametrize(
    "lines",
    [
        ["Kim Lee", "Direct Dial: (207) 555-0107"],
        ["Please call me at 207-555-0107."],
        ["My cell is (207)", "555-0107."],
    ],
)
def test_the_authors_own_number(lines):
    assert signed(*lines)["phone"] == ["+12075550107"]


@pytest.mark.parametrize("line", ["They gave me 207-555-0107 to try.", "Please fax me at 207-555-0107."])
def test_a_number_in_the_letter_is_not_the_authors_unless_they_say_so(line):
    assert "phone" not in signed(line)


def test_whoever_signs_for_a_shared_mailbox_gives_its_company_and_number():
    lines = ["Best regards", "Cherry Luo", "Hongrui Lighting Co., Ltd", "Tel: 207-555-0107"]
    found = signed(*lines, sender="Cherry <sales07@hongruiled.example>")
    assert (found["organization"], found["phone"]) == ("Hongrui Lighting Co., Ltd", ["+12075550107"])
