-- Its publication must be summed up afresh, as `addresses.stale` says of an address.
ALTER TABLE publication_keys ADD stale boolean NOT NULL DEFAULT false;

-- An index on the message alone holds its id once for all its claims, in a seventh of the room. Writers take turns,
-- and each withdraws a message's earlier reading before it stores another.
ALTER TABLE claims DROP CONSTRAINT claims_pkey, REPLICA IDENTITY FULL;
CREATE INDEX claims_by_message ON claims (message_id);
