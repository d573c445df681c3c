"""The default monitors are silent on a healthy mailbox, and tell of each fault once and in time."""

import random

import pytest

from gmail_ingest.base import clock
from gmail_ingest.base.errors import DatabaseAway
from gmail_ingest.ingest.storing import store_arrivals
from gmail_ingest.polling.problems import Problem
from gmail_ingest.store.ledger.ledger import Priority
from gmail_ingest.store.runs import runs
from gmail_labels.errors import Transient
from tests.health.simulation import DAY, HOUR, MINUTE, MONDAY, SECOND, office_mail, simulated, three_a_week
from tests.support.letters import NO_SENDER
from tests.support.storing import arrival

REVOKED = Problem("token_revoked", "The token was revoked.", needs_operator=True)
GMAIL_AWAY = Problem("gmail_away", "Gmail could not answer.")


@pytest.fixture
async def world(environment):
    async with simulated(environment) as running:
        yield running


async def import_unreadable_mail(world, count):
    arrivals = [arrival(NO_SENDER + b"%d" % number, imported=True) for number in range(count)]
    await store_arrivals(world.poller.database, arrivals)
    tally = runs.Tally(found=count, failed=count, quarantined=count)
    async with world.poller.database.reading() as connection:
        await runs.record(connection, [runs.Run(None, "rep", "import", "success", clock.now(), 900, tally, 0)])


async def test_thirty_healthy_days_raise_no_alert(environment):
    async with simulated(environment, REP_TIER="real-time") as world:
        long_weekend, week_off = (17, 18), range(21, 28)
        office_mail(world, 30, random.Random(1), closed=long_weekend)
        three_a_week(world, 30, closed=week_off)
        for state, count in (("quarantined", 1500), ("processed", 18_500)):
            world.send("newsletter", count, MONDAY - 400 * DAY, Priority.BACKLOG, state)
        for day in (2, 9, 23):
            world.send("rep", at=MONDAY + day * DAY + 16 * HOUR, state="quarantined")
        world.send("rep", at=MONDAY + 10 * DAY, priority=Priority.LABELLED, unannounced=True)

        await world.run(10 * HOUR, step=5 * MINUTE, most=150)
        assert (await world.watch.report()).feeds[1].backlog > 1000
        await world.run(6 * DAY + 14 * HOUR, step=30 * MINUTE, most=900)
        await import_unreadable_mail(world, 40)
        world.poller.state.poll_problem = GMAIL_AWAY
        await world.run(5 * MINUTE)
        world.poller.state.poll_problem = None
        await world.run(7 * DAY, step=30 * MINUTE)
        world.restart()
        await world.run(16 * DAY, step=HOUR)

        assert world.notices == []
        report = await world.watch.report()
        assert report.status == "ok"
        assert [(feed.tier_met_ratio, feed.backlog) for feed in report.feeds] == [(1, 0), (1, 0)]
        assert report.feeds[0].tier_messages > 400
        assert (report.feeds[0].dlq_size, report.feeds[1].tier_messages) == (40, 10)


def revoke_token(world):
    world.poller.state.poll_problem = REVOKED


def delete_label(world):
    feed = world.poller.state.feeds["newsletter"]
    world.label, feed.label, feed.label_problem = feed.label, None, Problem("label_missing", "It is gone.", True)


def stop_database(world):
    def refuse():
        raise DatabaseAway("The database is away.")

    world.poller.database.reading, world.poller.state.poll_problem = refuse, Problem("database_away", "It is away.")


def cut_network(world):
    world.poller.state.poll_problem = GMAIL_AWAY


def fail_fetches(world):
    world.fetching = False
    for _ in range(3):
        world.poller.state.outage.until = 0
        world.poller.state.outage.record(Transient("Gmail could not answer."))


def fail_listings(world):
    world.poller.state.feeds["rep"].listing_problem = GMAIL_AWAY


def pause(world):
    world.poller.control.pause()


def fill_disk(world):
    world.disk.free = 900 * 10**6


def mend(world):
    poller = world.poller
    vars(poller.database).pop("reading", None)
    poller.state.poll_problem, world.fetching, world.disk.free = None, True, 20 * 10**9
    poller.state.outage.end()
    poller.control.resume()
    for feed in poller.state.enabled_feeds:
        feed.label, feed.label_problem, feed.listing_problem = feed.label or world.label, None, None


