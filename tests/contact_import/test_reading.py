"""Files as people and programs save them."""

import io
import zipfile

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gmail_ingest.base.errors import Invalid
from gmail_ingest.contact_import.reading import ContactFiles
from gmail_ingest.contact_import.report import ColumnUse, ImportOptions, RowProblem, UnclearColumns
from gmail_ingest.mail import vcard
from tests.support.exporting import as_files

CLEAN = "Name,Email,Company,Phone\nZoë Müller,zoe@acme.example,Acme,(202) 555-0143\n"
ZOE = {"email": "zoe@acme.example", "name": "Zoë Müller", "organization": "Acme", "phone": "+12025550143"}


def read(*contents, **options):
    """Each row's values in short, and the problems."""
    with as_files(*contents) as files:
        found = list(ContactFiles(files, ImportOptions("US", **options)).rows())
    rows, problems = [], []
    for row in found:
        if isinstance(row, RowProblem):
            problems.append((row.line, row.cause))
        else:
            values = {name: "; ".join(" ".join(filter(None, v)) for v in each) for name, each in row.values.items()}
            rows.append({"email": " ".join(row.emails), **values})
            problems += [(row.line, cause) for cause in row.problems]
    return rows, problems


def workbook(*sheets, at=(1, 1)):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for line, row in enumerate(rows, at[0]):
            for column, value in enumerate(row, at[1]):
                sheet.cell(line, column, value)
    book.save(data := io.BytesIO())
    return data.getvalue()


