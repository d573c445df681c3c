"""The order and the spacing of fetches, pause, and schedules."""

import asyncio
import itertools

import pytest

from gmail_ingest.base.errors import Conflict
from gmail_ingest.base.sources import Source
from gmail_ingest.polling import cycle
from gmail_ingest.polling.listing import FEW
from tests.support.ingestion import fetches, has_contacts, run_once, running
from tests.support.letters import letter, numbered
from tests.support.waiting import eventually

NEW_YEAR = "0 0 1 1 *"


def fill(gmail, label, numbers):
    return [gmail.mailbox.add(numbered(n), [label]) for n in numbers]


async def test_starts_are_spaced_by_the_delay_across_feeds_and_cycles(gmail, environment):
    fill(gmail, gmail.rep, range(6))
    fill(gmail, gmail.newsletter, range(6, 12))
    async with running(environment, delay_ms=200) as poller:
        starts = []
        started = poller.control.fetch_starts
        poller.control.fetch_starts = lambda: (started(), starts.append(poller.control.next_fetch))
        await eventually(lambda: len(fetches(gmail)) == 12)
    assert min(later - earlier for earlier, later in itertools.pairwise(starts)) >= 0.2


async def test_the_feeds_take_turns(gmail, environment):
    reps = fill(gmail, gmail.rep, range(8))
    fill(gmail, gmail.newsletter, range(8, 16))
    await run_once(environment, delay_ms=100)
    turns = [gmail_id in reps for gmail_id in fetches(gmail)[2:10]]
    assert all(one != other for one, other in itertools.pairwise(turns))


@pytest.mark.parametrize("backlog_comes_by", ["listing", "labelling", "upload"])
async def test_new_mail_overtakes_backlog(gmail, environment, sql, backlog_comes_by):
    old = fill(gmail, gmail.rep if backlog_comes_by == "listing" else "INBOX", range(FEW * 4))
    async with running(environment, delay_ms=100) as poller:
        await eventually(lambda: poller.state.feeds["rep"].last_run)
        if backlog_comes_by == "upload":
            raws = [numbered(n) for n in range(FEW * 4, FEW * 9)]
            with gmail.mailbox.lock:  # between two polls
                for raw in raws:
                    gmail.mailbox.add(raw, [gmail.rep])
        else:
            with gmail.mailbox.lock:
                for gmail_id in old:
                    gmail.mailbox.label(gmail_id, gmail.rep)
        await eventually(lambda: fetches(gmail))
        poller.control.set_delay(300_000)  # so that the place in the queue is measured, not the time to the next poll
        new = gmail.mailbox.add(letter(), [gmail.rep])
        await eventually(lambda: sql.fetchval("SELECT true FROM ledger WHERE gmail_id = $1", new))
        before = len(fetches(gmail))
        poller.control.set_delay(100)
        await eventually(lambda: new in fetches(gmail))
    # One may have had its turn already, and the last ten of a flood count as new mail too.
    assert fetches(gmail).index(new) - before <= (10 if backlog_comes_by == "upload" else 1)


async def test_arrivals_go_first_then_mail_labelled_by_hand_then_backlog(gmail, environment):
    backlog = fill(gmail, gmail.newsletter, range(3))
    labelled = fill(gmail, "INBOX", range(3, 6))
    await run_once(environment, NEWSLETTER_SCHEDULE=NEW_YEAR)
    for gmail_id in labelled:
        gmail.mailbox.label(gmail_id, gmail.rep)
    arrived = fill(gmail, gmail.rep, range(6, 9))
    await run_once(environment, REP_SCHEDULE=NEW_YEAR, NEWSLETTER_SCHEDULE=NEW_YEAR)
    await run_once(environment, GMAIL_CONCURRENCY="1")
    assert [set(fetches(gmail)[start : start + 3]) for start in (0, 3, 6)] == list(
        map(set, (arrived, labelled, backlog))
    )


async def test_a_cycle_ends_with_a_summary_while_backlog_remains(gmail, environment):
    fill(gmail, gmail.rep, range(50))
    async with running(environment, delay_ms=60_000) as poller:
        run = await eventually(lambda: (last := poller.state.feeds["rep"].last_run) and last.backlog == 49 and last)
    assert run.status == "success"


async def test_a_shorter_delay_takes_effect_in_mid_wait(gmail, environment):
    fill(gmail, gmail.rep, range(3))
    async with running(environment, delay_ms=300_000) as poller:
        await eventually(lambda: fetches(gmail))
        await asyncio.sleep(0.3)
        assert len(fetches(gmail)) == 1
        poller.control.set_delay(100)
        await eventually(lambda: len(fetches(gmail)) == 3)


async def test_run_once_does_not_sit_out_the_delay_after_the_last_message(gmail, environment):
    fill(gmail, gmail.rep, [1])
    assert await asyncio.wait_for(run_once(environment, delay_ms=300_000), 30)


async def test_pause_stops_every_call_and_is_still_summed_up(gmail, environment, sql):
    fill(gmail, gmail.rep, range(20))
    async with running(environment, delay_ms=100) as poller:
        await eventually(lambda: fetches(gmail))
        poller.control.pause()
        await eventually(lambda: sql.fetchval("SELECT count(*) >= 2 FROM ingestion_runs WHERE status = 'paused'"))
        await asyncio.sleep(0.2)
        calls = len(gmail.calls)
        await eventually(lambda: sql.fetchval("SELECT count(*) >= 6 FROM ingestion_runs WHERE status = 'paused'"))
        assert len(gmail.calls) == calls
        with pytest.raises(Conflict, match="paused"):
            poller.run_now(Source.REP)
        poller.control.resume()
        await eventually(lambda: has_contacts(sql, 20))
    assert len(fetches(gmail)) == 20


async def test_a_scheduled_feed_waits_for_run_now_and_closes_when_empty(gmail, environment, sql):
    fill(gmail, gmail.rep, [1])
    async with running(environment, REP_SCHEDULE=NEW_YEAR) as poller:
        feed = poller.state.feeds["rep"]
        await eventually(lambda: feed.last_run and feed.last_run.backlog == 1)
        assert not fetches(gmail)
        poller.run_now(Source.REP)
        await eventually(lambda: has_contacts(sql, 1))
        await eventually(lambda: feed.between_runs)
        fill(gmail, gmail.rep, [2])
        await eventually(lambda: feed.last_run.backlog == 1)
    assert len(fetches(gmail)) == 1


async def test_a_tick_missed_while_stopped_opens_the_feed(gmail, environment, sql):
    fill(gmail, gmail.rep, [1])
    await run_once(environment, REP_SCHEDULE=NEW_YEAR)
    assert await has_contacts(sql, 0)
    await sql.execute("UPDATE feeds SET closed_at = closed_at - interval '367 days'")
    await run_once(environment, REP_SCHEDULE=NEW_YEAR)
    assert await has_contacts(sql, 1)


async def test_backlog_leaves_download_allowance_for_new_mail(gmail, environment, monkeypatch):
    monkeypatch.setattr(cycle, "BACKLOG_BYTES_PER_DAY", 1)
    first = fill(gmail, gmail.rep, [1])
    await run_once(environment)
    fill(gmail, gmail.newsletter, range(2, 5))
    await run_once(environment, NEWSLETTER_ENABLED="false")
    new = fill(gmail, gmail.rep, [5])
    await run_once(environment)
    assert fetches(gmail) == first + new
