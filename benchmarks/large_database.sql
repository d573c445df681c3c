-- 250,000 contacts, 1,000,000 messages over six years and 90 days of polls, made without parsing any mail.
-- The tables `given`, `family` and `vocabulary` hold the words; low numbers are drawn far more often than high ones.
SET synchronous_commit = off;
SET work_mem = '128MB';
SET maintenance_work_mem = '512MB';
SELECT setseed(0.5);

CREATE FUNCTION pg_temp.skewed(most integer) RETURNS integer LANGUAGE sql AS 'SELECT floor(most * random() ^ 3)::integer';
CREATE TEMPORARY TABLE late_indexes AS
SELECT indexname, indexdef FROM pg_indexes
WHERE tablename IN ('messages', 'profiles', 'contact_index', 'claims', 'ledger') AND indexdef NOT LIKE '%UNIQUE%';
DO $$ BEGIN EXECUTE (SELECT 'DROP INDEX ' || string_agg(indexname, ', ') FROM late_indexes); END $$;
SET session_replication_role = replica;  -- No foreign key is checked, and no trigger runs.

-- The largest of 20,000 employers has 9,000 people. One contact in five came from a spreadsheet and never wrote.
CREATE TEMPORARY TABLE people AS
SELECT drawn.id, given.word || ' ' || family.word AS name, given.folded || ' ' || family.folded AS folded, employer,
       initcap(firm.word) || ' ' || trade AS organization, firm.word || '.example' AS domain, title,
       CASE WHEN drawn.id % 7 > 1 THEN ARRAY['+1' || phone] ELSE '{}' END AS phones,
       given.ascii || '.' || family.ascii || drawn.id || '@' || firm.word || '.example' AS email,
       CASE WHEN drawn.id % 3 = 0 THEN 'newsletter' ELSE 'rep' END AS feed,
       CASE WHEN drawn.id % 20 = 0 THEN 'organization' ELSE 'person' END AS kind,
       drawn.id % 5 = 4 AS imported, drawn.id % 50 = 5 AS bounced, drawn.id % 100 = 8 AS opted_out,
       array_remove(ARRAY[CASE WHEN drawn.id % 9 = 4 THEN 'press' END, CASE WHEN drawn.id % 400 = 11 THEN 'vip' END], NULL) AS tags,
       now() - (250000 - drawn.id) * interval '756 seconds' AS created
FROM (
    SELECT id, pg_temp.skewed(600) AS first, pg_temp.skewed(20000) AS last, 30 + pg_temp.skewed(20000) AS employer,
           (ARRAY['Press Secretary', 'Director', 'Policy Advisor', 'Editor', 'Organizer', 'Communications Director'])
               [1 + floor(random() * 6)] AS title,
           (201 + floor(random() * 780)) || '55501' || lpad((id % 100)::text, 2, '0') AS phone
    FROM generate_series(1, 250000) AS id
) AS drawn
JOIN given ON given.id = first JOIN family ON family.id = last JOIN vocabulary AS firm ON firm.id = employer,
LATERAL (SELECT (ARRAY['Council', 'Institute', 'Media', 'Alliance', 'Union', 'Partners'])[1 + employer % 6]) AS kind (trade);
ANALYZE people;

-- Contact 1 sent 100,000 of them. Contact 2 sent 20,000, all in the first year. 2,000 publications sent 200,000.
-- The others write mostly soon after they were first seen.
INSERT INTO messages (id, fingerprint, state, sources, imported, received_at, stored_at, size, sender, sender_name,
                      subject, publication, words)
SELECT mail.id, decode(md5(mail.id::text), 'hex'), CASE WHEN mail.id % 200 = 7 THEN 'quarantined' ELSE 'processed' END,
       ARRAY[feed], false, received, received, 30000, email, name, subject,
       CASE WHEN sender % 60 = 0 AND sender <= 120000 THEN email END,
       (folded || ' ' || translate(email, '.@', '  ') || ' ' || subject)::tsvector
