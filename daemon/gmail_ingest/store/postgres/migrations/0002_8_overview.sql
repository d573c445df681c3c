-- For the home page, and the lists of organizations and publications.

-- Until each contact has been derived afresh, the list of addresses not to mail must not lack a bounce.
INSERT INTO events (address_id, contact_id, type, at, email, detail, line, message_id, search, is_news)
SELECT id, contact_id, 'bounced', 'epoch'::timestamptz + moment * interval '1 microsecond', key, claim ->> 1,
       claim ->> 6, (claim ->> 8)::bigint, key, false
FROM addresses, LATERAL (
    SELECT claim, (claim ->> 7)::bigint AS moment FROM jsonb_array_elements(evidence) AS claim
    WHERE claim ->> 0 = 'bounced' ORDER BY 2 DESC LIMIT 1
) AS bounce
WHERE evidence @> '[["bounced"]]' AND NOT EXISTS (  -- Its owner has written since.
    SELECT FROM jsonb_array_elements(evidence) AS own
    WHERE own ->> 0 = 'email' AND own ->> 3 IN ('2', '3') AND (own ->> 7)::bigint > moment
);

CREATE INDEX events_news ON events (type, at, address_id) WHERE is_news;
CREATE INDEX contact_dates_new ON contact_dates (new_since, contact_id) WHERE new_since IS NOT NULL;

CREATE INDEX organizations_by_size ON organizations ((-contacts), id) WHERE contacts > 0;
CREATE INDEX organizations_by_name ON organizations (left(search, 40), id) WHERE contacts > 0;

CREATE INDEX publications_by_domain ON publications (domain);
CREATE INDEX ingestion_runs_of_newsletters ON ingestion_runs (mailbox, started_at) INCLUDE (backlog)
    WHERE source_id = 'newsletter' AND status = 'success';
