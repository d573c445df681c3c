-- Each search reads the list of pending entries in full, so it is kept short.
CREATE INDEX messages_words ON messages USING gin (words) WITH (gin_pending_list_limit = 1024);

-- Every three characters of a contact's search text, and in capitals what the filters ask for. Unlike pg_trgm this
-- serves terms of one or two characters, as prefixes, and every script whatever the database's locale.
CREATE OR REPLACE FUNCTION contact_terms(search text, card jsonb) RETURNS tsvector
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 1000 SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN array_to_tsvector(
        ARRAY(SELECT substr(word, place, 3) FROM unnest(string_to_array(search, ' ')) AS word,
                     generate_series(1, length(word)) AS place)
        || ARRAY['KIND ' || (card ->> 'kind'), 'BOUNCED ' || (card ->> 'bounced')]
        || ARRAY(SELECT 'FEED ' || jsonb_array_elements_text(card -> 'feeds'))
    );
END $$;

CREATE INDEX profiles_terms ON profiles USING gin (contact_terms(search, card)) WITH (gin_pending_list_limit = 1024);
CREATE INDEX profiles_active ON profiles (id) WHERE status = 'active';

CREATE INDEX quarantine_reasons ON quarantine (reason_code, message_id);

CREATE INDEX ingestion_runs_eventful ON ingestion_runs (started_at, id)
    WHERE found + processed + failed + skipped > 0 OR trigger <> 'poll' OR status = 'error';

-- A chart of 90 days would add up a million runs, so triggers keep each hour's totals.
DROP TABLE IF EXISTS run_hours;  -- Restoring an older backup migrates a second time.
CREATE TABLE run_hours (
    hour timestamptz NOT NULL,
    mailbox text NOT NULL,  -- '' where the runs have none
    processed bigint NOT NULL,
    failed bigint NOT NULL,
    failed_polls bigint NOT NULL,
    PRIMARY KEY (hour, mailbox)
);

CREATE OR REPLACE FUNCTION total_runs() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    sign integer := TG_ARGV[0];
BEGIN
    IF TG_OP = 'TRUNCATE' THEN
        TRUNCATE run_hours;
        RETURN NULL;
    END IF;
    INSERT INTO run_hours AS totals
    SELECT date_trunc('hour', started_at, 'UTC'), coalesce(mailbox, ''), sign * sum(processed), sign * sum(failed),
           sign * sum(CASE WHEN status = 'error' THEN polls ELSE 0 END)
    FROM changed WHERE processed + failed > 0 OR status = 'error' GROUP BY 1, 2 ORDER BY 1, 2
    ON CONFLICT (hour, mailbox) DO UPDATE
    SET processed = totals.processed + excluded.processed, failed = totals.failed + excluded.failed,
        failed_polls = totals.failed_polls + excluded.failed_polls;
    IF sign < 0 THEN
        DELETE FROM run_hours WHERE (processed, failed, failed_polls) = (0, 0, 0);
    END IF;
    RETURN NULL;
END $$;

CREATE TRIGGER total_inserted AFTER INSERT ON ingestion_runs REFERENCING NEW TABLE AS changed
    EXECUTE FUNCTION total_runs('1');
CREATE TRIGGER total_updated_to AFTER UPDATE ON ingestion_runs REFERENCING NEW TABLE AS changed
    EXECUTE FUNCTION total_runs('1');
CREATE TRIGGER total_updated_from AFTER UPDATE ON ingestion_runs REFERENCING OLD TABLE AS changed
    EXECUTE FUNCTION total_runs('-1');
CREATE TRIGGER total_deleted AFTER DELETE ON ingestion_runs REFERENCING OLD TABLE AS changed
    EXECUTE FUNCTION total_runs('-1');
CREATE TRIGGER total_truncated AFTER TRUNCATE ON ingestion_runs EXECUTE FUNCTION total_runs();

INSERT INTO run_hours
SELECT date_trunc('hour', started_at, 'UTC'), coalesce(mailbox, ''), sum(processed), sum(failed),
       sum(CASE WHEN status = 'error' THEN polls ELSE 0 END)
FROM ingestion_runs WHERE processed + failed > 0 OR status = 'error' GROUP BY 1, 2;
