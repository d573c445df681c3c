"""The default monitors are silent on a healthy mailbox, and tell of each fault once and in time."""

import random

import pytest

from gmail_ingest.base import clock
from gmail_ingest.base.errors import DatabaseAway
from gmail_ingest.ingest.storing import store_arrivals
from gmail_ingest.settings.state_folder import StateFolder
from gmail_ingest.store.runs import runs
from gmail_labels.standin import Fault
from tests.health.simulation import DAY, HOUR, MINUTE, MONDAY, SECOND, office_mail, simulated, three_a_week
from tests.support.letters import NO_SENDER
from tests.support.storing import arrival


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
        for readable, count in ((False, 30), (True, 270)):
            world.send("newsletter", count, MONDAY - 400 * DAY, "by hand", readable)
        for day in (2, 9, 23):
            world.send("rep", at=MONDAY + day * DAY + 16 * HOUR, readable=False)
        world.send("rep", at=MONDAY + 10 * DAY, by="unannounced")

        await world.run(10 * HOUR, step=10 * MINUTE, most=3)
        assert (await world.watch.report()).feeds[1].backlog > 50
        await world.run(6 * DAY + 14 * HOUR, step=HOUR, most=6)
        await import_unreadable_mail(world, 40)
        cut_network(world)
        await world.run(5 * MINUTE)
        mend(world)
        await world.run(7 * DAY, step=2 * HOUR)
        await world.restart()
        await world.run(16 * DAY, step=2 * HOUR)

        assert world.notices == []
        report = await world.watch.report()
        assert report.status == "ok"
        assert [(feed.tier_met_ratio, feed.backlog) for feed in report.feeds] == [(1, 0), (1, 0)]
        assert report.feeds[0].tier_messages > 400
        assert (report.feeds[0].dlq_size, report.feeds[1].tier_messages) == (3 + 40, 10)


def revoke_token(world):
    world.gmail.revoke()


def delete_label(world):
    world.gmail.mailbox.delete_label(world.labels["newsletter"])
    world.list_labels_again()


def stop_database(world):
    def refuse():
        raise DatabaseAway("The database is away.")

    world.database.reading = world.database.writing = refuse


def cut_network(world):
    world.gmail.fail(Fault.UNAVAILABLE, times=None)


def fail_fetches(world):
    world.gmail.fail(Fault.UNAVAILABLE, method="messages.get", times=None)


def fail_listings(world):
    world.gmail.fail(Fault.BAD_REQUEST, method="messages.list", times=None)
    world.list_labels_again()


def pause(world):
    world.poller.control.pause()


def fill_disk(world):
    world.disk.free = 900 * 10**6


def mend(world):
    for name in ("reading", "writing"):
        vars(world.database).pop(name, None)
    world.disk.free = 20 * 10**9
    world.gmail.clear_faults()
    world.gmail.write_token(world.settings.token_path)
    if world.labels["newsletter"] not in world.gmail.mailbox.label_names:
        world.labels["newsletter"] = world.gmail.mailbox.create_label("newsletter")
    world.poller.control.resume()


@pytest.mark.parametrize(
    ("fault", "monitor", "sources", "window"),
    [
        (revoke_token, "token_revoked", [None], 0 * SECOND),
        (delete_label, "label_missing", ["newsletter"], 0 * SECOND),
        (stop_database, "database_away", [None], 10 * SECOND),
        (cut_network, "no_good_poll", [None], 10 * MINUTE),
        (fail_fetches, "stale_watermark", ["rep"], 12 * MINUTE),
        (fail_listings, "feed_in_error", ["rep", "newsletter"], 30 * MINUTE),
        (pause, "paused_too_long", [None], HOUR),
        (fill_disk, "disk_low", [None], 0 * SECOND),
    ],
)
async def test_a_fault_is_told_once_within_its_window_and_so_is_its_end(world, fault, monitor, sources, window):
    began = clock.now()
    for number in range(20):
        world.send("rep", at=began + number * 10 * MINUTE)
        world.send("newsletter", at=began + number * 10 * MINUTE)
    fault(world)
    await world.run(15 * SECOND)
    await world.run(max(window - MINUTE, 0 * MINUTE), step=MINUTE, most=2)
    await world.run(2 * MINUTE, most=2)
    assert world.told == [(monitor, source, "firing") for source in sources]
    assert window <= world.notices[0][0] - began <= window + 30 * SECOND  # It is seen, and judged, once a cycle.
    await world.run(HOUR, step=5 * MINUTE, most=2)
    if fault is not pause:  # which a restart ends
        await world.restart()
    await world.run(HOUR, step=5 * MINUTE, most=2)
    assert [(alert.name, alert.source_id) for alert in world.watch.alerts] == [(monitor, source) for source in sources]

    mend(world)
    await world.run(30 * MINUTE, step=2 * MINUTE, most=5)
    assert world.told == [(monitor, source, change) for change in ("firing", "recovered") for source in sources]
    assert world.watch.alerts == []


async def test_a_failed_backup_is_told_with_its_cause_until_one_succeeds(world, program, tmp_path):
    program.run("backup", "--keep", 7, "backups")
    program.run("backup", "no/such/folder.backup", status=1)  # by hand, with somebody looking on
    await world.run(MINUTE, step=MINUTE)
    assert world.told == []
    world.disk.free = 1000
    program.run("backup", "--keep", 7, "backups", status=1)
    mend(world)
    await world.run(MINUTE, step=MINUTE)
    assert "move old backups elsewhere" in str(world.watch.alerts)
    program.run("backup", "--keep", 7, "backups")
    await world.run(MINUTE, step=MINUTE)
    assert world.told == [("backup_failed", None, change) for change in ("firing", "recovered")]


