"""Messages and dead letters."""

import pytest

from gmail_ingest.base.sources import Source
from gmail_ingest.ingest.workers.message_text import CHARACTERS_SHOWN
from gmail_ingest.store.postgres import searching
from tests.support.ingestion import run_once
from tests.support.letters import NO_SENDER, letter, numbered, signed
from tests.support.storing import take_in
from tests.web.serving import PAGES, contact_id, every, get, refusal


@pytest.mark.parametrize("nearby", [0, 2, 6000], ids=["by the index", "by both", "by nearby rows"])
async def test_search(client, database, monkeypatch, nearby):
    monkeypatch.setattr(searching, "NEARBY_ROWS", nearby)
    monkeypatch.setattr(searching, "COMMON_IN_SAMPLE", 2)
    await take_in(database, letter(subject="Ferry budget"))
    await take_in(database, letter("Zoë Roy <z@port.example>", subject="Café"))
    await take_in(database, letter(subject="Digest", list_id="<tides.news.example>"), source=Source.NEWSLETTER)

    async def found(q):
        return [message["subject"] for message in await every(client, "/api/messages", q=q, limit=1)]

    assert await found("") == await found("example") == ["Digest", "Café", "Ferry budget"]
    assert await found("BUDG fer") == await found("f") == await found("kim b") == ["Ferry budget"]
    assert await found("cafe") == await found("zoe") == await found("z@port.example") == ["Café"]
    assert await found("tides") == ["Digest"]
    assert await found("ferry cafe") == await found("'&!") == []


async def test_a_gmail_id_tells_any_fate(client, gmail, environment, sql):
    stored = gmail.mailbox.add(signed(), [gmail.rep, gmail.newsletter])
    skipped, waiting = (gmail.mailbox.add(numbered(number), [gmail.rep, "DRAFT"]) for number in (1, 2))
    await run_once(environment)
    await sql.execute("UPDATE ledger SET state = 'waiting', skip_reason = NULL WHERE gmail_id = $1", waiting)
    for gmail_id, state in ((stored, "processed"), (skipped, "skipped"), (waiting, "waiting")):
        assert [m["state"] for m in await every(client, "/api/messages", q=f" {gmail_id.upper()} ")] == [state]
        assert (
            f"/messages/{gmail_id if state != 'processed' else 1}" in (await client.get(f"/messages?q={gmail_id}")).text
        )
        assert state.title() in (await client.get(f"/messages/{gmail_id}")).text
    assert (await get(client, f"/api/messages/{skipped}"))["fates"][0]["skipReason"] == "draft"
    opened = await get(client, f"/api/messages/{stored}")
    assert [fate["sourceId"] for fate in opened["fates"]] == ["newsletter", "rep"]
    assert "Press Secretary" in opened["body"]["text"]
    assert {"field": "title", "value": "Press Secretary"} in opened["contacts"][0]["said"]
    assert (await client.delete(f"/api/messages/{stored}")).json() == {"contactsRemoved": 1, "addressesRemoved": 0}
    forgotten = await get(client, f"/api/messages/{stored}")
    assert (forgotten["message"]["state"], forgotten["body"], forgotten["contacts"]) == ("forgotten", None, [])


async def test_undated_and_long_mail(client, database):
    await take_in(database, letter(body="A line of text.\n" * 20_000), day=-100_000)
    opened = await get(client, "/api/messages/1")
    assert opened["message"]["receivedAt"] is None
    assert (len(opened["body"]["text"]), opened["body"]["truncated"]) == (CHARACTERS_SHOWN, True)
    page = (await client.get("/messages")).text
    assert ("Date unknown" in page, "1970" in page) == (True, False)


async def test_mail_stays_text_on_every_page(client, database, monkeypatch):
    monkeypatch.setattr("gmail_ingest.web.pages.erase_pages._SECONDS_WITHOUT_PROGRESS", 60)
    markup = "<b id=x>"
    await take_in(database, signed(subject=markup, organization=f"Acme {markup} Corporation"))
    await take_in(database, NO_SENDER + markup.encode())
    contact = f"/contacts/{await contact_id(client, 'kim')}"
    await client.patch(f"/api{contact}", json={"name": f'"{markup}', "title": markup})
    showing = (contact, f"{contact}/edit", f"{contact}/erase", "/messages/1", "/messages/1/forget", "/admin/dlq/2")
    for path in (*PAGES, *showing):
        page = (await client.get(path, params={"q": f'"{markup}'})).raise_for_status().text
        assert markup not in page
        assert "&lt;b id=x&gt;" in page or path not in showing


async def test_dead_letters(client, database, sql):
    large = NO_SENDER + bytes(range(256)) * 20_000
    for raw in (NO_SENDER, large, NO_SENDER + b"3", b"From: kim@acme.example\n\n" + b"\x01" * 99):
        await take_in(database, raw)
    counts = {item["reasonCode"]: item["count"] for item in (await get(client, "/api/dlq/reasons"))["items"]}
    assert counts == {"no_sender": 3, "unreadable_body": 1}
    assert [letter["id"] for letter in await every(client, "/api/dlq", reason="no_sender", limit=2)] == [3, 2, 1]
    preview = (await get(client, "/api/dlq/1"))["preview"]
    assert (preview["text"], preview["raw"]) == ("Subject: From nobody\n\nThis one has no sender.", False)
    download = await client.get("/api/dlq/2/raw")
    assert (download.content == large, download.headers["content-type"]) == (True, "application/octet-stream")

    for selection in ({}, {"ids": []}, {"ids": [], "all": True}, {"reason": "other"}):
        assert refusal(await client.post("/api/dlq/discard", json=selection)) == (422, "invalid")
    assert refusal(await client.post("/api/dlq/discard", json={"ids": [1, 99]})) == (404, "not_found")
    await sql.execute("UPDATE quarantine SET raw_payload = $1 WHERE message_id = 3", letter())  # as if mended
    assert (await client.post("/api/dlq/retry", json={"ids": [1, 3]})).json() == {
        "processed": 1,
        "failed": 1,
        "queued": 0,
    }
    assert (await client.post("/api/dlq/discard", json={"reason": "no_sender"})).json() == {"discarded": 2}
    assert (await client.post("/api/dlq/4/discard")).json() == {"discarded": 1}
    assert "Nothing is quarantined" in (await client.get("/admin/dlq")).text
