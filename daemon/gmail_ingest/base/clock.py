"""The one source of wall-clock time. SQL is given the time and never reads its own."""

from datetime import UTC, datetime

# Stands for the date of mail that has none, so that it ranks as the oldest and never as today's.
UNDATED = datetime(1970, 1, 1, tzinfo=UTC)


def now() -> datetime:
    return datetime.now(UTC)
