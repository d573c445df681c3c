-- For the home page, and the lists of organizations and publications.

CREATE INDEX events_news ON events (type, at, address_id) WHERE is_news;
CREATE INDEX contact_dates_new ON contact_dates (new_since, contact_id) WHERE new_since IS NOT NULL;

CREATE INDEX organizations_by_size ON organizations ((-contacts), id) WHERE contacts > 0;
CREATE INDEX organizations_by_name ON organizations (left(search, 40), id) WHERE contacts > 0;

CREATE INDEX publications_by_domain ON publications (domain);
CREATE INDEX ingestion_runs_of_newsletters ON ingestion_runs (mailbox, started_at) INCLUDE (backlog)
    WHERE source_id = 'newsletter' AND status = 'success';
