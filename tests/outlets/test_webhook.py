"""The sender against a receiver that verifies, drops repeats and keeps its own copy."""

import asyncio
import io
import random
import threading
from contextlib import asynccontextmanager
from datetime import timedelta

import pytest
from structlog.testing import capture_logs

from gmail_ingest.base import clock
from gmail_ingest.base.errors import Conflict
from gmail_ingest.base.http_client import CallFailed
from gmail_ingest.contacts.claims import Field
from gmail_ingest.contacts.edits import ContactEdit
from gmail_ingest.outlets.webhook import backoff, sender, status
from gmail_ingest.outlets.webhook.receiver import receiver_of
from gmail_ingest.outlets.webhook.sender import WebhookSender
from gmail_ingest.settings.loading import load_settings
from gmail_ingest.settings.state_folder import StateFolder
from gmail_ingest.store import backup
from gmail_ingest.store.contacts import curation, hiding, saved_lists
from gmail_ingest.store.contacts.contact_filter import ContactFilter
from gmail_ingest.store.postgres.database import open_database
from gmail_ingest.store.postgres.schema import WEBHOOK_LOCK
from tests.outlets.crm import PATH, SECRET, Crm, refusing
from tests.support.curating import act, actor, edit, id_of, merge, unmerge
from tests.support.storing import claimed, tables_holding
from tests.support.waiting import eventually
from tests.web.serving import every


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(backoff, "_FIRST_WAIT_SECONDS", 0.02)
    monkeypatch.setattr(backoff, "_LONGEST_WAIT_SECONDS", 0.1)
    monkeypatch.setattr(backoff, "_PATIENCE_SECONDS", {400: 0.05, 422: 0.05, 500: 0.2})


def mail(name):
    return f"{name}@{name}.example"


async def add(database, *names, tag=None):
    values = ContactEdit({Field.TAG: [tag]} if tag else {})
    for name in names:
        await act(database, curation.add, mail(name), values)
    return [await id_of(database, mail(name)) for name in names]


async def save_list(database, **wanted):
    async with database.writing() as connection:
        await saved_lists.save(connection, "Press", ContactFilter(**wanted), actor(), overwrite=True)


def erase(program, name):
    program.run("contacts", "erase", "--yes", mail(name))


def sender_for(database, environment, **settings):
    loaded = load_settings(environment | settings)
    StateFolder(loaded).create()
    return WebhookSender(receiver_of(loaded), database, StateFolder(loaded))


async def deliver(database, environment, **settings):
    await sender_for(database, environment, **settings).run_once(30)
    await no_sender(database)


async def no_sender(database):
    async with database.reading() as connection:

        async def is_free():
            return not await status.stored.sender(connection)

        await eventually(is_free)


@asynccontextmanager
async def sending(database, environment, **settings):
    task = asyncio.create_task(sender_for(database, environment, **settings).run())
    try:
        yield
    finally:
        task.cancel()
        await asyncio.wait([task])


async def standing(database, environment, **settings):
    async with database.reading() as connection:
        return await status.status_of(connection, receiver_of(load_settings(environment | settings)), clock.now())


async def becomes(database, environment, **expected):
    async def is_so():
        return vars(await standing(database, environment)).items() >= expected.items()

    await eventually(is_so)


async def test_each_event_is_the_feeds_item(crm, client, database, environment, program):
    await add(database, "ann", "bob", "cyd", "dee", "eve")
    await deliver(database, environment)
    await edit(database, mail("ann"), name=["Zoë 山田"], do_not_mail=["yes"])
    await merge(database, mail("bob"), mail("cyd"))
    await act(database, hiding.hide, [mail("dee")])
    erase(program, "eve")
    await deliver(database, environment)

    feed = await every(client, "/api/contacts", updatedSince="1970-01-01")
    assert [event["data"] for event in crm.events[5:]] == feed
    assert [kind for kind, _ in crm.told(5)] == ["updated", "updated", "merged", "removed", "erased"]
    assert crm.events[5]["data"]["doNotMail"] is True
    assert len(crm.attempts) == 10
    assert (await standing(database, environment)).state == "up_to_date"


@pytest.mark.parametrize("answer", [503, 429, 401, 404, 410, 302])
async def test_an_outage_keeps_order_and_ids(crm, database, environment, answer):
    ids = await add(database, "ann", "bob", "cyd")
    crm.answer = lambda _: answer if len(crm.attempts) <= 5 else 200
    with capture_logs() as logs:
        async with sending(database, environment):
            await eventually(lambda: len(crm.events) == 3)
    assert [event["data"]["id"] for event in crm.attempts] == [ids[0]] * 5 + ids
    assert len({event["id"] for event in crm.attempts}) == 3
    assert [line["event"] for line in logs].count("contact_webhook_failing") == 1
    assert not any(private in str(logs) for private in (PATH, SECRET, "ann@"))


