"""Measures one monitor's signal, for one feed or for the mailbox. A method that bears a signal's name reads it."""

from collections import deque
from collections.abc import Awaitable, Callable
from datetime import datetime, timedelta
from typing import NamedTuple

from gmail_ingest.base.wording import spoken
from gmail_ingest.health import backup_outcome
from gmail_ingest.health.catalog import TARGETS
from gmail_ingest.health.monitors import Monitor
from gmail_ingest.health.signals import age, free_disk_bytes, rest_of
from gmail_ingest.outlets.webhook.status import WebhookStatus
from gmail_ingest.polling.feed import Feed
from gmail_ingest.polling.state import PollingState
from gmail_ingest.settings.model import Settings
from gmail_ingest.settings.state_folder import StateFolder
from gmail_ingest.store.runs.signals import FeedFigures, Rhythm

_DATABASE_CODES = ("database_away", "database_refused")
_RHYTHM_FROM = timedelta(days=28)
_LEAST_RHYTHM = timedelta(days=14)  # two weekends
_JUST_BEFORE = timedelta(seconds=5)
_LONGEST_POLL_GRACE_SECONDS = 600


class Reading(NamedTuple):
    value: float | None  # None is no data
    detail: str = ""
    # False while too little is known, as after a restart, to say that an alert is over. It may still raise one.
    conclusive: bool = True


UNKNOWN = Reading(None, conclusive=False)
TOO_EARLY = Reading(0, conclusive=False)


class CatchUp:
    """Working off the mail that gathered in a rest, then the mail that queued behind that, and so on.

    It ends when nothing waits, or when a round is no shorter than the one before: the queue is not shrinking.
    """

    def __init__(self, first_poll: datetime) -> None:
        self._round_began = first_poll
        self._last_round = timedelta.max
        self._behind = False
        self._ended_at: datetime | None = None

    def ended_at(self, oldest_waiting: datetime | None, now: datetime) -> datetime | None:
        if self._ended_at:
            return self._ended_at
        if oldest_waiting and oldest_waiting <= self._round_began:
            self._behind = True
        elif oldest_waiting and self._behind and now - self._round_began < self._last_round:
            self._round_began, self._last_round = now, now - self._round_began
        else:
            self._ended_at = now
        return self._ended_at


class Gauge:
    def __init__(self, settings: Settings, polling: PollingState, monitor: Monitor, now: datetime) -> None:
        self._settings = settings
        self._polling = polling
        self._monitor = monitor
        self.start_over(now)

    def start_over(self, now: datetime) -> None:
        """What happened before now, in a rest or under another alert, is not held against this signal."""
        self._since = now

    def follow_clock(self, now: datetime) -> None:
        if now < self._since:  # It was put back.
            self.start_over(now)