async def test_the_summary_tells_of_ingestion_beside_an_alert_about_something_else(world):
    fill_disk(world)
    await world.run(MINUTE, step=MINUTE)
    cut_network(world)
    await world.run(MINUTE, step=MINUTE)
    assert world.watch.summary().sentence.startswith("The disk is nearly full. Mail is not coming in as it should.")
    await world.run(15 * MINUTE, step=MINUTE)
    assert "and 1 other alert. Gmail was last checked" in world.watch.summary().sentence
    world.gmail.clear_faults()
    await world.run(MINUTE, step=MINUTE)
    await world.restart(behind_a_rival=True)
    await world.run(MINUTE)
    assert world.watch.summary().sentence.startswith("The disk is nearly full. This daemon is standing by")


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
    await world.restart()
    await world.run(HOUR, step=HOUR)
    world.send("rep")
    await world.run(MINUTE)
    assert world.told[1:] == [("volume_zero", "rep", "recovered")]


async def test_a_round_the_clock_feed_that_falls_silent_is_told_within_the_window(world):
    for hour in range(3, 15 * 24 + 1, 3):
        world.send("newsletter", 3, at=MONDAY + hour * HOUR)
    await world.run(15 * DAY, step=DAY)
    await world.run(13 * HOUR, step=10 * MINUTE)
    assert world.told == [("volume_zero", "newsletter", "firing")]
    assert world.notices[0][0] <= MONDAY + 15 * DAY + 12 * HOUR + 11 * MINUTE


@pytest.mark.parametrize(("good", "bad", "fires"), [(18, 2, True), (19, 1, False), (9, 10, False)])
async def test_the_quarantine_rate_needs_twenty_messages_and_more_than_five_percent(world, good, bad, fires):
    world.send(count=good)
    world.send(count=bad, readable=False)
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
        world.send(count=4, by="unannounced")
        await world.run(HOUR, step=5 * MINUTE)
    assert world.told == [("history_misses_mail", "rep", "firing")]


@pytest.mark.parametrize(("minutes", "fires"), [(3, False), (6, True)])
async def test_a_retry_queue_that_keeps_growing_is_told_but_a_hiccup_is_not(world, minutes, fires):
    fail_fetches(world)
    for _ in range(minutes):
        world.send(count=10)
        await world.run(15 * SECOND)
        await world.run(45 * SECOND, most=1)
    mend(world)
    await world.run(MINUTE)
    assert world.told == [("retry_queue_growing", "rep", change) for change in ("firing", "recovered")] * fires


@pytest.mark.parametrize("rest", ["pause", "stand-by", "schedule", "downtime"])
async def test_mail_that_waited_through_a_rest_raises_nothing_when_it_ends(environment, rest):
    schedule = {"REP_SCHEDULE": "50 * * * *"} if rest == "schedule" else {}
    async with simulated(environment, REP_TIER="real-time", **schedule) as world:
        for minute in range(70):
            world.send(count=2, at=clock.now() + minute * MINUTE)
        if rest == "pause":
            pause(world)
        if rest == "stand-by":
            await world.restart(behind_a_rival=True)
        if rest == "downtime":
            world.skip(49 * MINUTE)
            await world.restart()
        else:
            await world.run(49 * MINUTE, step=MINUTE)
            states = {(m.name, m.source_id): m.state for m in (await world.watch.report()).monitors}
            assert states["tier_missed", "rep"] == states["volume_zero", "rep"] == "resting"
        world.poller.control.resume()
        if rest == "stand-by":
            await world.end_rival()
        await world.run(30 * MINUTE, most=4)
        assert world.notices == []
        rep = (await world.watch.report()).feeds[0]
        if rest == "schedule":  # It closed when its queue was empty, and later mail waits for the next tick.
            assert (rep.resting, rep.messages_last_day + rep.backlog) == ("between_runs", 140)
            assert rep.backlog < 40
            return
        assert rep.backlog == 0

        world.send(count=50)
        await world.run(2 * MINUTE, most=1)
        assert world.told == [("tier_missed", "rep", "firing")]


async def test_a_queue_that_never_shrinks_after_a_rest_misses_the_tier_after_all(environment):
    async with simulated(environment, REP_TIER="real-time") as world:
        world.send(count=5)
        await world.restart()
        for _ in range(40):
            world.send(count=2)
            await world.run(15 * SECOND, most=1)
        assert world.told == [("tier_missed", "rep", "firing")]


async def test_a_daemon_that_stands_by_does_not_repeat_the_holders_alerts(world):
    world.send(count=30, readable=False)
    await world.poll()
    await world.restart(behind_a_rival=True)
    await world.run(MINUTE)
    assert world.told == []
    await world.end_rival()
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
    world.send(count=30, readable=False)
    await world.run(MINUTE)
    assert [alert.name for alert in world.watch.alerts] == ["quarantine_rate"]
    world.gmail.address = "other@team.example"
    StateFolder(world.settings).remember("mailbox", world.gmail.address)
    await world.restart()
    await world.run(15 * SECOND)
    assert world.watch.alerts == []
    assert (await world.watch.report()).feeds[0].tier_messages == 0
