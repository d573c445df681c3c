"""Reads and extracts in worker processes, so that no message can kill, hang or slow its caller."""
