"""When two spellings are one address."""

from collections.abc import Collection

_GMAIL_DOMAINS = ("gmail.com", "googlemail.com")


def identity_key(email: str) -> str:
    """Case never matters. Dots and plus tags fold for Gmail alone: elsewhere they may be different people."""
    address = email.strip().lower()
    local, _, domain = address.rpartition("@")
    if domain in _GMAIL_DOMAINS:
        return local.partition("+")[0].replace(".", "") + "@gmail.com"
    return address


def untagged_key(email: str) -> str:
    """The key without its plus tag, for recognising one's own address at any provider."""
    local, _, domain = identity_key(email).rpartition("@")
    return f"{local.partition('+')[0]}@{domain}"


def is_own(email: str, own: Collection[str]) -> bool:
    """`own` holds untagged keys and domains. A domain covers its subdomains."""
    if not own:
        return False
    labels = email.lower().rpartition("@")[2].split(".")
    return untagged_key(email) in own or any(".".join(labels[start:]) in own for start in range(len(labels)))
