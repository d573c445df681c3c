"""Each format, read back by a reader that is not ours."""

import csv
import io
import json
import zipfile
from datetime import date

import openpyxl
import pytest
import vobject

from gmail_ingest.outlets.export import FORMATS, ExportDownload
from gmail_ingest.outlets.formats.parts import split_address, split_name
from gmail_ingest.outlets.formats.vcard import uid_of
from tests.support.exporting import csv_rows

KIM = {
    "id": 7,
    "email": "kim@acme.example",
    "kind": "person",
    "name": "Kim Müller",
    "organization": "Acme; Sons, Ltd",
    "title": "Editor, @TheDaily",
    "phones": ["+12025550143", "+12025550144"],
    "phoneTypes": {"+12025550144": "mobile"},
    "phoneExtensions": {"+12025550143": "204"},
    "faxes": ["+12025550199"],
    "address": "1 Main St, Suite 4, Harbor City, OH 43004",
    "website": "https://acme.example",
    "socials": [],
    "emails": ["kim@acme.example", "kim@globex.example"],
    "feeds": ["rep"],
    "bounced": False,
    "domain": "acme.example",
    "tags": ["press", "vip"],
    "note": "Call first.\nNever on Mondays.",
    "doNotMail": False,
    "details": [
        {
            "email": "kim@globex.example",
            "organization": "Globex",
            "title": "Trustee",
            "address": "9 Dock Rd",
            "website": None,
        }
    ],
    "firstSeen": "2025-01-02T00:00:00+00:00",
    "lastSeen": None,
    "createdAt": "2025-01-01T00:00:00+00:00",
    "updatedAt": "2025-01-01T00:00:00+00:00",
}
FORMULAS = ["=1+1", "+SUM(A1)", "-2+3", "@SUM(A1)", " =1+1", "a;=1+1", "a,=1+1", 'a;"=1+1', "＝1", "a;-cmd|'x'!A0"]


async def in_batches(*batches):
    for batch in batches:
        yield batch


async def export(name, /, **changes):
    return b"".join([chunk async for chunk in FORMATS[name].chunks(in_batches([KIM | changes]))])


def sheet_of(data):
    return openpyxl.load_workbook(io.BytesIO(data)).active


async def test_csv_has_its_new_columns_after_the_released_ones():
    data = await export("csv")
    assert data.decode().startswith(
        "\ufeffemail,name,organization,title,kind,phones,mobile,fax,address,website,socials,other_emails,feeds,"
        "bounced,first_seen,last_seen,id,first_name,last_name,domain,tags,"
    )
    (row,) = csv_rows(data)
    assert (row["phones"], row["mobile"]) == ("'+12025550143 | +12025550144", "'+12025550144")
    assert (row["first_name"], row["last_name"], row["tags"]) == ("Kim", "Müller", "press | vip")
    assert row["title"] == "Editor, @TheDaily"


@pytest.mark.parametrize("name", [name for name, layout in FORMATS.items() if layout.extension == "csv"])
@pytest.mark.parametrize("delimiter", [",", ";"])
async def test_no_cell_becomes_a_formula_whichever_separator_excel_expects(name, delimiter):
    for text in FORMULAS:
        data = await export(name, name=text, title=text, organization=text, note=text, tags=[text], phones=[], faxes=[])
        cells = [cell for row in csv.reader(io.StringIO(data.decode()), delimiter=delimiter) for cell in row]
        assert not [cell for cell in cells if cell.strip().startswith(tuple("=+-@＝"))], text


@pytest.mark.parametrize("text", [*FORMULAS[:4], "A & <B>", "007"])
async def test_a_workbook_holds_text_as_text_with_no_apostrophe(text):
    heading, cells = sheet_of(await export("xlsx", title=text)).iter_rows()
    row = {name.value: cell for name, cell in zip(heading, cells, strict=True)}
    assert (row["title"].value, row["title"].data_type) == (text, "s")
    assert (row["mobile"].value, row["mobile"].number_format) == ("+12025550144", "@")
    assert (row["first_seen"].value.date(), row["last_seen"].value, row["id"].value) == (date(2025, 1, 2), None, 7)
    assert row["note"].value == KIM["note"]


async def test_a_control_character_or_no_contact_at_all_still_gives_a_workbook():
    assert sheet_of(await export("xlsx", title="a\x07b\ufffe")).max_row == 2
    assert sheet_of(b"".join([chunk async for chunk in FORMATS["xlsx"].chunks(in_batches())])).max_row == 1


@pytest.mark.parametrize("name", FORMATS)
async def test_extensions_tags_and_other_addresses_details_reach_every_format(name):
    data = await export(name)
    text = str(list(sheet_of(data).values)) if name == "xlsx" else data.decode().replace("\r\n ", "")
    for wanted in ("204", "vip", "Globex", "Trustee", "kim@globex.example"):
        assert wanted in text


async def test_google_gets_plain_text_and_an_address_in_parts():
    (row,) = csv_rows(await export("google"))
    assert (row["First Name"], row["Last Name"], row["Organization Title"]) == ("Kim", "Müller", "Editor, @TheDaily")
    assert row["E-mail 1 - Value"] == "kim@acme.example ::: kim@globex.example"
    phones = {row[f"Phone {n} - Label"]: row[f"Phone {n} - Value"] for n in (1, 2, 3)}
    assert phones == {"Other": "+12025550143 ext 204", "Mobile": "+12025550144", "Work Fax": "+12025550199"}
    parts = [row[f"Address 1 - {part}"] for part in ("Street", "City", "Region", "Postal Code")]
    assert parts == ["1 Main St, Suite 4", "Harbor City", "OH", "43004"]


