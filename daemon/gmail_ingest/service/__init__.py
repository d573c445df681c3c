"""The daemon from start to stop: systemd, logs and housekeeping."""
