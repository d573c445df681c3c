"""Brings contacts in from CSV, .xlsx and vCard files. importing.py is the way in."""
