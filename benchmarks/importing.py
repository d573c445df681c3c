"""`import`, `extract` and `reprocess` on the shared corpus's unlabelled mail, beside the usual libraries."""

import email
import email.policy
import itertools
import logging
import mailbox
import os
import re
import subprocess
import tarfile
import time
import warnings
from concurrent.futures import ThreadPoolExecutor

import mailparser
import phonenumbers
from bs4 import BeautifulSoup
from mailparser_reply import EmailReplyParser

from benchmarks.harness import Figure, fresh_program, mailbox_for, p95, query, resident_megabytes
from benchmarks.polling import invented
from tests.support.letters import CORPUS
from tests.support.program import COMMAND, log_events
from tests.support.waiting import wait_for

ARCHIVE = CORPUS / "unlabelled.tar.xz"
SKIPPED = Figure("Import", "skipped: ../shared/corpus is absent")


def without_headers(raw, names):
    end = re.search(rb"\n\r?\n|\Z", raw).start() + 1
    return re.sub(rb"(?im)^(?:" + names + rb"):.*\n(?:[ \t].*\n)*", b"", raw[:end]) + raw[end:]


def corpus():
    """Newsletters and personal mail, interleaved."""
    with tarfile.open(ARCHIVE) as archive:
        named = [
            (member.name, archive.extractfile(member).read()) for member in archive if member.name.endswith(".eml")
        ]
    named.sort(key=lambda item: item[0][::-1])
    bare = (without_headers(re.sub(rb"\AFrom .*\n", b"", raw), b"x-gmail-labels|message-id") for _, raw in named)
    return [raw.replace(b"\nFrom ", b"\n>From ") for raw in bare]


def write_mbox(path, messages, *, one_sender_writes_half=False):
    originals = corpus()
    prolific = [b"From: Kim Lee <kim@acme.example>\n" + without_headers(raw, b"from") for raw in originals]
    with path.open("wb") as mbox:
        for number in range(messages):
            # Which half it is changes with each pass, so that all the mail is written under both.
            rewritten = one_sender_writes_half and (number + number // len(originals)) % 2
            raw = (prolific if rewritten else originals)[number % len(originals)]
            mbox.write(
                b"From %d@xxx Sat Jan 02 10:00:00 +0000 2027\nMessage-ID: <%d@bench.example>\n" % (number, number)
            )
            mbox.write(raw + b"\n")
    return path


def baseline(raw):
    message = email.message_from_bytes(raw, policy=email.policy.default)
    senders = message["from"].addresses
    part = message.get_body(("plain", "html"))
    text = part.get_content()
    if part.get_content_subtype() == "html":
        text = BeautifulSoup(text, "html.parser").get_text("\n")
    reply = EmailReplyParser().parse_reply(text) or ""
    return senders, list(phonenumbers.PhoneNumberMatcher(reply, "US"))


def peer_rate(path, read, messages):
    logging.disable(logging.CRITICAL)
    warnings.simplefilter("ignore")
    began = time.monotonic()
    box = mailbox.mbox(path, create=False)
    for key in itertools.islice(box.iterkeys(), messages):
        try:
            read(box.get_bytes(key))
        except Exception:  # A peer's failure costs it no time.
            continue
    return messages / (time.monotonic() - began)


def timed(program, *arguments):
    """The whole command's seconds, its processes' greatest memory together, and its log."""
    log = program.folder / "command.log"
    began, megabytes = time.monotonic(), 0
    with log.open("w") as errors:
        process = subprocess.Popen(
            [*COMMAND, *map(str, arguments)],
            env=os.environ | program.environment,
            cwd=program.folder,
            stdout=subprocess.DEVNULL,
            stderr=errors,
        )
        while True:
            try:
                process.wait(0.25)
                break
            except subprocess.TimeoutExpired:
                megabytes = max(megabytes, resident_megabytes(process.pid))
    assert process.returncode == 0, log.read_text()
    return time.monotonic() - began, megabytes, log.read_text()


def import_rate(program, path, messages, source):
    seconds, megabytes, log = timed(program, "import", "--source", source, path)
    (summary,) = log_events(log, "ingestion_batch_complete")
    assert summary["found"] == messages, summary
    return messages / seconds, megabytes


def against_peers():
    if not ARCHIVE.exists():
        yield SKIPPED
        return
    messages, sample = 22_000, 2200
    with fresh_program() as shared:
        small = write_mbox(shared.folder / "small.mbox", sample)
        large = write_mbox(shared.folder / "large.mbox", messages)
        glued, parser_only = (peer_rate(small, read, sample) for read in (baseline, mailparser.parse_from_bytes))
        yield Figure("Baseline, storing nothing", f"{glued:,.0f} messages/s")
        yield Figure("mail-parser, parsing alone", f"{parser_only:,.0f} messages/s")
        for source in ("rep", "newsletter"):
            with fresh_program() as program:
                ours, _ = import_rate(program, large, messages, source)
                measured = f"{ours:,.0f} messages/s, {ours / glued:.1f}x the baseline"
                yield Figure(f"import --source {source}, {messages:,} messages", measured, "4x", ours >= 4 * glued)
                yield Figure("  against mail-parser", f"{ours / parser_only:.1f}x", "goal 2x", ours >= 2 * parser_only)
                for name, arguments in (
                    ("  the same import again", ("import", "--source", source, large)),
                    ("  reprocess", ("reprocess",)),
                    ("  extract", ("extract", "--source", source, large)),
                ):
                    yield Figure(name, f"{messages / timed(program, *arguments)[0]:,.0f} messages/s")


def at_scale():
    if not ARCHIVE.exists():
        yield SKIPPED
        return
    for skewed, name in ((False, "import"), (True, "import, half from one sender")):
        rates = []
        for messages in (20_000, 200_000):
            with fresh_program() as program:
                path = write_mbox(program.folder / "mail.mbox", messages, one_sender_writes_half=skewed)
                gigabytes = path.stat().st_size / 1e9
                rate, megabytes = import_rate(program, path, messages, "rep")
                rates.append(rate)
        measured = f"{rates[0]:,.0f}/s at 20,000, {rates[1]:,.0f}/s at 200,000"
        yield Figure(name, measured, "within 20%", rates[1] >= 0.8 * rates[0])
        yield Figure(f"  memory for {gigabytes:.1f} GB", f"{megabytes:.0f} MB", "under 400 MB", megabytes < 400)


def beside_the_daemon():
    if not ARCHIVE.exists():
        yield SKIPPED
        return
    with fresh_program() as program, mailbox_for(program, latency=0.3) as gmail, ThreadPoolExecutor() as threads:
        path = write_mbox(program.folder / "mail.mbox", 44_000)
        daemon = program.start(REP_TIER="real-time", POLL_INTERVAL_SECONDS="2")
        importing, arrivals = threads.submit(import_rate, program, path, 44_000, "rep"), 0
        while not importing.done():
            gmail.mailbox.add(invented(arrivals := arrivals + 1), [gmail.rep])
            time.sleep(2)
        importing.result()
        wait_for(lambda: daemon.total("processed") == arrivals)
        wait = p95([row[0].total_seconds() for row in query(program, "SELECT settled_at - discovered_at FROM ledger")])
        alerts = len(daemon.events("alert_firing"))
    yield Figure("New mail during an import, discovery to stored, p95", f"{wait:.1f} s")
    yield Figure("  alerts raised", str(alerts), "0", not alerts)
