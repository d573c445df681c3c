import pytest

from gmail_labels.changes import Change, ChangesPage, read_changes
from gmail_labels.errors import HistoryExpired, Throttled, Transient
from gmail_labels.standin import Fault


@pytest.fixture
def other(mailbox):
    return mailbox.create_label("Newsletters")


@pytest.fixture
def read(client, mailbox, label, other):
    """Reads on from where the last read, or the start of the test, left off."""
    cursor = str(mailbox.history_id)

    async def read():
        nonlocal cursor
        pages = [page async for page in read_changes(client, cursor, [label, other])]
        assert [page.cursor for page in pages] == [None] * (len(pages) - 1) + [str(mailbox.history_id)]
        cursor = pages[-1].cursor
        return [change for page in pages for change in page.changes]

    return read


@pytest.fixture(params=[False, True], ids=["with labels", "bare"])
def either_history(request, standin):
    standin.quirks.bare_history = request.param


async def test_an_idle_poll_is_one_call_of_two_units(client, standin, mailbox, label, other):
    cursor = str(mailbox.history_id)
    assert [page async for page in read_changes(client, cursor, [label, other])] == [ChangesPage([], cursor)]
    assert [(call.method, call.units) for call in standin.calls] == [("history.list", 2)]


async def test_arrivals_under_each_watched_label_and_no_others(read, standin, mailbox, label, other, either_history):
    both = mailbox.add(b"x", [label, other, "INBOX"])
    mailbox.add(b"a reply without the label", ["INBOX"], thread_id=both)
    mailbox.add(b"no labels at all")
    assert await read() == [Change(both, label, True), Change(both, other, True)]
    assert "raw" not in {call.format for call in standin.calls}


async def test_a_later_label_is_an_arrival_only_within_the_same_read(read, mailbox, label, either_history):
    old = mailbox.add(b"x", ["INBOX"])
    assert await read() == []
    new = mailbox.add(b"x", ["INBOX"])
    for message_id in (old, new):
        mailbox.label(message_id, label)
        mailbox.unlabel(message_id, label)
        mailbox.label(message_id, label, "STARRED")
    changes = await read()
    assert sorted(changes, key=str) == [Change(old, label, False), Change(new, label, True)]


async def test_rescue_from_spam_counts_but_other_changes_do_not(read, mailbox, label, either_history):
    rescued, opened = (mailbox.add(b"x", [label, extra]) for extra in ("SPAM", "UNREAD"))
    await read()
    mailbox.unlabel(rescued, "SPAM")
    mailbox.unlabel(opened, "UNREAD")
    mailbox.label(opened, "STARRED")
    assert await read() == [Change(rescued, label, False)]


async def test_paging_goes_through_empty_pages(read, standin, mailbox, label):
    standin.quirks.empty_pages = True
    first = mailbox.add(b"x", ["INBOX"])
    ids = [mailbox.add(b"x", [label]) for _ in range(1100)]
    mailbox.label(first, label)
    assert await read() == [Change(message_id, label, True) for message_id in (*ids, first)]
    assert len(standin.calls) == 5


async def test_an_expired_cursor(read, mailbox):
    mailbox.expire_history()
    with pytest.raises(HistoryExpired):
        await read()


async def test_a_cursor_that_gmail_cannot_read_counts_as_expired(client, label):
    with pytest.raises(HistoryExpired):
        await anext(read_changes(client, "-1", [label]))


async def test_a_vanished_message_is_passed_over(read, standin, mailbox, label):
    standin.quirks.bare_history = True
    mailbox.delete(mailbox.add(b"x", [label]))
    kept = mailbox.add(b"x", [label])
    assert await read() == [Change(kept, label, True)]


@pytest.mark.parametrize("fault", [Fault.BAD_REQUEST, Fault.BACKEND_ERROR])
async def test_a_check_that_keeps_failing_neither_wedges_nor_loses(read, standin, mailbox, label, other, fault):
    standin.quirks.bare_history = True
    ids = [mailbox.add(b"x", [label]) for _ in range(3)]
    mailbox.add(b"unlabelled", ["INBOX"])
    mailbox.delete_label(other)
    standin.fail(fault, message_id=ids[1], times=None)
    assert await read() == [Change(message_id, label, True) for message_id in ids]


@pytest.mark.parametrize(("fault", "error"), [(Fault.BACKEND_ERROR, Transient), (Fault.RATE_LIMIT, Throttled)])
async def test_an_outage_during_a_check_keeps_the_cursor(read, standin, mailbox, label, fault, error):
    standin.quirks.bare_history = True
    message_id = mailbox.add(b"x", [label])
    for method in ("messages.get", "messages.list"):
        standin.fail(fault, method=method, times=None)
    with pytest.raises(error):
        await read()
    standin.clear_faults()
    assert await read() == [Change(message_id, label, True)]
