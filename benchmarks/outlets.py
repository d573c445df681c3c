"""The webhook and CardDAV on 25,000 contacts, with the real daemon and a receiver on loopback."""

import re
import statistics
import threading
import time
from datetime import datetime
from pathlib import Path

import httpx
import psutil

from benchmarks.harness import Figure, fresh_program, mailbox_for, our_processes, p95, resident_megabytes
from tests.outlets.crm import Crm
from tests.support.waiting import wait_for

CONTACTS = 25_000
CHANGES = 20
IDLE_SECONDS = 30
_XML = 'xmlns="DAV:" xmlns:c="urn:ietf:params:xml:ns:carddav" xmlns:cs="http://calendarserver.org/ns/"'


def fill(program):
    rows = (
        f"ana{n}@f{n % 2000}.example,Ana Roth{chr(97 + n % 26)},F {n % 2000},Editor,+1 202 555 01{n % 100:02},t{n % 2}"
        for n in range(CONTACTS)
    )
    (file := program.folder / "list.csv").write_text("\n".join(["Email,Name,Organization,Title,Phone,Tags", *rows]))
    program.run("contacts", "import", file)
    program.run("contacts", "save-list", "Half", "--tag", "t0")


def cpu_seconds(program, daemon):
    """Of the daemon and PostgreSQL, which is steadier than the clock on a busy machine."""
    server = int(Path(program.environment["STATE_DIRECTORY"], "postgres/data/postmaster.pid").read_text().split()[0])
    processes = [*our_processes(daemon.process.pid), *our_processes(server)]
    return sum(sum(psutil.Process(process.pid).cpu_times()[:4]) for process in processes)


def webhook(program, daemon, crm):
    wait_for(lambda: crm.events)
    cpu = cpu_seconds(program, daemon)
    wait_for(lambda: len(crm.contacts) == CONTACTS, 900)
    cpu, rate = cpu_seconds(program, daemon) - cpu, CONTACTS / (crm.events[-1]["came"] - crm.events[0]["came"])
    measured = f"{rate:,.0f} a second, {cpu / CONTACTS * 1000:.2f} ms of CPU each"
    yield Figure("The webhook's first sync", measured, "200 or more", rate >= 200)

    delays = []
    clock_offset = time.time() - time.monotonic()
    for number in range(CHANGES):
        program.run("contacts", "add", f"new{number}@later.example")
        wait_for(lambda: len(crm.contacts) == CONTACTS + number + 1)  # noqa: B023
        event = crm.events[-1]
        delays.append(event["came"] + clock_offset - datetime.fromisoformat(event["data"]["updatedAt"]).timestamp())
    yield Figure("From a command's change to the receiver, p95", f"{p95(delays):.2f} s", "2 s", p95(delays) <= 2)

    cpu = cpu_seconds(program, daemon)
    time.sleep(IDLE_SECONDS)
    share = (cpu_seconds(program, daemon) - cpu) / IDLE_SECONDS
    yield Figure(
        "Idle CPU with the webhook on, PostgreSQL included", f"{share:.2%} of a core", "under 1%", share < 0.01
    )


def carddav(program, daemon):
    with httpx.Client(base_url=daemon.url, auth=("admin", daemon.token), trust_env=False, timeout=120) as client:

        def ask(method, book, root, content, depth):
            body = f"<{root} {_XML}>{content}</{root}>"
            return client.request(method, f"/carddav/{book}/", content=body, headers={"Depth": depth}).text

        answer_times, memory, done = [], [], threading.Event()

        def look_on():
            with httpx.Client(base_url=daemon.url, trust_env=False) as other:
                while not done.wait(0.05):
                    answer_times.append(other.get("/healthz").elapsed.total_seconds())
                    memory.append(resident_megabytes(daemon.process.pid))

        before, cpu, began = resident_megabytes(daemon.process.pid), cpu_seconds(program, daemon), time.monotonic()
        (onlooker := threading.Thread(target=look_on)).start()
        paths = re.findall(
            r"/carddav/[^<]+\.vcf", ask("PROPFIND", "everyone", "propfind", "<prop><getetag/></prop>", "1")
        )
        wanted = "<prop><getetag/><c:address-data/></prop>" + "".join(f"<href>{path}</href>" for path in paths)
        cards = ask("REPORT", "everyone", "c:addressbook-multiget", wanted, "1").count("BEGIN:VCARD")
        seconds, cpu = time.monotonic() - began, cpu_seconds(program, daemon) - cpu
        done.set()
        onlooker.join()
        assert cards == CONTACTS + CHANGES
        yield Figure(f"First CardDAV sync of {cards:,}", f"{seconds:.1f} s, {cpu:.1f} s of CPU", "30 s", seconds < 30)
        yield Figure("Meanwhile /healthz, p95", f"{p95(answer_times) * 1000:.0f} ms")
        yield Figure("Meanwhile memory", f"{max(memory):.0f} MB, from {before:.0f}")

        for book, name in (("everyone", "everyone"), ("list-1", "a list of half of them")):
            times = []
            for _ in range(20):
                began = time.monotonic()
                assert "</CS:getctag>" in ask("PROPFIND", book, "propfind", "<prop><cs:getctag/></prop>", "0")
                times.append(time.monotonic() - began)
            yield Figure(f"An unchanged book of {name}, median", f"{statistics.median(times) * 1000:.0f} ms")


def at_scale():
    with fresh_program() as program, mailbox_for(program), Crm() as crm:
        fill(program)
        daemon = program.start(**crm.settings)
        yield from webhook(program, daemon, crm)
        yield from carddav(program, daemon)