@pytest.mark.parametrize(
    ("fault", "monitor", "source", "window"),
    [
        (revoke_token, "token_revoked", None, 0 * SECOND),
        (delete_label, "label_missing", "newsletter", 0 * SECOND),
        (stop_database, "database_away", None, 10 * SECOND),
        (cut_network, "no_good_poll", None, 10 * MINUTE),
        (fail_fetches, "stale_watermark", "rep", 12 * MINUTE),
        (fail_listings, "feed_in_error", "rep", 30 * MINUTE),
        (pause, "paused_too_long", None, HOUR),
        (fill_disk, "disk_low", None, 0 * SECOND),
    ],
)
async def test_a_fault_is_told_once_within_its_window_and_so_is_its_end(world, fault, monitor, source, window):
    began = clock.now()
    for number in range(60):
        world.send("rep", at=began + number * 3 * MINUTE)
        world.send("newsletter", at=began + number * 3 * MINUTE)
    fault(world)
    await world.run(window + MINUTE)
    assert world.told == [(monitor, source, "firing")]
    assert window <= world.notices[0][0] - began <= window + 30 * SECOND  # It is seen, and judged, once a cycle.
    await world.run(HOUR, step=2 * MINUTE)
    if fault is not pause:  # which a restart ends
        world.restart()
    await world.run(HOUR, step=2 * MINUTE)
    assert [(alert.name, alert.source_id) for alert in world.watch.alerts] == [(monitor, source)]

    mend(world)
    await world.run(30 * MINUTE, step=MINUTE, most=5)
    assert world.told == [(monitor, source, "firing"), (monitor, source, "recovered")]
    assert world.watch.alerts == []


async def test_a_lasting_fault_is_told_again_at_its_interval(world):
    revoke_token(world)
    await world.run(9 * HOUR, step=10 * MINUTE)
    assert [change for *_, change in world.notices] == ["firing", "reminder", "reminder"]
    assert world.notices[1][0] - world.notices[0][0] == 4 * HOUR


async def test_an_office_feed_that_falls_silent_is_told_after_two_of_its_weekends(world):
    office_mail(world, 22, random.Random(2))
    three_a_week(world, 40)
    await world.run(22 * DAY, step=12 * HOUR)
    await world.run(6 * DAY, step=HOUR)
    assert world.told == [("volume_zero", "rep", "firing")]
    assert world.notices[0][0] < MONDAY + 27.5 * DAY
    world.restart()
    await world.run(HOUR, step=HOUR)
    world.send("rep")
    await world.run(MINUTE)
    assert world.told[1:] == [("volume_zero", "rep", "recovered")]


async def test_a_round_the_clock_feed_that_falls_silent_is_told_within_the_window(world):
    for hour in range(15 * 24):
        world.send("newsletter", at=MONDAY + (hour + 1) * HOUR)
    await world.run(15 * DAY, step=DAY)
    await world.run(13 * HOUR, step=10 * MINUTE)
    assert world.told == [("volume_zero", "newsletter", "firing")]
    assert world.notices[0][0] <= MONDAY + 15 * DAY + 12 * HOUR + 11 * MINUTE


@pytest.mark.parametrize(("good", "bad", "fires"), [(18, 2, True), (19, 1, False), (9, 10, False)])
async def test_the_quarantine_rate_needs_twenty_messages_and_more_than_five_percent(world, good, bad, fires):
    world.send(count=good)
    world.send(count=bad, state="quarantined")
    await world.run(15 * SECOND)
    assert world.told == [("quarantine_rate", "rep", "firing")] * fires
    await world.run(25 * HOUR, step=5 * HOUR)
    assert world.told[1:] == [("quarantine_rate", "rep", "recovered")] * fires


@pytest.mark.parametrize(("tier", "target"), [("real-time", 30 * SECOND), ("near-line", 15 * MINUTE)])
async def test_mail_that_comes_faster_than_the_delay_allows_misses_the_tier(environment, tier, target):
    async with simulated(environment, REP_TIER=tier) as world:
        world.send(count=100)
        await world.run(target - 15 * SECOND, most=1)
        assert world.told == []
        await world.run(45 * SECOND, most=1)
        assert world.told == [("tier_missed", "rep", "firing")]
        await world.run(HOUR, step=MINUTE, most=4)
        assert world.told[1:] == [("tier_missed", "rep", "recovered")]
        assert (await world.watch.report()).feeds[0].tier_met_ratio < 0.7


async def test_listings_that_keep_finding_missed_mail(world):
    for _ in range(3):
        assert world.told == []
        world.send(count=4, priority=Priority.LABELLED, unannounced=True)
        await world.run(HOUR, step=5 * MINUTE)
    assert world.told == [("history_misses_mail", "rep", "firing")]


@pytest.mark.parametrize(("minutes", "fires"), [(3, False), (6, True)])
async def test_a_retry_queue_that_keeps_growing_is_told_but_a_hiccup_is_not(world, minutes, fires):
    world.fetching = False
    for _ in range(minutes):
        world.send(count=10)
        await world.run(15 * SECOND)
        await world.execute("UPDATE ledger SET failures = 1 WHERE state = 'waiting'")
        await world.run(45 * SECOND)
    world.fetching = True
    await world.run(MINUTE)
    assert world.told == [("retry_queue_growing", "rep", change) for change in ("firing", "recovered")] * fires


