"""Users, their roles, and what a route may tell the gate."""

import asyncio
import re
from typing import Annotated

import pytest
from fastapi import APIRouter, Request, UploadFile
from fastapi import Form as FormField
from structlog.contextvars import merge_contextvars
from structlog.testing import capture_logs

from gmail_ingest.base.errors import DatabaseAway
from gmail_ingest.base.users import Role
from gmail_ingest.store import users
from gmail_ingest.web import app
from gmail_ingest.web.access import access_of, needs, upload
from gmail_ingest.web.pages.notices import Undo
from gmail_ingest.web.pages.rendering import go_to
from tests.support.letters import signed
from tests.support.storing import tables_holding, take_in
from tests.web.serving import TOKEN, add_user, contact_id, get, refusal, serving

ROUTES = [route for module in (*app._API, *app._PAGES) for route in module.router.routes]
CONTROL = "/api/ingestion/control"


def least_role_promised(method, path):
    """As the manual has it, where it is plain from the address."""
    if re.match(r"/(api/)?(admin|dlq|ingestion|users|webhook|health$|metrics)|.*/(erase|forget)$", path):
        return Role.ADMIN
    if method == "DELETE" and re.fullmatch(r"/api/(contacts|messages)/{\w+}", path):
        return Role.ADMIN
    changes = method in ("POST", "PATCH", "PUT", "DELETE") and "carddav" not in path
    return Role.EDITOR if changes or "/messages" in path else Role.VIEWER


async def test_every_route_refuses_those_below_its_role(client):
    roles = list(Role)
    headers = {role: await add_user(client, role + "1", role) for role in roles}
    open_to_all = set()
    for route in ROUTES:
        assert hasattr(route.endpoint, "access"), f"{route.path} does not state its role"
        if not (least := access_of(route.endpoint).least_role):
            open_to_all.add(route.path)
            continue
        address = re.sub(r"{action}", "retry", route.path)
        address = re.sub(r"{[\w:]+}", "1", address)
        for method in route.methods:
            assert roles.index(least) >= roles.index(least_role_promised(method, route.path)), (method, route.path)
            stranger = await client.request(method, address, headers={"Authorization": "Bearer giu_wrong"})
            assert stranger.status_code == 401 or stranger.headers["location"].startswith("/sign-in")
            for role in roles[: roles.index(least) + 1]:
                status = (await client.request(method, address, headers=headers[role])).status_code
                assert (status == 403, status in (401, 500)) == (role != least, False), (role, method, address)
    assert open_to_all == {"/healthz", "/sign-in", "/sign-out", "/static/{name}"}


async def test_a_viewer_reads_no_words_of_mail(client, database):
    await take_in(database, signed(subject="Confidential", phone="Office: (202) 555-0143"))
    number, viewer = await contact_id(client, "kim"), await add_user(client, "vi", "viewer")
    assert "Office: " in (await client.get(f"/api/contacts/{number}")).text
    for route in ROUTES:
        if "GET" in route.methods:
            text = (await client.get(re.sub(r"{[\w:]+}", str(number), route.path), headers=viewer)).text
            assert not re.search("Confidential|Office: ", text), route.path


async def test_a_user_added_by_command_is_named_in_the_log_and_gone_when_removed(client, program, sql, environment):
    environment["SUDO_USER"] = "root-friend"
    (token,) = program.run("users", "add", " Zoë  Park ", "--role", "admin").stdout.split()
    assert await tables_holding(sql, token.removeprefix("giu_")) == set()
    assert re.search(r"Zoë Park +admin .* root-friend", program.run("users", "list").stdout)
    del client.headers["Authorization"]
    await client.post("/sign-in", data={"token": f" {token}\n"})
    with capture_logs([merge_contextvars]) as logs:
        await client.post(CONTROL, json={"action": "pause"})
    assert [(line["event"], line["author"]) for line in logs] == [("ingestion_paused", "Zoë Park")]

    program.run("users", "remove", "ZOË PARK")
    program.run("users", "add", "Zoë Park", "--role", "admin")  # The name alone does not bring a cookie back.
    assert refusal(await client.get(CONTROL)) == (401, "unauthorized")
    assert refusal(await client.get(CONTROL, headers={"Authorization": f"Bearer {token}"})) == (401, "unauthorized")


async def test_names_that_cannot_be_used(client):
    await add_user(client, "kim", "viewer")
    for name, status in (("KIM", 409), ("Admin", 422), ("", 422), ("a:b", 422), ("a/b", 422), ("x" * 65, 422)):
        assert (await client.post("/api/users", json={"name": name, "role": "editor"})).status_code == status
    assert refusal(await client.delete("/api/users/admin")) == (409, "conflict")
    assert refusal(await client.delete("/api/users/lee")) == (404, "not_found")
    assert [user["name"] for user in (await get(client, "/api/users"))["items"]] == ["admin", "kim"]


