"""What an import does to the list."""

import openpyxl
import pytest

from gmail_ingest.base.errors import DatabaseAway
from gmail_ingest.contact_import.importing import import_contacts
from gmail_ingest.contact_import.report import ImportOptions
from gmail_ingest.contacts.claims import Claim, Field
from gmail_ingest.contacts.edits import ContactEdit
from gmail_ingest.store.contacts import curation, hiding, imports, profiles
from tests.support.curating import act, edit, undo
from tests.support.erasing import erase
from tests.support.exporting import as_files, bring
from tests.support.storing import all_contacts, claimed, tables_holding

KIM = "kim@acme.example"
LIST = (
    f"Email,Name,Title,Phone,Tags,Notes\n{KIM},Kim Lee,Editor,202 555 0143,press,Met in May\nsam@globex.example,Sam\n"
)


async def test_a_list_adds_and_updates_and_undo_takes_it_back(database, sql):
    await claimed(database, KIM, title="Reporter", phone="+12025550143 work")
    before = await all_contacts(database)
    preview = await bring(database, LIST, dry_run=True)
    assert await all_contacts(database) == before
    report = await bring(database, LIST, tags=("spring",))
    assert preview.totals == report.totals == "1 added, 1 updated, 0 unchanged"
    kim = (await all_contacts(database))[KIM]
    assert (kim["title"], kim["tags"], kim["note"]) == ("Editor", ["press", "spring"], "Met in May")
    assert kim["phoneTypes"] == {"+12025550143": "work"}
    assert not await sql.fetchval("SELECT count(new_since) FROM contact_index")
    await undo(database, report.change_id)
    after = await all_contacts(database)
    assert list(after) == [KIM] and after[KIM] | {"updatedAt": 0} == before[KIM] | {"updatedAt": 0}
    assert (await bring(database, LIST)).totals == report.totals


async def test_importing_twice_adds_nothing_whatever_happened_between(database, sql):
    await bring(database, LIST, f"Email,Title\n{KIM},Owner\n")
    await bring(database, f"Email,Title,Notes\n{KIM},Chief,Moved up\n")
    await edit(database, KIM, remove={"tag": ["press"]})
    before, changes = await all_contacts(database), await sql.fetchval("SELECT count(*) FROM changes")
    assert (before[KIM]["title"], before[KIM]["note"]) == ("Chief", "Met in May\n\nMoved up")
    report = await bring(database, LIST, f"Email,Title\n{KIM},Owner\n")
    assert (report.change_id, report.totals) == (None, "0 added, 0 updated, 2 unchanged")
    assert (await all_contacts(database), await sql.fetchval("SELECT count(*) FROM changes")) == (before, changes)


async def test_a_poorer_wording_replaces_no_better_one(database):
    await claimed(database, KIM, name="Kim Lee", organization="Łódź Daily", address="1 Main St, Boston, MA 02108")
    report = await bring(database, f"Email,First Name,Company,City,State\n{KIM},Kim,?ód? Daily,Boston,MA\n")
    assert report.totals == "0 added, 0 updated, 1 unchanged"


async def test_an_import_that_is_cut_short_is_finished_by_the_next(database, monkeypatch):
    file = "".join(f"p{number}@a.example\n" for number in range(1001))
    refresh, calls = profiles.refresh, []

    async def failing_later(*arguments):
        if calls:
            raise DatabaseAway("away")
        calls.append(await refresh(*arguments))

    with monkeypatch.context() as patched, as_files(file) as files, pytest.raises(DatabaseAway):
        patched.setattr(profiles, "refresh", failing_later)
        await import_contacts(database, files, ImportOptions("US"), "ana")
    async with database.reading() as connection:
        assert [change.summary for change in await imports.past(connection, None, 5)] == ["list: not finished"]
    assert (await bring(database, file)).totals == "1 added, 0 updated, 1,000 unchanged"


async def test_the_teams_edit_stands_and_the_report_says_so(database):
    await claimed(database, KIM)
    await edit(database, KIM, title=["Publisher"])
    report = await bring(database, LIST)
    assert (await all_contacts(database))[KIM]["title"] == "Publisher"
    assert [str(problem) for problem in report.problems] == [
        "list, line 2: The team's edit of the title stands; revert it to use the file's."
    ]


async def test_erased_and_hidden_people_stay_out(environment, database, sql):
    await erase(environment, database, KIM)
    await act(database, hiding.hide, ["globex.example"])
    report = await bring(database, LIST, f"Email,Email 2\nother@home.example,{KIM.upper()}\n")
    assert (report.left_out, report.change_id, await all_contacts(database)) == (3, None, {})
    assert not await tables_holding(sql, "kim")