@pytest.mark.parametrize("rest", ["pause", "stand-by", "schedule", "downtime"])
async def test_mail_that_waited_through_a_rest_raises_nothing_when_it_ends(environment, rest):
    schedule = {"REP_SCHEDULE": "50 * * * *"} if rest == "schedule" else {}
    async with simulated(environment, REP_TIER="real-time", **schedule) as world:
        poller = world.poller
        for minute in range(70):
            world.send(count=2, at=clock.now() + minute * MINUTE)
        if rest == "pause":
            poller.control.pause()
        poller.state.standing_by = rest == "stand-by"
        if rest == "downtime":
            world.skip(49 * MINUTE)
            world.restart()
        else:
            await world.run(49 * MINUTE, step=MINUTE)
            states = {(m.name, m.source_id): m.state for m in (await world.watch.report()).monitors}
            assert states["tier_missed", "rep"] == states["volume_zero", "rep"] == "resting"
        poller.control.resume()
        poller.state.standing_by = False
        await world.run(30 * MINUTE, most=4)
        assert (await world.watch.report()).feeds[0].backlog == 0
        assert world.notices == []

        world.send(count=50)
        await world.run(2 * MINUTE, most=1)
        assert world.told == [("tier_missed", "rep", "firing")]


async def test_a_queue_that_never_shrinks_after_a_rest_misses_the_tier_after_all(environment):
    async with simulated(environment, REP_TIER="real-time") as world:
        world.send(count=5)
        world.restart()
        for _ in range(40):
            world.send(count=2)
            await world.run(15 * SECOND, most=1)
        assert world.told == [("tier_missed", "rep", "firing")]


async def test_a_daemon_that_stands_by_does_not_repeat_the_holders_alerts(world):
    world.send(count=30, state="quarantined")
    world.fetching = False
    await world.run(MINUTE)
    world.poller.state.standing_by = True
    await world.execute("UPDATE ledger SET state = 'quarantined', settled_at = discovered_at")
    await world.run(MINUTE)
    assert world.told == []
    world.poller.state.standing_by = False
    await world.run(MINUTE)
    assert world.told == [("quarantine_rate", "rep", "firing")]


async def test_the_only_label_gone_is_one_fault(environment):
    async with simulated(environment, REP_ENABLED="false") as world:
        delete_label(world)
        await world.run(HOUR, step=5 * MINUTE)
        assert world.told == [("label_missing", "newsletter", "firing")]


async def test_a_scheduled_feed_that_gmail_keeps_shut_is_not_resting(environment):
    async with simulated(environment, REP_SCHEDULE="50 * * * *", NEWSLETTER_ENABLED="false") as world:
        cut_network(world)
        await world.run(49 * MINUTE, step=MINUTE)
        assert world.told == []
        await world.run(13 * MINUTE, step=MINUTE)
        assert world.told == [("no_good_poll", None, "firing")]


async def test_polls_that_are_an_hour_apart_are_missing_only_once_overdue(environment):
    async with simulated(environment, POLL_INTERVAL_SECONDS="3600") as world:
        for _ in range(3):
            world.send(count=3)
            for _ in range(59):
                world.skip(MINUTE)
                await world.evaluate()
            await world.run(MINUTE, step=MINUTE)
        assert world.told == []
        cut_network(world)
        await world.run(71 * MINUTE, step=MINUTE)
        assert world.told == [("no_good_poll", None, "firing")]


async def test_old_mail_moved_into_the_mailbox_is_not_late(world):
    await world.run(2 * HOUR, step=HOUR)
    world.send(count=30, at=MONDAY - 300 * DAY)
    await world.run(MINUTE)
    assert world.told == []
    assert (await world.watch.report()).feeds[0].tier_met_ratio == 1


async def test_a_flapping_fault_is_no_storm(world):
    for _ in range(40):
        for change in (fill_disk, mend):
            change(world)
            await world.run(MINUTE, step=MINUTE)
    assert [change for *_, change in world.notices] == ["firing", "recovered", "firing", "recovered", "firing"]
    assert world.watch.alerts == []
    await world.run(HOUR, step=MINUTE)
    assert world.told[5:] == [("disk_low", None, "recovered")]


async def test_another_mailbox_in_the_database_is_not_ours_to_judge(world):
    world.send(count=30, state="quarantined")
    await world.run(MINUTE)
    assert [alert.name for alert in world.watch.alerts] == ["quarantine_rate"]
    await world.start("other@team.example")
    assert world.watch.alerts == []
    assert (await world.watch.report()).feeds[0].tier_messages == 0
