"""Read-only CardDAV (RFC 6352): a book of everyone, and one for each saved list."""
