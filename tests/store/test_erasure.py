"""An erased contact and a forgotten message are gone for good."""

import base64

import pytest

from gmail_ingest.base import clock
from gmail_ingest.base.errors import Conflict
from gmail_ingest.ingest.reprocess import reprocess
from gmail_ingest.ingest.retry import retry_dead_letters
from gmail_ingest.ingest.storing import store_arrivals
from gmail_ingest.ingest.workers.pool import Parsers
from gmail_ingest.mail.problems import Reason, Unreadable
from gmail_ingest.store.contacts import erasure, forgetting, hiding
from tests.support.curating import merge
from tests.support.letters import letter, numbered, signed
from tests.support.storing import all_contacts, arrival, tables_holding, take_in

KIM = "kim@acme.example"
BO = "Bo Chen <bo@globex.example>"
MAIL_WITH_KIM = {
    "sent": signed(subject="Kim Lee here"),
    "copied": letter(BO, cc=f"Kim Lee <{KIM}>", subject="For Kim Lee"),
    "quoted": letter(BO, body=f"Yes.\n\n> Kim Lee <{KIM}> wrote:\n> Hello"),
    "unreadable": f"Subject: x\r\n\r\nWrite to Kim Lee at {KIM}\r\n".encode(),
    "unreadable and encoded": b"Content-Transfer-Encoding: base64\r\n\r\n" + base64.b64encode(f"Ask {KIM}".encode()),
}


async def erase(database, email):
    async with database.writing() as connection:
        return await erasure.erase(connection, email, clock.now())


@pytest.mark.parametrize("comes", ["before", "after"])
async def test_nothing_of_an_erased_contact_is_kept_whenever_the_mail_comes(database, sql, comes):
    await take_in(database, numbered(1))
    if comes == "after":
        await erase(database, KIM)
    for raw in MAIL_WITH_KIM.values():
        await take_in(database, raw)
    damaged = arrival(signed(subject="Damaged"))
    damaged.parsed.problem, damaged.parsed.packed = Unreadable(Reason.UNREADABLE_BODY), None
    await store_arrivals(database, [damaged])
    if comes == "before":
        assert await tables_holding(sql, KIM)
        assert (await erase(database, "KIM@acme.example")).addresses == [KIM]
    with Parsers("US", 1) as parsers:
        await reprocess(database, parsers, lambda _: None)
        await retry_dead_letters(
            database, parsers, [row["id"] for row in await sql.fetch("SELECT id FROM dead_letters")]
        )
    assert set(await all_contacts(database)) == {"pat1@acme.example", "bo@globex.example"}
    for trace in (KIM, "Kim Lee", "+12025550143", "'kim'"):
        assert await tables_holding(sql, trace) == set()
    assert await sql.fetchval("SELECT count(*) FROM message_texts") == 1
    assert await sql.fetchval("SELECT count(raw_payload) FROM dead_letters") == 0


async def test_erasing_a_merged_contact_erases_all_its_addresses(database):
    for raw in (letter(), letter(BO)):
        await take_in(database, raw)
    await merge(database, KIM, "bo@globex.example")
    await erase(database, "bo@globex.example")
    await take_in(database, letter(subject="Again"))
    assert await all_contacts(database) == {}


async def test_the_mailboxs_own_address_is_not_erased(database, sql):
    await take_in(database, letter())
    async with database.writing() as connection:
        await hiding.learn_own(connection, "owner@team.example", "owner@team.example", clock.now())
    with pytest.raises(Conflict):
        await erase(database, "owner@team.example")
    assert await sql.fetchval("SELECT count(*) FROM message_texts") == 1


async def test_forgetting_a_message_takes_back_what_it_said_and_it_never_returns(database, sql):
    await take_in(database, signed(), day=1)
    misfiled = [signed("Policy Director", subject="Private matter"), letter(BO)]
    ids = [(await take_in(database, raw, day=2)).message_id for raw in misfiled]
    async with database.writing() as connection:
        assert await forgetting.forget(connection, ids, clock.now()) == (1, 0)
    for raw in misfiled:
        await take_in(database, raw, again=True)
    assert {email: c["title"] for email, c in (await all_contacts(database)).items()} == {KIM: "Press Secretary"}
    for trace in ("Policy Director", "Private matter", "bo@globex.example"):
        assert await tables_holding(sql, trace) == set()
