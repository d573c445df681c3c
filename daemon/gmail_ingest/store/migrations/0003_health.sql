-- The receipt of the feed's newest stored message. Kept here, since finding it could mean reading every message.
ALTER TABLE feeds ADD watermark timestamptz;

UPDATE feeds SET watermark = (
    SELECT max(received_at) FROM ledger JOIN messages ON messages.id = message_id
    WHERE (ledger.mailbox_id, ledger.source_id, ledger.state) = (feeds.mailbox_id, feeds.source_id, 'processed')
      AND received_at > 'epoch'
);

CREATE OR REPLACE FUNCTION raise_watermark() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE feeds SET watermark = received_at FROM messages
    WHERE mailbox_id = NEW.mailbox_id AND source_id = NEW.source_id AND messages.id = NEW.message_id
      AND received_at > coalesce(watermark, 'epoch');
    RETURN NULL;
END $$;

CREATE TRIGGER raise_watermark AFTER UPDATE OF state ON ledger FOR EACH ROW WHEN (NEW.state = 'processed')
    EXECUTE FUNCTION raise_watermark();

-- Backlog is in none of the first three, so however large it is, it slows no signal.
CREATE INDEX ledger_new_discovered ON ledger (mailbox_id, source_id, discovered_at) WHERE priority < 2;
CREATE INDEX ledger_new_waiting ON ledger (mailbox_id, source_id, discovered_at) INCLUDE (priority, announcements)
    WHERE priority < 2 AND state = 'waiting';
CREATE INDEX ledger_new_settled ON ledger (mailbox_id, source_id, settled_at) INCLUDE (state)
    WHERE priority < 2 AND state IN ('processed', 'quarantined');
CREATE INDEX ledger_unannounced ON ledger (mailbox_id, source_id, unannounced_in) INCLUDE (discovered_at)
    WHERE unannounced_in IS NOT NULL;

CREATE INDEX ingestion_runs_busy ON ingestion_runs (mailbox, source_id, started_at) INCLUDE (processed, quarantined)
    WHERE processed + quarantined > 0;
