"""The program as a process of its own, forked from one that has done its imports, which take over a second."""

import multiprocessing
import os
import subprocess
import sys

_forking = multiprocessing.get_context("forkserver")
_forking.set_forkserver_preload(["gmail_ingest.service.daemon", "gmail_ingest.web.app", "gmail_ingest.web.server"])


class Forked:
    """As much of `subprocess.Popen` as the tests use."""

    def __init__(self, arguments, environment, log):
        self._process = _forking.Process(target=_run, args=(list(arguments), environment, log))
        self._process.start()
        self.pid, self.terminate, self.kill = self._process.pid, self._process.terminate, self._process.kill

    def poll(self):
        return self._process.exitcode

    def wait(self, seconds=None):
        self._process.join(seconds)
        if (status := self.poll()) is None:
            raise subprocess.TimeoutExpired("gmail-ingest", seconds)
        return status


def _run(arguments, environment, log):
    from gmail_ingest.cli.main import main

    with log.open("a") as output:
        for stream in (1, 2):
            os.dup2(output.fileno(), stream)
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(log.parent)
    sys.argv = ["gmail-ingest", *arguments]
    main()
