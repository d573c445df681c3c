"""When to try a failing receiver again, and when to suspect the event rather than the receiver. No I/O.

A status cannot tell the two apart: a wrong secret gives 400 to everything, and a bug gives 500 to one event. Only a
later event that is accepted can. Trying one risks the order, so the status decides how long that is put off.
"""

from gmail_ingest.base.http_client import CallFailed

_FIRST_WAIT_SECONDS = 0.5
ABOUT_THE_EVENT = (400, 409, 413, 415, 422)
_LONGEST_WAIT_SECONDS = 30
_LONGEST_RETRY_AFTER_SECONDS = 3600
_PATIENCE_SECONDS: dict[int | None, float] = {**dict.fromkeys(ABOUT_THE_EVENT, 1), 500: 15}
_OUTAGE_PATIENCE_SECONDS = 600
_MOST_PASSED = 1024


class Backoff:
    """Its times are on the monotonic clock."""

    def __init__(self) -> None:
        self.retry_at = 0.0
        self.early_at = 0.0  # if a later event has come, which may show that the receiver works
        self._wait = _FIRST_WAIT_SECONDS
        self._pass_at = 0.0
        self.reach = 1  # how many failing events may be passed in search of one that is accepted

    def may_pass(self, error: CallFailed, failing_seconds: float, now: float) -> bool:
        if error.status == 429 or error.retry_after:
            return False
        return now >= self._pass_at and failing_seconds >= _PATIENCE_SECONDS.get(error.status, _OUTAGE_PATIENCE_SECONDS)

    def failed(self, error: CallFailed, passed: int, now: float) -> None:
        self.retry_at = now + max(self._wait, min(error.retry_after, _LONGEST_RETRY_AFTER_SECONDS))
        is_suspect = error.status in _PATIENCE_SECONDS and not error.retry_after
        self.early_at = min(self.retry_at, max(now + 1, self._pass_at)) if is_suspect else self.retry_at
        self._wait = min(self._wait * 2, _LONGEST_WAIT_SECONDS)
        if passed and error.status in _PATIENCE_SECONDS:
            self._pass_at = now + passed  # A receiver that refuses everything gets one more call a second.
            self.reach = min(self.reach * 4, _MOST_PASSED)
        elif passed:
            self._pass_at = now + _OUTAGE_PATIENCE_SECONDS
            self.reach = min(self.reach + 1, 4)
