"""Who gets in, and how bad requests are refused."""

import re

import pytest
from structlog.testing import capture_logs

from gmail_ingest.settings.values import Listen
from gmail_ingest.store.messages import dead_letters
from gmail_ingest.web.api.parameters import cursor_for
from tests.web.serving import PAGES, TOKEN, get, refusal, serving

CONTROL = "/api/ingestion/control"


async def sign_in(client):
    del client.headers["Authorization"]
    return await client.get("/sign-in", params={"token": TOKEN})


async def test_every_route_but_liveness_needs_the_token(client):
    paths = (await get(client, "/api/openapi.json"))["paths"]
    assert len(paths) > 20
    client.headers["Authorization"] = "Bearer wrong"
    assert (await client.get("/healthz")).status_code == 200
    for path in {*paths, "/api/openapi.json", "/api/unknown"} - {"/healthz"}:
        for method in paths.get(path, ["get"]):
            response = await client.request(method, re.sub(r"{\w+}", "1", path))
            assert refusal(response) == (401, "unauthorized")
            assert "admin-token" in response.text
            assert TOKEN not in response.text
    for page in PAGES:
        assert (await client.get(page)).headers["location"].startswith("/sign-in?next=")


async def test_the_link_gives_a_cookie_that_lasts_until_sign_out(client, poller):
    with capture_logs() as logs:
        response = await sign_in(client)
    assert response.headers["location"] == "/"
    cookie = response.headers["set-cookie"]
    assert cookie.startswith(f"gmail_ingest_{client.base_url.port}=")
    assert ("HttpOnly" in cookie, "SameSite=lax" in cookie, "sesame" in f"{cookie}{logs}") == (True, True, False)
    kept = {"Cookie": cookie.partition(";")[0], "Host": f"localhost:{client.base_url.port}"}

    async def admitted_after_restart(token):
        async with serving(poller, token) as restarted:
            del restarted.headers["Authorization"]
            return (await restarted.get(CONTROL, headers=kept)).status_code == 200

    assert await admitted_after_restart(TOKEN)
    assert not await admitted_after_restart("a new token")
    await client.post("/sign-out")
    assert (await client.get(CONTROL, headers=kept)).status_code == 401
    assert not await admitted_after_restart(TOKEN)


async def test_signing_in_never_leads_elsewhere_or_keeps_a_token_in_the_address(client):
    del client.headers["Authorization"]
    assert "nearly" not in (await client.get("/sign-in?token=nearly")).headers["location"]
    assert "why=refused" in (await client.post("/sign-in", data={"token": "nearly"})).headers["location"]
    for then in ("//other.example", "/\\other.example", "https://other.example", "/\t/other.example"):
        assert (await client.post("/sign-in", data={"token": TOKEN, "then": then})).headers["location"] == "/"


async def test_hosts(client, poller):
    for host in ("localhost:9000", "127.0.0.1:1234", "[::1]:8425", "LOCALHOST"):
        assert (await client.get(CONTROL, headers={"Host": host})).status_code == 200
    for host in ("other.example", "localhost.other.example", "127.0.0.1.other.example:8425", "192.0.2.7"):
        assert refusal(await client.get(CONTROL, headers={"Host": host})) == (400, "foreign_host")
    poller.settings = poller.settings.model_copy(update={"admin_listen": Listen("ingest.team.example", 8425)})
    async with serving(poller) as named:
        assert (await named.get(CONTROL, headers={"Host": "ingest.team.example:8425"})).status_code == 200
        assert (await named.get(CONTROL, headers={"Host": "other.example"})).status_code == 400


