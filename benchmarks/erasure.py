"""What an erasure costs among many stored texts, and where every issue of a newsletter lists the same people."""

import asyncio
import os
import random
import resource
import time
from contextlib import suppress

import psutil

from benchmarks.harness import Figure, fresh_program, query
from gmail_ingest.ingest.workers.jobs import pack
from gmail_ingest.settings.loading import load_settings
from gmail_ingest.store.postgres.database import open_database
from tests.support.letters import letter, signed

TEXTS = int(os.environ.get("BENCH_TEXTS", 100_000))
_DISTINCT = 2000
_ENDINGS = ("ton", "ley", "ford", "by", "well", "more")


def erase_timed(program, email):
    """Seconds of CPU, the workers' and PostgreSQL's included, and by the clock."""

    def cpu():
        used = resource.getrusage(resource.RUSAGE_CHILDREN)
        times = [server.cpu_times()]
        for backend in server.children():
            with suppress(psutil.NoSuchProcess):
                times.append(backend.cpu_times())
        return used.ru_utime + used.ru_stime + sum(sum(each[:4]) for each in times)

    async def measure():  # An open database keeps the server running, so that its start is not counted.
        nonlocal server
        async with open_database(load_settings(program.environment), create=False) as database:
            async with database.reading() as connection:
                server = psutil.Process(connection.get_server_pid()).parent()
            before, began = cpu(), time.monotonic()
            program.run("contacts", "erase", "--yes", email)
            return f"{cpu() - before:.1f} s of CPU, {time.monotonic() - began:.1f} s"

    server = None
    return asyncio.run(measure())


def bring_in(program, letters, feed="rep"):
    mbox = program.folder / "mail.mbox"
    mbox.write_bytes(b"".join(b"From - Mon Jan  6 10:00:00 2025\n" + raw + b"\n" for raw in letters))
    program.run("import", "--source", feed, mbox)


def invented_texts():
    """A third are HTML newsletters of 30 KB, and the rest letters of 3 KB. One in a hundred names Kim Lee."""
    chance = random.Random(1)
    words = ["".join(chance.choices("etaoinshrdlucm", k=chance.randint(2, 9))) for _ in range(20_000)]

    def sentence():
        return " ".join(words[int(len(words) * chance.random() ** 4)] for _ in range(25))

    for number in range(_DISTINCT):
        lines = [sentence() for _ in range(20 if number % 3 else 100)] + ["Ask Kim Lee."] * (number % 100 == 1)
        head = f"From: Pat Doe <pat{number}@acme.example>\nSubject: Number {number}\n"
        if number % 3:
            yield pack((f"{head}\n" + "\n".join(lines) + f"\nPat Doe\n(212) 555-01{number % 100:02}").encode())
        else:
            links = (f"https://news.example/c?u={chance.getrandbits(128):x}" for _ in lines)
            rows = (
                f'<tr><td style="padding:4px;color:#333"><a href="{a}">{b}</a></td></tr>'
                for a, b in zip(links, lines, strict=True)
            )
            yield pack((f"{head}Content-Type: text/html\n\n<table>" + "\n".join(rows)).encode())


def among_stored_texts():
    with fresh_program() as program:
        bring_in(program, [signed(phone="Mobile: (202) 555-0143")])
        query(
            program,
            """
            WITH made AS (
                INSERT INTO messages (fingerprint, state, sources, imported, received_at, stored_at, size, sender,
                                      words)
                SELECT int8send(number), 'processed', '{rep}', true, now(), now(), 12000, 'pat@acme.example', ''
                FROM generate_series(1, $1::bigint) AS number RETURNING id
            )
            INSERT INTO message_texts SELECT id, packed
            FROM made JOIN unnest($2::bytea[]) WITH ORDINALITY AS text (packed, place) ON place = id % $3 + 1
            """,
            *(TEXTS, list(invented_texts()), _DISTINCT),
        )
        query(program, "ANALYZE")
        yield Figure(f"Erasure among {TEXTS:,} stored texts", erase_timed(program, "kim@acme.example"))


def directory_issues():
    given = [
        "Ana",
        "Bo",
        "Cyril",
        "Dana",
        "Eli",
        "Farah",
        "Gus",
        "Hana",
        "Ivo",
        "June",
        "Kim",
        "Lena",
        "Max",
        "Nora",
        "Omar",
    ]
    family = [
        start + end
        for start in ["Ash", "Brad", "Cal", "Dun", "Hal", "Kings", "Mar", "Nor", "Stan", "Wes"]
        for end in _ENDINGS
    ]
    names = [f"{first} {last}" for first in given for last in family]
    people = "\n".join(f"{name} <member{n}@firm{n % 90}.example>" for n, name in enumerate(names))
    return [letter("Directory <news@list.example>", f"Issue {n}\n\n{people}", f"Issue {n}") for n in range(365)]


def in_a_directory():
    with fresh_program() as program:
        bring_in(program, directory_issues(), "newsletter")
        yield Figure(
            "Erasure where 365 issues each list 900 addresses", erase_timed(program, "member450@firm0.example")
        )
