"""Signals, monitors and notifications."""
