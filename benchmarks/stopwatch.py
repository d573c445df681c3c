"""Runs a command, and prints its seconds by the clock and of CPU. That includes a PostgreSQL which it starts."""

import ctypes
import os
import subprocess
import sys
import time
from contextlib import suppress

_PR_SET_CHILD_SUBREAPER = 36

if __name__ == "__main__":
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # A server that detaches becomes our child.
    began = time.monotonic()
    command = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
    status, cpu = 1, 0
    with suppress(ChildProcessError):
        while True:
            pid, ending, usage = os.wait3(0)
            cpu += usage.ru_utime + usage.ru_stime
            if pid == command.pid:
                status = os.waitstatus_to_exitcode(ending)
    print(time.monotonic() - began, cpu)
    sys.exit(status)
