"""The log lines that operators' scripts read."""

import structlog

from gmail_ingest.store.runs.runs import Outcome, Run

log = structlog.get_logger()


def log_summary(run: Run) -> None:
    (log.error if run.status == "error" else log.info)(
        "ingestion_batch_complete",
        source_id=str(run.source),
        status=run.status,
        **run.tally.figures,
        backlog=run.backlog,
        duration_ms=run.duration_ms,
        **({"error": run.error} if run.error else {}),
    )


def log_quarantine(outcome: Outcome, source: str, **origin: str) -> None:
    if problem := outcome.problem:
        log.warning(
            "message_quarantined",
            source_id=str(source),
            id=outcome.message_id,
            reason_code=str(problem.reason),
            **origin,
        )
