"""Every address that a message names. Erasure depends on it, so one too many is better than one too few."""

import re

from gmail_ingest.mail.limits import MAX_TEXT_CHARACTERS
from gmail_ingest.mail.mime.addresses import distinct_addresses, unspell
from gmail_ingest.mail.mime.charsets import decode
from gmail_ingest.mail.mime.headers import encoded_runs
from gmail_ingest.mail.mime.reader import Mail

_URL_PREFIX = re.compile(r"^.*(?:=|%[0-9a-f]{2})(?=[^@]+@)")  # ?to=kim@acme.example
_AUTHOR_HEADERS = ("reply-to", "x-original-from", "x-original-sender")  # Their addresses may be in any script.


def named_addresses(mail: Mail, *, in_attachments: bool = True) -> set[str]:
    """Attachments matter only where their bytes are kept."""
    named: set[str] = set()
    texts = []
    messages = [mail]
    while messages:
        message = messages.pop()
        messages += message.attached
        named.add(message.sender.email)
        named.update(mailbox.email for header in _AUTHOR_HEADERS for mailbox in message.mailboxes(header))
        texts.append(message.unspelled_text)  # Tags and entities may split an address in the source.
    for part in mail.root.walk(into_messages=True):
        if b"@" in part.headers.block or b"=?" in part.headers.block:
            block = decode(part.headers.block)
            texts += [block, *encoded_runs(block)]
        if not (in_attachments or part.is_read):
            continue
        if part.content_type in ("text/vcard", "text/calendar"):
            texts.append(part.text.replace("\r", "").replace("\n ", "").replace("\n\t", ""))
        elif part.content_type == "text/html":
            texts.append(part.text)
        elif part.is_text and not (part is mail.root and len(part.text) < MAX_TEXT_CHARACTERS and mail.text):
            texts.append(unspell(part.text))
    if mail.damage:
        texts.append(unspell(decode(mail.root.raw)))
    for text in texts:
        if "%" in text:
            text = text.replace("%40", "@")
        if "@" in text:
            named |= distinct_addresses(text)
    return named | {_URL_PREFIX.sub("", email, 1) for email in named if "=" in email or "%" in email}