@pytest.mark.parametrize(
    ("name", "wanted"),
    [
        ("outlook", {"E-mail 2 Address": "kim@globex.example", "Business Phone": "+12025550143 ext 204"}),
        ("hubspot", {"Email": "kim@acme.example", "Mobile Phone Number": "+12025550144", "City": "Harbor City"}),
        ("mailchimp", {"Email Address": "kim@acme.example", "First Name": "Kim", "Tags": "press, vip"}),
    ],
)
async def test_other_programs_get_their_own_columns(name, wanted):
    (row,) = csv_rows(await export(name))
    assert wanted.items() <= row.items()


async def test_a_shared_mailbox_has_no_first_name_in_a_mailing():
    (row,) = csv_rows(await export("mailchimp", kind="organization", name="Acme Weekly"))
    assert (row["First Name"], row["Last Name"]) == ("", "")


@pytest.mark.parametrize(("count", "sizes"), [(0, [0]), (3000, [3000]), (3001, [3000, 1]), (6000, [3000, 3000])])
async def test_google_gets_3000_contacts_a_file(count, sizes):
    download = ExportDownload(FORMATS["google"], "contacts")
    batches = in_batches(*([KIM] * min(700, count - start) for start in range(0, count, 700)))
    files = [b"".join([chunk async for chunk in download.chunks(batches)])]
    assert download.name == ("contacts.zip" if count > 3000 else "contacts.csv")
    if count > 3000:
        archive = zipfile.ZipFile(io.BytesIO(files[0]))
        files = [archive.read(f"contacts-{number}.csv") for number in range(1, len(archive.namelist()) + 1)]
    assert [len(csv_rows(file)) for file in files] == sizes


async def test_a_vcard_escapes_and_folds():
    title = "Ünïcödé " * 30 + "\nEND:VCARD"
    data = await export("vcard", title=title, tags=["a,b"])
    assert max(map(len, data.split(b"\r\n"))) <= 75
    (card,) = vobject.readComponents(data.decode(), validate=True)
    assert (card.title.value, card.org.value, card.categories.value) == (title, [KIM["organization"]], ["rep", "a,b"])
    assert [phone.value for phone in card.tel_list] == ["+12025550143,204", "+12025550144", "+12025550199"]
    assert [(address.value.street, address.value.city) for address in card.adr_list] == [
        ("1 Main St, Suite 4", "Harbor City"),
        ("9 Dock Rd", ""),
    ]
    assert card.uid.value == uid_of(KIM | {"email": "new@acme.example", "updatedAt": "2026"}) != uid_of(KIM | {"id": 8})


async def test_a_pasted_line_break_joins_no_words_in_a_vcard():
    assert b"TITLE:Press\\nRadio\\nTV\r\n" in await export("vcard", title="Press\vRadio\u2028TV")


async def test_json_lines_hold_the_whole_contact():
    assert json.loads(await export("jsonl")) == KIM


@pytest.mark.parametrize(
    "parts",
    [
        *(("Kim", "Lee"), ("Kim J.", "Lee"), ("Jan", "van der Berg"), ("Sam", "Okafor Jr."), ("Cher", "")),
        *(("Inés Castaño Vega", ""), ("Dr. Lee", "")),
        *(("山田 花子", ""), ("김 민수", ""), ("van der Berg", ""), ("Al", "Ortega")),
    ],
)
def test_a_name_is_split_only_where_that_is_safe(parts):
    assert split_name(" ".join(parts).strip()) == parts


@pytest.mark.parametrize(
    ("address", "parts"),
    [
        ("2 Elm Ave, Washington, D.C. 20515-0001, USA", ("2 Elm Ave", "Washington", "D.C.", "20515-0001", "USA")),
        ("2 Elm Ave, Harbor City, New York 10001", ("2 Elm Ave", "Harbor City", "New York", "10001", "")),
        ("5 King St, Ottawa ON K1A 0A6", ("5 King St", "Ottawa", "ON", "K1A 0A6", "")),
        ("3 Mill Lane, London SW1A 0AA, UK", ("3 Mill Lane", "London", "", "SW1A 0AA", "UK")),
        ("Hafenstr. 1, 10115 Berlin, Germany", ("Hafenstr. 1", "Berlin", "", "10115", "Germany")),
        ("Suite 4, 1200 Main Street", ("Suite 4, 1200 Main Street", "", "", "", "")),
        ("3 Mill Lane, Guildford, Surrey GU1 1AA", ("3 Mill Lane", "Guildford", "Surrey", "GU1 1AA", "")),
        ("3 Mill Lane, Ely, Cambridgeshire, CB7 4AA, UK", ("3 Mill Lane", "Ely", "Cambridgeshire", "CB7 4AA", "UK")),
        ("3 Mill Lane, Soho, London W1D 3AA", ("3 Mill Lane, Soho", "London", "", "W1D 3AA", "")),
        ("3 Mill Lane, London, UK, SW1A 0AA", ("3 Mill Lane", "London", "", "SW1A 0AA", "UK")),
        ("Calle Mayor 1, 28013 Madrid, España", ("Calle Mayor 1", "Madrid", "", "28013", "España")),
        *(
            (whole, (whole, "", "", "", ""))
            for whole in (
                "Calle Mayor 1, 28100 Alcobendas, Madrid",
                "Suite 4, 1200 Elm Avenue NW",
                "2 Elm Ave, Suite B, Springfield Illinois 62701",
                "Acme, Main Office, PO Box 12345",
            )
        ),
    ],
)
def test_an_address_is_split_only_where_its_shape_is_known(address, parts):
    assert split_address(address) == parts
