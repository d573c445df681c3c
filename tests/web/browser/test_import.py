"""Uploading a list."""

from playwright.sync_api import expect

from tests.support.browser import button, notice, press

LIST = "Press list\nE-mail;Outlet;Firma;Beat\nkim@acme.example;<b>Daily</b>;Acme;Santé\nnobody;;;\n".encode("cp1252")


def upload(page, content):
    page.goto("/contacts/import")
    page.get_by_label("CSV, Excel or vCard files").set_input_files(
        {"name": "press.csv", "mimeType": "text/csv", "buffer": content}
    )
    press(page, "Preview")


def test_a_list_is_previewed_corrected_imported_and_undone(page, console):
    upload(page, LIST)
    expect(page.get_by_text("it is unclear whether 'Outlet' or 'Firma' holds")).to_be_visible()
    expect(button(page, "Import")).to_have_count(0)
    page.wait_for_load_state()
    page.get_by_label("What Outlet holds").select_option(label="Organization")
    page.get_by_label("What Beat holds").select_option(label="Tags")
    page.get_by_label("Tag everybody with").fill("spring")
    page.keyboard.press("Enter")
    expect(page.locator("#changes")).to_contain_text("<b>Daily</b>")
    expect(page.locator("#problems")).to_contain_text("Line 4")
    assert console.get("/api/contacts")["items"] == []
    button(page, "Import").dblclick()
    expect(notice(page)).to_contain_text("Imported: 1 added, 0 updated, 0 unchanged, 1 row left out.")
    (kim,) = console.get("/api/contacts")["items"]
    assert (kim["organization"], kim["tags"]) == ("<b>Daily</b>", ["Santé", "spring"])
    press(page, "Undo")
    expect(page.get_by_text("Undone by admin")).to_be_visible()
    assert console.get("/api/contacts")["items"] == []


def test_a_changed_column_is_previewed_before_it_is_imported(page):
    upload(page, b"Email,Beat\nkim@acme.example,water\n")
    expect(button(page, "Import")).to_be_enabled()
    page.get_by_label("What Beat holds").select_option(label="Tags")
    expect(button(page, "Import")).to_be_disabled()
    press(page, "Update preview")
    expect(page.locator("#changes")).to_contain_text("water")
    expect(button(page, "Import")).to_be_enabled()


def test_a_file_that_is_no_list_is_refused_in_a_sentence(page):
    upload(page, b"%PDF-1.7")
    expect(notice(page)).to_contain_text("press.csv is not a list of contacts")
    page.goto("/contacts/import/expired")
    expect(notice(page)).to_contain_text("choose the file again")
