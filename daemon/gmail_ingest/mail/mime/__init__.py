"""Bytes to headers, parts and text."""
