"""Reads the runs of one mailbox, with those that belong to none, such as imports."""

from dataclasses import dataclass, fields, replace
from datetime import datetime, timedelta
from itertools import pairwise

from gmail_ingest.base.errors import Unknown
from gmail_ingest.base.sources import Source
from gmail_ingest.store.postgres.connection import Connection
from gmail_ingest.store.runs.runs import ERRORS_KEPT, FIGURES, RunStatus

Position = tuple[datetime, int]


@dataclass(frozen=True)
class PastRun:
    id: int
    mailbox: str | None
    source_id: str
    trigger: str
    status: RunStatus
    started_at: datetime
    duration_ms: int
    polls: int  # more than 1 for a long run, and where old runs were rolled up
    found: int
    processed: int
    failed: int
    quarantined: int
    skipped: int
    added: int
    duplicates: int
    backlog: int
    error: str | None
    message_errors: list[dict[str, str]] | None

    @property
    def position(self) -> Position:
        return self.started_at, self.id


@dataclass(frozen=True)
class Fold:
    """Polls between two busy runs that found nothing and ended alike."""

    status: RunStatus
    error: str | None
    polls: int
    first_at: datetime
    last_at: datetime
    latest_id: int
    feeds: list[str]


@dataclass(frozen=True)
class Volume:
    start: datetime
    processed: int
    failed: int
    failed_polls: int


_COLUMNS = ", ".join(field.name for field in fields(PastRun))
_OURS = "($1::text IS NULL OR mailbox IS NULL OR mailbox IN ($1, ''))"
_EARLIER = "($2::timestamptz IS NULL OR (started_at, id) < ($2, $3::bigint))"
# These two are worded as the index `ingestion_runs_eventful` is.
_BUSY = "found + processed + failed + skipped > 0 OR trigger <> 'poll'"
_EVENTFUL = f"{_BUSY} OR status = 'error'"


async def newest(
    connection: Connection,
    mailbox: str | None,
    before: Position | None,
    most: int,
    *,
    source: Source | None = None,
    idle: bool = True,
) -> list[PastRun]:
    return await _newest(connection, mailbox, before, most, source, "true" if idle else _EVENTFUL)


async def folded(
    connection: Connection, mailbox: str | None, before: Position | None, most: int
) -> tuple[list[PastRun | Fold], Position | None]:
    """The latest busy runs with what lay between them, and the position from which older ones follow."""
    runs = await _newest(connection, mailbox, before, most + 1, None, _BUSY)
    more, runs = len(runs) > most, runs[:most]
    edges = [before, *(run.position for run in runs), *([] if more else [None])]
    gaps = [(*(upper or (None, None)), *(lower or (None, None))) for upper, lower in pairwise(edges)]
    rows = await connection.fetch(
        f"""
        SELECT gap.number, fold.*
        FROM unnest($2::timestamptz[], $3::bigint[], $4::timestamptz[], $5::bigint[])
            WITH ORDINALITY AS gap (until, until_id, since, since_id, number),
        LATERAL (
            SELECT status, error, sum(polls)::bigint, min(started_at), max(started_at) AS last, max(id),
                   array_remove(ARRAY[min(source_id), nullif(max(source_id), min(source_id))], NULL)
            FROM ingestion_runs
            WHERE {_OURS} AND continues IS NULL
              AND (started_at, id) < (coalesce(until, 'infinity'), coalesce(until_id, 0))
              AND (started_at, id) > (coalesce(since, '-infinity'), coalesce(since_id, 0))
            GROUP BY status, error ORDER BY last DESC LIMIT 8
        ) AS fold ORDER BY gap.number, last DESC
        """,
        *(mailbox, *zip(*gaps, strict=True)),
    )
    entries: list[PastRun | Fold] = []
    for number in range(len(gaps)):
        entries += [Fold(*row[1:]) for row in rows if row[0] == number + 1]
        entries += runs[number : number + 1]
    return entries, runs[-1].position if more else None


async def get(connection: Connection, run_id: int) -> PastRun:
    row = await connection.fetchrow(f"SELECT {_COLUMNS} FROM ingestion_runs WHERE id = $1", run_id)
    if not row:
        raise Unknown(f"There is no run {run_id}; old runs are rolled up into fewer rows.")
    return (await _made_whole(connection, [PastRun(*row)]))[0]


async def volume(connection: Connection, mailbox: str | None, now: datetime, hours: int, steps: int) -> list[Volume]:
    """Totals for `steps` periods of `hours` each. The last one ends with the present hour."""
    step = timedelta(hours=hours)
    start = now.replace(minute=0, second=0, microsecond=0) + timedelta(hours=1) - steps * step
    rows = await connection.fetch(
        f"""
        SELECT date_bin($3, hour, $2), sum(processed)::bigint, sum(failed)::bigint, sum(failed_polls)::bigint
        FROM run_hours WHERE {_OURS} AND hour >= $2 GROUP BY 1
        """,
        *(mailbox, start, step),
    )
    totals = {row[0]: Volume(*row) for row in rows}
    return [totals.get(moment) or Volume(moment, 0, 0, 0) for moment in (start + n * step for n in range(steps))]


async def _newest(
    connection: Connection, mailbox: str | None, before: Position | None, most: int, source: Source | None, kind: str
) -> list[PastRun]:
    rows = await connection.fetch(
        f"""
        SELECT {_COLUMNS} FROM ingestion_runs
        WHERE {_OURS} AND {_EARLIER} AND ($5::text IS NULL OR source_id = $5) AND ({kind}) AND continues IS NULL
        ORDER BY started_at DESC, id DESC LIMIT $4
        """,
        *(mailbox, *(before or (None, None)), most, source),
    )
    return await _made_whole(connection, [PastRun(*row) for row in rows])


async def _made_whole(connection: Connection, runs: list[PastRun]) -> list[PastRun]:
    """Adds their later polls to the runs that lasted longer than one. A run stands as its latest poll does."""
    rows = await connection.fetch(
        f"""
        SELECT later.*, status, error, backlog, started_at + duration_ms * interval '1 ms' AS ended_at FROM (
            SELECT continues, mailbox, source_id, max(id) AS id, sum(polls) AS polls,
                   {", ".join(f"sum({name}) AS {name}" for name in FIGURES)},
                   (array_agg(message_errors ORDER BY id) FILTER (WHERE message_errors IS NOT NULL))[:$2] AS errors
            FROM ingestion_runs WHERE continues = ANY($1) GROUP BY 1, 2, 3
        ) AS later JOIN ingestion_runs USING (id)
        """,
        *([run.started_at for run in runs], ERRORS_KEPT),
    )
    later_polls = {(row["continues"], row["mailbox"], row["source_id"]): row for row in rows}

    def whole(run: PastRun) -> PastRun:
        if not (later := later_polls.get((run.started_at, run.mailbox, run.source_id))):
            return run
        errors = [error for some in (run.message_errors or [], *(later["errors"] or [])) for error in some]
        return replace(
            run,
            **{name: getattr(run, name) + later[name] for name in ("polls", *FIGURES)},
            **{name: later[name] for name in ("status", "error", "backlog")},
            duration_ms=max((later["ended_at"] - run.started_at) // timedelta(milliseconds=1), run.duration_ms),
            message_errors=errors[:ERRORS_KEPT] or None,
        )

    return list(map(whole, runs))
