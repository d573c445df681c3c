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
    if "+" not in (key := identity_key(email)) and "@" in key:
        return key
    local, _, domain = key.rpartition("@")
    return f"{local.partition('+')[0]}@{domain}"


def patterns_for(email: str) -> set[str]:
    """Each pattern that would cover this address: itself, itself without its plus tag, and every domain above it."""
    key = identity_key(email)
    patterns, domain = {key, untagged_key(key) if "+" in key else key}, key.rpartition("@")[2]
    while "." in domain:
        patterns.add(domain)
        domain = domain.partition(".")[2]
    return patterns


def is_own(email: str, own: Collection[str]) -> bool:
    """`own` holds untagged keys and domains."""
    return bool(own) and not patterns_for(email).isdisjoint(own)
