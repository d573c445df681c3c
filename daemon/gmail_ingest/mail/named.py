"""Every address that a message names. Erasure depends on it, so one too many is better than one too few."""

from gmail_ingest.mail.addresses import find_addresses, parse_mailboxes, unspell
from gmail_ingest.mail.charsets import decode
from gmail_ingest.mail.headers import decode_words
from gmail_ingest.mail.reader import Mail


def named_addresses(mail: Mail) -> set[str]:
    named: set[str] = set()
    texts = []
    messages = [mail]
    while messages:
        message = messages.pop()
        messages += message.attached
        named.add(message.sender.email)
        named.update(mailbox.email for mailbox in parse_mailboxes(message.headers.get("reply-to")))
        texts.append(message.unspelled_text)  # Tags and entities may split an address in the source.
    for part in mail.root.walk(into_messages=True):
        if b"@" in part.headers.block or b"=?" in part.headers.block:
            texts.append(decode_words(decode(part.headers.block)))
        if part.content_type in ("text/vcard", "text/calendar"):
            texts.append(part.text.replace("\r", "").replace("\n ", "").replace("\n\t", ""))
        elif part.is_text:
            texts.append(part.text)
    if mail.damage:
        texts.append(unspell(decode(mail.root.raw)))
    for text in texts:
        for email, _, _ in find_addresses(text.replace("%40", "@")):
            named.add(email)
            named.add(email.rpartition("=")[2] if "=" in email else email.rpartition("%20")[2])  # inside a URL
    return named
