"""Readers of single values: names, titles, phones, places and links."""
