"""The poll cycle: discovery, pacing, fetching, pause and retry."""