FROM (
    SELECT id, now() - (1000000 - id) * interval '189 seconds' AS received,
           CASE WHEN id % 10 = 0 THEN 1 WHEN id < 200000 AND id % 10 = 1 THEN 2
                WHEN id % 10 IN (2, 6) THEN 60 * (1 + publisher)
                ELSE greatest(3, writer - (writer % 5 = 4)::integer) END AS sender,
           concat_ws(' ', list[1 + pg_temp.skewed(12)], list[1 + pg_temp.skewed(40)], one.word, two.word, three.word) AS subject
    FROM (
        SELECT id AS number, pg_temp.skewed(30000) AS a, pg_temp.skewed(30000) AS b, pg_temp.skewed(30000) AS c,
               pg_temp.skewed(2000) AS publisher, id / 4 - floor(id / 4 * random() ^ 6)::integer AS writer
        FROM generate_series(1, 1000000) AS id
    ) AS drawn
    JOIN (SELECT id AS a, word FROM vocabulary) AS one USING (a)
    JOIN (SELECT id AS b, word FROM vocabulary) AS two USING (b)
    JOIN (SELECT id AS c, word FROM vocabulary) AS three USING (c),
    LATERAL (SELECT number AS id) AS numbered,
    (SELECT array_agg(word ORDER BY id) AS list FROM vocabulary WHERE id < 40) AS commonest
) AS mail JOIN people ON people.id = sender ORDER BY mail.id;

INSERT INTO claims
SELECT messages.id, people.id, sources[1], received_at, people.id FROM messages JOIN people ON email = sender ORDER BY 1;

CREATE TEMPORARY TABLE known AS
SELECT people.*, first_seen, last_seen, coalesce(last_message, 0) AS last_message, coalesce(messages, 1) AS messages,
       coalesce(last_seen, created) AS latest
FROM people LEFT JOIN (
    SELECT address_id AS id, min(received_at) AS first_seen, max(received_at) AS last_seen,
           max(message_id) AS last_message, count(*) AS messages
    FROM claims GROUP BY address_id
) AS seen USING (id) ORDER BY id;
ANALYZE known;

WITH said AS (
    SELECT id, jsonb_agg(claim) AS claims, jsonb_agg(claim || jsonb_build_array(moment, last_message, '', '', moment, messages)) AS evidence
    FROM known, LATERAL (SELECT (extract(epoch FROM latest) * 1e6)::bigint) AS at (moment),
         unnest(ARRAY['email', 'kind', 'name', 'organization', 'title', 'phone', 'bounced', 'opted_out'],
                ARRAY[email, kind, known.name, organization, title, phones[1], CASE WHEN bounced THEN '5.1.1' END,
                      CASE WHEN opted_out THEN 'yes' END]) AS pair (field, value),
         jsonb_build_array(field, value, CASE WHEN field = 'phone' THEN 'work' ELSE '' END, 3, 3, 'signature', value) AS claim
    WHERE value IS NOT NULL GROUP BY id
), stated AS (INSERT INTO statements SELECT id, id, claims FROM said)
INSERT INTO addresses (id, key, contact_id, own_contact_id, evidence, feeds, first_seen, last_seen)
SELECT id, email, id, id, evidence, CASE WHEN imported THEN '{}' ELSE ARRAY[feed] END, first_seen, last_seen
FROM known JOIN said USING (id) ORDER BY id;

-- One import, one change that tagged thousands, and a note on one contact in fifty.
INSERT INTO changes (kind, summary, author, at)
VALUES ('import', 'members.csv', 'ana', now() - interval '7 years'), ('edit', 'tagged', 'ana', now() - interval '3 days');
INSERT INTO changes (id, kind, summary, author, at) SELECT id, 'edit', '', 'ben', created FROM known WHERE id % 50 = 17;
INSERT INTO entries (change_id, address_id, typed)
SELECT 1, id, jsonb_build_array(ARRAY['email', 'import', email]) FROM known WHERE imported
UNION ALL SELECT 2, id, jsonb_build_array(ARRAY['email', 'set', email], ARRAY['tag', 'add', tag]) FROM known, unnest(tags) AS tag
UNION ALL SELECT id, id, jsonb_build_array(ARRAY['email', 'set', email], ARRAY['note', 'set', 'Prefers a call.'])
FROM known WHERE id % 50 = 17;

