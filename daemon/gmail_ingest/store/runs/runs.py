"""The batch summaries, as rows of `ingestion_runs`."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from gmail_ingest.base.sources import Source
from gmail_ingest.mail.problems import Unreadable
from gmail_ingest.store.postgres.connection import Connection

RunStatus = Literal["success", "error", "paused", "locked"]

FIGURES = ("found", "processed", "failed", "quarantined", "skipped", "added", "duplicates")
ERRORS_KEPT = 20


@dataclass(slots=True)
class Outcome:
    """What storing one message came to."""

    message_id: int
    is_news: bool = False  # False if it was stored already
    problem: Unreadable | None = None  # set if this attempt ended in quarantine
    added: int = 0
    duplicates: int = 0


@dataclass
class Tally:
    found: int = 0
    processed: int = 0
    failed: int = 0
    quarantined: int = 0
    skipped: int = 0
    added: int = 0
    duplicates: int = 0
    fetched_bytes: int = 0
    errors: list[dict[str, str]] = field(default_factory=list)

    @property
    def figures(self) -> dict[str, int]:
        return {name: getattr(self, name) for name in FIGURES}

    @property
    def handled(self) -> int:
        """Attempts that came to an end, good or bad."""
        return self.processed + self.failed + self.skipped

    def count(self, outcome: Outcome, message: str) -> None:
        self.added += outcome.added
        self.duplicates += outcome.duplicates
        if outcome.problem:
            self.quarantined += 1
            self.fail(message, str(outcome.problem))
        else:
            self.processed += 1

    def fail(self, message: str, error: str) -> None:
        self.failed += 1
        if len(self.errors) < ERRORS_KEPT:
            self.errors.append({"message": message, "error": error})


@dataclass
class Run:
    mailbox: str | None
    source: Source
    trigger: Literal["poll", "manual", "import"]
    status: RunStatus
    started_at: datetime
    duration_ms: int
    tally: Tally
    backlog: int
    error: str | None = None
    continues: datetime | None = None  # the start of a longer run, of which this is a later poll


async def record(connection: Connection, runs: Iterable[Run]) -> None:
    await connection.executemany(
        """
        INSERT INTO ingestion_runs (mailbox, source_id, trigger, status, started_at, duration_ms, backlog, error,
            fetched_bytes, message_errors, found, processed, failed, quarantined, skipped, added, duplicates, continues)
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18)
        """,
        [
            (
                *(run.mailbox, run.source, run.trigger, run.status, run.started_at, run.duration_ms, run.backlog),
                *(run.error, run.tally.fetched_bytes, run.tally.errors or None, *run.tally.figures.values()),
                run.continues,
            )
            for run in runs
        ],
    )


async def fetched_bytes(connection: Connection, mailbox: str, since: datetime) -> int:
    total: int = await connection.fetchval(
        "SELECT coalesce(sum(fetched_bytes), 0)::bigint FROM ingestion_runs WHERE started_at >= $2 AND mailbox = $1",
        *(mailbox, since),
    )
    return total
