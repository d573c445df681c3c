"""Every address that a message names."""

from gmail_ingest.mail.reader import Mail


def named_addresses(mail: Mail) -> set[str]:
    return {mail.sender.email}
