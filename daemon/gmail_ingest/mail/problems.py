"""Why a message is quarantined."""

from enum import StrEnum


class Reason(StrEnum):
    NO_SENDER = "no_sender"
    TOO_LARGE = "too_large"
    HEADERS_TOO_LARGE = "headers_too_large"
    TOO_MANY_PARTS = "too_many_parts"
    TOO_DEEPLY_NESTED = "too_deeply_nested"
    TOO_MANY_CONTACTS = "too_many_contacts"
    UNREADABLE_BODY = "unreadable_body"
    EXTRACTOR_ERROR = "extractor_error"
    PARSER_CRASHED = "parser_crashed"
    PARSER_TIMEOUT = "parser_timeout"
    REFUSED_BY_DATABASE = "refused_by_database"
    FETCH_FAILED = "fetch_failed"
    CRASHED_DAEMON = "crashed_daemon"

    @property
    def explanation(self) -> str:
        """What the code means, and what the operator can do."""
        return _EXPLANATIONS[self]


_EXPLANATIONS = {
    Reason.NO_SENDER: "The message has no From header with a usable address; read the original, then discard it.",
    Reason.TOO_LARGE: "The message is larger than any that Gmail holds; check the file it came from, then discard it.",
    Reason.HEADERS_TOO_LARGE: (
        "The headers are far larger than Gmail accepts, so this is probably not mail; check it, then discard it."
    ),
    Reason.TOO_MANY_PARTS: (
        "The message has more MIME parts than the limit, so only its sender was kept; read it, then discard it."
    ),
    Reason.TOO_DEEPLY_NESTED: (
        "The message is nested deeper than the limit, so only its sender was kept; read it, then discard it."
    ),
    Reason.TOO_MANY_CONTACTS: (
        "The message offers more contacts than the limit, as a directory or spam does; read it, then discard it."
    ),
    Reason.UNREADABLE_BODY: (
        "None of the body could be read, so only the sender was kept; read the original, then discard it."
    ),
    Reason.EXTRACTOR_ERROR: "A bug made the extractor fail on this message; report it and retry after an upgrade.",
    Reason.PARSER_CRASHED: "The process reading this message died; check the machine's free memory, then retry.",
    Reason.PARSER_TIMEOUT: "Reading this message took too long; retry when the machine is less busy, or discard it.",
    Reason.REFUSED_BY_DATABASE: (
        "PostgreSQL refused a value from this message, which is a bug; report it and retry after an upgrade."
    ),
    Reason.FETCH_FAILED: "Gmail failed again and again to deliver this message while others arrived; retry it later.",
    Reason.CRASHED_DAEMON: (
        "The daemon died three times while handling this message; check the machine's free memory, then retry."
    ),
}


class Unreadable(Exception):
    """A fault of one message. `detail` is safe to log: it never holds mail text."""

    def __init__(self, reason: Reason, detail: str = "") -> None:
        super().__init__(reason, detail)  # Both arguments, so that it survives pickling.
        self.reason = reason
        self.detail = detail or reason.explanation

    def __str__(self) -> str:
        return f"{self.reason}: {self.detail}"
