"""Addresses in Gmail's web interface. Naming the mailbox picks the account in a browser that has several."""

from urllib.parse import quote, quote_plus


def gmail_message_url(mailbox: str | None, gmail_id: str) -> str:
    return f"{_account(mailbox)}#all/{quote(gmail_id, safe='')}"


def gmail_search_url(mailbox: str | None, search: str) -> str:
    return f"{_account(mailbox)}#search/{quote_plus(search)}"


def _account(mailbox: str | None) -> str:
    return "https://mail.google.com/mail/" + (f"?authuser={quote(mailbox, safe='')}" if mailbox else "")