async def test_an_erased_person_is_known_under_a_new_address_by_name_and_number(environment, database, sql):
    await bring(database, f"Name,Email,Mobile\nKim Lee,{KIM},202 555 0143\n")
    await erase(environment, database, KIM)
    rows = '"Lee, Kim",kim@new.example,+1 (202) 555-0143\nKim Lee,dr@smile.example,202 555 0177\nBo Chen,bo@x.example,'
    report = await bring(database, f"Name,Email,Phone\n{rows}\n")
    assert set(await all_contacts(database)) == {"dr@smile.example", "bo@x.example"}
    assert [(problem.line, problem.row_left_out) for problem in report.problems] == [(2, True), (3, False)]
    assert "of this name was erased" in report.problems[1].cause
    assert not await tables_holding(sql, "new.example") | await tables_holding(sql, "555-0143")


async def test_an_old_list_does_not_bring_an_erased_person_back_in_a_note(environment, database, sql):
    old = f"Name,Email,Notes\nKim Lee,{KIM},\nGus Hay,gus@x.example,Assistant to Kim Lee\n"
    await bring(database, old)
    await erase(environment, database, KIM)
    await bring(database, f"{old}Ana Ruiz,ana@x.example,Met through {KIM}\n")
    await bring(database, "Email,Title\ngus@x.example,Aide to Kim Lee\n")
    notes = {contact["note"] for contact in (await all_contacts(database)).values()}
    assert notes == {"Assistant to [erased]", "Met through [erased]"}
    assert not await tables_holding(sql, "Kim Lee") | await tables_holding(sql, KIM)


async def test_nor_in_another_field_unless_the_row_is_a_namesakes(environment, database, sql):
    await bring(database, f"Name,Email\nKim Lee,{KIM}\n")
    await erase(environment, database, KIM)
    row = f'Gus Hay,gus@x.example,Office of Kim Lee,"c/o Kim Lee, 9 Dock Rd",https://x.example/?to={KIM}'
    await bring(database, f"Name,Email,Company,Address,Website\n{row}\n")
    (gus,) = (await all_contacts(database)).values()
    assert (gus["organization"], gus["address"]) == ("Office of [erased]", "c/o [erased], 9 Dock Rd")
    assert not await tables_holding(sql, "Kim Lee") | await tables_holding(sql, KIM)
    await bring(database, "Name,Email,Company\nKim Lee,dr@smile.example,Kim Lee Dental\n")
    assert (await all_contacts(database))["dr@smile.example"]["organization"] == "Kim Lee Dental"


async def test_an_import_sets_do_not_mail_and_never_lifts_it(database):
    await claimed(database, KIM, 0, "person", Claim(Field.OPTED_OUT, "yes"))
    await bring(
        database,
        f"Email Address,Status,Do not mail\n{KIM},subscribed,no\na@a.example,unsubscribed,\nb@a.example,cleaned,\n",
    )
    await bring(database, "Email Address,Status\na@a.example,subscribed\n")
    found = {email: (c["doNotMail"], c["bounced"]) for email, c in (await all_contacts(database)).items()}
    assert found == {KIM: (True, False), "a@a.example": (True, False), "b@a.example": (False, True)}


async def test_a_rows_new_addresses_are_one_contact_until_undo(database, sql):
    await claimed(database, KIM)
    await claimed(database, "known@home.example")
    file = f"Email,Email 2,Email 3\n{KIM},kim@home.example,known@home.example\na@a.example,a@home.example,\n"
    report = await bring(database, file)
    assert [contact["emails"] for contact in (await all_contacts(database)).values()] == [
        [KIM, "kim@home.example"],
        ["known@home.example"],
        ["a@a.example", "a@home.example"],
    ]
    assert "merge the two" in report.problems[0].cause
    assert (await bring(database, file)).change_id is None
    await undo(database, report.change_id)
    assert [c["emails"] for c in (await all_contacts(database)).values()] == [[KIM], ["known@home.example"]]
    assert await sql.fetchval("SELECT count(*) FROM addresses") == 2


