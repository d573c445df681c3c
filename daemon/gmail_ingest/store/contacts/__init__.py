"""Claims, entries and the contacts that they give."""
