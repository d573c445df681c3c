"""Our client against npm's `emulate`. Run by scripts/emulator-check; the name keeps it out of the default run.

The emulator has no getProfile, history expiry, quota or 401, so only the stand-in covers those.
"""

import base64
import itertools
import json
import os
import socket
import subprocess
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import httpx
import pytest

from gmail_labels.changes import Change, read_changes
from gmail_labels.client import Gmail
from gmail_labels.consent import Consent
from gmail_labels.credentials import SignIn
from gmail_labels.errors import NeedsOperator, NotFound
from gmail_labels.labels import resolve_label
from tests.support.waiting import wait_for

OWNER = "owner@team.example"
LETTER = (
    "From: Zoë Marsh <zoe@harbour.example>\r\nTo: owner@team.example\r\nSubject: Hello ???>>>\r\n"
    "Date: Mon, 02 Mar 2026 12:00:00 +0000\r\nContent-Type: text/plain; charset=utf-8\r\n\r\nGrüße\r\n"
).encode()
_numbers = itertools.count()


class Owner:
    """Changes the mailbox as its owner would."""

    def __init__(self, http):
        self.http = http

    def post(self, path, **body):
        return self.http.post(path, json=body).raise_for_status().json()["id"]

    def create_label(self):
        return self.post("labels", name=f"Press {next(_numbers)}")

    def receive(self, *labels):
        return self.post("messages", raw=base64.urlsafe_b64encode(LETTER).decode(), labelIds=labels)

    def relabel(self, message_id, add=(), remove=()):
        self.post(f"messages/{message_id}/modify", addLabelIds=add, removeLabelIds=remove)


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]

    def listening():
        with socket.socket() as attempt:
            return attempt.connect_ex(("127.0.0.1", port)) == 0

    options = ["--service", "google", "--host", "127.0.0.1", "--port", str(port)]
    seed = Path(__file__).with_name("seed.yaml")
    command = [os.environ["NODE"], os.environ["EMULATOR"], "start", *options, "--seed", seed]
    with subprocess.Popen(command, cwd=tmp_path_factory.mktemp("emulator")) as process:
        try:
            wait_for(listening)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()


@pytest.fixture(scope="module")
def sign_in(url, tmp_path_factory):
    """From our own consent flow, so every check also proves the code exchange and a refresh."""
    folder, token_url = tmp_path_factory.mktemp("credentials"), f"{url}/oauth2/token"
    client = {"client_id": "a", "client_secret": "b", "auth_uri": f"{url}/o/oauth2/v2/auth", "token_uri": token_url}
    (folder / "secret.json").write_text(json.dumps({"installed": client}))
    with Consent(folder / "secret.json", port=0) as consent:
        form = {**httpx.URL(consent.url).params, "email": OWNER}
        httpx.post(f"{client['auth_uri']}/callback", data=form, follow_redirects=True, trust_env=False)
        (folder / "token.json").write_text(consent.finish(timeout=10).token_json)
    return SignIn(folder / "token.json", token_url=token_url)


@pytest.fixture
def gmail(url, sign_in):
    with closing(Gmail(sign_in, api_url=url, units_per_minute=10**9)) as client:
        yield client


@pytest.fixture
def owner(url):
    headers = {"Authorization": "Bearer test-token"}
    with httpx.Client(base_url=f"{url}/gmail/v1/users/me/", headers=headers, trust_env=False) as http:
        yield Owner(http)


async def changes_since(gmail, cursor, *labels):
    pages = [page async for page in read_changes(gmail, cursor, labels)]
    return [change for page in pages for change in page.changes], pages[-1].cursor


async def test_labels_and_counts(gmail, owner):
    label = owner.create_label()
    owner.receive(label)
    labels = await gmail.labels()
    assert resolve_label(resolve_label(label, labels).name.upper(), labels).id == label
    assert resolve_label("inbox", labels).is_system
    assert await gmail.label_count(label) == 1
    with pytest.raises(NeedsOperator):
        await gmail.label_count("Label_absent")


async def test_fetch(gmail, owner):
    label = owner.create_label()
    message = await gmail.fetch(owner.receive(label))
    assert (message.raw, message.received_at) == (LETTER, datetime(2026, 3, 2, 12, tzinfo=UTC))
    assert label in message.label_ids and label in await gmail.message_labels(message.id)
    assert await gmail.message_size(message.id) > 0
    owner.http.delete(f"messages/{message.id}").raise_for_status()
    with pytest.raises(NotFound):
        await gmail.fetch(message.id)


async def test_arrival_late_label_and_rescue_from_spam(gmail, owner):
    label = owner.create_label()
    old, spam = owner.receive("INBOX"), owner.receive(label, "SPAM")
    _, cursor = await changes_since(gmail, "1", label)
    new = owner.receive(label)
    owner.receive("INBOX")
    owner.relabel(old, add=[label])
    owner.relabel(spam, remove=["SPAM"])
    changes, cursor = await changes_since(gmail, cursor, label)
    assert changes == [Change(new, label, True), Change(old, label, False), Change(spam, label, False)]
    assert await changes_since(gmail, cursor, label) == ([], cursor)


async def test_listing_and_history_past_one_page(gmail, owner):
    label = owner.create_label()
    _, cursor = await changes_since(gmail, "1", label)
    ids = {owner.receive(label) for _ in range(500)} | {owner.receive(label, "TRASH")}
    first = await gmail.list_messages([label])
    second = await gmail.list_messages([label], page_token=first.next_token)
    assert (len(first.ids), {*first.ids, *second.ids}, second.next_token) == (500, ids, None)
    changes, _ = await changes_since(gmail, cursor, label)
    assert {change.message_id for change in changes} == ids


async def test_a_dead_refresh_token(url, sign_in, tmp_path):
    (dead := tmp_path / "token.json").write_text(
        json.dumps(json.loads(sign_in.token_file.read_text()) | {"refresh_token": "dead"})
    )
    with (
        closing(Gmail(SignIn(dead, token_url=sign_in.token_url), api_url=url)) as gmail,
        pytest.raises(NeedsOperator) as caught,
    ):
        await gmail.labels()
    assert caught.value.code == "token_revoked"
