-- One row for each erasure. `erasures` lists the hashes of all their addresses.
CREATE TABLE erased_people (
    digest bigint PRIMARY KEY,  -- of its marks
    marks jsonb NOT NULL,  -- see contacts/erasure_marks.py
    finished boolean NOT NULL  -- Stored mail has been gone through.
);
INSERT INTO erased_people
SELECT address_hash, jsonb_build_object('addresses', ARRAY[address_hash::text]), true FROM erasures;

-- Erasure reads the mail itself.
ALTER TABLE messages DROP named;
