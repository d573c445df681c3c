"""Bytes to headers and text lines, and the files that hold mail. No database, no network."""
