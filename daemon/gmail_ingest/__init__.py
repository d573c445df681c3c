"""Turns two Gmail labels into a contact list in PostgreSQL."""
