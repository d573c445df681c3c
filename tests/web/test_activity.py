"""What changed, and which newsletters are silent."""

from datetime import timedelta

import pytest

from gmail_ingest.base import clock
from gmail_ingest.base.sources import Source
from gmail_ingest.contacts.claims import Field
from gmail_ingest.contacts.edits import ContactEdit
from gmail_ingest.store.contacts import curation, hiding
from tests.support.curating import act, edit, undo
from tests.support.exporting import bring
from tests.support.letters import letter, numbered
from tests.support.news import OPT_OUT, add_a_week_of_news, add_issues, bounce, day
from tests.support.storing import all_contacts, claimed, take_in
from tests.web.serving import add_user, every, get, refusal


async def this_week(client, **parameters):
    return await every(client, "/api/activity", since=(clock.now() - timedelta(7)).isoformat(), **parameters)


async def silent_ones(client):
    return [item["name"] for item in await every(client, "/api/publications") if item["silent"]]


async def test_each_kind_of_change_is_dated_by_its_mail_and_has_its_evidence(client, poller, database):
    await add_a_week_of_news(database)
    await poller.run_once()
    await edit(database, "kim@lee.example", title=["Editor"])
    items = await this_week(client)
    assert [(item["type"], item["name"]) for item in items] == [
        *(("edited", "Kim Lee"), ("added", "Ola Berg"), ("silent", "Acme Weekly"), ("bounced", "Ned Cole")),
        *(("opted_out", "Max Roth"), ("left", "Lee Park"), ("moved", "Kim Lee")),
    ]
    edited, added, silent, _, opted_out, _, moved = items
    assert (edited["author"], edited["detail"], edited["contactId"]) == (
        "ana",
        "set title to “Editor”",
        moved["contactId"],
    )
    assert (added["subject"], opted_out["line"]) == ("A first word", OPT_OUT)
    assert (moved["detail"], silent["detail"]) == ("Acme Corporation → Globex Industries", "Came weekly")
    assert await this_week(client, type=["left", "moved"]) == items[-2:]
    assert await every(client, "/api/activity", limit=2) == await every(client, "/api/activity", limit=500)
    assert refusal(await client.get("/api/activity?type=promoted")) == (422, "invalid")

    viewer = await add_user(client, "vi", "viewer")
    for path in ("/api/activity", "/", "/?type=opted_out", "/api/do-not-mail", "/api/do-not-mail/export"):
        shown, hidden = (await client.get(path)).text, (await client.get(path, headers=viewer)).raise_for_status().text
        assert OPT_OUT in shown
        assert "Max Roth" in hidden
        assert not [text for text in (OPT_OUT, "A first word", "Your appeal", "Weekly of day") if text in hidden]


async def test_items_of_one_moment_are_paged_without_loss(client, database):
    moment = day(1)
    for number in range(3):
        await take_in(database, letter(f"Pat Doe <pat{number}@acme.example>", OPT_OUT), moment)
    items = await every(client, "/api/activity", limit=1)
    assert sorted((item["type"], item["email"][3]) for item in items) == [
        (kind, number) for kind in ("added", "opted_out") for number in "012"
    ]


async def test_old_mail_bulk_edits_and_imports_flood_nothing(client, poller, database):
    for number in range(4):
        await take_in(database, numbered(number), day(900))
    await take_in(database, bounce("pat0@acme.example"), day(800))
    await add_issues(database, "Old Times", "old.example", (914, 907, 900))
    await poller.run_once()
    assert await silent_ones(client) == ["Old Times"]
    assert await this_week(client) == []
    assert "No change is known in the last 7 days" in (await client.get("/")).text

    await take_in(database, letter("Al Roy <al@globex.example>"), day(1))
    await bring(
        database, "Email,Do not mail,Bounced\nal@globex.example,,\nbo@globex.example,yes,\ncy@globex.example,,yes\n"
    )
    ids = [contact["id"] for email, contact in (await all_contacts(database)).items() if email.startswith("pat")]
    change = await act(database, curation.edit_many, ids, ContactEdit({Field.DO_NOT_MAIL: ["yes"]}))
    bulk, imported = await this_week(client)
    assert (bulk["detail"], bulk["contactId"]) == ("edited 4 contacts: marked as do not mail", None)
    assert imported["detail"].startswith("imported list")
    await undo(database, change)
    await act(database, curation.add, "di@globex.example", ContactEdit())
    assert [(item["type"], item["author"]) for item in await this_week(client)] == [("added", "ana"), ("edited", "ana")]


async def test_hidden_addresses_are_no_news(client, poller, database):
    await add_issues(database, "Max Deals", "junk.example", (37, 30, 23))
    await poller.run_once()
    assert len(await this_week(client, type="silent")) == 1
    await take_in(database, letter("Max Roth <max@junk.example>", OPT_OUT), day(1))
    await edit(database, "max@junk.example", name=["Max Junk"])
    await act(database, hiding.hide, ["@junk.example"])
    details = [item["detail"] for item in await this_week(client)]
    assert details == ["hid 1 domain", "edited a contact that is no longer listed"]
    assert "Max" not in (await client.get("/")).text


