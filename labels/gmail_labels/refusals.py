"""Sorts Gmail's error replies by remedy."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

from gmail_labels.errors import GmailError, HistoryExpired, NeedsOperator, NotFound, Rejected, Throttled, Transient

_RATE_REASONS = {
    "rateLimitExceeded",
    "userRateLimitExceeded",
    "dailyLimitExceeded",
    "quotaExceeded",
    "RATE_LIMIT_EXCEEDED",
    "RESOURCE_EXHAUSTED",
}
_DAILY_LIMIT_PAUSE = 900.0
_LONGEST_PAUSE = 86_400.0


def quote(text: str) -> str:
    """Google's words, made fit to stand inside one of our sentences."""
    return " ".join("".join(c if c.isprintable() else " " for c in text[:200]).split()).rstrip(".")


def classify(method: str, status: int, headers: Mapping[str, str], body: bytes) -> GmailError:
    """The error that a reply other than 2xx to `method` stands for."""
    error = _error_object(body)
    message = str(error.get("message", ""))
    reasons = _reasons(error)
    said = f"HTTP {status}: {quote(message)}" if message else f"HTTP {status}"
    words = message.lower()

    if status == 429 or reasons & _RATE_REASONS or re.search(r"(rate|daily) limit exceeded|quota exceeded", words):
        return Throttled(
            f"Gmail is limiting this account ({said}); this passes by itself, "
            "and if it recurs lower GMAIL_QUOTA_UNITS_PER_MINUTE or GMAIL_CONCURRENCY.",
            _retry_after(headers, message, reasons),
        )
    if status == 401:
        return NeedsOperator(f"Gmail does not accept the sign-in ({said}); run `gmail-ingest auth`.", "token_invalid")
    # Without Gmail's error object the reply is from something in between, whose 404 says nothing about the mail.
    if not error or not 400 <= status < 500 or status in (408, 499) or "precondition check failed" in words:
        return Transient(f"Gmail could not answer ({said}); this usually passes by itself.")
    return _about_the_account(reasons, words, said) or _about_the_request(method, status, words, said)


def _about_the_account(reasons: set[str], words: str, said: str) -> NeedsOperator | None:
    if reasons & {"accessNotConfigured", "SERVICE_DISABLED"}:
        return NeedsOperator(
            "The Gmail API is not enabled in the Google Cloud project; enable it under APIs & Services > Library.",
            "api_disabled",
        )
    if "domainPolicy" in reasons:
        return NeedsOperator(
            "The Workspace domain has switched off Gmail apps; ask its administrator to allow this one.",
            "domain_policy",
        )
    if reasons & {"insufficientPermissions", "ACCESS_TOKEN_SCOPE_INSUFFICIENT"} or "scope" in words:
        return NeedsOperator(
            "The sign-in does not allow reading mail; run `gmail-ingest auth` and grant that permission.",
            "missing_scope",
        )
    if "mail service not enabled" in words:
        return NeedsOperator(
            "This Google account has no Gmail; have it switched on, or run `gmail-ingest auth` as another account.",
            "mail_disabled",
        )
    if reasons & {"CONSUMER_SUSPENDED", "CONSUMER_INVALID", "USER_PROJECT_DENIED"} or "delegation denied" in words:
        return NeedsOperator(
            f"Google denies access to the mailbox ({said}); check the project and the account in Google Cloud.",
            "access_denied",
        )
    return None


def _about_the_request(method: str, status: int, words: str, said: str) -> GmailError:
    if method == "messages.get" and status == 404:
        return NotFound("The message is no longer in Gmail; it was deleted for good, so there is nothing to fetch.")
    if method == "history.list" and (status == 404 or re.search(r"history_?id", words)):
        return HistoryExpired("Gmail no longer has the history since the last poll; list the labels in full.")
    if method in ("messages.list", "labels.get") and (status == 404 or "invalid label" in words):
        return NeedsOperator(
            "The label no longer exists in Gmail; create it again, or choose one from `gmail-ingest label-utils`.",
            "label_missing",
        )
    return Rejected(f"Gmail refused {method} ({said}); if this recurs, run `gmail-ingest doctor`.")


def _error_object(body: bytes) -> dict[str, Any]:
    with suppress(KeyError, TypeError, ValueError):
        if isinstance(error := json.loads(body)["error"], dict):
            return error
    return {}


def _reasons(error: dict[str, Any]) -> set[str]:
    entries = [entry for key in ("errors", "details") if isinstance(error.get(key), list) for entry in error[key]]
    return {str(error.get("status")), *(str(entry.get("reason")) for entry in entries if isinstance(entry, dict))}


def _retry_after(headers: Mapping[str, str], message: str, reasons: set[str]) -> float | None:
    header, now = headers.get("retry-after", ""), datetime.now(UTC)
    with suppress(TypeError, ValueError):
        if abs(((gmails := parsedate_to_datetime(headers.get("date", ""))) - now).total_seconds()) > 10:
            now = gmails  # This machine's clock is wrong.
    waits: list[float] = []
    with suppress(TypeError, ValueError):
        waits.append(float(header) if header.isdigit() else (parsedate_to_datetime(header) - now).total_seconds())
    if named := re.search(r"Retry after (\d[\d\-T:.]+Z)", message):
        with suppress(TypeError, ValueError):
            waits.append((datetime.fromisoformat(named[1]) - now).total_seconds())
    if "per minute" in message:
        waits.append(60.0)
    if not waits and ("dailyLimitExceeded" in reasons or "per day" in message):
        waits.append(_DAILY_LIMIT_PAUSE)
    # A time that has passed leaves the caller to its own backoff.
    return min(max(waits), _LONGEST_PAUSE) if waits and max(waits) > 0 else None
