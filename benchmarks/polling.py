"""The daemon against the stand-in."""

import asyncio
import base64
import bisect
import random
import time
from functools import partial
from pathlib import Path

import psutil

from benchmarks.harness import Figure, fresh_program, mailbox_for, our_processes, p95, query, resident_megabytes
from gmail_ingest.base import clock
from gmail_ingest.demo import post
from gmail_ingest.polling.gmail_access import gmail_client
from gmail_ingest.settings.loading import load_settings
from tests.support.takeout import filed
from tests.support.waiting import wait_for

LATENCY = 0.3
NO_QUOTA = "100000000"


def invented(number):
    """About 30 KB, the size of a usual newsletter."""
    chance = random.Random(number)
    preface = b"\n\n" + b"The committee met again on Tuesday, and heard from the ferry operators.\n" * 400
    return post.letter(post.person(number), clock.now(), chance).replace(b"\n\n", preface, 1)


def fill(gmail, messages):
    labels = (gmail.rep, gmail.newsletter)
    return [gmail.mailbox.add(partial(invented, number), [labels[number % 2]]) for number in range(messages)]


def fetch_times(gmail):
    return sorted(call.at for call in gmail.calls if call.format == "raw")


def rate(times):
    return (len(times) - 1) / (times[-1] - times[0])


async def fetch_then_sleep(settings, gmail_ids):
    gmail = gmail_client(settings)
    for gmail_id in gmail_ids:
        await gmail.fetch(gmail_id)
        await asyncio.sleep(0.1)
    gmail.close()


def megabytes_after_pages(daemon):
    for page in ("/", "/contacts", "/contacts/1", "/organizations", "/messages", "/messages/1"):
        daemon.request("GET", page).raise_for_status()
    return resident_megabytes(daemon.process.pid)


def pace():
    with fresh_program() as program, mailbox_for(program, latency=LATENCY) as gmail:
        program.environment.update(NEWSLETTER_RATE_LIMIT_MS="100", GMAIL_QUOTA_UNITS_PER_MINUTE=NO_QUOTA)
        gmail_ids = fill(gmail, 500)
        daemon = program.start()
        wait_for(lambda: len(gmail.calls) >= 500 and daemon.total("processed") == 500, 120)
        cpu = sum(our_processes(daemon.process.pid)[0].cpu_times()[:2])
        megabytes = megabytes_after_pages(daemon)
        daemon.stop()
        times = fetch_times(gmail)
        gmail.calls.clear()
        asyncio.run(fetch_then_sleep(load_settings(program.environment), gmail_ids[:40]))
        loop = rate(fetch_times(gmail))
    busiest = max(bisect.bisect_left(times, start + 10) - index for index, start in enumerate(times)) / 10
    yield Figure("100 ms delay, 300 ms latency", f"{rate(times):.2f} messages/s", "9.7 or more", rate(times) >= 9.7)
    yield Figure("  in the busiest 10 s", f"{busiest:.1f} messages/s", "10 or less", busiest <= 10)
    yield Figure("  a loop that fetches, then sleeps", f"{loop:.2f} messages/s; ours is {rate(times) / loop:.1f}x")
    yield Figure("  CPU for 500 messages, with the start, without the parser", f"{cpu:.1f} s")
    yield Figure("  memory with its parser, after some pages", f"{megabytes:.0f} MB", "under 160 MB", megabytes < 160)


def quota():
    with fresh_program() as program, mailbox_for(program, latency=LATENCY, units_per_minute=6000) as gmail:
        fill(gmail, 1000)
        daemon = program.start(NEWSLETTER_RATE_LIMIT_MS="100")
        time.sleep(125)
        daemon.stop()
    first = min(call.at for call in gmail.calls)
    used = sum(call.units for call in gmail.calls if call.at < first + 120) / 12_000
    yield Figure("Default quota used at a 100 ms delay", f"{used:.1%}", "90 to 100%", 0.9 <= used <= 1)
    yield Figure("  in the busiest 60 s", f"{gmail.peak_units():,} units", "6,000 or less", gmail.peak_units() <= 6000)