async def test_while_the_database_is_away_only_the_admin_token_works(client, monkeypatch):
    async def away(*_):
        raise DatabaseAway("The database is away.")

    other = await add_user(client, "kim", "admin")
    assert (await client.get(CONTROL, headers=other)).status_code == 200
    monkeypatch.setattr(users, "with_token_hash", away)
    assert refusal(await client.get(CONTROL, headers=other)) == (503, "database_away")
    assert refusal(await client.get(CONTROL, headers={"Authorization": "Bearer wrong"})) == (401, "unauthorized")
    signing_in = await client.post("/sign-in", data={"token": other["Authorization"].split()[1]})
    assert ("why=unchecked" in signing_in.headers["location"], "set-cookie" in signing_in.headers) == (True, False)
    assert (await client.post(CONTROL, json={"action": "pause"})).json()["paused"]


async def test_basic_serves_the_export_and_carddav_alone(client):
    token = (await add_user(client, "Zoë", "viewer"))["Authorization"].split()[1]
    del client.headers["Authorization"]
    for method, path in (
        ("GET", "/api/contacts/export"),
        *(("PROPFIND", path) for path in ("/", "/carddav", "/carddav/any/", "/.well-known/carddav")),
        ("OPTIONS", "/"),
    ):
        for wrong in (None, ("admin", token), ("zoë", "giu_wrong"), ("zoë", TOKEN)):
            response = await client.request(method, path, auth=wrong)
            assert response.headers["www-authenticate"] == 'Basic realm="gmail-ingest", charset="UTF-8"'
        for right in (("zoë", token), ("admin", TOKEN)):
            assert (await client.request(method, path, auth=right)).status_code not in (401, 403)
    assert (await client.get("/api/contacts/export", headers={"Authorization": b"Basic \xe9"})).status_code == 401
    assert (await client.get("/api/contacts", auth=("zoë", token))).status_code == 401


@pytest.fixture
async def trial(poller, monkeypatch):
    """A client of the application with routes of the test's own. `trial.done` lists what they did."""
    router, done = APIRouter(), []

    @router.get("/silent")
    async def silent():
        return {}

    @router.post("/file")
    @needs(Role.EDITOR)
    @upload(300_000)
    async def take_file(request: Request, file: UploadFile):
        done.append(len(await file.read()))
        return go_to(request, "/messages")

    @router.post("/act")
    async def act(request: Request, word: Annotated[str, FormField()]):
        await asyncio.sleep(0.05)
        done.append(word)
        undo = Undo("/act", {"word": ["a", "b"]})
        return go_to(request, "/messages", f"Done {len(done)}.", undo=undo, while_true=lambda: "stop" not in done)

    monkeypatch.setattr(app, "_PAGES", (*app._PAGES, type("Module", (), {"router": router})))
    async with serving(poller) as client:
        client.done = done
        yield client


async def test_a_route_that_says_nothing_is_for_admins(trial):
    assert (await trial.get("/silent", headers=await add_user(trial, "ed", "editor"))).status_code == 403
    assert (await trial.get("/silent")).status_code == 200


async def test_an_upload_has_its_own_limit_and_is_taken_once(trial):
    async def endless():
        yield b'--x\r\nContent-Disposition: form-data; name="file"; filename="f"\r\n\r\n'
        for _ in range(4):
            yield b"\xff" * 100_000

    for _ in range(2):
        await trial.post("/file", data={"once": "a" * 32}, files={"file": b"\0\xff" * 100_000})
    assert (await trial.post("/file", files={"file": b"x" * 300_001})).status_code == 413
    chunked = await trial.post("/file", content=endless(), headers={"Content-Type": "multipart/form-data; boundary=x"})
    assert (chunked.status_code, trial.done) == (413, [200_000])


async def test_a_form_sent_twice_acts_once_and_its_notice_goes_when_false(trial):
    form = {"once": "a" * 32, "word": "go"}
    await asyncio.gather(trial.post("/act", data=form), trial.post("/act", data=form))
    page = (await trial.get("/messages")).text
    assert (trial.done, "Done 1." in page, page.count('name="word"')) == (["go"], True, 2)
    assert "Done 1." not in (await trial.get("/messages")).text
    refresh = {"X-Refresh": re.search(r'data-notice="(\w+)"', page)[1]}
    assert "Done 1." in (await trial.get("/banners", headers=refresh)).text
    trial.done.append("stop")
    assert "Done 1." not in (await trial.get("/banners", headers=refresh)).text


async def test_an_unknown_parameter_is_refused_by_every_route_of_the_api(client):
    for path, operations in (await get(client, "/api/openapi.json"))["paths"].items():
        for method in operations:
            response = await client.request(method, re.sub(r"{\w+}", "1", path), params={"serach": "kim"})
            assert (refusal(response), "'serach'" in response.text) == ((422, "invalid"), True), path
