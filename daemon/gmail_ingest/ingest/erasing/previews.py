"""What cannot be undone is shown first, and done only if it is still as it was shown."""

import hashlib

from gmail_ingest.base.errors import Conflict


class PreviewOutdated(Conflict):
    def __init__(self) -> None:
        super().__init__("What would go has changed since it was shown, so nothing was removed; look at it again.")


def token_of(*shown: object) -> str:
    return hashlib.sha256(repr(shown).encode()).hexdigest()[:24]