INSERT INTO profiles (id, status, card, name_key, created_at, updated_at)
SELECT id, 'active', jsonb_build_object(
    'email', email, 'kind', kind, 'name', name, 'organization', organization, 'title', title, 'phones', phones,
    'phoneTypes', jsonb_object(phones, array_fill('work'::text, ARRAY[cardinality(phones)])),
    'faxes', '[]'::jsonb, 'address', NULL, 'website', NULL, 'socials', '[]'::jsonb, 'emails', ARRAY[email],
    'feeds', CASE WHEN imported THEN '{}' ELSE ARRAY[feed] END, 'bounced', bounced, 'domain', domain, 'tags', tags,
    'note', CASE WHEN id % 50 = 17 THEN 'Prefers a call.' END, 'doNotMail', opted_out,
    'doNotMailReason', CASE WHEN opted_out THEN 'opted_out' END, 'phoneExtensions', '{}'::jsonb,
    'organizationLearnt', false, 'details', '[]'::jsonb
), folded, created, CASE WHEN id % 4 = 0 THEN greatest(created, latest) ELSE created END
FROM known ORDER BY id;
INSERT INTO contact_index
SELECT id, created_at, updated_at,
       (SELECT sum(sign(strpos(search, chr(97 + n)))::integer << n) FROM generate_series(0, 25) AS n),
       kind = 'person', phones <> '{}', bounced, opted_out, feed = 'rep' AND NOT imported,
       feed = 'newsletter' AND NOT imported, first_seen, last_seen, first_seen, nullif(tags, '{}'), search
FROM known JOIN profiles USING (id),
     concat_ws(E'\n', folded, lower(organization), lower(title), array_to_string(tags, E'\t'), email, coalesce(phones[1], '')) AS search
ORDER BY id;

INSERT INTO organizations (id, domain, agreed_name, contacts, search)
SELECT employer, domain, organization, count(*), lower(organization) || E'\n' || domain FROM known GROUP BY 1, 2, 3;
INSERT INTO memberships SELECT id, employer, organization FROM known;
INSERT INTO employer_names SELECT id, agreed_name, contacts FROM organizations;

INSERT INTO events
SELECT id, id, type, latest, email, detail, 'Seeded.', last_message, NULL, name, email || E'\n' || folded, true
FROM known, LATERAL (
    VALUES ('bounced', '5.1.1', bounced), ('opted_out', '', opted_out), ('moved', 'Acme → ' || organization, id % 30 = 7)
) AS event (type, detail, happened) WHERE happened AND NOT imported;

INSERT INTO publications (id, identity, name, issues, first_issue_at, last_issue_at, usual_interval, silent_after,
                          domain, search)
SELECT id, email, name, messages, first_seen, last_seen, usual, last_seen + greatest(3 * usual, interval '7 days'),
       domain, folded || E'\n' || email
FROM known, LATERAL (SELECT (last_seen - first_seen) / messages) AS rhythm (usual)
WHERE id % 60 = 0 AND id <= 120000 AND last_seen IS NOT NULL;
INSERT INTO publication_keys SELECT identity, id FROM publications;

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

SELECT setval('messages_id_seq', 1000000), setval('addresses_id_seq', 250000), setval('profiles_id_seq', 250000),
       setval('changes_id_seq', 250000), setval('organizations_id_seq', 250000), setval('publications_id_seq', 250000);
DO $$ BEGIN EXECUTE (SELECT string_agg(indexdef, '; ') FROM late_indexes); END $$;
