-- Its publication must be summed up afresh, as `addresses.stale` says of an address.
ALTER TABLE publication_keys ADD stale boolean NOT NULL DEFAULT false;
