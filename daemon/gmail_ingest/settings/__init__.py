"""Settings: what they are, how their values are typed, and where they come from."""