@pytest.mark.parametrize(
    "file",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace("\n", "\r\n").encode("cp1252"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace("\n", "\r").encode("utf-8-sig"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Press list, spring, by ana@team.example\n\n;;;\n" + CLEAN.replace(",", ";") + ";;;\n\n",
        ' NAME , E-Mail , company,"Phone "\n Zoë  Müller , ZOE@Acme.example , "Acme",202.555.0143\n',
        CLEAN + CLEAN,
        CLEAN.replace("Acme", "\x1b[32mAcme\x1b[0m").replace("(202) 555-0143", "\u202a202 555 0143\u202c"),
        'Name,Contact,Outlet,Tel\n"Müller, Zoë",Zoë <zoe@acme.example>,Acme,\'+12025550143\n',
        "Vorname;Name;E-Mail-Adresse;Firma;Telefon;Fax\nZoë;Müller;zoe@acme.example;Acme;12025550143;n/a\n",
        workbook(
            [["Read me"]],
            [["Press"], [], ["Name", "Email", "Company", "Phone"], ["Zoë Müller", ZOE["email"], "Acme", 2025550143]],
            at=(3, 2),
        ),
        "BEGIN:VCARD\r\nVERSION:2.1\r\nN;CHARSET=UTF-8;ENCODING=QUOTED-PRINTABLE:M=C3=BCller;Zo=C3=AB\r\n"
        "ORG:Acme;Desk\r\nEMAIL;INTERNET:zoe@acme.example\r\nTEL;VOICE:tel:+1-202-555-0143\r\nEND:VCARD\r\n",
    ],
    ids=lambda _: "",
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(file):
    assert read(file) == ([ZOE], [])


@pytest.mark.parametrize(
    ("file", "values"),
    [
        (
            "First Name,Last Name,Organization Name,Organization Title,Labels,E-mail 1 - Label,E-mail 1 - Value,"
            "Phone 1 - Label,Phone 1 - Value,Address 1 - Formatted,Address 1 - Street,Address 1 - City\n"
            "Kim,Lee,Acme,Editor,press ::: * myContacts,* Work,kim@acme.example ::: kim@home.example,"
            'Mobile,202 555 0143 ::: 202 555 0144,"1 Main St\nHarbor City",1 Main St,Harbor City\n',
            {
                "email": "kim@acme.example kim@home.example",
                "phone": "+12025550143 mobile; +12025550144 mobile",
                "address": "1 Main St, Harbor City",
                "tag": "press",
            },
        ),
        (
            "Name,Given Name,Family Name,E-mail 1 - Type,E-mail 1 - Value,Organization 1 - Name,Organization 1 - Title,"
            "Organization 2 - Name\nKim Lee,Kim,Lee,* ,kim@acme.example,Acme,Editor,Old Job\n",
            {},
        ),
        (
            "Title,First Name,Last Name,Company,Job Title,Business Street,Business City,Business State,"
            "Business Postal Code,Business Phone,E-mail Address,E-mail Display Name,Assistant's Phone\n"
            "Rev Canon,Kim,Lee,Acme,Editor,1 Main St,Boston,MA,2108,202 555 0143 x7,kim@acme.example,Kim,1\n",
            {"address": "1 Main St, Boston, MA 02108", "phone": "+12025550143 work 7"},
        ),
        (
            "Record ID,First Name,Last Name,Email,Job Title,Company Name,Mobile Phone Number,Contact owner\n"
            "1,Kim,Lee,kim@acme.example,Editor,Acme,442079460123,ana@team.example\n",
            {"phone": "+442079460123 mobile"},
        ),
        (
            "Email Address,First Name,Last Name,Company,Position,MEMBER_RATING,UNSUB_TIME,TAGS\n"
            'kim@acme.example,Kim,Lee,Acme,Editor,2,2026-01-02 10:00:00,"""press"",""a, b"""\n',
            {"tag": "press; a, b", "do_not_mail": "yes"},
        ),
        (
            "Salutation,FirstName,LastName,Email,Title,Account Name,HasOptedOutOfEmail\n"
            "Ms.,Kim,Lee,kim@acme.example,Editor,Acme,0\n",
            {},
        ),
        (
            "email,first_name,last_name,employer,occupation,tag_list,email_opt_in\n"
            'kim@acme.example,Kim,Lee,Acme,Editor,"a, b",false\n',
            {"tag": "a; b", "do_not_mail": "yes"},
        ),
        (
            'Notes:\n"When exporting, some email addresses are missing."\n\n'
            "First Name,Last Name,URL,Email Address,Company,Position,Connected On\n"
            "Kim,Lee,https://www.linkedin.com/in/kim-example,kim@acme.example,Acme,Editor,01 Jan 2026\n",
            {"social": "https://www.linkedin.com/in/kim-example linkedin"},
        ),
    ],
    ids=["google", "old google", "outlook", "hubspot", "mailchimp", "salesforce", "nationbuilder", "linkedin"],
)
def test_other_programs_exports_need_no_questions(file, values):
    kim = {"email": "kim@acme.example", "name": "Kim Lee", "organization": "Acme", "title": "Editor"}
    assert read(file) == ([kim | values], [])


def test_each_row_and_cell_that_cannot_be_used_is_named_by_its_line():
    rows, problems = read(
        'Email,Note,Phone\n\nok@a.example,"two\nlines",2.02556E+09\nkim lee@a.example,,\n,No address,\n'
        "shift@a.example,a,b,c\nb@a.example,,call me\n"
    )
    assert [row["email"] for row in rows] == ["ok@a.example", "b@a.example"]
    causes = ("has rounded the phone", "not an email address", "no email address", "more cells", "not a phone number")
    assert [line for line, _ in problems] == [3, 5, 6, 7, 8]
    assert all(cause in told for cause, (_, told) in zip(causes, problems, strict=True))


def test_lines_are_those_of_the_sheet_and_of_the_card():
    assert read(workbook([["Email"], ["a@a.example"], [], ["nobody"]], at=(4, 3)))[1][0][0] == 7
    cards = "BEGIN:VCARD\nEMAIL:a@a.example\nEND:VCARD\n\nBEGIN:VCARD\nFN:Kim\nEND:VCARD\n"
    assert read(cards)[1] == [(5, "It has no email address; add one.")]


def test_rows_with_one_address_are_one_contact_and_a_shared_address_joins_nobody():
    rows, problems = read(
        "Email,Title,Tags,Email 2\na@a.example,Editor,x,desk@a.example\nb@a.example,,,desk@a.example\n",
        "Email,Title,Tags\nA@a.example,Owner,y\n",
    )
    assert rows == [{"email": "b@a.example"}, {"email": "a@a.example", "title": "Editor", "tag": "x; y"}]
    assert (
        "It repeats list, line 2. The title 'Owner' was left out, since 'Editor' came first." in dict(problems[1:2])[2]
    )


@pytest.mark.parametrize(
    ("file", "choice", "wanted"),
    [
        ("Email,Company,Outlet\na@a.example,Acme,Daily\n", {"outlet": "organization"}, {"organization": "Daily"}),
        ("Writer,Desk\nb@a.example,a@a.example\n", {"Desk": "email"}, {}),
        ("Email,Email\nb@a.example,a@a.example\n", {"A": "ignore"}, {}),
        ("Assistant\na@a.example\n", {"A": "email"}, {}),
    ],
)
def test_an_unclear_column_is_asked_for(file, choice, wanted):
    with pytest.raises(UnclearColumns, match="unclear whether"):
        read(file)
    assert read(file, columns={key: ColumnUse(use) for key, use in choice.items()})[0] == [
        {"email": "a@a.example", **wanted}
    ]


def test_a_file_without_headings_loses_no_row():
    assert read("Kim,a@a.example\nSam,b@a.example\n", columns={"A": ColumnUse.NAME})[0] == [
        {"email": "a@a.example", "name": "Kim"},
        {"email": "b@a.example", "name": "Sam"},
    ]


def test_another_encoding_can_be_named():
    assert (
        read("Email,Name\na@a.example,Łucja Wąs".encode("cp1250"), encoding="windows-1250")[0][0]["name"] == "Łucja Wąs"
    )


def zipped(content):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", content)
    return data.getvalue()


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        (b"", "is empty"),
        ("Name,Phone\nKim,1\n", "no column holds email addresses"),
        (b"%PDF-1.7\n", "not a list of contacts"),
        (workbook([["Email"]])[:-200], "damaged"),
        (zipped("words"), "not a workbook"),
        (zipped(b" " * 30_000_000), "unpacks to 30 MB"),
        ('Email,Name\na@a.example,"Kim\nb@a.example,Sam\nc@a.example,Al\n', "quotation mark on line 2"),
        ('{"email": "a@a.example"}\n', "Line 1 of list1 is not a contact"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_a_file_that_cannot_be_read_is_refused_with_its_cause(file, cause):
    with pytest.raises(Invalid, match=cause):
        read(CLEAN, file)


@pytest.mark.parametrize(
    "file",
    [
        "BEGIN:VCARD\nEMAIL:kim@acme.example\nCATEGORIES:TV | radio,donor\nEND:VCARD\n",
        "E-mail 1 - Value,Labels\nkim@acme.example,TV | radio ::: donor\n",
    ],
)
def test_a_bar_within_a_category_or_a_google_label_stays_there(file):
    assert read(file) == ([{"email": "kim@acme.example", "tag": "TV | radio; donor"}], [])


@given(
    st.sampled_from(["N", "adr;TYPE=work,pref", "item1.TEL;CELL", "CATEGORIES", "PHOTO", "NOTE;=", "A.B.C"]),
    st.text(";,: né\\"),
)
def test_a_plain_vcard_line_reads_as_the_library_reads_it(beginning, value):
    assert vcard._property(f"{beginning}:{value}") == vcard._decoded_property(f"{beginning}:{value}")
