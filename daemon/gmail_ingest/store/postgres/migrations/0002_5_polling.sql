-- The heading of a message that was fetched and then skipped. NULL for all others: see their row of `messages`.
ALTER TABLE ledger ADD sender text, ADD sender_name text, ADD subject text, ADD received_at timestamptz;

ALTER TABLE feeds
    ADD backfill_since date,  -- as last applied: the epoch for no date, NULL until the label has been listed in full
    ADD last_run_at timestamptz,  -- of the last run that a tick or Run Now began, and that came to its end
    ADD last_run_ms bigint;

-- A run that a tick or Run Now began may last many polls. Each poll after its first names the run's start.
ALTER TABLE ingestion_runs ADD continues timestamptz;
CREATE INDEX ingestion_runs_continuing ON ingestion_runs (continues) WHERE continues IS NOT NULL;

-- Gmail's ids for imported messages, as Takeout gave them.
CREATE TABLE takeout_ids (
    gmail_id text PRIMARY KEY,
    message_id bigint REFERENCES messages ON DELETE CASCADE,  -- NULL where two messages came with this id
    imported_at timestamptz NOT NULL,  -- the start of its import
    is_reply boolean NOT NULL
);
CREATE INDEX takeout_ids_message ON takeout_ids (message_id);

-- Whether an import's ids are those of a mailbox. Until that is known, their rows of `ledger` have priority 3.
CREATE TABLE takeout_checks (
    mailbox_id integer NOT NULL REFERENCES mailboxes ON DELETE CASCADE,
    imported_at timestamptz NOT NULL,
    fetches_left integer,  -- 0 means trusted, and NULL that a fetch brought another message
    samples text[] NOT NULL DEFAULT '{}',
    PRIMARY KEY (mailbox_id, imported_at)
);
