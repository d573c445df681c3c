"""Export, edit in a spreadsheet, import: only the edited cells change."""

import io

import openpyxl
import pytest

from gmail_ingest.contacts.claims import Claim, Field
from gmail_ingest.outlets.export import FORMATS
from gmail_ingest.outlets.formats.spreadsheet import RELEASED_COLUMNS
from gmail_ingest.settings.loading import load_settings
from gmail_ingest.store.postgres.database import open_database
from tests.support.curating import edit, forget, merge
from tests.support.exporting import bring, csv_bytes, csv_rows, exported
from tests.support.storing import all_contacts, claimed

KIM, LUC = "kim@acme.example", "luc@globex.example"


@pytest.fixture
async def before(database):
    await claimed(
        database,
        *(KIM, 0, "person", Claim(Field.PHONE, "+12025550143", "work", extension="204")),
        name="Kim Lee",
        title="Editor; @TheDaily",
        organization="=Acme, Inc",
        phone="+12025550144 mobile",
        fax="+12025550199",
        address="Hafenstr. 1, 10115 Berlin",
        website="https://acme.example",
    )
    await claimed(database, "kim@old.example", title="Trustee", organization="Old", address="9 Dock Rd")
    await merge(database, KIM, "kim@old.example")
    await edit(database, KIM, tag=["press", "a, b"], note=["Call first.\n- Never on Mondays."])
    await claimed(database, LUC, name="Łuc Wąs", title="007", phone="+442079460123", organization="1/2")
    await claimed(database, "news@daily.example", 0, "organization", display_name="The Daily", organization="Daily Co")
    await claimed(database, "bare@home.example")
    return await all_contacts(database)


async def edited(database, email=KIM, /, **cells):
    return csv_bytes([row | cells if row["email"] == email else row for row in csv_rows(await exported(database))])


async def changed(database, before):
    after = await all_contacts(database)
    assert after.keys() == before.keys()
    ignored = ("updatedAt", "lastSeen", "details")
    return {k: v for email in after for k, v in after[email].items() if v != before[email][k] and k not in ignored}


async def test_an_untouched_export_of_any_format_changes_nothing_though_mail_has(database, before):
    files = [await exported(database, name) for name in FORMATS]
    files.append(csv_bytes([{key: row[key] for key in RELEASED_COLUMNS} for row in csv_rows(files[1])]))
    await claimed(database, KIM, 5, title="Publisher", phone="+12025550177 mobile", social="https://x.com/kim_example")
    now = await all_contacts(database)
    for report in [await bring(database, file) for file in files]:
        assert (report.change_id, report.problems, report.unchanged) == (None, [], 4), report.examples
    assert await all_contacts(database) == now


async def test_what_a_spreadsheet_mangles_is_no_edit(database, before):
    rows = csv_rows(await exported(database))
    rows[0] |= {"mobile": "12025550144", "fax": "1.20256E+10", "organization": "=Acme, Inc", "id": "1.0"}
    rows[1] |= {"phones": "4,42079E+11", "title": "7", "organization": "01-Feb", "first_seen": "1/1/25", "id": ""}
    report = await bring(database, csv_bytes(rows, "cp1252", ";"))
    assert (report.change_id, report.problems) == (None, [])


@pytest.mark.parametrize(
    ("cells", "wanted"),
    [
        ({"title": "Chief", "website": ""}, {"title": "Chief", "website": None}),
        ({"last_name": "Park"}, {"name": "Kim Park"}),
        ({"tags": "a, b | vip", "note": ""}, {"tags": ["a, b", "vip"], "note": None}),
        ({"do_not_mail": "x"}, {"doNotMail": True, "doNotMailReason": "team"}),
        ({"phone_extensions": ""}, {"phoneExtensions": {}}),
        ({"phone_extensions": "+12025550143 x9"}, {"phoneExtensions": {"+12025550143": "9"}}),
        (
            {"mobile": "(202) 555-0155"},
            {
                "phones": ["+12025550143", "+12025550155"],
                "phoneTypes": {"+12025550143": "work", "+12025550155": "mobile"},
            },
        ),
        ({"phones": ""}, {"phones": [], "phoneTypes": {}, "phoneExtensions": {}}),
    ],
)
async def test_an_edited_cell_changes_once(database, before, cells, wanted):
    file = await edited(database, **cells)
    report = await bring(database, file)
    assert (await changed(database, before), report.problems) == (wanted, [])
    assert report.totals == "0 added, 1 updated, 3 unchanged"
    assert (await bring(database, file)).change_id is None


async def test_an_edit_beats_an_earlier_one_and_leaves_what_came_since(database, before):
    await edit(database, KIM, title=["Typed"])
    book = openpyxl.load_workbook(io.BytesIO(await exported(database, "xlsx")))
    book.active["D2"], book.active["F2"] = "From the sheet", "+12025550144"
    book.save(file := io.BytesIO())
    await claimed(database, KIM, 5, name="Kim Park", phone="+12025550177 home")
    await bring(database, file.getvalue())
    kim = (await all_contacts(database))[KIM]
    assert (kim["title"], kim["name"], kim["phones"]) == (
        "From the sheet",
        "Kim Park",
        ["+12025550144", "+12025550177"],
    )
    await edit(database, KIM, title=["Typed later"])
    assert (await bring(database, file.getvalue())).change_id is None


async def test_a_cell_that_cannot_be_read_or_allowed_changes_nothing(database, before):
    await edit(database, KIM, do_not_mail=["yes"])
    report = await bring(database, await edited(database, phones="ask Sam", title="#NAME?", kind="x", do_not_mail="no"))
    assert (report.change_id, [problem.line for problem in report.problems]) == (None, [2] * 4)


async def test_a_deleted_column_clears_nothing_and_a_copied_row_is_somebody_new(database, before):
    rows = [{key: row[key] for key in ("email", "name", "row_check")} for row in csv_rows(await exported(database))]
    await bring(database, csv_bytes([*rows, rows[0] | {"email": "sam@new.example", "name": "Sam Roe"}]))
    after = await all_contacts(database)
    assert (after.pop("sam@new.example")["name"], after) == ("Sam Roe", before)


async def test_a_contact_that_has_gone_since_is_not_brought_back(database):
    message = await claimed(database, KIM)
    file = await exported(database)
    await forget(database, message)
    assert "has left the list" in (await bring(database, file)).problems[0].cause
    assert await all_contacts(database) == {}


@pytest.mark.parametrize("name", ["xlsx", "csv", "vcard", "google", "outlook"])
async def test_an_export_fills_another_database(database, before, postgres, environment, name):
    url = postgres.create_database(f"other_{name}", migrated=True)
    async with open_database(load_settings(environment | {"DATABASE_URL": url}), create=True) as other:
        file = await exported(database, name)
        assert (await bring(other, file)).problems == []
        assert (await bring(other, file)).change_id is None
        after = await all_contacts(other)
    keys = ("name", "title", "emails", "phones", "phoneExtensions", "faxes", "address", "website", "tags", "note")
    assert [[c[key] for key in keys] for c in after.values()] == [[c[key] for key in keys] for c in before.values()]
