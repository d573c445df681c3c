-- What the contact webhook has told each receiver. Neither table holds anything of a contact but its id.

CREATE TABLE webhooks (
    id integer PRIMARY KEY,  -- a hash of the URL
    round uuid NOT NULL DEFAULT gen_random_uuid(),  -- A new one sends everything again.
    list_hash integer,  -- of CONTACT_WEBHOOK_LIST
    list_seen boolean NOT NULL DEFAULT false,  -- tells a list that was deleted from a name that was misspelt
    after_time timestamptz NOT NULL DEFAULT 'epoch',  -- the checkpoint in the change feed
    after_id bigint NOT NULL DEFAULT 0,
    rewound_at timestamptz NOT NULL,
    batches bigint NOT NULL DEFAULT 0,  -- The state folder has a copy, which shows a database that went back in time.
    waiting_behind integer NOT NULL DEFAULT 0,  -- events that are due for contacts behind the checkpoint
    delivered_at timestamptz,
    failing_since timestamptz,
    failing_contact_id bigint,
    error text
) WITH (fillfactor = 50);

-- The last event for each contact, written before it is sent.
CREATE TABLE webhook_events (
    webhook_id integer NOT NULL,
    contact_id bigint NOT NULL,
    round uuid,
    event_id text NOT NULL,
    type text NOT NULL,
    version timestamptz,  -- the contact's `updated_at`
    at timestamptz NOT NULL,
    state text NOT NULL CHECK (state IN ('due', 'delivered', 'refused')),
    error text,
    PRIMARY KEY (webhook_id, contact_id)
) WITH (fillfactor = 80);
CREATE INDEX webhook_events_refused ON webhook_events (webhook_id, contact_id) WHERE state = 'refused';

-- Wakes the sender, in whichever process it runs.
CREATE FUNCTION wake_webhook() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_notify('contact_webhook', TG_TABLE_NAME);
    RETURN NULL;
END $$;
CREATE TRIGGER wake_webhook AFTER INSERT OR UPDATE ON profiles EXECUTE FUNCTION wake_webhook();
CREATE TRIGGER wake_webhook AFTER INSERT OR UPDATE ON contact_dates EXECUTE FUNCTION wake_webhook();
CREATE TRIGGER wake_webhook AFTER UPDATE OF joined_into ON organizations EXECUTE FUNCTION wake_webhook();
CREATE TRIGGER wake_webhook AFTER INSERT OR UPDATE OR DELETE ON saved_lists EXECUTE FUNCTION wake_webhook();
