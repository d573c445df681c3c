"""Run history, and the figures behind the health signals."""
