import csv
import io
import json

import pytest

from gmail_ingest.outlets.export import FORMATS

KIM = {
    "id": 7,
    "email": "kim@acme.example",
    "kind": "person",
    "name": "Kim Müller",
    "organization": "Acme; Sons, Ltd",
    "title": "Press Secretary",
    "phones": ["+12025550143", "+12025550144"],
    "phoneTypes": {"+12025550144": "mobile"},
    "faxes": ["+12025550199"],
    "address": "1 Main St, Harbor City",
    "website": "https://acme.example",
    "socials": [],
    "emails": ["kim@acme.example", "kim@home.example"],
    "feeds": ["rep"],
    "bounced": False,
    "firstSeen": "2025-01-01T00:00:00+00:00",
    "lastSeen": None,
    "createdAt": "2025-01-01T00:00:00+00:00",
    "updatedAt": "2025-01-01T00:00:00+00:00",
}


def export(name, /, **changes):
    return FORMATS[name].opening + FORMATS[name].render([KIM | changes])


def test_the_spreadsheet_keeps_accents_and_phones_as_text():
    text = export("csv")
    assert text.startswith("\ufeffemail,")
    (row,) = csv.DictReader(io.StringIO(text[1:]))
    assert (row["name"], row["organization"], row["mobile"]) == ("Kim Müller", "Acme; Sons, Ltd", "'+12025550144")


@pytest.mark.parametrize("name", ["csv", "csv-semicolon", "google"])
@pytest.mark.parametrize("delimiter", [",", ";"])
@pytest.mark.parametrize(
    "text", ["=1+1", "+SUM(A1)", "-2+3", "@SUM(A1)", " =1+1", "a;=1+1", "a,=1+1", 'a;"=1+1', "＝1"]
)
def test_no_cell_becomes_a_formula_whichever_separator_excel_expects(name, delimiter, text):
    exported = export(name, name=text, title=text, organization=text, phones=[], phoneTypes={}, faxes=[])
    cells = [cell for row in csv.reader(io.StringIO(exported), delimiter=delimiter) for cell in row]
    assert not [cell for cell in cells if cell.strip().startswith(tuple("=+-@＝"))]


def test_google_gets_its_own_columns_and_plain_phones():
    (row,) = csv.DictReader(io.StringIO(export("google")))
    assert (row["First Name"], row["Last Name"]) == ("Kim", "Müller")
    assert row["E-mail 1 - Value"] == "kim@acme.example ::: kim@home.example"
    phones = {row[f"Phone {n} - Label"]: row[f"Phone {n} - Value"] for n in (1, 2, 3)}
    assert phones == {"Other": "+12025550143", "Mobile": "+12025550144", "Work Fax": "+12025550199"}


def test_a_name_is_left_whole_where_its_parts_are_unsure():
    (row,) = csv.DictReader(io.StringIO(export("google", name="Inés Castaño Vega")))
    assert (row["First Name"], row["Last Name"]) == ("Inés Castaño Vega", "")


def test_a_vcard_escapes_and_folds():
    title = "Ünïcödé " * 30 + "\nEND:VCARD"
    text = export("vcard", title=title)
    assert max(len(line.encode()) for line in text.split("\r\n")) <= 75
    lines = text.replace("\r\n ", "").split("\r\n")
    assert lines.count("END:VCARD") == 1
    assert {r"ORG:Acme\; Sons\, Ltd", "TEL;TYPE=CELL:+12025550144", "TITLE:" + title.replace("\n", r"\n")} <= set(lines)


def test_json_lines_hold_the_whole_contact():
    assert json.loads(export("jsonl")) == KIM
