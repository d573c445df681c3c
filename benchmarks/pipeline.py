"""What one message costs: to read and extract, to store by itself as the daemon does, and on disk."""

import asyncio
import statistics
import tarfile
import time

from benchmarks.harness import Figure, fresh_program
from benchmarks.importing import ARCHIVE, SKIPPED
from gmail_ingest.base.sources import Source
from gmail_ingest.ingest.intake import Arrival
from gmail_ingest.ingest.storing import store_arrivals
from gmail_ingest.ingest.workers.jobs import Job
from gmail_ingest.ingest.workers.worker import parse
from gmail_ingest.mail.fingerprint import fingerprint
from gmail_ingest.settings.loading import load_settings
from gmail_ingest.store.postgres.database import open_database

_SIZE = "SELECT pg_database_size(current_database())"


async def store_one_by_one(settings, arrivals):
    async with open_database(settings, create=True) as database, database.reading() as connection:
        empty, seconds = await connection.fetchval(_SIZE), []
        for arrival in arrivals:
            began = time.perf_counter()
            await store_arrivals(database, [arrival])
            seconds.append(time.perf_counter() - began)
        return statistics.mean(seconds), (await connection.fetchval(_SIZE) - empty) / len(arrivals)


def per_message():
    if not ARCHIVE.exists():
        yield SKIPPED
        return
    with tarfile.open(ARCHIVE) as archive:
        jobs = [
            Job(archive.extractfile(member).read(), Source.NEWSLETTER if "newsletters" in member.name else Source.REP)
            for member in archive
            if member.name.endswith(".eml")
        ]
    began = time.process_time()
    results = [parse(job, "US") for job in jobs]
    cpu = (time.process_time() - began) / len(jobs) * 1000
    yield Figure("Reading, extracting and compressing", f"{cpu:.2f} ms of CPU a message", "2.5 ms or less", cpu <= 2.5)
    arrivals = [
        Arrival(fingerprint(job.raw), job.source, job.raw, parsed) for job, parsed in zip(jobs, results, strict=True)
    ]
    with fresh_program() as program:
        seconds, size = asyncio.run(store_one_by_one(load_settings(program.environment), arrivals))
    raw = statistics.mean(len(job.raw) for job in jobs)
    yield Figure("Storing a message in a transaction of its own", f"{seconds * 1000:.1f} ms")
    yield Figure(f"Disk for a message of {raw / 1000:.0f} KB, with its contacts", f"{size / 1000:.1f} KB")