class MailboxGauge(Gauge):
    def __init__(
        self, settings: Settings, polling: PollingState, monitor: Monitor, quota_used: Callable[[], int], now: datetime
    ) -> None:
        super().__init__(settings, polling, monitor, now)
        self._quota_used = quota_used

    def resting(self, now: datetime) -> bool:
        polling = self._polling
        return self._monitor.kind.rests and all(rest_of(polling, feed, now) for feed in polling.enabled_feeds)

    def read(self, now: datetime, database_error: str | None) -> Reading:
        if self._monitor.signal == "database_away":
            return self._database_away(database_error)
        measure: Callable[[datetime], Reading] = getattr(self, f"_{self._monitor.signal}")
        return measure(now)

    def _database_away(self, error: str | None) -> Reading:
        polling = self._polling
        # Reads may work where writes do not. But in a pause nothing renews what the last poll found.
        if not error and not polling.control.paused and polling.problem and polling.problem.code in _DATABASE_CODES:
            error = polling.problem.text
        return Reading(1, error) if error else Reading(0, conclusive=self._has_run())

    def _has_run(self) -> bool:
        return any(feed.last_run for feed in self._polling.enabled_feeds)

    def _sign_in_refused(self, _now: datetime) -> Reading:
        polling = self._polling
        for problem in (polling.poll_problem, polling.outage.problem):
            if problem and problem.needs_operator and problem.code not in (*_DATABASE_CODES, "label_missing"):
                return Reading(1, problem.text)
        return Reading(0, conclusive=self._has_run() and not polling.poll_problem)

    def _seconds_without_good_poll(self, now: datetime) -> Reading:
        polling = self._polling
        if not polling.poll_problem and all(feed.label_problem for feed in polling.enabled_feeds):
            self.start_over(now)  # Gmail answers, but no label is left to poll.
        polls = [feed.last_good_poll for feed in polling.enabled_feeds if feed.last_good_poll]
        last = max([self._since, *polls])
        seconds = age(last, now) or 0
        interval = self._settings.poll_interval_seconds
        # However long the operator's interval, no poll is missing until it is overdue.
        if seconds <= interval + min(interval + 5, _LONGEST_POLL_GRACE_SECONDS):
            seconds = 0
        cause = polling.problem.text if polling.problem else ""
        return Reading(seconds, f"No good poll for {spoken(seconds)}. {cause}".strip(), conclusive=last in polls)

    def _quota_used_percent(self, _now: datetime) -> Reading:
        used, quota = self._quota_used(), self._settings.gmail_quota_units_per_minute
        return Reading(100 * used / quota, f"{used:,} of {quota:,} units were used in the last minute.")

    def _paused_seconds(self, now: datetime) -> Reading:
        seconds = age(self._polling.control.paused_since, now) or 0
        return Reading(seconds, f"Paused for {spoken(seconds)}.")

    def _free_disk_gb(self, _now: datetime) -> Reading:
        if (free := free_disk_bytes(self._settings)) is None:
            return UNKNOWN
        return Reading(free / 1e9, f"{free // 10**6:,} MB are free.")

    def _backup_failed(self, _now: datetime) -> Reading:
        try:
            cause = backup_outcome.failure(StateFolder(self._settings))
        except OSError:
            return UNKNOWN
        return Reading(1, cause) if cause else Reading(0)


class WebhookGauge(Gauge):
    def resting(self, _now: datetime) -> bool:
        return not self._settings.contact_webhook_url

    def read(self, status: WebhookStatus | None) -> Reading:
        if not status:
            return UNKNOWN
        values = {
            "webhook_lag_seconds": status.lag_seconds,
            "webhook_refused": status.refused,
            "webhook_list_missing": int(status.state == "list_missing"),
        }
        return Reading(values[self._monitor.signal], status.sentence)