async def test_posts_from_another_site_or_port_change_nothing(client, poller):
    await sign_in(client)
    for headers in (
        *({"Origin": origin} for origin in ("https://other.example", "http://127.0.0.1:9", "null")),
        *({"Sec-Fetch-Site": site} for site in ("cross-site", "same-site")),
    ):
        assert refusal(await client.post(CONTROL, json={"action": "pause"}, headers=headers)) == (403, "cross_site")
        assert (await client.post("/ingestion/control", data={"action": "pause"}, headers=headers)).status_code == 403
    assert not poller.control.paused
    behind_a_proxy = {"Origin": "https://console.team.example", "Sec-Fetch-Site": "same-origin"}
    await client.post(CONTROL, json={"action": "pause"}, headers=behind_a_proxy)
    assert poller.control.paused


@pytest.mark.parametrize("headers", [{}, {"Content-Type": "application/x-www-form-urlencoded"}])
async def test_json_needs_no_content_type(client, headers):
    response = await client.post(CONTROL, content='{"action":"pause"}', headers=headers)
    assert response.json() == {"paused": True, "delayMs": 100}


async def test_errors_have_one_shape(client, monkeypatch):
    async def endless():
        for _ in range(9):
            yield b" " * 10_000

    assert refusal(await client.get("/api/unknown")) == (404, "not_found")
    assert refusal(await client.post("/api/ingestion/feeds/other/run")) == (404, "not_found")
    assert refusal(await client.put(CONTROL)) == (405, "method_not_allowed")
    assert refusal(await client.post(CONTROL, content=b" " * 70_000)) == (413, "too_large")
    assert refusal(await client.post(CONTROL, content=endless())) == (413, "too_large")
    assert refusal(await client.post(CONTROL, content=b"pause")) == (400, "bad_request")
    for body in (None, {}, [], {"action": None}, {"delayMs": True}, {"delayMs": 300_001}, {"delay_ms": 500}):
        assert refusal(await client.post(CONTROL, json=body)) == (422, "invalid")
    monkeypatch.setattr(dead_letters, "by_reason", lambda _: {}["words from mail"])
    response = await client.get("/api/dlq/reasons")
    assert refusal(response) == (500, "unexpected")
    assert "words from mail" not in response.text
    assert "default-src 'none'" in response.headers["content-security-policy"]


async def test_no_parameter_causes_a_500(client):
    paths = (await get(client, "/api/openapi.json"))["paths"]
    cursors = [
        cursor_for(*parts) for parts in ([2**63], ["\0"], ["", 1], ["0001-01-01T00:00+23:00", 1], ["9999-12-31", 0])
    ]
    odd = [
        "-1",
        "9" * 30,
        "²",
        "%27%5C%25:*",
        "2027-13-45",
        "0001-01-01",
        "9999-12-31T23:59-23:00",
        "x" * 9000,
        *cursors,
    ]
    for path, operations in paths.items():
        for method, operation in operations.items():
            for parameter in operation.get("parameters", []):
                for value in ("%00", "%ED%A0%80", *odd):
                    address = path.replace(f"{{{parameter['name']}}}", value) + f"?{parameter['name']}={value}"
                    response = await client.request(method, re.sub(r"{\w+}", "1", address))
                    assert response.status_code < 500, address
                    assert value in odd or refusal(response) == (400, "bad_request")
    for text in (rb'"\u0000"', rb'"\ud800"', b'"\xff"', b"[" * 5000):
        assert refusal(await client.patch("/api/contacts/1", content=b'{"name": %s}' % text)) == (400, "bad_request")
    assert (await client.post("/contacts/1/unmerge", content="email=%00")).status_code == 400


async def test_the_document_describes_every_answer(client):
    response = await client.get("/api/openapi.json")
    schemas = response.json()["components"]["schemas"]
    assert set(re.findall(r'#/components/schemas/([^"]+)', response.text)) <= set(schemas)
    for path, name in ((CONTROL, "ControlState"), ("/api/ingestion/feeds", "Feeds"), ("/api/health", "HealthReport")):
        assert set(await get(client, path)) == set(schemas[name]["properties"])
    assert {"phoneTypes", "updatedAt"} <= set(schemas["Contact"]["properties"])
    assert "reasonCode" in schemas["DeadLetter"]["properties"]
    assert "# TYPE" in (await client.get("/metrics")).text
