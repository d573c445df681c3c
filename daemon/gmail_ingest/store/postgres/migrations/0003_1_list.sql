-- An organization is shown under the name that its people state, even where too few agree to lend it to colleagues.
ALTER TABLE organizations DROP name, ADD usual_name text;
ALTER TABLE organizations
    ADD name text NOT NULL GENERATED ALWAYS AS (coalesce(team_name, agreed_name, usual_name, domain)) STORED;

-- Of an import's files and options, which tells the same import again from another list that holds the same people.
CREATE TABLE import_digests (
    change_id bigint PRIMARY KEY,
    digest bigint NOT NULL
);

-- An opt-out covers the same mailbox with or without a plus tag.
CREATE INDEX events_opt_outs ON events (regexp_replace(lower(email), '\+.*@', '@')) WHERE type = 'opted_out' AND detail = '';
