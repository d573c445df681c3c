"""The hashes that erasure keeps. Each fits a bigint. They are stored, so they must never change."""

from _blake2 import blake2b  # hashlib's own, without the 5 MB of OpenSSL that it would cost each parser worker

from gmail_ingest.contacts.identity import identity_key, untagged_key


def text_hash(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(errors="replace"), digest_size=8).digest(), signed=True)


def address_hash(email: str) -> int:
    return text_hash(identity_key(email))


def covering_hashes(email: str) -> set[int]:
    """An erased address covers its plus tags."""
    return {address_hash(email), text_hash(untagged_key(email))} if "+" in email else {address_hash(email)}
