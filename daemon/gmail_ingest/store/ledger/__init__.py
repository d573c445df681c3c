"""Mailboxes, and the account of every labelled message."""
