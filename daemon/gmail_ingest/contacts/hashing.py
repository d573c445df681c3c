"""All that is kept of an erased address. Apart from identity.py, because hashlib costs each parser worker 5 MB."""

from collections.abc import Iterable
from hashlib import blake2b

from gmail_ingest.contacts.identity import identity_key


def address_hash(email: str) -> int:
    """It fits a bigint. Stored, so it must never change."""
    return int.from_bytes(blake2b(identity_key(email).encode(errors="replace"), digest_size=8).digest(), signed=True)


def address_hashes(emails: Iterable[str]) -> set[int]:
    return set(map(address_hash, emails))