class FeedGauge(Gauge):
    def __init__(self, settings: Settings, polling: PollingState, monitor: Monitor, feed: Feed, now: datetime) -> None:
        super().__init__(settings, polling, monitor, now)
        self._feed = feed
        self._target = TARGETS[feed.settings.tier]
        self._rhythm: tuple[datetime, Rhythm] | None = None

    def start_over(self, now: datetime) -> None:
        super().start_over(now)
        self._catch_up: CatchUp | None = None
        self._retry_counts: deque[tuple[datetime, int]] = deque()

    def resting(self, now: datetime) -> bool:
        if self._polling.standing_by:
            return True  # The daemon that holds the lock speaks for the feeds.
        return self._monitor.kind.rests and rest_of(self._polling, self._feed, now) is not None

    async def read(self, now: datetime, figures: FeedFigures | None) -> Reading:
        feed = self._feed
        match self._monitor.signal:
            case "label_missing" if feed.label_problem:
                return Reading(1, feed.label_problem.text)
            case "label_missing":
                return Reading(0, conclusive=feed.label is not None)
            case "feed_in_error" if self._polling.poll_problem:
                return TOO_EARLY  # Failing polls have a signal of their own.
            case "feed_in_error" if problem := self._polling.problem_of(feed):
                return Reading(1, problem.text)
            case "feed_in_error":
                return Reading(0, conclusive=feed.last_run is not None)
        measure: Callable[[FeedFigures, datetime], Awaitable[Reading]] = getattr(self, f"_{self._monitor.signal}")
        return await measure(figures, now) if figures else UNKNOWN

    def _latest_poll(self) -> datetime | None:
        """None until one has succeeded since the rest. The poll that ends a scheduled gap counts."""
        poll = self._feed.last_good_poll
        return poll if poll and poll >= self._since - _JUST_BEFORE else None

    async def _caught_up(self, figures: FeedFigures, now: datetime) -> datetime | None:
        if not self._catch_up and (poll := self._feed.last_good_poll) and poll >= self._since:
            self._catch_up = CatchUp(poll)
        return self._catch_up.ended_at((await figures.standing()).oldest_waiting, now) if self._catch_up else None

    def _longest_unseen(self) -> timedelta:
        interval = timedelta(seconds=self._settings.poll_interval_seconds)
        # Polls too far apart for the tier are the operator's choice, like the gap in a schedule.
        return timedelta(0) if 2 * interval > self._target else interval + timedelta(minutes=15)

    async def _tier_missed_percent(self, figures: FeedFigures, now: datetime) -> Reading:
        if not (start := await self._caught_up(figures, now)):
            return TOO_EARLY
        waiting = (await figures.standing()).oldest_waiting
        timing = await figures.timing(
            max(now - self._monitor.window, start),
            self._target,
            longest_unseen=self._longest_unseen(),
            clock_starts=start,
        )
        time_enough = now - start > self._target
        overdue = await figures.waiting_since_before(now - self._target) if waiting and time_enough else 0
        messages = timing.messages + overdue
        missed = messages - timing.on_time
        detail = f"{missed:,} of {messages:,} new messages missed the target of {spoken(self._target.total_seconds())}."
        return self._percent(missed, messages, detail)._replace(conclusive=time_enough or not waiting)

    async def _quarantined_percent(self, figures: FeedFigures, now: datetime) -> Reading:
        volume = await figures.new_volume(now - self._monitor.window)
        detail = f"{volume.quarantined:,} of {volume.messages:,} new messages in {self._window} were quarantined."
        return self._percent(volume.quarantined, volume.messages, detail)

    def _percent(self, part: int, whole: int, detail: str) -> Reading:
        return Reading(100 * part / whole if whole >= max(self._monitor.min_messages, 1) else None, detail)

    @property
    def _window(self) -> str:
        return spoken(self._monitor.window.total_seconds())

    async def _watermark_stalled_seconds(self, figures: FeedFigures, now: datetime) -> Reading:
        standing = await figures.standing()
        if not standing.oldest_arrival_waiting:
            return Reading(0)
        moved = max(standing.oldest_arrival_waiting, standing.last_stored or standing.oldest_arrival_waiting)
        seconds = age(max(moved, self._since), now) or 0
        problem = self._polling.problem_of(self._feed)
        detail = f"New mail is waiting and none was stored for {spoken(seconds)}. {problem.text if problem else ''}"
        return Reading(seconds, detail.strip(), conclusive=moved >= self._since)

    async def _silence_ratio(self, figures: FeedFigures, now: datetime) -> Reading:
        """This silence, over the longest in the weeks before it. Those weeks hold the feed's nights and weekends."""
        if not self._latest_poll():
            return TOO_EARLY
        if not (last := (await figures.standing()).last_discovered):
            return Reading(None)
        if (silence := now - last) < self._monitor.window:
            return Reading(0)
        if not self._rhythm or self._rhythm[0] != last:
            self._rhythm = last, await figures.rhythm(last - _RHYTHM_FROM)
        rhythm = self._rhythm[1]
        if rhythm.span < _LEAST_RHYTHM:
            return Reading(None)
        if (expected := rhythm.messages * (silence / rhythm.span)) < self._monitor.min_messages:
            return Reading(0)
        return Reading(
            silence / rhythm.longest_gap,
            f"No new mail for {spoken(silence.total_seconds())}, where about {expected:,.0f} messages were due. "
            f"Its longest silence before was {spoken(rhythm.longest_gap.total_seconds())}.",
        )

    async def _retry_queue_growth(self, figures: FeedFigures, now: datetime) -> Reading:
        counts, start = self._retry_counts, now - self._monitor.window
        if not (count := (await figures.standing()).new_retrying):
            counts.clear()
            return Reading(0)
        if not counts or counts[-1][1] != count:
            counts.append((now, count))
        while len(counts) > 1 and counts[1][0] <= start:
            counts.popleft()
        if counts[0][0] > start:
            return TOO_EARLY  # A queue that empties within the window was a hiccup.
        before = counts[0][1]
        return Reading(count - before, f"It grew from {before:,} to {count:,} messages in {self._window}.")

    async def _listings_with_missed_mail(self, figures: FeedFigures, now: datetime) -> Reading:
        if not (poll := self._feed.last_good_poll):
            return TOO_EARLY
        listings = await figures.listings_with_missed_mail(now - self._monitor.window, poll)
        return Reading(listings, f"{listings:,} listings in {self._window} found such mail.")

    async def _new_messages(self, figures: FeedFigures, now: datetime) -> Reading:
        if not await self._caught_up(figures, now):
            return UNKNOWN
        messages = (await figures.new_volume(now - self._monitor.window)).messages
        return Reading(messages, f"{messages:,} new messages in {self._window}.")

    async def _discovery_latency_seconds(self, figures: FeedFigures, now: datetime) -> Reading:
        return await self._latency(figures, now, "from_discovery")

    async def _receipt_latency_seconds(self, figures: FeedFigures, now: datetime) -> Reading:
        return await self._latency(figures, now, "from_receipt")

    async def _latency(self, figures: FeedFigures, now: datetime, measured: str) -> Reading:
        if not (start := await self._caught_up(figures, now)):
            return TOO_EARLY
        unseen = timedelta(seconds=self._settings.poll_interval_seconds, minutes=15)
        timing = await figures.timing(max(now - self._monitor.window, start), self._target, longest_unseen=unseen)
        percentiles = getattr(timing, measured)
        if not percentiles or timing.messages < self._monitor.min_messages:
            return Reading(None)
        return Reading(percentiles[1], f"The 95th percentile over {self._window} is {spoken(percentiles[1])}.")

    async def _watermark_age_seconds(self, figures: FeedFigures, now: datetime) -> Reading:
        if not await self._caught_up(figures, now):
            return TOO_EARLY
        seconds = age((await figures.standing()).watermark, now)
        return Reading(seconds, f"The newest stored message is {spoken(seconds or 0)} old.")

    async def _oldest_waiting_seconds(self, figures: FeedFigures, now: datetime) -> Reading:
        if not (oldest := (await figures.standing()).oldest_waiting):
            return Reading(0)
        seconds = age(max(oldest, self._since), now) or 0
        return Reading(seconds, f"A new message has waited for {spoken(seconds)}.", conclusive=oldest >= self._since)

    async def _backlog(self, figures: FeedFigures, _now: datetime) -> Reading:
        return Reading(count := (await figures.standing()).backlog, f"{count:,} messages are waiting.")

    async def _retry_queue(self, figures: FeedFigures, _now: datetime) -> Reading:
        return Reading(count := (await figures.standing()).retrying, f"{count:,} messages are to be tried again.")

    async def _dlq_size(self, figures: FeedFigures, _now: datetime) -> Reading:
        return Reading(count := await figures.dead_letters(), f"{count:,} messages are quarantined.")
