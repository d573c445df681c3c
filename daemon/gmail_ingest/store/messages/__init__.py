"""Stored mail and dead letters."""
