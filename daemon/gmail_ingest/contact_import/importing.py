"""An import from start to end. Each batch is a transaction of its own, so that mail is stored in between."""

from collections.abc import Callable, Collection, Sequence
from contextlib import aclosing
from dataclasses import replace

import structlog

from gmail_ingest.base import clock
from gmail_ingest.base.errors import Conflict
from gmail_ingest.contact_import.planning import BatchPlan, Stored, plan_batch
from gmail_ingest.contact_import.reader_process import read_apart
from gmail_ingest.contact_import.report import ContactFile, ImportOptions, ImportReport, RowProblem
from gmail_ingest.contact_import.rows import ListedContact
from gmail_ingest.contacts.claims import Field
from gmail_ingest.contacts.identity import identity_key, is_own
from gmail_ingest.contacts.typed_values import checked
from gmail_ingest.store.contacts import addresses, changes, erasure, imports, profiles
from gmail_ingest.store.contacts.changes import Actor, EntryRow
from gmail_ingest.store.postgres.connection import Connection
from gmail_ingest.store.postgres.database import Database, NoDatabase

log = structlog.get_logger()

_PROBLEMS_KEPT = 1000
_EXAMPLES_KEPT = 20


async def import_contacts(
    database: Database,
    files: Sequence[ContactFile],
    options: ImportOptions,
    author: str,
    own_addresses: Collection[str] = (),
    on_problem: Callable[[RowProblem], None] = lambda _: None,
) -> ImportReport:
    """All the files are one change, with one undo. One that was cut short is finished by running it again."""
    options = replace(options, tags=tuple(tag for text in options.tags if (tag := checked(Field.TAG, text, "").value)))
    report = ImportReport(options.dry_run)
    async with aclosing(read_apart(files, options)) as batches:
        report.files = await anext(batches)
        async for batch in batches:
            rows = [row for row in batch if isinstance(row, ListedContact)]
            plan = await _run_batch(database, rows, options, report, author, own_addresses)
            problems = [*(row for row in batch if isinstance(row, RowProblem)), *plan.problems]
            for problem in sorted(problems, key=lambda problem: (problem.file, problem.line)):
                on_problem(problem)
                report.left_out += problem.row_left_out
                report.problem_count += 1
                if len(report.problems) < _PROBLEMS_KEPT:
                    report.problems.append(problem)
    if report.change_id:
        async with database.writing() as connection:
            await imports.describe(connection, report.change_id, f"{_sources(report)}: {report.totals}")
        log.info("contacts_imported", change=report.change_id, added=report.added, updated=report.updated)
    return report


async def _run_batch(
    database: Database,
    rows: list[ListedContact],
    options: ImportOptions,
    report: ImportReport,
    author: str,
    own: Collection[str],
) -> BatchPlan:
    # OWN_ADDRESSES may have grown since the daemon last applied it.
    stored = Stored(hidden={identity_key(email) for row in rows for email in row.emails if is_own(email, own)})
    try:
        async with database.reading() if options.dry_run else database.writing() as connection:
            stored = await _stored(connection, rows, stored.hidden)
            plan = plan_batch(rows, stored, options, _EXAMPLES_KEPT - len(report.examples))
            if not options.dry_run and (plan.entries or plan.new):
                await _write(connection, plan, report, Actor(author, clock.now()))
    except NoDatabase:
        if not options.dry_run:
            raise
        plan = plan_batch(rows, stored, options, _EXAMPLES_KEPT - len(report.examples))
    report.added += plan.added
    report.updated += plan.updated
    report.unchanged += plan.unchanged
    report.barred += sum(problem.row_left_out for problem in plan.problems)
    report.examples += plan.examples
    return plan


async def _stored(connection: Connection, rows: list[ListedContact], own: set[str]) -> Stored:
    keys = [identity_key(email) for row in rows for email in (*row.emails, *row.shared_emails)]
    contact_ids = await imports.contacts_at(connection, keys)
    groups, organizations = await profiles.load(connection, set(contact_ids.values()))
    return Stored(
        contact_ids,
        groups,
        organizations,
        await erasure.erased_among(connection, keys),
        own | await addresses.hidden_among(connection, keys),
        await imports.creation_times(connection, [row.check.contact_id for row in rows if row.check]),
    )


async def _write(connection: Connection, plan: BatchPlan, report: ImportReport, actor: Actor) -> None:
    if not report.change_id:
        report.change_id = await changes.begin(connection, "import", actor, f"{_sources(report)}: not finished")
    elif (change := await changes.get(connection, report.change_id)).undone_at:
        raise Conflict(f"{change.undone_by} undid this import while it ran; nothing of it is left.")
    created = await addresses.create(connection, plan.new)
    rows = [*plan.entries, *(EntryRow(created[key], entries) for key, entries in plan.new.items())]
    rows += await imports.join(connection, plan.joined)
    await changes.write_entries(connection, report.change_id, rows)
    await profiles.refresh_addresses(connection, [row.address_id for row in rows], actor.now)


def _sources(report: ImportReport) -> str:
    """The summary outlasts an erasure, and a card's file is often named after its person."""
    names = dict.fromkeys("vCards" if file.format == "vCard" else file.name for file in report.files if file.rows)
    return ", ".join(names)[:200]
