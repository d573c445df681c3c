"""What every other package may use: the clock, errors and text."""
