"""A restore takes the contacts back in time, but not the receivers."""

from datetime import datetime

from gmail_ingest.base.errors import Conflict
from gmail_ingest.store.postgres.connection import Connection
from gmail_ingest.store.webhook import progress


async def keep_aside(connection: Connection) -> None:
    """Before the tables are replaced. An erasure that has yet to be told must outlast its contact's row."""
    if name := await progress.sender(connection):
        raise Conflict(f"The daemon {name} is working on this data; stop it, then try again.")
    await connection.execute(
        """
        UPDATE webhook_events SET type = 'contact.erased', event_id = event_id || 'e', state = 'due', error = NULL
        FROM profiles WHERE id = contact_id AND status = 'erased' AND type <> 'contact.erased';
        CREATE TEMPORARY TABLE kept_webhooks ON COMMIT DROP AS TABLE webhooks;
        CREATE TEMPORARY TABLE kept_webhook_events ON COMMIT DROP AS TABLE webhook_events
        """
    )


async def put_back(connection: Connection, now: datetime) -> None:
    """A receiver that we know of gets what differs. One that only the backup knows of gets everything again."""
    await connection.execute(
        """
        DELETE FROM webhooks WHERE id IN (SELECT id FROM kept_webhooks);
        DELETE FROM webhook_events WHERE webhook_id IN (SELECT id FROM kept_webhooks);
        UPDATE webhooks SET round = DEFAULT;
        INSERT INTO webhooks TABLE kept_webhooks;
        INSERT INTO webhook_events TABLE kept_webhook_events
        """
    )
    await connection.execute("UPDATE webhooks SET after_time = DEFAULT, after_id = DEFAULT, rewound_at = $1", now)
    await progress.reserve_ids(connection)
