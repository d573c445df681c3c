"""A message to claims. No I/O."""
