import json
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from gmail_labels.errors import GmailError, NeedsOperator, NotFound, Rejected, Throttled, Transient
from gmail_labels.refusals import classify
from gmail_labels.standin import Fault, StandIn

WAITS = {
    Fault.QUOTA_PER_MINUTE: 60,
    Fault.DAILY_LIMIT: 900,
    Fault.RETRY_AFTER_429: 300,
    Fault.RETRY_AFTER_403: 300,
    Fault.RETRY_AFTER_HEADER: 300,
    Fault.RATE_LIMIT: None,
    Fault.USER_RATE_LIMIT: None,
    Fault.RESOURCE_EXHAUSTED: None,
    Fault.TOO_MANY_CONCURRENT: None,
}
CODES = {
    Fault.INVALID_CREDENTIALS: "token_invalid",
    Fault.MAIL_NOT_ENABLED: "mail_disabled",
    Fault.DOMAIN_POLICY: "domain_policy",
    Fault.INSUFFICIENT_SCOPE: "missing_scope",
    Fault.API_DISABLED: "api_disabled",
}
KINDS = {Fault.NOT_FOUND: NotFound, Fault.BAD_REQUEST: Rejected}
KINDS |= dict.fromkeys(WAITS, Throttled) | dict.fromkeys(CODES, NeedsOperator)


@pytest.mark.parametrize("fault", Fault)
async def test_each_fault_is_sorted_by_remedy_and_leaves_the_client_sound(connect, standin, mailbox, fault):
    client, message_id = connect(timeout=0.5 if fault in (Fault.HANG, Fault.DRIP) else 60), mailbox.add(b"mine")
    standin.fail(fault, times=None, retry_after=300)
    with pytest.raises(GmailError) as caught:
        await client.fetch(message_id)
    error = caught.value
    assert type(error) is KINDS.get(fault, Transient)
    assert getattr(error, "code", None) == CODES.get(fault)
    assert getattr(error, "retry_after", None) == pytest.approx(WAITS.get(fault), abs=5)
    assert "; " in str(error) and "stand-in-" not in str(error)
    assert client.units_used() == sum(call.units for call in standin.calls)
    standin.clear_faults()
    assert (await client.fetch(message_id)).raw == b"mine"


@pytest.mark.parametrize(
    "fault", [Fault.HTML_200, Fault.BAD_GATEWAY, Fault.CUT_OFF, Fault.DROPPED, Fault.HANG, Fault.WRONG_MESSAGE]
)
async def test_a_failing_token_endpoint_is_not_taken_for_a_revoked_token(connect, standin, fault):
    client = connect(timeout=0.5 if fault is Fault.HANG else 60)
    standin.fail(fault, method="token", times=None)
    with pytest.raises(Transient):
        await client.profile()
    standin.clear_faults()
    assert await client.profile()


async def test_a_server_that_is_down_passes_by_itself(connect):
    with StandIn() as gone:
        pass
    with pytest.raises(Transient, match="refused"):
        await connect(api_url=gone.api_url).profile()


@pytest.mark.parametrize(("header", "text"), [(100, 500), (500, 100)])
def test_the_later_of_header_and_text_wins(header, text):
    now = datetime.now(UTC)
    message = f"User-rate limit exceeded.  Retry after {now + timedelta(seconds=text):%Y-%m-%dT%H:%M:%S}.000Z"
    body = json.dumps({"error": {"message": message}}).encode()
    for value in (str(header), format_datetime(now + timedelta(seconds=header), usegmt=True)):
        assert classify("history.list", 403, {"retry-after": value}, body).retry_after == pytest.approx(500, abs=5)


@pytest.mark.parametrize("body", [b"", b"[]", b"null", b'{"error": "x"}', b"\xff\xfe\x00"])
def test_a_404_that_is_not_gmails_neither_loses_a_message_nor_expires_history(body):
    assert type(classify("messages.get", 404, {}, body)) is Transient
    assert type(classify("history.list", 404, {}, body)) is Transient


def test_fields_of_the_wrong_type_are_tolerated():
    body = b'{"error": {"errors": [1, {"reason": []}], "details": 3, "message": null}}'
    assert type(classify("messages.get", 403, {}, body)) is Rejected
