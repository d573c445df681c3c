-- The user `admin` has no row: its token is the setting ADMIN_TOKEN.
CREATE TABLE users (
    key text PRIMARY KEY,  -- the name without case
    name text NOT NULL,
    role text NOT NULL CHECK (role IN ('viewer', 'editor', 'admin')),
    token_hash bytea NOT NULL UNIQUE,  -- SHA-256
    added_at timestamptz NOT NULL,
    added_by text NOT NULL
);
