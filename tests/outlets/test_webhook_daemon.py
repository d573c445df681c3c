"""The webhook as an operator meets it: the daemon, the commands, the API and health."""

import threading
from datetime import timedelta

from gmail_ingest.base import clock
from tests.outlets.crm import PATH, SECRET, refusing
from tests.outlets.test_webhook import add, deliver
from tests.support.ingestion import watch_over
from tests.support.letters import numbered
from tests.support.waiting import wait_for
from tests.web.serving import get, refusal


def test_a_daemon_killed_in_mid_call_is_followed_by_the_other(crm, gmail, program, tmp_path):
    for name in ("ann", "bob", "cyd"):
        program.run("contacts", "add", f"{name}@{name}.example")
    killed = threading.Event()
    crm.answer = lambda _: 200 if len(crm.attempts) != 2 else killed.wait(60) and 503
    first = program.start()
    wait_for(lambda: len(crm.attempts) == 2)
    first.process.kill()
    killed.set()
    second = program.start(STATE_DIRECTORY=str(tmp_path / "second"))
    program.run("contacts", "add", "dee@dee.example")
    wait_for(lambda: len(crm.events) == 4)
    assert [event["data"]["email"][:3] for event in crm.attempts] == ["ann", "bob", "bob", "cyd", "dee"]
    assert crm.attempts[1]["id"] == crm.attempts[2]["id"]
    shown = [second.request("GET", path).text for path in ("/api/webhook", "/api/health", "/metrics", "/admin/webhook")]
    assert "gmail_ingest_webhook_lag_seconds" in shown[2]
    assert second.stop() == 0
    everything = "".join([*shown, first.log.read_text(), second.log.read_text()])
    assert PATH not in everything
    assert SECRET not in everything


def test_a_single_run_delivers_and_outlasts_a_receiver_that_is_down(crm, gmail, program):
    gmail.mailbox.add(numbered(1), [gmail.rep])
    crm.answer = lambda _: 503
    assert "contact_webhook_failing" in program.run("run", "--once").stderr
    crm.answer = lambda _: 200
    program.run("run", "--once")
    assert (len(crm.attempts), len(crm.contacts)) == (2, 1)


def test_doctor_tests_the_receiver_and_can_send_everything_again(crm, gmail, program):
    program.run("contacts", "add", "ann@ann.example")
    program.run("run", "--once")
    said = program.run("doctor", "--resend-webhook").stdout
    assert all(words in said for words in ("has every change", "took a test event", "when the daemon next runs"))
    program.run("run", "--once")
    assert [kind for kind, _ in crm.told()] == ["updated", "webhook.test", "updated"]
    assert "no saved list" in program.run("doctor", status=1, CONTACT_WEBHOOK_LIST="None").stdout
    crm.secret = "whsec_" + "A" * 44
    assert "same CONTACT_WEBHOOK_SECRET" in program.run("doctor", status=1).stdout
    assert "HTTP 400" in program.run("webhook", "test", status=1).stderr


async def test_the_monitors_and_the_api(crm, client, poller, database, environment, monkeypatch):
    watch, real_now = watch_over(poller), clock.now

    async def alerts():
        await watch.evaluate()
        return [alert.name for alert in watch.alerts if alert.page == "/admin/webhook"]

    bad, _ = await add(database, "bad", "ann")
    crm.answer = lambda _: 503
    await deliver(database, environment)
    assert await alerts() == []
    assert refusal(await client.post("/api/webhook/test")) == (409, "conflict")
    with monkeypatch.context() as later:
        later.setattr(clock, "now", lambda: real_now() + timedelta(minutes=16))
        assert await alerts() == ["webhook_behind"]

    crm.answer = refusing("bad")
    await deliver(database, environment)
    assert await alerts() == ["webhook_refusing"]
    (refused,) = (await get(client, "/api/webhook/refused"))["items"]
    assert (refused["contactId"], refused["error"]) == (bad, "HTTP 422")
    crm.answer = lambda _: 200
    assert (await client.post("/api/webhook/retry")).json() == {"retried": 1}
    assert (await get(client, "/api/webhook"))["state"] == "stopped"
    await deliver(database, environment)
    assert await alerts() == []
    assert (await client.post("/api/webhook/resend")).json()["waiting"] == 2
    assert refusal(await client.post("/api/webhook/resend", json={"upToId": 10**12})) == (422, "invalid")


async def test_it_is_off_without_an_address(client, program):
    assert (await get(client, "/api/webhook"))["state"] == "off"
    assert (await get(client, "/api/health"))["contactWebhook"] is None
    assert refusal(await client.post("/api/webhook/resend")) == (409, "conflict")
    assert "set CONTACT_WEBHOOK_URL" in program.run("webhook", "test", status=2).stderr