def idle():
    with fresh_program() as program, mailbox_for(program, latency=LATENCY) as gmail:
        fill(gmail, 2)
        daemon = program.start()
        wait_for(lambda: daemon.total("processed") == 2)
        pid_file = Path(program.environment["STATE_DIRECTORY"], "postgres/data/postmaster.pid")
        server = int(pid_file.read_text().split()[0])

        def cpu_seconds():
            processes = [*our_processes(daemon.process.pid), *our_processes(server)]
            return sum(sum(psutil.Process(process.pid).cpu_times()[:4]) for process in processes)

        gmail.calls.clear()
        polls, cpu = len(daemon.summaries("rep")), cpu_seconds()
        time.sleep(65)
        share = (cpu_seconds() - cpu) / 65
        units = sum(call.units for call in gmail.calls) / (len(daemon.summaries("rep")) - polls)
    yield Figure("An idle poll of both labels", f"{units:g} quota units", "2", units == 2)
    yield Figure("Idle CPU, PostgreSQL included", f"{share:.2%} of a core", "under 1%", share < 0.01)


def backlog():
    memory = {}
    for messages, arrivals in ((5000, 10), (50_000, 40)):
        with fresh_program() as program, mailbox_for(program, latency=LATENCY, units_per_minute=6000) as gmail:
            fill(gmail, messages)
            daemon = program.start()
            wait_for(lambda gmail=gmail: gmail.calls)
            chance, arrived, memory[messages] = random.Random(messages), {}, 0
            for number in range(arrivals):
                time.sleep(chance.uniform(0.5, 5))
                arrived[gmail.mailbox.add(invented(-number - 1), [gmail.rep])] = clock.now()
                memory[messages] = max(memory[messages], resident_megabytes(daemon.process.pid))
            time.sleep(40)
            memory[messages] = max(memory[messages], resident_megabytes(daemon.process.pid))
            rows = query(program, "SELECT gmail_id, settled_at FROM ledger WHERE gmail_id = ANY($1)", list(arrived))
    stored = dict(map(tuple, rows))
    wait = p95([((stored.get(key) or clock.now()) - moment).total_seconds() for key, moment in arrived.items()])
    yield Figure("New mail behind 50,000 of backlog, p95", f"{wait:.1f} s", "30 s or less", wait <= 30)
    for messages, megabytes in memory.items():
        name = f"Resident memory with its parser, {messages:,} of backlog"
        yield Figure(name, f"{megabytes:.0f} MB", "under 160 MB", megabytes < 160)


def large_mail():
    attachment = base64.encodebytes(random.Random(1).randbytes(25 * 2**20))
    parts = b"--b\n\nThe slides.\n--b\nContent-Type: application/pdf\nContent-Transfer-Encoding: base64\n\n"

    def large(number):
        head = b"From: pat%d@acme.example\nContent-Type: multipart/mixed; boundary=b\n\n" % number
        return head + parts + attachment + b"--b--\n"

    with fresh_program() as program, mailbox_for(program) as gmail:
        gmail.quirks.compressed = True  # as Gmail's replies are
        for number in range(8):
            gmail.mailbox.add(partial(large, number), [gmail.rep])
        daemon = program.start(NEWSLETTER_RATE_LIMIT_MS="100", GMAIL_QUOTA_UNITS_PER_MINUTE=NO_QUOTA)
        together, deadline = 0, time.monotonic() + 300
        while daemon.total("processed") < 8 and time.monotonic() < deadline:
            together = max(together, resident_megabytes(daemon.process.pid))
            time.sleep(0.01)
        assert daemon.total("processed") == 8
        status = Path(f"/proc/{daemon.process.pid}/status").read_text()
    peak = int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6
    yield Figure("The daemon's peak with eight 25 MB attachments", f"{peak:.0f} MB", "under 350 MB", peak < 350)
    yield Figure("  with its parser, sampled every 10 ms", f"{together:.0f} MB")


def after_a_takeout(messages=100_000):
    with fresh_program() as program, mailbox_for(program, latency=LATENCY, units_per_minute=6000) as gmail:
        with (program.folder / "takeout.mbox").open("wb") as mbox:
            for number in range(messages):
                raw = b"From: pat%d@acme.example\nSubject: Letter %d\n\nHello.\n" % (number % 500, number)
                mbox.write(filed(raw, "Representatives", gmail.mailbox.add(raw, [gmail.rep])))
        program.run("import", "--source", "rep", "takeout.mbox")
        began = time.monotonic()
        program.run("run", "--once")
        seconds, fetched = time.monotonic() - began, len(fetch_times(gmail))
        ((settled,),) = query(program, "SELECT count(*) FROM ledger WHERE state = 'processed'")
    measured = f"{settled:,} in {seconds:.0f} s, with {fetched} fetches"
    yield Figure("Imported messages accounted for", measured, "all, in minutes", settled == messages and seconds < 600)
