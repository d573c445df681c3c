"""Mail whose stored text lacks its attachments, and mail that the mailbox sent, on every route that reads it again."""

from gmail_ingest.ingest.workers.jobs import unpack
from tests.mail.test_attachments import SHAPES
from tests.support.ingestion import emails, fetches, run_once
from tests.support.letters import letter


async def test_the_second_feed_reads_the_same_message(gmail, environment, sql):
    both = gmail.mailbox.add(SHAPES["plain"], [gmail.rep, gmail.newsletter])
    await run_once(environment)
    assert fetches(gmail) == [both]
    (message,) = await sql.fetch("SELECT sources, size, packed FROM messages JOIN message_texts ON id = message_id")
    assert (message["sources"], message["size"]) == (["newsletter", "rep"], len(SHAPES["plain"]))
    assert await sql.fetchval("SELECT count(*) FROM messages") == 1
    assert len(unpack(message["packed"])) < 2000


async def test_sent_mail_gives_its_recipient_to_both_feeds_and_never_its_sender(gmail, environment, sql, program):
    raw = letter("Ann Ray <ann@alias.example>", to="Kim Lee <kim@acme.example>, ann+copy@alias.example")
    gmail.mailbox.add(raw, [gmail.rep, gmail.newsletter, "SENT"])
    await run_once(environment)
    assert await emails(sql) == {"kim@acme.example"}
    assert await sql.fetchval("SELECT feeds FROM contacts") == ["newsletter", "rep"]
    program.run("reprocess")
    assert await emails(sql) == {"kim@acme.example"}


async def test_an_opt_out_reaches_the_contact(gmail, environment, sql):
    gmail.mailbox.add(letter(body="Please take me off your list."), [gmail.rep])
    await run_once(environment)
    assert await sql.fetchval("SELECT do_not_mail FROM contacts")
