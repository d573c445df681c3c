"""What a whole command costs, from start to exit."""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks.harness import resident_megabytes
from tests.support.program import COMMAND, log_events

_STOPWATCH = Path(__file__).with_name("stopwatch.py")


class Cost(NamedTuple):
    seconds: float
    cpu: float  # seconds, of all its processes and PostgreSQL's
    megabytes: float = 0  # the most that it and its workers held together
    log: str = ""

    def __str__(self):
        return f"{self.seconds:.1f} s, {self.cpu:.1f} s of CPU"

    def for_mail(self, messages):
        return f"{self}; {messages / self.seconds:,.0f} messages/s"


def timed(command, folder, environment):
    log, megabytes = folder / "command.log", 0
    with log.open("w") as errors:
        arguments = [sys.executable, "-I", _STOPWATCH, *map(str, command)]
        stopwatch = subprocess.Popen(arguments, env=environment, cwd=folder, stdout=subprocess.PIPE, stderr=errors)
        while stopwatch.returncode is None:
            with suppress(subprocess.TimeoutExpired):
                stopwatch.wait(0.25)
            with suppress(psutil.NoSuchProcess, ValueError):  # not begun yet, or ended
                first = min(psutil.Process(stopwatch.pid).children(), key=psutil.Process.create_time)
                megabytes = max(megabytes, resident_megabytes(first.pid))
    assert stopwatch.returncode == 0, log.read_text()
    return Cost(*map(float, stopwatch.communicate()[0].split()), megabytes, log.read_text())


def timed_command(program, *arguments):
    return timed([*COMMAND, *arguments], program.folder, os.environ | program.environment)


def timed_import(program, path, messages, source):
    cost = timed_command(program, "import", "--source", source, path)
    (summary,) = log_events(cost.log, "ingestion_batch_complete")
    assert summary["found"] == messages, summary
    return cost


def write_mbox(path, messages):
    with path.open("wb") as mbox:
        for number, raw in enumerate(messages):
            mbox.write(b"From %d@xxx Sat Jan 02 10:00:00 +0000 2027\n%s\n" % (number, raw))
    return path
