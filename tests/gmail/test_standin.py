"""Behaviour of Gmail that the stand-in copies although our client avoids it."""

import json
import time

import httpx
import pytest

from gmail_labels.errors import Throttled, Transient
from gmail_labels.standin import Fault


@pytest.fixture
def get(standin, sign_in):
    form = json.loads(sign_in.token_file.read_text()) | {"grant_type": "refresh_token"}
    with httpx.Client(base_url=f"{standin.api_url}gmail/v1/users/me/", trust_env=False) as http:
        http.headers["Authorization"] = f"Bearer {http.post(standin.token_url, data=form).json()['access_token']}"
        yield lambda path, **parameters: http.get(path, params=parameters).json()


def test_empty_results_lack_their_keys(get, mailbox, label):
    mailbox.add(b"x", [label, "TRASH"], record=False)
    assert "messages" not in get("messages", labelIds=label)
    assert "history" not in get("history", startHistoryId=mailbox.oldest_cursor)


def test_label_ids_are_anded_and_names_refused(get, mailbox, label):
    both = mailbox.add(b"x", [label, "INBOX"])
    mailbox.add(b"x", [label])
    assert [message["id"] for message in get("messages", labelIds=[label, "INBOX"])["messages"]] == [both]
    assert get("messages", labelIds="Press")["error"]["message"] == "Invalid label: Press"


def test_the_history_label_filter_matches_whole_threads(get, mailbox, label):
    first = mailbox.add(b"x", [label])
    reply = mailbox.add(b"x", ["INBOX"], thread_id=first)
    mailbox.add(b"x", ["INBOX"])
    history = get("history", startHistoryId=mailbox.oldest_cursor, labelId=label)["history"]
    assert [record["messagesAdded"][0]["message"]["id"] for record in history] == [first, reply]
    assert int(history[1]["id"]) - int(history[0]["id"]) > 1


def test_a_plural_history_type_is_refused(get, mailbox):
    assert get("history", startHistoryId=mailbox.history_id, historyTypes="messagesAdded")["error"]["code"] == 400


async def test_the_quota_is_enforced(client, standin, mailbox):
    standin.units_per_minute, message_id = 100, mailbox.add(lambda: b"made on demand")
    assert (await client.fetch(message_id)).raw == b"made on demand"
    await client.message_labels(message_id)
    with pytest.raises(Throttled):
        await client.fetch(message_id)
    assert [(call.units, call.status) for call in standin.calls] == [(60, 200), (20, 200), (60, 403)]


async def test_latency(client, standin):
    standin.latency = 0.2
    await client.profile()
    assert time.monotonic() - standin.calls[0].at >= 0.2


async def test_a_fault_for_one_message_a_number_of_times(client, standin, mailbox):
    bad, good = mailbox.add(b"bad"), mailbox.add(b"good")
    standin.fail(Fault.BACKEND_ERROR, message_id=bad, times=2)
    for _ in range(2):
        await client.fetch(good)
        with pytest.raises(Transient):
            await client.fetch(bad)
    assert (await client.fetch(bad)).raw == b"bad"
