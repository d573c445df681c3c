"""Whether Gmail verified that a message comes from its From address."""

import re

from gmail_ingest.contacts.domains import (
    host_of,
)
from gmail_ingest.mail.mime.reader import Mail

# Gmail repeats the sender's envelope address in comments and quotes. A header counts only if all of it has the
# plain shape below, in which no comment or quoted value can hold a semicolon, and so none can pass for a result.
_RESULT = re.compile(
    r' ?(\w++)=(\w++)(?> \([^()"\\]*+\))?+((?> [\w.]++=(?:"[^\s()"\\]*+"|[^\s()"\\]*+))*+) ?',
)
_IDENTITY = {
    "dkim": re.compile(r' header\.[id]="?([^\s"]+)'),
    "spf": re.compile(r' smtp\.mailfrom="?([^\s"]+)'),
    "dmarc": re.compile(r' header\.from="?([^\s"]+)'),
}
_MAX_HEADER = 8000


def is_authenticated(mail: Mail) -> bool:
    """Only the topmost result counts: any below it came with the message."""
    header = mail.headers.get("authentication-results")
    if len(header) > _MAX_HEADER or len(mail.headers.every("from")) != 1:
        return False
    server, *results = header.lower().removesuffix(";").split(";")
    if server != "mx.google.com":
        return False
    sender = host_of(mail.sender.email)
    is_vouched = False
    for text in results:
        result = _RESULT.fullmatch(text)
        if result is None or result.group(1, 2) == ("dmarc", "fail"):
            return False
        method, verdict, properties = result.groups()
        if verdict == "pass" and method in _IDENTITY and (identity := _IDENTITY[method].search(properties)):
            domain = host_of(identity[1])
            # Strangers may share a parent domain. DMARC knows which do, and names the domain that holds the policy.
            is_vouched |= domain == sender or (method == "dmarc" and sender.endswith(f".{domain}"))
    return is_vouched