async def test_a_receiver_that_refuses_everything_has_nothing_set_aside(crm, database, environment):
    ids = await add(database, "ann", "bob", "cyd")
    crm.answer = lambda _: 400
    async with sending(database, environment):
        await eventually(lambda: len(crm.attempts) > 8)
        found = await standing(database, environment)
    assert (found.state, found.waiting, found.refused) == ("failing", 3, 0)
    assert found.lag_seconds > 0
    crm.answer = lambda _: 200
    await no_sender(database)
    await deliver(database, environment)
    assert crm.told() == [("updated", number) for number in ids]


@pytest.mark.parametrize("answer", [422, 500])
async def test_refused_changes_are_set_aside_and_sent_again(crm, database, environment, program, sql, answer):
    ann, bad1, bad2, _, cyd = await add(database, "ann", "bad1", "bad2", "bad3", "cyd")
    crm.answer = refusing("bad", answer)
    async with sending(database, environment):
        await becomes(database, environment, state="up_to_date", refused=3)
        assert crm.told() == [("updated", ann), ("updated", cyd)]
        assert f"{mail('bad1')}  contact.updated  HTTP {answer}" in program.run("webhook", "status").stdout

        tries = len(crm.attempts)
        program.run("webhook", "retry")
        await eventually(lambda: len(crm.attempts) == tries + 3)
        await becomes(database, environment, state="up_to_date", refused=3)

        erase(program, "bad2")
        await becomes(database, environment, state="up_to_date", refused=2)
        assert crm.told(2) == [("erased", bad2)]
        assert await tables_holding(sql, "bad2") == set()

        crm.answer = lambda _: 200
        assert program.run("webhook", "retry", bad1).stdout == "1 refused change will be sent again now.\n"
        await becomes(database, environment, state="up_to_date", refused=1)
        await edit(database, mail("bad3"), title=["Mended"])
        await becomes(database, environment, state="up_to_date", refused=0)
        await eventually(lambda: crm.people == {"ann", "bad1", "bad3", "cyd"})
    assert len({event["id"] for event in crm.attempts if event["data"]["id"] == bad1}) == 1


async def test_a_refused_change_with_none_behind_it_waits_visibly(crm, database, environment):
    (bad,) = await add(database, "bad")
    crm.answer = refusing("bad")
    async with sending(database, environment):
        await becomes(database, environment, state="failing", failing_contact_id=bad, waiting=1)
        await add(database, "ann")
        await becomes(database, environment, state="up_to_date", refused=1)
    assert crm.people == {"ann"}


async def test_nothing_of_a_person_erased_during_a_batch_is_sent(crm, database, environment, program):
    _, bob, _ = await add(database, "ann", "bob", "cyd")
    go_on = threading.Event()
    crm.answer = lambda _: go_on.wait(30) and 200
    async with sending(database, environment):
        await eventually(lambda: crm.attempts)
        erase(program, "bob")  # which also shows that a receiver that hangs holds up no writer
        go_on.set()
        await eventually(lambda: ("erased", bob) in crm.told())
    assert "bob" not in str(crm.attempts)
    assert crm.people == {"ann", "cyd"}


async def test_a_list_sends_its_members_and_removes_only_those_sent(crm, database, environment, program):
    environment["CONTACT_WEBHOOK_LIST"] = " press"
    ann, bob, cyd = await add(database, "ann", "bob", "cyd", tag="press")
    await add(database, "out1", "out2", "out3")
    (vip,) = await add(database, "vip", tag="vip")
    await save_list(database, tags=("press",))
    async with sending(database, environment):

        async def tells(*expected):
            await eventually(lambda: len(crm.events) >= told[0] + len(expected))
            assert sorted(crm.told(told[0])) == sorted(expected)
            told[0] += len(expected)

        told = [0]
        await tells(("updated", ann), ("updated", bob), ("updated", cyd))
        erase(program, "out1")
        await act(database, hiding.hide, [mail("out2")])
        await edit(database, mail("ann"), remove={"tag": ["press"]})
        await tells(("removed", ann))
        assert set(crm.events[-1]["data"]) == {"id", "status", "mergedInto", "updatedAt"}
        await edit(database, mail("ann"), title=["Not on the list"])
        await merge(database, mail("bob"), mail("cyd"))
        await tells(("updated", bob), ("merged", cyd))
        await save_list(database, tags=("vip",))
        await tells(("removed", bob), ("updated", vip))
        await save_list(database, tags=("press",))
        await tells(("updated", bob), ("removed", vip))  # Bob is as he was, but that is no repeat.
        erase(program, "ann")
        await tells(("erased", ann))
    assert not any(word in str(crm.attempts) for word in ("out1", "out2", "out3", "Not on the list"))


