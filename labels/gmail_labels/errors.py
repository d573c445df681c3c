"""What can go wrong with Gmail, sorted by remedy."""


class GmailError(Exception):
    """Its text is one sentence with the cause and the remedy, and never holds a secret."""


class Transient(GmailError):
    """Passes by itself: try again later."""


class Throttled(Transient):
    """The whole account is over a limit, so no message is to blame."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class NeedsOperator(GmailError):
    """Lasts until somebody mends it; `code` is a stable name for the cause."""

    def __init__(self, message: str, code: str) -> None:
        super().__init__(message)
        self.code = code


class NotFound(GmailError):
    """The message is no longer in the mailbox."""


class HistoryExpired(GmailError):
    """Gmail has forgotten the cursor: take a new one, then list the labels in full."""


class Rejected(GmailError):
    """Gmail refused this one request."""
