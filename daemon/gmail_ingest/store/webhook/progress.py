"""How far each receiver has got, and who sends to it."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from datetime import datetime
from hashlib import sha256
from uuid import UUID

from gmail_ingest.store.postgres.connection import Connection, OwnConnection
from gmail_ingest.store.postgres.schema import WEBHOOK_LOCK

FeedPosition = tuple[datetime, int]

REQUEST = "request"  # Other reasons for waking are the names of tables.
_REWIND = "after_time = DEFAULT, after_id = DEFAULT, rewound_at = $2"


@dataclass(frozen=True)
class WebhookProgress:
    id: int
    round: UUID
    list_hash: int | None
    list_seen: bool  # The list has been there since the checkpoint was last rewound.
    after_time: datetime
    after_id: int
    rewound_at: datetime
    batches: int
    waiting_behind: int
    delivered_at: datetime | None
    failing_since: datetime | None
    failing_contact_id: int | None
    error: str | None

    @property
    def checkpoint(self) -> FeedPosition:
        return self.after_time, self.after_id


_COLUMNS = ", ".join(field.name for field in fields(WebhookProgress))


def short_hash(text: str) -> int:
    """Of a URL or a list's key, which may hold a secret or a name."""
    return int.from_bytes(sha256(text.encode()).digest()[:4]) >> 1


async def get(connection: Connection, webhook_id: int) -> WebhookProgress | None:
    row = await connection.fetchrow(f"SELECT {_COLUMNS} FROM webhooks WHERE id = $1", webhook_id)
    return WebhookProgress(*row) if row else None


async def take_turn(connection: OwnConnection, webhook_id: int) -> bool:
    """One sender for each receiver. The turn lasts as long as the connection."""
    return bool(await connection.fetchval("SELECT pg_try_advisory_lock($1, $2)", WEBHOOK_LOCK, webhook_id))


async def prepare_session(connection: OwnConnection, wake: Callable[[str], None]) -> None:
    """A sender that freezes or loses its network gives up its turn. Only `save` waits for the disk."""
    await connection.execute(
        """
        SET idle_session_timeout = '5min'; SET synchronous_commit = off;
        SET tcp_keepalives_idle = 60; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 6
        """
    )
    await connection.add_listener("contact_webhook", lambda _connection, _pid, _channel, reason: wake(str(reason)))
    connection.add_termination_listener(lambda _connection: wake(REQUEST))


async def wake_senders(connection: Connection) -> None:
    await connection.execute("SELECT pg_notify('contact_webhook', $1)", REQUEST)


async def sender(connection: Connection, webhook_id: int | None = None, *, list_key: str | None = None) -> str | None:
    """The host:pid of the daemon that sends to this receiver, or sends this list. With neither, of any that sends."""
    name: str | None = await connection.fetchval(
        """
        SELECT replace(application_name, 'gmail-ingest ', '') FROM pg_locks JOIN pg_stat_activity USING (pid)
        WHERE locktype = 'advisory' AND granted AND datname = current_database()
          AND classid = $1 AND objid = coalesce($2, objid)
          AND ($3::integer IS NULL OR objid::integer IN (SELECT id FROM webhooks WHERE list_hash = $3))
        """,
        *(WEBHOOK_LOCK, webhook_id, short_hash(list_key) if list_key else None),
    )
    return name


async def follow(connection: Connection, webhook_id: int, now: datetime, list_hash: int | None) -> None:
    """With another list than before, the whole feed must be looked at again."""
    await connection.execute(
        f"""
        INSERT INTO webhooks AS old (id, rewound_at, list_hash) VALUES ($1, $2, $3) ON CONFLICT (id) DO UPDATE
        SET list_hash = $3, list_seen = false, {_REWIND} WHERE old.list_hash IS DISTINCT FROM $3
        """,
        *(webhook_id, now, list_hash),
    )


async def note_list_seen(connection: Connection, webhook_id: int, now: datetime, *, seen: bool) -> None:
    """What changed while it was missing was passed over, so the feed is looked at again."""
    await connection.execute(f"UPDATE webhooks SET list_seen = $3, {_REWIND} WHERE id = $1", webhook_id, now, seen)


async def save(connection: Connection, progress: WebhookProgress) -> bool:
    """False if a new round has begun meanwhile."""
    saved = await connection.fetchval(
        """
        UPDATE webhooks
        SET after_time = $3, after_id = $4, batches = $5, waiting_behind = $6, delivered_at = $7, failing_since = $8,
            failing_contact_id = $9, error = $10
        WHERE id = $1 AND round = $2 RETURNING set_config('synchronous_commit', 'on', true)
        """,
        *(progress.id, progress.round, *progress.checkpoint, progress.batches, progress.waiting_behind),
        *(progress.delivered_at, progress.failing_since, progress.failing_contact_id, progress.error),
    )
    return saved is not None


async def start_again(connection: Connection, webhook_id: int, now: datetime, up_to_id: int = 0) -> None:
    """Sends everything again. The receiver is taken to hold each id up to `up_to_id`. Needs a writing transaction."""
    await connection.execute(
        f"""
        INSERT INTO webhooks (id, rewound_at) VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET round = DEFAULT, {_REWIND}
        """,
        *(webhook_id, now),
    )
    await connection.execute(
        """
        INSERT INTO webhook_events (webhook_id, contact_id, event_id, type, at, state)
        SELECT $1, generate_series(1, $3::bigint), '', 'contact.updated', $2, 'delivered' ON CONFLICT DO NOTHING
        """,
        *(webhook_id, now, up_to_id),
    )
    await reserve_ids(connection)
    await wake_senders(connection)


async def last_contact_id(connection: Connection) -> int:
    return int(await connection.fetchval("SELECT coalesce(pg_sequence_last_value('profiles_id_seq'), 0)"))


async def reserve_ids(connection: Connection) -> None:
    """An id that a receiver knows as one person's must never be another's."""
    await connection.execute(
        "SELECT setval('profiles_id_seq', max(contact_id)) FROM webhook_events HAVING max(contact_id) > $1",
        await last_contact_id(connection),
    )
