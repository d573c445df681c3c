"""Old mail: BACKFILL_SINCE leaves none out unseen, and what a Takeout brought is not fetched again."""

from collections import Counter
from datetime import UTC, datetime

import pytest

from gmail_labels.standin import Fault
from tests.support.ingestion import emails, fates, fetches, has_contacts, run_once, running, totals
from tests.support.letters import letter, numbered, signed
from tests.support.takeout import filed
from tests.support.waiting import eventually

LONG_AGO = datetime(2015, 1, 1, tzinfo=UTC)
SINCE = {"BACKFILL_SINCE": "2020-01-01"}


def fill(gmail, labels, numbers):
    return {gmail.mailbox.add(numbered(n), labels, LONG_AGO): numbered(n) for n in numbers}


@pytest.fixture
def import_takeout(program, tmp_path):
    def run(mail, source="rep", **filing):
        (tmp_path / "all.mbox").write_bytes(b"".join(filed(raw, "Ours", id, **filing) for id, raw in mail))
        program.run("import", "--source", source, "all.mbox")

    return run


async def tally_of_fates(sql):
    return Counter((await fates(sql)).values())


async def test_what_the_date_leaves_out_is_recorded_and_an_earlier_date_or_none_takes_it(gmail, environment, sql):
    fill(gmail, [gmail.rep], [1])
    gmail.mailbox.add(numbered(2), [gmail.rep], datetime(2018, 1, 1, tzinfo=UTC))
    gmail.mailbox.add(numbered(3), [gmail.rep])
    for _ in range(2):
        await run_once(environment, **SINCE)
    assert await tally_of_fates(sql) == {"too_old": 2, "processed": 1}
    assert await totals(sql, "found", "skipped", "processed") == (3, 2, 1)
    await run_once(environment, BACKFILL_SINCE="2018-01-01")
    assert await tally_of_fates(sql) == {"too_old": 1, "processed": 2}
    await run_once(environment)
    assert await has_contacts(sql, 3)
    assert len(fetches(gmail)) == 3


async def test_old_mail_labelled_while_history_expired_is_taken_despite_the_date(gmail, environment, sql):
    fill(gmail, [gmail.rep], [1])
    (later,) = fill(gmail, ["INBOX"], [2])
    await run_once(environment, **SINCE)
    gmail.mailbox.label(later, gmail.rep)
    gmail.mailbox.expire_history()
    await run_once(environment, **SINCE)
    assert await emails(sql) == {"pat2@acme.example"}


@pytest.mark.parametrize(
    ("imported", "expected"), [(29, {"processed": 30}), (5, {"processed": 5, "too_old": 25})], ids=["whole", "part"]
)
async def test_old_mail_labelled_after_a_takeout_of_the_whole_label_is_taken_despite_the_date(
    gmail, environment, sql, import_takeout, imported, expected
):
    import_takeout(list(fill(gmail, [gmail.rep], range(30)).items())[:imported])
    await run_once(environment, **SINCE)
    assert await tally_of_fates(sql) == expected


async def test_two_imports_are_accounted_for_with_ten_fetches(gmail, environment, sql, import_takeout):
    gmail.quirks.largest_page = 20
    import_takeout(fill(gmail, [gmail.rep], range(60)).items())
    import_takeout(fill(gmail, [gmail.newsletter], range(60, 120)).items(), "newsletter")
    (late,) = fill(gmail, [gmail.rep], [120])
    assert await run_once(environment)
    assert await tally_of_fates(sql) == {"processed": 121}
    assert await sql.fetchval("SELECT count(DISTINCT message_id) FROM ledger") == 121
    assert late in fetches(gmail)
    assert len(fetches(gmail)) == 11


@pytest.mark.parametrize("wrong", ["all", "one reply"])
async def test_ids_that_name_other_messages_are_not_trusted(gmail, environment, sql, import_takeout, wrong):
    mail = fill(gmail, [gmail.rep], range(40))
    if wrong == "all":
        import_takeout(zip(mail, map(numbered, range(100, 140)), strict=True))
    else:  # as if they were the ids of threads
        import_takeout((mail | {next(iter(mail)): letter(in_reply_to="<1@acme.example>")}).items())
    assert await run_once(environment)
    assert sorted(fetches(gmail)) == sorted(mail)
    assert await emails(sql) >= {f"pat{number}@acme.example" for number in range(40)}


