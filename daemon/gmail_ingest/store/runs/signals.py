"""The figures behind the health signals. New mail is what arrived or was labelled by hand: all but backlog."""

from datetime import datetime, timedelta
from typing import NamedTuple

from gmail_ingest.base.sources import Source
from gmail_ingest.store.postgres.connection import Connection

TIMED_MESSAGES = 1000  # the latest; more would cost time and change little

_NEW = "mailbox_id = $1 AND source_id = $2 AND priority < 2"
_STORED = "ledger.state IN ('processed', 'quarantined')"
# Backlog that is labelled again moves up the queue, but keeps the time of its first discovery.
_NOT_PROMOTED = "(priority = 0 OR announcements = 0)"


class Standing(NamedTuple):
    watermark: datetime | None
    oldest_waiting: datetime | None  # the discovery of the new message that has waited longest
    oldest_arrival_waiting: datetime | None  # the same without mail labelled by hand, which may be old
    last_discovered: datetime | None
    last_stored: datetime | None
    backlog: int
    retrying: int
    new_retrying: int


class Timing(NamedTuple):
    messages: int
    on_time: int
    # In seconds: the median, and the 95th percentile.
    from_discovery: list[float] | None
    from_receipt: list[float] | None


class VolumeFigures(NamedTuple):
    processed: int
    quarantined: int

    @property
    def messages(self) -> int:
        return self.processed + self.quarantined


class Rhythm(NamedTuple):
    messages: int
    span: timedelta
    longest_gap: timedelta


class FeedFigures:
    def __init__(self, connection: Connection, mailbox_id: int, source: Source) -> None:
        self._connection = connection
        self._feed = (mailbox_id, source)
        self._standing: Standing | None = None

    async def standing(self) -> Standing:
        self._standing = self._standing or Standing._make(
            await self._row(
                f"""
                SELECT (SELECT watermark FROM feeds WHERE mailbox_id = $1 AND source_id = $2),
                       (SELECT min(discovered_at) FROM ledger WHERE {_NEW} AND state = 'waiting' AND {_NOT_PROMOTED}),
                       (SELECT min(discovered_at) FROM ledger WHERE {_NEW} AND state = 'waiting' AND priority = 0),
                       (SELECT max(discovered_at) FROM ledger WHERE {_NEW}),
                       (SELECT max(settled_at) FROM ledger WHERE {_NEW} AND {_STORED}),
                       (SELECT coalesce(sum(messages), 0)::bigint FROM ledger_counts
                        WHERE mailbox_id = $1 AND source_id = $2 AND state = 'waiting'),
                       count(*), count(*) FILTER (WHERE priority < 2)
                FROM ledger WHERE mailbox_id = $1 AND source_id = $2 AND state = 'waiting' AND failures > 0
                """
            )
        )
        return self._standing

    async def timing(
        self,
        stored_since: datetime,
        target: timedelta,
        *,
        longest_unseen: timedelta,
        clock_starts: datetime | None = None,
        latency_since: datetime | None = None,
    ) -> Timing:
        """A receipt more than `longest_unseen` before discovery is that of old mail, moved into the mailbox."""
        return Timing._make(
            await self._row(
                f"""
                SELECT count(*),
                       count(*) FILTER (WHERE settled_at - greatest(coalesce(receipt, discovered_at), $6) <= $4),
                       percentile_disc('{{0.5, 0.95}}'::float8[]) WITHIN GROUP (
                           ORDER BY date_part('epoch', settled_at - discovered_at)) FILTER (WHERE settled_at >= $7),
                       percentile_disc('{{0.5, 0.95}}'::float8[]) WITHIN GROUP (
                           ORDER BY date_part('epoch', settled_at - receipt)) FILTER (WHERE settled_at >= $7)
                FROM (
                    SELECT discovered_at, settled_at, (
                        SELECT least(received_at, discovered_at) FROM messages
                        WHERE id = message_id AND priority = 0 AND received_at > discovered_at - $5::interval
                    ) AS receipt
                    FROM ledger WHERE {_NEW} AND {_STORED} AND {_NOT_PROMOTED} AND settled_at >= $3
                    ORDER BY settled_at DESC LIMIT {TIMED_MESSAGES}
                ) AS latest
                """,
                *(stored_since, target, longest_unseen, clock_starts, latency_since or stored_since),
            )
        )

    async def waiting_since_before(self, moment: datetime) -> int:
        return await self._count(
            f"""
            SELECT count(*) FROM (
                SELECT FROM ledger WHERE {_NEW} AND state = 'waiting' AND {_NOT_PROMOTED} AND discovered_at < $3
                ORDER BY discovered_at LIMIT {TIMED_MESSAGES}
            ) AS late
            """,
            moment,
        )

    async def new_volume(self, since: datetime) -> VolumeFigures:
        """By each message's present state, so that a retried or discarded dead letter no longer counts as one."""
        return VolumeFigures._make(
            await self._row(
                f"""
                SELECT count(*) FILTER (WHERE state = 'processed'), count(*) FILTER (WHERE state = 'quarantined')
                FROM ledger WHERE {_NEW} AND {_STORED} AND settled_at >= $3
                """,
                since,
            )
        )

    async def volume(self, since: datetime) -> VolumeFigures:
        """Backlog included."""
        return VolumeFigures._make(
            await self._row(
                """
                SELECT coalesce(sum(processed), 0), coalesce(sum(quarantined), 0) FROM ingestion_runs
                WHERE mailbox = (SELECT address FROM mailboxes WHERE id = $1) AND source_id = $2
                  AND started_at >= $3 AND processed + quarantined > 0
                """,
                since,
            )
        )

    async def rhythm(self, since: datetime) -> Rhythm:
        return Rhythm._make(
            await self._row(
                f"""
                SELECT count(*), coalesce(sum(gap), '0'), coalesce(max(gap), '0') FROM (
                    SELECT discovered_at - lag(discovered_at) OVER (ORDER BY discovered_at) AS gap
                    FROM ledger WHERE {_NEW} AND discovered_at >= $3
                ) AS gaps
                """,
                since,
            )
        )

    async def listings_with_missed_mail(self, since: datetime, last_good_poll: datetime) -> int:
        """History may yet name what was found after the last good poll."""
        return await self._count(
            """
            SELECT count(DISTINCT unannounced_in) FROM ledger
            WHERE mailbox_id = $1 AND source_id = $2 AND unannounced_in >= $3 AND discovered_at < $4
            """,
            *(since, last_good_poll),
        )

    async def dead_letters(self) -> int:
        """As `dlq list` shows them: those of imports and of other mailboxes too."""
        found: int = await self._connection.fetchval(
            "SELECT count(*) FROM quarantine WHERE source_id = $1", self._feed[1]
        )
        return found

    async def _row(self, query: str, *arguments: object) -> tuple[object, ...]:
        (row,) = await self._connection.fetch(query, *self._feed, *arguments)
        return tuple(row)

    async def _count(self, query: str, *arguments: object) -> int:
        found: int = await self._connection.fetchval(query, *self._feed, *arguments)
        return found


async def ping(connection: Connection) -> None:
    await connection.execute("SELECT 1")
