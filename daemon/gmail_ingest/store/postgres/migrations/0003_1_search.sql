-- All that the list filters and sorts by, for each active contact. It is a quarter of the size of `profiles`, so that
-- even a filter which no index serves is quick. See contacts/search_keys.py for the lines of `search`.
CREATE TABLE contact_index (
    contact_id bigint NOT NULL,
    added_at timestamptz NOT NULL,  -- `created_at` and `updated_at` of `profiles`
    changed_at timestamptz NOT NULL,
    letters integer NOT NULL,  -- a bit for each of a to z in `search`
    is_person boolean NOT NULL,
    has_phone boolean NOT NULL,
    is_bounced boolean NOT NULL,
    is_not_mailed boolean NOT NULL,
    in_rep boolean NOT NULL,
    in_newsletter boolean NOT NULL,
    first_seen timestamptz,
    last_seen timestamptz,
    new_since timestamptz,  -- NULL if it was on an imported list, and so never new to the team
    tag_keys text[] COLLATE "C",  -- NULL for none
    search text COLLATE "C" NOT NULL
);
INSERT INTO contact_index
SELECT id, created_at, updated_at,
       (SELECT sum(sign(strpos(search, chr(97 + n)))::integer << n) FROM generate_series(0, 25) AS n),
       card ->> 'kind' = 'person', card -> 'phones' <> '[]', card -> 'bounced' = 'true',
       card -> 'doNotMail' = 'true', card -> 'feeds' ? 'rep', card -> 'feeds' ? 'newsletter',
       first_seen, last_seen, new_since, nullif(string_to_array(split_part(search, E'\n', 4), E'\t'), '{}'), search
FROM profiles LEFT JOIN contact_dates ON contact_id = id WHERE status = 'active' ORDER BY id;

CREATE OR REPLACE VIEW contacts AS
SELECT
    id,
    card ->> 'email' AS email,
    card ->> 'kind' AS kind,
    card ->> 'name' AS name,
    card ->> 'organization' AS organization,
    card ->> 'title' AS title,
    ARRAY(SELECT jsonb_array_elements_text(card -> 'phones')) AS phones,
    ARRAY(SELECT jsonb_array_elements_text(card -> 'faxes')) AS faxes,
    card ->> 'address' AS address,
    card ->> 'website' AS website,
    ARRAY(SELECT jsonb_array_elements_text(card -> 'socials')) AS socials,
    ARRAY(SELECT jsonb_array_elements_text(card -> 'emails')) AS emails,
    ARRAY(SELECT jsonb_array_elements_text(card -> 'feeds')) AS feeds,
    (card -> 'bounced')::boolean AS bounced,
    created_at,
    updated_at,
    card ->> 'domain' AS domain,
    ARRAY(SELECT jsonb_array_elements_text(card -> 'tags')) AS tags,
    (card -> 'doNotMail')::boolean AS do_not_mail,
    first_seen,
    last_seen
FROM profiles LEFT JOIN contact_index ON contact_id = id
WHERE status = 'active';

DROP TABLE contact_dates;
DROP INDEX profiles_active, profiles_created, profiles_not_mailed;
ALTER TABLE profiles DROP search;
DROP FUNCTION contact_terms;

-- Every three bytes of the text, each as a number, which is indexed in half the time of a word. Unlike pg_trgm this
-- serves every script, whatever the database's locale.
CREATE FUNCTION trigrams_of(search text) RETURNS integer[]
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 1000 SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    bits varbit := ('x' || encode(convert_to(search || E'\n', 'UTF8'), 'hex'))::varbit;
BEGIN
    RETURN ARRAY(SELECT substring(bits FROM generate_series(1, length(bits) - 23, 8) FOR 24)::bit(24)::integer);
END $$;

ALTER TABLE contact_index ADD PRIMARY KEY (contact_id);
CREATE INDEX contact_index_trigrams ON contact_index USING gin (trigrams_of(search));
CREATE INDEX contact_index_name ON contact_index (left(split_part(search, E'\n', 1), 40), contact_id);
CREATE INDEX contact_index_organization ON contact_index
    (coalesce(nullif(left(split_part(search, E'\n', 2), 40), ''), chr(1114111)), contact_id);
CREATE INDEX contact_index_first ON contact_index (coalesce(first_seen, 'epoch'), contact_id);
CREATE INDEX contact_index_last ON contact_index (coalesce(last_seen, 'epoch'), contact_id);
CREATE INDEX contact_index_changed ON contact_index (changed_at, contact_id);
CREATE INDEX contact_index_new ON contact_index (new_since, contact_id) WHERE new_since IS NOT NULL;
CREATE TRIGGER wake_webhook AFTER INSERT OR UPDATE ON contact_index EXECUTE FUNCTION wake_webhook();

DO $$ BEGIN
    IF EXISTS (SELECT FROM contact_index) THEN
        ANALYZE contact_index;
    END IF;
END $$;