async def test_deleting_its_list_never_empties_the_receiver(crm, database, environment, program):
    environment["CONTACT_WEBHOOK_LIST"] = "Press"
    await add(database, "ann", "bob", "cyd", tag="press")
    await save_list(database, tags=("press",))
    program.run("contacts", "save-list", "Other")
    async with sending(database, environment):
        await eventually(lambda: len(crm.people) == 3)
        refused = program.run("contacts", "delete-list", "PRESS", status=1, CONTACT_WEBHOOK_LIST="")
        assert "webhook sends that list" in refused.stderr
        program.run("contacts", "delete-list", "other", CONTACT_WEBHOOK_LIST="")
    async with database.reading() as connection:
        await connection.execute("DELETE FROM saved_lists")  # as when no daemon runs, or by a restore
    erase(program, "ann")
    await edit(database, mail("bob"), remove={"tag": ["press"]})
    await add(database, "dee", tag="press")
    await deliver(database, environment)
    assert crm.people == {"bob", "cyd"}
    await becomes(database, environment, state="list_missing", waiting=0)
    await save_list(database, tags=("press",))
    await deliver(database, environment)
    assert crm.people == {"cyd", "dee"}


async def test_a_list_by_date_follows_mail_that_changes_no_card(crm, database, environment):
    environment["CONTACT_WEBHOOK_LIST"] = "Press"
    await claimed(database, mail("ann"), 1)
    async with database.reading() as connection:
        seen = await connection.fetchval("SELECT last_seen FROM contacts")
    await save_list(database, last_seen_before=seen + timedelta(days=1))
    async with sending(database, environment):
        await eventually(lambda: crm.people == {"ann"})
        await claimed(database, mail("ann"), 9)
        await eventually(lambda: not crm.people)


async def test_a_misspelt_list_sends_nothing_but_erasures(crm, database, environment, program):
    ann, _ = await add(database, "ann", "bob", tag="press")
    await save_list(database, tags=("press",))
    await deliver(database, environment, CONTACT_WEBHOOK_LIST="Press")
    await add(database, "cyd", tag="press")
    erase(program, "ann")
    with capture_logs() as logs:
        await deliver(database, environment, CONTACT_WEBHOOK_LIST="Prss")
    assert crm.told(2) == [("erased", ann)]
    assert "contact_webhook_list_missing" in str(logs)
    assert "no saved list “Prss”" in program.run("webhook", "status", CONTACT_WEBHOOK_LIST="Prss").stdout
    await deliver(database, environment, CONTACT_WEBHOOK_LIST="Press")
    assert (crm.people, len(crm.attempts)) == ({"bob", "cyd"}, 4)


async def test_it_carries_on_after_losing_the_database(crm, database, environment, sql, monkeypatch):
    monkeypatch.setattr(sender, "_TURN_SECONDS", 0.05)
    async with sending(database, environment):
        await add(database, "ann")
        await becomes(database, environment, state="up_to_date")
        assert await sql.fetchval(
            """
            SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)
            WHERE locktype = 'advisory' AND classid = $1 AND datname = current_database()
            """,
            WEBHOOK_LOCK,
        )
        await add(database, "bob")
        await eventually(lambda: crm.people == {"ann", "bob"}, 10)
    assert len({event["id"] for event in crm.attempts}) == 2


async def test_one_daemon_sends_to_each_address(crm, database, environment):
    ids = await add(database, "ann", "bob")
    await save_list(database, search="ann")
    with Crm() as other:
        async with sending(database, environment, **other.settings):
            async with sending(database, environment):
                await eventually(lambda: len(crm.events) == 2)
                second = asyncio.create_task(sender_for(database, environment, CONTACT_WEBHOOK_LIST="Press").run())
                ids += await add(database, "cyd")
                await eventually(lambda: len(crm.events) == len(other.events) == 3)
                assert [event["data"]["id"] for event in crm.attempts] == ids
                assert (await standing(database, environment, CONTACT_WEBHOOK_LIST="Press")).list_overruled
            await eventually(lambda: crm.people == {"ann"})
            second.cancel()
        assert other.people == {"ann", "bob", "cyd"}


@pytest.fixture
async def older_backup(crm, database, environment):
    """After it, Ann changes, Bob is hidden, and Cyd and Dee are new."""
    await add(database, "ann", "bob", "same")
    await deliver(database, environment)
    await backup.write_backup(database, file := io.BytesIO(), clock.now())
    await edit(database, mail("ann"), title=["Later"])
    await act(database, hiding.hide, [mail("bob")])
    await add(database, "cyd", "dee")
    await deliver(database, environment)
    assert crm.people == {"ann", "same", "cyd", "dee"}
    return file


