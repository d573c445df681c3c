-- 250,000 contacts, 1,000,000 messages over six years and 90 days of polls, made without parsing any mail.
-- The tables `given`, `family` and `vocabulary` hold the words; low numbers are drawn far more often than high ones.
SET synchronous_commit = off;
SET work_mem = '128MB';
SET maintenance_work_mem = '512MB';
SELECT setseed(0.5);

CREATE FUNCTION pg_temp.skewed(most integer) RETURNS integer LANGUAGE sql AS 'SELECT floor(most * random() ^ 3)::integer';
CREATE TEMPORARY TABLE late_indexes AS
SELECT indexname, indexdef FROM pg_indexes
WHERE tablename IN ('messages', 'profiles', 'claims', 'ledger') AND indexdef NOT LIKE '%UNIQUE%';
DO $$ BEGIN EXECUTE (SELECT 'DROP INDEX ' || string_agg(indexname, ', ') FROM late_indexes); END $$;
SET session_replication_role = replica;  -- No foreign key is checked, and no trigger runs.

CREATE TEMPORARY TABLE people AS
SELECT drawn.id, given.word || ' ' || family.word AS name, given.folded || ' ' || family.folded AS folded,
       initcap(firm.word) || ' ' || trade AS organization, title, '+1' || phone AS phone,
       given.ascii || '.' || family.ascii || drawn.id % 997 || '@' || firm.word || drawn.id / 997 || '.example' AS email,
       CASE WHEN drawn.id % 3 = 0 THEN 'newsletter' ELSE 'rep' END AS feed
FROM (
    SELECT id, pg_temp.skewed(600) AS first, pg_temp.skewed(20000) AS last, 30 + pg_temp.skewed(20000) AS employer,
           (ARRAY['Council', 'Institute', 'Media', 'Alliance', 'Union', 'Partners'])[1 + id % 6] AS trade,
           (ARRAY['Press Secretary', 'Director', 'Policy Advisor', 'Editor', 'Organizer'])[1 + id % 5] AS title,
           (201 + floor(random() * 780)) || '55501' || lpad((id % 100)::text, 2, '0') AS phone
    FROM generate_series(1, 250000) AS id
) AS drawn
JOIN given ON given.id = first JOIN family ON family.id = last JOIN vocabulary AS firm ON firm.id = employer;
ANALYZE people;

INSERT INTO addresses (id, key, evidence, feeds, first_seen, last_seen)
SELECT id, email, (
    SELECT jsonb_agg(jsonb_build_array(field, value, '', 3, 2, 'signature', value, 1700000000000000, id))
    FROM unnest(ARRAY['email', 'name', 'organization', 'title', 'phone'], ARRAY[email, name, organization, title, phone])
        AS claim (field, value)
), ARRAY[feed], now() - interval '6 years', now() FROM people ORDER BY id;

INSERT INTO profiles
SELECT id, 'active', NULL, jsonb_build_object(
    'email', email, 'kind', CASE WHEN id % 20 = 0 THEN 'organization' ELSE 'person' END, 'name', name,
    'organization', organization, 'title', title, 'phones', ARRAY[phone], 'phoneTypes', jsonb_build_object(phone, 'work'),
    'faxes', '[]'::jsonb, 'address', NULL, 'website', NULL, 'socials', '[]'::jsonb, 'emails', ARRAY[email],
    'feeds', ARRAY[feed], 'bounced', id % 500 = 0
), concat_ws(' ', folded, lower(organization), lower(title), email, phone), folded, changed, changed
FROM people, LATERAL (SELECT now() - (250000 - id) / 50 * interval '10 hours' AS changed) AS batch ORDER BY id;

-- Contact 1 sent 100,000 of them. Contact 2 sent 20,000, all in the first year.
INSERT INTO messages
SELECT mail.id, decode(md5(mail.id::text), 'hex'), CASE WHEN mail.id % 200 = 7 THEN 'quarantined' ELSE 'processed' END,
       ARRAY[feed], false, received, received, 30000, email, name, subject, NULL,
       (folded || ' ' || translate(email, '.@', '  ') || ' ' || subject)::tsvector, ARRAY[sender::bigint]
FROM (
    SELECT id, now() - (1000000 - id) * interval '189 seconds' AS received,
           CASE WHEN id % 10 = 0 THEN 1 WHEN id < 200000 AND id % 10 = 1 THEN 2
                ELSE 3 + floor(random() * 249998)::integer END AS sender,
           concat_ws(' ', list[1 + pg_temp.skewed(12)], list[1 + pg_temp.skewed(40)], one.word, two.word, three.word) AS subject
    FROM (
        SELECT id AS number, pg_temp.skewed(30000) AS a, pg_temp.skewed(30000) AS b, pg_temp.skewed(30000) AS c
        FROM generate_series(1, 1000000) AS id
    ) AS drawn
    JOIN (SELECT id AS a, word FROM vocabulary) AS one USING (a)
    JOIN (SELECT id AS b, word FROM vocabulary) AS two USING (b)
    JOIN (SELECT id AS c, word FROM vocabulary) AS three USING (c),
    LATERAL (SELECT number AS id) AS numbered,
    (SELECT array_agg(word ORDER BY id) AS list FROM vocabulary WHERE id < 40) AS commonest
) AS mail JOIN people ON people.id = sender ORDER BY mail.id;

INSERT INTO claims
SELECT id, named[1], sources[1], received_at, ('[["email", "' || sender || '", "", 3, 2, "From header", ""]]')::jsonb
FROM messages;

INSERT INTO quarantine
SELECT id, sources[1], (ARRAY['no_sender', 'unreadable_body', 'fetch_failed'])[1 + id % 3], 'Seeded.', 1,
       convert_to(repeat(subject || E'\n', 40), 'UTF8'), received_at, received_at
FROM messages WHERE state = 'quarantined';

INSERT INTO ledger (mailbox_id, gmail_id, source_id, state, priority, discovered_at, due_at, settled_at, message_id)
SELECT mailboxes.id, to_hex(messages.id + (1::bigint << 60)), sources[1], state, 0, received_at, received_at,
       received_at + interval '4 seconds', messages.id
FROM messages, mailboxes;
INSERT INTO ledger_counts AS counts SELECT mailbox_id, source_id, state, count(*) FROM ledger GROUP BY 1, 2, 3
ON CONFLICT (mailbox_id, source_id, state) DO UPDATE SET messages = excluded.messages;
SET session_replication_role = origin;

-- A poll of each feed every 15 s. The daemon's own housekeeping then rolls the old ones up.
INSERT INTO ingestion_runs (mailbox, source_id, trigger, status, started_at, duration_ms, found, processed, failed,
                            quarantined, skipped, added, duplicates, backlog, fetched_bytes)
SELECT address, feed, 'poll', 'success', now() - ago * interval '15 seconds', 300, mail, mail, 0, 0, 0, 0, mail, 0, 0
FROM mailboxes, (
    SELECT ago, feed, CASE WHEN random() < 0.04 THEN 1 ELSE 0 END AS mail
    FROM generate_series(90 * 5760, 1, -1) AS ago, unnest(ARRAY['rep', 'newsletter']) AS feed
) AS polls;

SELECT setval('messages_id_seq', 1000000), setval('addresses_id_seq', 250000);
DO $$ BEGIN EXECUTE (SELECT string_agg(indexdef, '; ') FROM late_indexes); END $$;