@pytest.mark.parametrize(
    ("sender", "hidden"),
    [
        ("news+ab12@junk.example", "news@junk.example"),
        ("town.crier@gmail.com", "town.crier@gmail.com"),
        ("news@out.mail.junk.example", "@mail.junk.example"),
    ],
)
async def test_a_hidden_newsletter_is_no_news_however_its_sender_is_spelt(client, poller, database, sender, hidden):
    for age in (37, 30, 23):
        await take_in(database, letter(f"Max Deals <{sender}>", subject=str(age)), day(age), source=Source.NEWSLETTER)
    await poller.run_once()
    await act(database, hiding.hide, ["@nk.example", "other@junk.example", "other@gmail.com"])
    assert len(await this_week(client, type="silent")) == 1
    await act(database, hiding.hide, [hidden])
    assert await all_contacts(database) == {}
    assert await this_week(client, type="silent") == []


async def test_a_newsletter_is_silent_only_as_far_as_its_label_has_been_read(client, poller, database, sql):
    await add_issues(database, "Stopped", "stopped.example", (51, 44, 37, 30))
    await add_issues(database, "Monthly", "monthly.example", (100, 70, 40))
    await add_issues(database, "Once", "once.example", (400,))
    assert await silent_ones(client) == []  # Mail was only imported.
    assert "Not checked" in (await client.get("/publications")).text
    await poller.run_once()
    assert await silent_ones(client) == ["Stopped"]
    assert [item["name"] for item in await every(client, "/api/publications", silent=False)] == ["Monthly", "Once"]

    # As if the last good poll was 20 days ago, and all since were paused, failed or left mail waiting.
    await sql.execute("UPDATE feeds SET listed_at = listed_at - interval '20 days'")
    for status in ("paused", "error"):
        await sql.execute("UPDATE ingestion_runs SET status = $1", status)
        assert await silent_ones(client) == []
    await sql.execute("UPDATE ingestion_runs SET status = 'success', backlog = 1")
    await sql.execute(
        """
        INSERT INTO ledger (mailbox_id, gmail_id, source_id, priority, discovered_at, due_at)
        SELECT id, 'a1', 'newsletter', 2, now(), now() FROM mailboxes
        """
    )
    assert await silent_ones(client) == []
    assert await this_week(client, type="silent") == []


async def test_a_mailbox_that_is_behind_holds_back_only_its_own_newsletters(client, poller, database, sql):
    await add_issues(database, "Here", "here.example", (44, 37, 30))
    await add_issues(database, "There", "there.example", (44, 37, 30))
    await poller.run_once()
    await sql.execute(
        """
        INSERT INTO mailboxes VALUES (99, 'other@team.example', '1');
        INSERT INTO feeds VALUES (99, 'newsletter', 'News', 'News', now() - interval '29 days', now());
        INSERT INTO ledger (mailbox_id, gmail_id, source_id, state, priority, discovered_at, due_at, message_id)
        SELECT 99, id, 'newsletter', 'processed', 2, now(), now(), id FROM messages WHERE sender_name = 'There'
        """
    )
    assert await silent_ones(client) == ["Here"]


async def test_a_publication_has_its_issues_people_and_search(client, database):
    await add_a_week_of_news(database)
    await add_issues(database, "Café Notes", "cafe.example", (2, 1))
    for sort, names in (("name", "AC"), ("-issues", "AC"), ("-lastIssueAt", "CA")):
        assert [item["name"][0] for item in await every(client, "/api/publications", sort=sort, limit=1)] == [*names]
    assert [item["issues"] for item in await every(client, "/api/publications", q="CAFE no")] == [2]
    (listed,) = await every(client, "/api/publications", q="@acme")
    publication = await get(client, path := f"/api/publications/{listed['id']}")
    assert round(publication["usualIntervalSeconds"] / 86400) == 7
    assert {(one["contact"]["email"], one["issues"], one["sends"]) for one in publication["people"]} == {
        ("news@acme.example", 5, True),
        ("pia@acme.example", 5, False),
    }
    assert "#search/list%3Aweekly.acme.example" in publication["gmailUrl"]
    issues = await every(client, f"{path}/issues", limit=2)
    assert [issue["subject"][-2:] for issue in issues] == ["23", "30", "37", "44", "51"]
    viewer = await add_user(client, "vi", "viewer")
    assert "of day" not in (await client.get(path.removeprefix("/api"), headers=viewer)).raise_for_status().text
    assert refusal(await client.get(f"{path}/issues", headers=viewer)) == (403, "forbidden")
    assert refusal(await client.get("/api/publications/999")) == (404, "not_found")


async def test_a_forwarded_newsletter_is_not_the_colleagues(client, database):
    text = "---------- Forwarded message ---------\nFrom: Acme News <news@acme.example>\nSubject: Issue 1\n\nThe news."
    await take_in(database, letter("Al Roy <al@team.example>", text, "Fwd: Issue 1"), source=Source.NEWSLETTER)
    (publication,) = await every(client, "/api/publications")
    assert (publication["name"], publication["domain"]) == ("Acme News", "acme.example")


async def test_a_move_and_a_departure_link_to_the_message_that_first_told_of_them(client, database):
    jobs = ("Globex", "Initech", "Globex Inc.", "Globex", "Globex")  # She has gone back to her first employer.
    mail = [await claimed(database, "kim@lee.example", n, organization=name) for n, name in enumerate(jobs)]
    replies = [await claimed(database, "lee@acme.example", n, left="yes") for n in (7, 8)]
    left, moved = await every(client, "/api/activity", type=["left", "moved"])
    assert (moved["messageId"], moved["line"], moved["at"][:10]) == (mail[2].message_id, "Globex Inc.", "2025-01-03")
    assert (left["messageId"], left["at"][:10]) == (replies[0].message_id, "2025-01-08")