def titles(crm):
    return {contact["email"].partition("@")[0]: contact["title"] for contact in crm.contacts.values()}


async def test_a_restore_sends_what_differs(older_backup, crm, database, environment, program):
    async with sending(database, environment):
        await becomes(database, environment, state="up_to_date")
        await add(database, "eve")
        await eventually(lambda: "eve" in crm.people)
        with pytest.raises(Conflict, match="stop it"):
            await backup.restore_backup(database, older_backup, clock.now(), replace=True)
    await no_sender(database)
    dee, before = await id_of(database, mail("dee")), len(crm.attempts)
    erase(program, "dee")
    erase(program, "bob")
    await backup.restore_backup(database, older_backup, clock.now(), replace=True)
    await deliver(database, environment)
    assert titles(crm) == {"ann": None, "same": None}
    assert "bob@" not in str(crm.attempts[before:])
    assert ("erased", dee) in crm.told()
    assert "same@" not in str(crm.attempts[before:])


async def test_an_erasure_outlasts_a_restore_that_loses_the_list(crm, database, environment, program):
    environment["CONTACT_WEBHOOK_LIST"] = "Press"
    await backup.write_backup(database, file := io.BytesIO(), clock.now())
    _, bob = await add(database, "ann", "bob", tag="press")
    await save_list(database, tags=("press",))
    await deliver(database, environment)
    erase(program, "bob")
    await backup.restore_backup(database, file, clock.now(), replace=True)
    await deliver(database, environment)
    assert crm.told(2) == [("erased", bob)]


@pytest.mark.parametrize("state_folder", ["kept", "lost"])
async def test_a_restore_into_an_empty_database(older_backup, crm, environment, postgres, program, state_folder):
    environment["DATABASE_URL"] = postgres.create_database(f"restored_{state_folder}", migrated=True)
    highest = max(crm.contacts)
    if state_folder == "lost":
        environment["STATE_DIRECTORY"] += "-new"
    async with open_database(load_settings(environment), create=True) as restored:
        await backup.restore_backup(restored, older_backup, clock.now(), replace=False)
        await deliver(restored, environment)
        if state_folder == "lost":
            assert titles(crm) == dict.fromkeys(("ann", "bob", "same", "cyd", "dee"))
            program.run("webhook", "resend", "--up-to-id", highest)
            await deliver(restored, environment)
        assert titles(crm) == {"ann": None, "bob": None, "same": None}
        assert await add(restored, "new") > [highest]


@pytest.mark.parametrize("seed", [1, 2])
async def test_the_receiver_ends_up_with_the_list_whatever_happens(crm, database, environment, sql, seed):
    environment["CONTACT_WEBHOOK_LIST"], names, tag = "Press", ["ann", "bob", "cyd", "dee"], "a"
    chance, weather = random.Random(seed), random.Random(seed)
    await add(database, *names, tag=tag)
    await save_list(database, tags=(tag,))
    take = crm._take

    def flaky(body, headers):
        """Sometimes it fails before applying an event, and sometimes after."""
        luck = weather.random()
        return 503 if luck < 0.15 or (take(body, headers) and luck < 0.3) else 200

    crm._take = flaky
    async with sending(database, environment):
        for _ in range(40):
            one, two = map(mail, chance.sample(names, 2))
            step = chance.choice(["tag", "untag", "list", "merge", "unmerge"])
            try:
                if step == "list":
                    await save_list(database, tags=(tag := chance.choice("ab"),))
                elif step in ("tag", "untag"):
                    await edit(database, one, **{"add" if step == "tag" else "remove": {"tag": [chance.choice("ab")]}})
                else:
                    await (merge(database, one, two) if step == "merge" else unmerge(database, one))
            except (Conflict, status.Invalid):
                continue
            await asyncio.sleep(chance.random() / 20)
        expected = dict(await sql.fetch("SELECT id, tags FROM contacts WHERE $1 = ANY(tags)", tag))
        await eventually(lambda: {number: c["tags"] for number, c in list(crm.contacts.items())} == expected)
        await becomes(database, environment, state="up_to_date", refused=0)


def test_a_receiver_that_asks_for_time_gets_it():
    waiting, asked = backoff.Backoff(), CallFailed("HTTP 500", 500, retry_after=120)
    waiting.failed(asked, 0, now=1000)
    assert waiting.retry_at == waiting.early_at == 1120
    assert not waiting.may_pass(asked, failing_seconds=10**6, now=2000)


def test_an_event_that_always_times_out_is_passed_in_the_end():
    waiting, silence = backoff.Backoff(), CallFailed("no answer in time")
    assert [waiting.may_pass(silence, seconds, now=0) for seconds in (500, 700)] == [False, True]