async def test_an_id_that_two_messages_have_is_fetched(gmail, environment, sql, import_takeout):
    mail = fill(gmail, [gmail.rep], range(40))
    shared = next(iter(mail))
    import_takeout([(shared, letter()), *list(mail.items())[1:], (shared, numbered(99))])
    await run_once(environment)
    assert "pat0@acme.example" in await emails(sql)


async def test_a_sample_that_is_skipped_is_replaced(gmail, environment, sql, import_takeout):
    import_takeout((fill(gmail, [gmail.rep, "SPAM"], range(30)) | fill(gmail, [gmail.rep], range(30, 60))).items())
    await run_once(environment)
    settled = await tally_of_fates(sql)
    assert settled.keys() == {"processed", "spam"}
    assert len(fetches(gmail)) == 10 + settled["spam"]


async def test_an_import_beside_the_daemon_settles_its_backlog(gmail, environment, sql, import_takeout):
    mail = fill(gmail, [gmail.rep], range(60))
    async with running(environment, delay_ms=300_000) as poller:
        await eventually(lambda: poller.state.feeds["rep"].backlog == 59)
        import_takeout(mail.items())
        # The import held up the event loop, where a message chosen before it may still await its turn.
        imported_at = datetime.now(UTC)
        await eventually(lambda: (run := poller.state.feeds["rep"].last_run) and run.started_at > imported_at)
        poller.control.set_delay(20)
        await eventually(lambda: poller.state.feeds["rep"].backlog == 0)
    assert await tally_of_fates(sql) == {"processed": 60}
    assert len(fetches(gmail)) == 11


async def test_imported_mail_under_both_labels_is_read_for_the_second_feed(gmail, environment, sql, import_takeout):
    import_takeout(fill(gmail, [gmail.rep, gmail.newsletter], range(30)).items())
    await run_once(environment)
    assert await sql.fetchval("SELECT count(*) FROM contacts WHERE feeds = '{newsletter,rep}'") == 30
    assert len(fetches(gmail)) == 10
    assert len([call for call in gmail.calls if call.message_id]) == 10


@pytest.mark.parametrize("command", [("dlq", "discard"), ("messages", "forget")])
async def test_mail_given_up_before_its_fetch_stays_out(gmail, environment, sql, program, import_takeout, command):
    fill(gmail, [gmail.rep], [1])
    await run_once(environment)
    unwanted = gmail.mailbox.add(letter(), [gmail.rep])
    gmail.fail(Fault.BACKEND_ERROR, message_id=unwanted, times=None)
    await run_once(environment, RETRY_MAX_ATTEMPTS="1")
    program.run(*command, "--yes", str(await sql.fetchval("SELECT id FROM dead_letters")))
    import_takeout([(unwanted, letter()), ("abc", numbered(2))])
    assert await emails(sql) == {"pat1@acme.example", "pat2@acme.example"}


async def test_mail_that_is_never_fetched_has_gmails_date_from_the_takeout(sql, import_takeout):
    gmail_id = f"{int(LONG_AGO.timestamp() * 1000) << 20:x}"
    import_takeout([(gmail_id, signed(date="Tue, 05 Mar 2024 10:00:00 +0000"))], received_at=LONG_AGO)
    assert await sql.fetchval("SELECT received_at FROM messages") == LONG_AGO


async def test_import_and_poll_give_the_same_contact_in_either_order(gmail, environment, postgres, program, tmp_path):
    # By their own dates the first is the newer, and by Gmail's the second.
    mail = {
        signed("Press Secretary", date="Tue, 05 Mar 2024 10:00:00 +0000"): datetime(2020, 1, 1, tzinfo=UTC),
        signed("Chief of Staff", date="Mon, 05 Mar 2018 10:00:00 +0000"): datetime(2021, 1, 1, tzinfo=UTC),
    }
    for number, (raw, received_at) in enumerate(mail.items()):
        (tmp_path / f"{number}.eml").write_bytes(raw)
        gmail.mailbox.add(raw, [gmail.rep, gmail.newsletter], received_at)
    steps = [("import", "--source", "rep", "0.eml", "1.eml"), ("run", "--once")]
    contacts = []
    for name, order in (("import_first", steps), ("poll_first", reversed(steps))):
        environment["DATABASE_URL"] = postgres.create_database(name, migrated=True)
        for step in order:
            program.run(*step)
        contacts.append(program.contacts()["kim@acme.example"] | dict.fromkeys(("id", "createdAt", "updatedAt")))
    assert contacts[0] == contacts[1]
    assert contacts[0]["title"] == "Chief of Staff"
