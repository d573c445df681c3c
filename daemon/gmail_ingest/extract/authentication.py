"""Whether Gmail verified that a message comes from its From address."""

import re

from gmail_ingest.extract.mailboxes import domain_of
from gmail_ingest.mail.reader import Mail

# The sender chooses what stands in quotes and comments, so neither may pass for a result.
_QUOTED = re.compile(r'"(?:[^"\\]|\\.)*+"?')
_COMMENT = re.compile(r"\([^()]*+\)")
_PASS = re.compile(r"\s*(dkim|spf|dmarc)=pass\s")
_IDENTITY = {
    "dkim": re.compile(r"\sheader\.[id]=(\S+)"),
    "spf": re.compile(r"\ssmtp\.mailfrom=(\S+)"),
    "dmarc": re.compile(r"\sheader\.from=(\S+)"),
}


def is_authenticated(mail: Mail) -> bool:
    """Only the topmost result counts: any below it came with the message."""
    header = mail.headers.get("authentication-results")[:8000].lower()
    if not header.startswith("mx.google.com;") or len(mail.headers.every("from")) != 1:
        return False
    results = _COMMENT.sub(" ", _QUOTED.sub(_keep_domain, header))
    if "dmarc=fail" in results:
        return False
    sender = domain_of(mail.sender.email)
    for result in results.split(";")[1:]:
        if (passed := _PASS.match(result)) and (identity := _IDENTITY[passed[1]].search(result)):
            domain = domain_of(identity[1])
            if "." in domain and (f".{sender}".endswith(f".{domain}") or domain.endswith(f".{sender}")):
                return True
    return False


def _keep_domain(quoted: re.Match[str]) -> str:
    """Gmail quotes a whole envelope address that holds an equals sign."""
    address = re.fullmatch(r'"[\w.+=-]*(@[\w.-]+)"', quoted[0])
    return address[1] if address else ""