def test_a_sheet_that_would_take_all_memory_is_refused(program, tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "Email", "x"
    book.save(tmp_path / "corners.xlsx")
    assert "too large" in program.run("contacts", "import", "corners.xlsx", status=2).stderr


@pytest.mark.empty_database
def test_the_command_from_dry_run_to_undo(program, tmp_path):
    (tmp_path / "press.csv").write_text(f"Email,Company,Outlet,Beat\n{KIM},Acme,Daily,Health\nnobody,,,\n")
    assert "--map 'Company=organization'" in program.run("contacts", "import", "press.csv", status=2).stderr
    assert "contacts import FILE" in program.run("import", "press.csv", status=2).stderr
    command = ("contacts", "import", "press.csv", "--map", "outlet=organization", "--tag", "press")
    assert "nothing was changed: 1 added" in program.run(*command, "--dry-run").stdout
    assert "Nothing is stored" in program.run("contacts", "imports", status=1).stderr
    done = program.run(*command)
    assert "press.csv, line 3: 'nobody' is not an email address" in done.stderr
    assert "not used (see --map): Company, Beat" in done.stderr
    assert "`gmail-ingest contacts undo 1`" in done.stdout
    assert (program.contacts()[KIM]["organization"], program.contacts()[KIM]["tags"]) == ("Daily", ["press"])
    assert "press.csv: 1 added" in program.run("contacts", "imports").stdout
    program.run("contacts", "undo", 1)
    assert program.contacts() == {}


def test_the_export_command_writes_files(program, tmp_path):
    (tmp_path / "many.csv").write_text("".join(f"p{number}@a.example\n" for number in range(3001)))
    program.run("contacts", "import", "many.csv")
    program.run("contacts", "export", "--format", "google", "--output", "google.csv")
    assert [len((tmp_path / f"google-{n}.csv").read_text().splitlines()) for n in (1, 2)] == [3001, 2]
    assert "add --output" in program.run("contacts", "export", "--format", "google").stderr
    program.run("contacts", "export", "-o", "all.xlsx")
    written = (tmp_path / "all.xlsx").read_bytes()
    assert written.startswith(b"PK")
    program.run("contacts", "export", "-o", "all.xlsx", "--list", "none such", status=1)
    assert (tmp_path / "all.xlsx").read_bytes() == written and not list(tmp_path.glob(".*unfinished"))
    fewer = program.run("contacts", "export", "--format", "google", "--output", "google.csv", "--tag", "none")
    assert "opted out: google-1.csv, google-2.csv." in fewer.stderr


def test_an_export_through_a_link_replaces_its_target_only_when_it_is_whole(program, tmp_path):
    program.run("contacts", "add", "kim@acme.example")
    (real := tmp_path / "real.csv").write_text("earlier")
    (link := tmp_path / "link.csv").symlink_to(real)
    program.run("contacts", "export", "-o", "link.csv", "--list", "none such", status=1)
    assert real.read_text() == "earlier"
    program.run("contacts", "export", "-o", "link.csv")
    assert link.is_symlink() and "kim@acme.example" in real.read_text()


@pytest.mark.parametrize("later", [LIST + "new@a.example\n", LIST.rpartition("sam@")[0]], ids=["more", "fewer"])
@pytest.mark.parametrize("tags", [(), ("spring",)])
async def test_undoing_an_import_leaves_what_a_later_one_held_too(database, sql, later, tags):
    alone = await bring(database, later, tags=tags)
    expected = _values(await all_contacts(database))
    await undo(database, alone.change_id)
    first = await bring(database, LIST.replace("Met in May", "Met in May at the pier"), tags=("winter",))
    second = await bring(database, later, tags=tags)
    assert (await bring(database, later, tags=tags)).change_id is None
    await undo(database, first.change_id)
    assert _values(await all_contacts(database)) == expected
    await undo(database, second.change_id)
    assert not await sql.fetchval("SELECT count(*) FROM addresses")


async def test_addresses_that_two_imports_joined_part_with_the_last_undo(database):
    file = f"Email,Email 2,Notes\n{KIM},kim@home.example,"
    first, second = await bring(database, file + "One"), await bring(database, file + "Two")
    await undo(database, first.change_id)
    assert [(c["emails"], c["note"]) for c in (await all_contacts(database)).values()] == [
        ([KIM, "kim@home.example"], "Two")
    ]
    await undo(database, second.change_id)
    assert await all_contacts(database) == {}


@pytest.mark.parametrize("earlier", ["", "an opt-out", "the row while subscribed"])
async def test_an_unsubscribed_row_that_was_overruled_stays_so_until_it_differs(database, earlier):
    file = f"Email Address,Title,Status\n{KIM},Editor,unsubscribed\n"
    if earlier == "an opt-out":
        await claimed(database, KIM, 0, "person", Claim(Field.OPTED_OUT, "yes"))
    elif earlier:
        await bring(database, file.replace("unsub", "sub"))
    await bring(database, file)
    await edit(database, KIM, do_not_mail=[])
    for again in (file, file + "sam@globex.example\n"):
        assert "allowed mail again" in (await bring(database, again)).problems[0].cause
        assert not (await all_contacts(database))[KIM]["doNotMail"]
    await bring(database, file.replace("Editor", "Owner"))
    assert (await all_contacts(database))[KIM]["doNotMail"]


def _values(contacts):
    return {email: contact | {"id": 0, "createdAt": 0, "updatedAt": 0} for email, contact in contacts.items()}


async def test_a_name_that_was_pasted_with_its_address_is_kept(database):
    await bring(database, f'Email,Name\n"""Lee, Kim"" <{KIM}>",\nSam <sam@globex.example>,Sam Pike\n')
    await act(database, curation.add, "Ana Ruiz <ana@x.example>", ContactEdit())
    assert [contact["name"] for contact in (await all_contacts(database)).values()] == [
        "Kim Lee",
        "Sam Pike",
        "Ana Ruiz",
    ]


async def test_a_dry_run_counts_as_the_import_does_past_the_examples(database):
    for number in range(30):
        await claimed(database, f"p{number}@a.example", title="Editor")
    await claimed(database, "p0+press@a.example", opted_out="yes")
    file = "Email,Title\n" + "".join(f"p{n}@a.example,{'Owner' if n % 10 else 'Editor'}\n" for n in range(30))
    for dry_run in (True, False):
        assert (await bring(database, file, dry_run=dry_run)).totals == "0 added, 27 updated, 3 unchanged"
