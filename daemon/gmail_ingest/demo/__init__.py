"""The daemon against the Gmail stand-in, with invented mail."""
