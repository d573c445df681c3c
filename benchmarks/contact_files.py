"""Contacts as files: a list of 100,000 comes in, comes in again, goes out in each format, and is undone."""

import csv
import os
import random
import subprocess
import threading
import time
from contextlib import contextmanager

import psutil

from benchmarks.harness import Figure, fresh_program, mailbox_for, resident_megabytes
from gmail_ingest.outlets.export import FORMATS
from tests.support.program import COMMAND

ROWS = 100_000
_SYLLABLES = [first + second for first in "bdfghklmnprstvz" for second in ("a", "e", "i", "o", "u", "an", "er")]
_TITLES = ("Editor", "Press Secretary", "Policy Director", "Reporter", "Chief of Staff", "")
_AREA_CODES = (202, 212, 213, 303, 312, 404, 415, 503, 512, 617, 702, 713, 801, 919)


def write_list(path, rows=ROWS):
    """Ten columns. A fifth are at mail providers, and the rest at 10,000 employers, in no order."""
    chance = random.Random(1)

    def word():
        return "".join(chance.choices(_SYLLABLES, k=3)).title()

    def phone():
        return f"({chance.choice(_AREA_CODES)}) 555-01{chance.randrange(100):02}"

    employers = [word() for _ in range(rows // 10)]
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(
            ["First Name", "Last Name", "Email", "Company", "Job Title", "Phone", "Street", "City", "State", "Tags"]
        )
        for number in range(rows):
            first, last, employer = word(), word(), chance.choice(employers)
            domain = "gmail.com" if number % 5 == 0 else f"{employer}.example"
            writer.writerow(
                [
                    *(first, last, f"{first}.{last}{number}@{domain}".lower(), f"{employer} Group"),
                    # Each extension differs, so that no number is checked from a cache.
                    *(chance.choice(_TITLES), f"{phone()} x{number}", f"{number % 900 + 1} {word()} St", word()),
                    *("OH", chance.choice(("press", "donor", ""))),
                ]
            )


def at_scale():
    with fresh_program() as program, mailbox_for(program):
        write_list(program.folder / "list.csv")
        program.run("contacts", "add", "first@acme.example")
        daemon = program.start()  # It keeps PostgreSQL up between the commands.
        yield _timed(program, f"Import of {ROWS:,} rows", "import", "list.csv", most_seconds=30)
        yield _timed(program, "The same again", "import", "list.csv", most_seconds=30)
        for name, layout in FORMATS.items():
            yield _timed(program, f"Export as {name}", "export", "--format", name, "-o", f"{name}.{layout.extension}")
        for file in ("xlsx.xlsx", "vcard.vcf"):
            yield _timed(program, f"Import of that {file.partition('.')[0]}", "import", file, most_seconds=30)
        with _watching(daemon) as waits:
            daemon.request("GET", "/api/contacts/export", params={"format": "xlsx"}, timeout=600).raise_for_status()
        yield Figure("Slowest other request during an xlsx download", f"{max(waits) * 1000:.0f} ms")
        yield _timed(program, "Undo of the import", "undo", "2")
        with _watching(daemon) as waits, (program.folder / "list.csv").open("rb") as file:
            answer = daemon.request("POST", "/api/contacts/import", content=file, timeout=600).json()
        assert answer["added"] == ROWS, answer
        yield Figure("Slowest other request during an upload", f"{max(waits) * 1000:.0f} ms")
        yield Figure("The daemon's memory afterwards", f"{resident_megabytes(daemon.process.pid):.0f} MB")
        yield _timed(
            program, "The list again with a tag, which changes every contact", "import", "list.csv", "--tag=all"
        )
        for file in ("xlsx.xlsx", "vcard.vcf"):
            with fresh_program() as empty, mailbox_for(empty):
                empty.start()
                name = f"That {file.partition('.')[0]} into an empty database"
                yield _timed(empty, name, "import", program.folder / file, most_seconds=30)


def _timed(program, name, *arguments, most_seconds=None):
    began, ours, theirs, memory = time.perf_counter(), sum(os.times()[2:4]), _postgres_seconds(program), 0
    command = [*COMMAND, "contacts", *arguments]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=program.environment, cwd=program.folder, **quiet) as process:
        while process.poll() is None:
            memory = max(memory, resident_megabytes(process.pid))
            time.sleep(0.1)
    assert process.returncode == 0, arguments
    seconds, ours = time.perf_counter() - began, sum(os.times()[2:4]) - ours
    measured = (
        f"{seconds:.1f} s; CPU {ours:.1f} s + PostgreSQL {_postgres_seconds(program) - theirs:.1f} s; {memory:.0f} MB"
    )
    return Figure(name, measured, *((f"under {most_seconds} s", seconds < most_seconds) if most_seconds else ()))


def _postgres_seconds(program):
    """With those of its connections that have closed."""
    pid = next(program.folder.rglob("postmaster.pid")).read_text().split()[0]
    time.sleep(0.2)
    return sum(psutil.Process(int(pid)).cpu_times()[:4])


@contextmanager
def _watching(daemon):
    waits, done = [], threading.Event()

    def ask():
        while not done.wait(0.05):
            waits.append(daemon.request("GET", "/api/me").elapsed.total_seconds())

    (thread := threading.Thread(target=ask)).start()
    try:
        yield waits
    finally:
        done.set()
        thread.join()
