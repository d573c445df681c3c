"""The contact webhook: each change of the feed, signed and posted to one receiver."""
