"""Messages by state, feed and search."""

import pytest

from gmail_ingest.store.postgres import schema, searching
from gmail_ingest.web.pages.evidence_line import split_at_line
from tests.support.ingestion import run_once
from tests.support.letters import NO_SENDER, letter, numbered
from tests.support.storing import take_in
from tests.web.serving import every, refusal


async def test_each_state_and_feed_lists_its_messages_once(client, gmail, environment, sql):
    rep, news, add = gmail.rep, gmail.newsletter, gmail.mailbox.add
    both, only_news = add(numbered(1), [rep, news]), add(numbered(2), [news])
    broken, discarded = add(NO_SENDER, [rep]), add(NO_SENDER + b"2", [rep])
    drafts = [add(letter(subject=f"Letter in draft {n}"), labels) for n, labels in enumerate(([rep, news], [rep]))]
    for draft in drafts:
        gmail.mailbox.label(draft, "DRAFT")
    await run_once(environment)
    (number,) = [m["id"] for m in await every(client, "/api/messages", q=discarded)]
    await client.post(f"/api/dlq/{number}/discard")
    await sql.execute(
        """
        INSERT INTO ledger (mailbox_id, gmail_id, source_id, priority, discovered_at, due_at)
        SELECT id, gmail_id, feed, 2, now(), now() FROM mailboxes,
               (VALUES ('a1', 'rep'), ('a1', 'newsletter'), ('a2', 'rep'), ($1, 'rep')) AS new (gmail_id, feed)
        """,
        only_news,
    )

    async def listed(**wanted):
        found = await every(client, "/api/messages", limit=1, **wanted)
        assert all(message["state"] == wanted.get("state", message["state"]) for message in found)
        assert all(message["gmailUrl"].endswith(f"#all/{message['gmailId']}") for message in found)
        return sorted(message["gmailId"] for message in found)

    assert await listed() == sorted([both, only_news, broken, discarded])
    assert await listed(state="processed") == await listed(feed="newsletter") == sorted([both, only_news])
    assert await listed(state="processed", feed="rep") == [both]
    assert await listed(state="quarantined") == [broken]
    assert await listed(state="skipped") == sorted([*drafts, discarded])
    assert await listed(state="skipped", feed="newsletter") == drafts[:1]
    assert await listed(state="waiting") == await listed(state="waiting", feed="rep") == sorted(["a1", "a2", only_news])
    assert await listed(state="waiting", feed="newsletter") == ["a1"]

    assert await listed(q="letter") == sorted([both, only_news, *drafts])
    assert await listed(q="letter", state="skipped") == sorted(drafts)
    assert await listed(q="nobody") == sorted([broken, discarded])
    assert await listed(q="nobody", state="skipped") == [discarded]
    assert (await listed(q="a1", state="waiting"), await listed(q="a1", state="skipped")) == (["a1"], [])
    assert refusal(await client.get("/api/messages?state=lost")) == (422, "invalid")


@pytest.mark.parametrize("nearby", [0, 6000], ids=["by the index", "by nearby rows"])
async def test_scripts_without_spaces(client, database, monkeypatch, nearby):
    monkeypatch.setattr(searching, "NEARBY_ROWS", nearby)
    wanted = {
        "来週の予算会議について": ("予算", "予算会議", "て", "予算 来週", "山田花子", "花子", "山田\u3000花子"),
        "第3回Q3データのご案内": ("データ", "ﾃﾞｰﾀ", "ご案内", "q3", "Q3データ"),
        "다음주예산회의 안내": ("예산", "회의"),
        "ประชุมงบประมาณ": ("งบประมาณ",),
    }
    for number, subject in enumerate(wanted):
        await take_in(database, letter("Kim <k@a.example>" if number else "山田 花子 <y@a.example>", subject=subject))
    for subject, searches in wanted.items():
        for q in searches:
            assert [message["subject"] for message in await every(client, "/api/messages", q=q)] == [subject], q
    assert await every(client, "/api/messages", q="算予") == []


@pytest.mark.empty_database
async def test_mail_of_the_first_stored_format_is_found_by_its_letters(sql):
    await schema.migrate(sql, 1)
    await sql.execute(
        """
        INSERT INTO messages (fingerprint, state, sources, imported, received_at, stored_at, subject, words, named)
        VALUES ('x', 'processed', '{rep}', false, now(), now(), $1, $1::text::tsvector, '{}')
        """,
        "来週の予算会議について",
    )
    await schema.migrate(sql)
    assert await sql.fetchval("SELECT words @@ '予算:*'::tsquery FROM messages")


async def test_a_selection_passes_over_a_letter_that_has_left_the_queue(client, database, program):
    for number in range(3):
        await take_in(database, NO_SENDER + b"%d" % number)
    await client.post("/api/dlq/1/discard")
    assert refusal(await client.post("/api/dlq/1/discard")) == (404, "not_found")
    assert (await client.post("/api/dlq/discard", json={"ids": [1, 2]})).json() == {"discarded": 1}
    assert program.run("dlq", "discard", "1", "3").stdout == "Discarded 1 dead letter.\n"


@pytest.mark.parametrize(
    ("text", "line", "marked"),
    [
        ("Ask the editor.\n*Editor*\nEditor", "Editor", ("Ask the editor.\n", "*Editor*", "\nEditor")),
        ("Tel:\xa0(202)  555-0143 or so", "Tel: (202) 555-0143", ("", "Tel:\xa0(202)  555-0143", " or so")),
        ("Nothing", "(.*)", ("Nothing", "", "")),
        ("Nothing", "else", ("Nothing", "", "")),
    ],
)
def test_the_line_to_mark(text, line, marked):
    assert split_at_line(text, line) == marked
