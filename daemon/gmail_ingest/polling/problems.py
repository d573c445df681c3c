"""Failures that are no single message's fault, and how long to keep away after one."""

import math
import random
import time
from typing import NamedTuple, Self

import structlog

from gmail_ingest.base.errors import DatabaseAway, Failure, Misconfigured
from gmail_labels.errors import GmailError, NeedsOperator, Throttled

log = structlog.get_logger()

_FIRST_BACKOFF_SECONDS = 1.0
_LONGEST_BACKOFF_SECONDS = 32
_FAILURES_WORTH_REPORTING = 3


class Held(Exception):
    """A call to Gmail was held back: the daemon is paused, stopping or throttled."""


class Problem(NamedTuple):
    code: str
    text: str  # cause and remedy
    needs_operator: bool = False

    @classmethod
    def of(cls, error: Exception) -> Self:
        match error:
            case NeedsOperator():
                return cls(error.code, str(error), needs_operator=True)
            case Throttled():
                return cls("throttled", str(error))
            case GmailError():
                return cls("gmail_away", str(error))
            case DatabaseAway():
                return cls("database_away", str(error))
            case Misconfigured():
                return cls("database_refused", str(error), needs_operator=True)
            case Failure():
                return cls("failure", str(error))
        log.error("unexpected_error", exc_info=error)
        return cls("unexpected", f"An unexpected {type(error).__name__} is in the log as unexpected_error; report it.")


def backoff_seconds(failures: int, longest: float = _LONGEST_BACKOFF_SECONDS) -> float:
    """Doubling, with jitter so that daemons which failed together do not return together."""
    return min(_FIRST_BACKOFF_SECONDS * 2.0 ** min(failures - 1, 40) * random.uniform(1, 1.2), longest)


class Outage:
    """Holds fetching back, for longer after each failure in a row. Throttling holds back every call."""

    def __init__(self) -> None:
        self.until = -math.inf  # on the monotonic clock
        self.throttled_until = -math.inf
        self.streak = 0
        self._latest: Problem | None = None

    @property
    def throttled(self) -> bool:
        return time.monotonic() < self.throttled_until

    @property
    def problem(self) -> Problem | None:
        """None for a stray failure or two of Gmail's, which are routine."""
        routine = self._latest is not None and self._latest.code == "gmail_away"
        return None if routine and self.streak < _FAILURES_WORTH_REPORTING else self._latest

    def record(self, error: Exception) -> Problem:
        problem = Problem.of(error)
        now = time.monotonic()
        if now >= self.until:  # Calls that were in flight together count as one failure.
            self.streak += 1
            self.until = now + backoff_seconds(self.streak)
        if isinstance(error, Throttled):
            self.until = self.throttled_until = max(self.until, now + (error.retry_after or 0))
        if isinstance(error, Throttled) or not self.throttled:
            self._latest = problem
        return problem

    def end(self) -> None:
        if not self.throttled:  # A call that set out before the throttling says nothing of its end.
            self.until, self.streak, self._latest = -math.inf, 0, None
